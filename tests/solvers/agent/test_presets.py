"""The real agents, installed from PyPI, against a scripted model."""

import json

import pytest

from evaluator.attempt import Ending, Outcome
from evaluator.errors import InputError
from evaluator.spec import TrialOptions
from tests.product import right, starter, wrong
from tests.scripted_model import Completion, ScriptedModel
from tests.solvers.agent.trials import play, writing

pytestmark = pytest.mark.toolchain


def counted(request, text, **more):
    """Each call has token counts of its own, so that a lost or doubled one shows."""
    prompt, completion = 1000 + 37 * request.number, 50 + request.number
    usage = {"prompt_tokens": prompt, "completion_tokens": completion}
    return Completion(text, usage=usage | {"total_tokens": prompt + completion}, **more)


def assert_metered(attempts, model):
    used, seen = [a.reply.usage for a in attempts], [counted(r, "").usage for r in model.requests]
    assert sum(usage.steps for usage in used) == len(seen)
    for name in ("prompt_tokens", "completion_tokens"):
        assert sum(getattr(usage, name) for usage in used) == sum(usage[name] for usage in seen)
    assert {(a.reply.ending, a.reply.hint, a.reply.dropped) for a in attempts} == {
        (Ending.COMPLETE, "", ())
    }


async def test_aider_solves_an_exercise_on_the_retry():
    def script(request):
        return counted(request, right() if "did not pass the tests" in request.text else wrong())

    with ScriptedModel(script) as model:
        outcome, attempts = await play("aider --edit-format whole", model, options=TrialOptions())
    assert (outcome, len(attempts)) == (Outcome.SOLVED, 2), attempts[-1].reply.text
    assert_metered(attempts, model)
    assert attempts[1].prompt[0].content in model.requests[-1].text
    assert attempts[0].reply.sent["agent"].startswith("aider-chat==")
    assert "http" not in attempts[0].reply.text


async def test_mini_swe_agent_solves_an_exercise_with_tool_calls():
    commands = ("cat clamp.py", writing(starter().reference))
    commands += ("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT",)

    def script(request):
        function = {"name": "bash", "arguments": json.dumps({"command": commands[request.turn]})}
        calls = [{"id": f"call{request.turn}", "type": "function", "function": function}]
        return counted(request, None, finish_reason="tool_calls", message={"tool_calls": calls})

    with ScriptedModel(script) as model:
        outcome, attempts = await play("mini-swe-agent -c model.model_kwargs.seed=7", model)
    assert (outcome, len(model.requests)) == (Outcome.SOLVED, 3), attempts[-1].reply.text
    assert_metered(attempts, model)
    assert attempts[0].prompt[0].content in model.requests[0].text
    assert model.requests[0].body["seed"] == 7
    assert "def clamp" in model.requests[1].last


async def test_a_preset_needs_a_model():
    with pytest.raises(InputError, match="needs a model: name one with `model"):
        await play("aider")
