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
from evaluator.errors import SolverError
from tests import scripted_model as scripted
from tests.product import starter
from tests.scripted_model import Completion, ScriptedModel
from tests.solvers.agent.trials import play, reply_of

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


async def test_a_wrong_request_is_answered_and_costs_nothing(model):
    image = {"type": "image_url", "image_url": {"url": f"{model.url}/picture"}}
    code = f"""
print(call("/models", key="other"), call("/embeddings", b"1"), sep="\\n")
print(call("/chat/completions", b"{{"), ask(messages=[]), ask(messages=[1]), ask(n=2), sep="\\n")
print(ask(tools=[{{"type": "web_search"}}]), ask(temperature="hot"), sep="\\n")
print(ask(messages=[{{"role": "user", "content": [{image}]}}]))
"""
    reply = await reply_of(agent(code), model)
    assert [line[:3] for line in reply.text.splitlines()] == ["401", "404", *["400"] * 7]
    assert (reply.usage.steps, model.requests) == (0, [])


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
