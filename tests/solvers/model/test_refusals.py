"""A refused setting stops the run, and only a prompt that is too long is the model's failure."""

import pytest

from evaluator.attempt import Ending
from evaluator.errors import SolverError
from tests.scripted_model import Response, ScriptedModel, error
from tests.solvers.agent.test_metering import agent
from tests.solvers.agent.trials import reply_of
from tests.solvers.model.calls import ANTHROPIC, request, solver_for

WORDINGS = (
    "max_tokens 9000 is above this model's maximum of 8192 (context window: 128000 tokens).",
    "The request does not fit the context window.",
    "prompt is too long",
)


def server_with(context=128_000, output=8192, says=WORDINGS[1]):
    """It has the same words for each of its limits."""

    def script(seen):
        limit = seen.body.get("max_tokens", 0)
        if limit > output or len(seen.text) // 4 + limit > context or "top_k" in seen.body:
            return error(400, says)
        return Response(200, ANTHROPIC) if seen.path.endswith("/messages") else "hi"

    return ScriptedModel(script)


@pytest.mark.parametrize("says", WORDINGS)
@pytest.mark.parametrize(
    "options",
    [
        {"max_tokens": 9000},
        {"params": {"top_k": 5}},
        {"max_tokens": 9000, "model": "anthropic/claude-sonnet-4-5"},
        {"model": "anthropic/claude-sonnet-4-5"},
    ],
)
async def test_a_refused_setting_stops_the_run_whatever_the_words(says, options):
    with server_with(says=says) as server, pytest.raises(SolverError, match="shortest") as caught:
        await solver_for(server, **options).reply(request())
    assert caught.value.fatal and caught.value.permanent and says.rstrip(".") in str(caught.value)


async def test_a_limit_that_leaves_a_shorter_prompt_no_room_stops_the_run():
    with server_with(4096) as server, pytest.raises(SolverError, match="no room") as caught:
        await solver_for(server, max_tokens=4000).reply(request("word" * 500))
    assert caught.value.fatal


@pytest.mark.parametrize("says", WORDINGS)
@pytest.mark.parametrize("limit", [None, 1000])
async def test_a_prompt_that_is_too_long_stays_the_models_failure(says, limit):
    with server_with(20_000, 20_000, says) as server:
        solver = solver_for(server, max_tokens=limit)
        replies = [await solver.reply(request("word" * 21_000)) for _ in range(3)]
        await solver.reply(request())
    assert {reply.ending for reply in replies} == {Ending.CONTEXT_OVERFLOW}
    assert sum(each.last == "Reply with OK." for each in server.requests) == 1
    assert server.requests[-1].body["max_tokens"] == (limit or 16_384)


@pytest.mark.parametrize("sizes", [{"output": 8192}, {"output": 20_000, "context": 20_000}])
async def test_our_own_limit_is_left_out_whatever_the_words(sizes):
    with server_with(**sizes) as server:
        assert (await solver_for(server).reply(request("word" * 5000))).text == "hi"


@pytest.mark.toolchain
async def test_behind_an_agent_its_own_limit_is_left_out_and_the_users_stops_the_run():
    asking = agent("print(ask(max_tokens=32000))")
    with server_with() as server:
        reply = await reply_of(asking, server)
        assert (reply.ending, reply.steps[0].text) == (Ending.COMPLETE, "hi")
        with pytest.raises(SolverError, match=r"model\.max_tokens") as caught:
            await reply_of(asking, server, model={"max_tokens": 9000})
    assert caught.value.fatal


async def test_a_setting_that_is_first_sent_after_a_reply_stops_the_run_too():
    def script(seen):
        return error(400, "Not here.") if "seed" in seen.body else "hi"

    with ScriptedModel(script) as server:
        solver, messages = solver_for(server), [{"role": "user", "content": "Hi"}]
        await solver.complete({"messages": messages})
        with pytest.raises(SolverError, match="Not here") as caught:
            await solver.complete({"messages": messages, "seed": 1})
    assert caught.value.fatal
