"""The endpoint that an agent calls, seen from a small agent of our own."""

import json
import re
import shlex
import time
from pathlib import Path

import pytest
from openai.lib.streaming.chat import ChatCompletionStreamState
from openai.types.chat import ChatCompletionChunk

from evaluator.attempt import Ending, Outcome
from evaluator.cli.transcripts import print_transcript
from evaluator.errors import SolverError
from tests import scripted_model as scripted
from tests.product import CLAMP, finished, spec, starter
from tests.scripted_model import Completion, ScriptedModel
from tests.solvers.agent.trials import play, reply_of

pytestmark = pytest.mark.toolchain

CLIENT = """
import json, os, urllib.request as u
from concurrent.futures import ThreadPoolExecutor
def call(path, data=None, key=os.environ["OPENAI_API_KEY"]):
    url = os.environ["OPENAI_BASE_URL"] + path
    request = u.Request(url, data, {"Authorization": "Bearer " + key})
    try:
        return u.urlopen(request).read().decode()
    except u.HTTPError as error:
        return f"{error.code} {json.load(error)['error']['code']}"
def ask(**more):
    body = {"model": "any", "messages": [{"role": "user", "content": "Hi"}], **more}
    return call("/chat/completions", json.dumps(body).encode())
def write():
    open("clamp.py", "w").write(json.loads(ask())["choices"][0]["message"]["content"])
"""
PRICES = {"params": {"input_cost_per_token": 0.001, "output_cost_per_token": 0.01}}
TOOL = {"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}


def agent(code):
    return f"python3 -c {shlex.quote(CLIENT + code)}"


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setenv("EVALUATOR_RETRY_SECONDS", "0.001")


@pytest.fixture
def model():
    with ScriptedModel(lambda _: starter().reference["clamp.py"]) as model:
        yield model


async def test_the_agent_has_no_say_in_the_model_and_never_sees_the_key(monkeypatch):
    key = "sk-the-real-key-of-the-user"
    monkeypatch.setenv("MY_KEY", key)
    options = {"api_key_env": "MY_KEY", "temperature": 0.5}
    with ScriptedModel(lambda request: request.headers["authorization"]) as model:
        fields = {"api_base": f"{model.url}/other", "mock_response": "Faked", "api_key": "mine"}
        fields |= {"extra_body": {"model": "other"}, "temperature": 1, "seed": 7}
        code = f"print(ask(**{fields}), os.environ, call('/models'))"
        reply = await reply_of(agent(code), model, model=options)
    [request] = model.requests
    assert (request.path, request.headers["authorization"]) == (
        "/v1/chat/completions",
        f"Bearer {key}",
    )
    assert [request.body[name] for name in ("model", "temperature", "seed")] == ["gpt-4o", 0.5, 7]
    assert key not in reply.text
    assert "Bearer [key]" in reply.text
    assert '"id": "openai/gpt-4o"' in reply.text


async def test_a_setting_that_the_model_cannot_take_is_left_out(model):
    reply = await reply_of(agent("ask(temperature=0)"), model, model={"model": "openai/o3"})
    assert (reply.usage.steps, model.requests[0].body.get("temperature")) == (1, None)


async def test_a_stream_carries_text_tool_calls_and_usage():
    call = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    answer = Completion("Looking.", "tool_calls", message={"tool_calls": [call]})
    code = f"print(ask(stream=True, stream_options={{'include_usage': True}}, tools=[{TOOL}]))"
    with ScriptedModel(lambda _: answer) as model:
        reply = await reply_of(agent(code), model)
    *events, last = [event.removeprefix("data: ") for event in reply.text.strip().split("\n\n")]
    state = ChatCompletionStreamState()
    for event in events:
        state.handle_chunk(ChatCompletionChunk.model_validate(json.loads(event)))
    whole = state.get_final_completion()
    message = whole.choices[0].message
    assert (message.content, message.tool_calls[0].function.name) == ("Looking.", "look")
    assert (last, whole.usage.total_tokens, model.requests[0].body["tools"]) == (
        "[DONE]",
        120,
        [TOOL],
    )


async def test_a_refused_request_is_an_error_and_no_score(model):
    with pytest.raises(SolverError, match=r"refused the agent's request \(POST /v1/embeddings: "):
        await play(agent("ask(); call('/embeddings', b'{}'); write()"), model)
    assert len(model.requests) == 1


async def test_an_agent_may_look_for_a_page_that_is_not_there(model):
    outcome, _ = await play(agent("call('/props'); write()"), model)
    assert outcome is Outcome.SOLVED
    with pytest.raises(SolverError, match="GET /v1/props"):
        await play(agent("call('/props')"), model)


def agent_run(model, code, **pace):
    asked = spec(model, **pace)
    asked.agent.command = agent(code)
    return asked


def test_the_steps_before_an_error_are_stored_paid_for_and_shown(client, capsys):
    def script(request):
        return scripted.BAD_KEY if request.number == 1 else starter().reference["clamp.py"]

    with ScriptedModel(script) as model:
        asked = agent_run(model, "ask(); write()")
        asked.model.params_json = json.dumps(PRICES["params"])
        run = finished(client, asked)
        assert (run.summary.errors, run.summary.usage.steps) == (1, 1)
        assert run.summary.usage.cost == pytest.approx(0.3)
        print_transcript(client.get_trial(run.id, CLAMP))
        assert "Step 1 (" in capsys.readouterr().out
        run = client.wait(client.resume_run(run.id).id)
    usage = run.summary.usage
    assert (run.summary.solved_first_attempt, usage.steps, usage.prompt_tokens) == (1, 3, 300)
    assert usage.cost == pytest.approx(0.9)


def test_a_second_model_is_the_editor_with_its_own_address_and_tokens(client, model):
    with ScriptedModel(lambda _: "A plan.") as architect:
        asked = agent_run(architect, "ask(model='gpt-4o'); ask(model='gpt-4o'); write()")
        asked.editor.model, asked.editor.api_base = "openai/small", model.url
        summary = finished(client, asked).summary
    assert [each.body["model"] for each in model.requests] == ["small"]
    assert (summary.architect_usage.prompt_tokens, summary.editor_usage.prompt_tokens) == (200, 100)
    assert summary.solved_first_attempt == 1


async def test_a_second_model_that_the_run_lacks_is_pointed_out(model):
    reply = await reply_of(agent("ask(); ask(model='small')"), model)
    assert "asked for a second model, 'small', but openai/gpt-4o answered" in reply.hint


async def test_a_long_conversation_passes(model):
    await reply_of(agent("ask(messages=[{'role': 'user', 'content': 'a ' * 10**6}])"), model)
    assert len(model.requests[0].last) == 2_000_000


@pytest.mark.parametrize(
    "loop", ["while True: ask()", "[*ThreadPoolExecutor(8).map(lambda _: ask(), range(8))]"]
)
@pytest.mark.parametrize(
    ("limit", "flag"),
    [({"max_steps": 3}, "steps"), ({"max_tokens": 300}, "tokens"), ({"max_cost": 0.7}, "cost")],
)
async def test_an_agent_is_stopped_at_each_limit_and_still_graded(model, loop, limit, flag):
    outcome, [attempt] = await play(agent(f"write()\n{loop}"), model, model=PRICES, **limit)
    reply, usage = attempt.reply, attempt.reply.usage
    assert (outcome, reply.ending) == (Outcome.SOLVED, Ending.AGENT_LIMIT)
    assert reply.hint.endswith(f"raise `agent.max_{flag}`.")
    assert (len(model.requests), usage.steps, usage.prompt_tokens) == (3, 3, 300)
    assert usage.cost == pytest.approx(0.9)


async def test_the_last_allowed_reply_can_be_acted_on(model):
    outcome, [attempt] = await play(agent("write()"), model, max_steps=1)
    assert (outcome, attempt.reply.ending) == (Outcome.SOLVED, Ending.COMPLETE)
    assert attempt.reply.usage.cost is None


async def test_a_cost_limit_that_cannot_be_kept_is_an_error(model):
    with pytest.raises(SolverError, match="no known price"):
        await play(agent("while True: ask()"), model, max_cost=1)
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("fault", "fatal"), [(scripted.BAD_KEY, True), (scripted.SERVER_ERROR, False)]
)
async def test_a_fault_of_the_provider_is_not_the_agents(fault, fatal):
    with ScriptedModel(lambda _: fault) as model, pytest.raises(SolverError) as caught:
        await play(agent("while True: ask()"), model)
    assert caught.value.fatal is fatal


async def test_time_that_the_provider_lost_is_not_charged():
    def script(request):
        if request.number:
            return starter().reference["clamp.py"]
        time.sleep(4)
        return scripted.SERVER_ERROR

    with ScriptedModel(script) as model:
        outcome, [attempt] = await play(agent("write()"), model, seconds=3)
    assert (outcome, attempt.reply.ending) == (Outcome.SOLVED, Ending.COMPLETE)
    assert (attempt.reply.usage.steps, len(model.requests)) == (1, 2)


async def test_a_provider_that_hangs_past_the_time_limit_is_an_error():
    with ScriptedModel(lambda _: scripted.Fault.HANG) as model, pytest.raises(SolverError):
        await play(agent("ask()"), model, model={"request_timeout": 0.5}, seconds=1)


async def test_an_overflowing_context_is_the_agents_to_handle():
    with ScriptedModel(lambda _: scripted.CONTEXT_OVERFLOW) as model:
        reply = await reply_of(agent("print(ask())"), model)
    assert reply.text == "400 context_length_exceeded\n"


async def test_a_crash_before_the_first_call_is_not_the_models_failure(model):
    with pytest.raises(SolverError, match=r"did not start.*No module named 'absent'"):
        await play(agent("import absent"), model)
    reply = await reply_of(agent("ask(); import absent"), model)
    assert reply.hint == "The agent exited with code 1."


async def test_the_manuals_agent_solves_an_exercise(model, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs/agents.md").read_text()
    (tmp_path / "agent.py").write_text(re.search(r"(?s)```python\n(.*?)```", manual)[1])
    monkeypatch.chdir(tmp_path)
    outcome, _ = await play("python3 agent.py", model)
    assert outcome is Outcome.SOLVED
