"""Which failed calls are made again, and which stop a run."""

import asyncio
import random
import threading
import time

import pytest

from evaluator.attempt import Ending
from evaluator.errors import SolverError
from tests import scripted_model as scripted
from tests.scripted_model import Completion, Fault, Response, ScriptedModel, error
from tests.solvers.model.calls import ask, request, solver_for


@pytest.mark.parametrize(
    "fault",
    [
        *scripted.PASSING_FAULTS,
        Response(200, {"choices": []}),
        Response(503, "<html>Loading model</html>"),
        Completion("half a re", finish_reason="error"),
        Completion("", None, message={"reasoning_content": "First"}),
        Response(200, {"error": {"message": "Upstream failed.", "code": 502}}),
        Response(200, "The model wrote: invalid api key"),
        error(429, "You exceeded your current quota. Please retry in 20ms."),
    ],
)
async def test_a_passing_fault_is_retried(fault):
    reply, requests = await ask(fault, fault, "hi")
    assert (reply.text, len(requests)) == ("hi", 3)


@pytest.mark.parametrize("model", ["openai/scripted", "hosted_vllm/scripted"])
async def test_retry_after_is_waited_for(model):
    times = []

    def script(request):
        times.append(time.monotonic())
        return "hi" if request.number else error(429, "Slow down.", retry_after="0.3")

    with ScriptedModel(script) as server:
        await solver_for(server, model).reply(request())
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (scripted.BAD_KEY, "refused the key"),
        (scripted.UNKNOWN_MODEL, "was not found"),
        (scripted.NO_QUOTA, "no quota left"),
        (error(400, "Your credit balance is too low."), "no quota left"),
        (error(402, "Pay."), "no quota left"),
        (error(400, "Unknown field: top_z"), "top_z"),
        (error(429, "Limit reached. Try again in 2h1m0.5s."), "wait 7260 s"),
        (Response(400, {"error": "No such field: top_y"}), "top_y"),
        (error(429, "Tomorrow.", retry_after="86400"), "wait 86400 s"),
    ],
)
async def test_a_fault_that_every_trial_would_meet_is_fatal_at_once(answer, message):
    with ScriptedModel(lambda _: answer) as server, pytest.raises(SolverError, match=message) as e:
        await solver_for(server).reply(request())
    assert e.value.fatal
    assert len(server.requests) == 1


async def test_a_model_that_ollama_lacks_is_fatal():
    with pytest.raises(SolverError, match="was not found") as caught:
        await ask(Response(404, {"error": "model 'x' not found"}), model="ollama_chat/x")
    assert caught.value.fatal


async def test_a_dead_provider_costs_later_calls_one_try_until_it_is_back():
    with ScriptedModel(lambda r: "hi" if r.number in (17, 20) else Fault.RESET) as server:
        solver = solver_for(server)
        for tries in range(12, 18):
            with pytest.raises(SolverError, match="gave no reply") as caught:
                await solver.reply(request())
            assert (caught.value.fatal, len(server.requests)) == (False, tries)
        assert [(await solver.reply(request())).text for _ in range(2)] == ["hi", "hi"]


async def test_a_provider_that_hangs_is_soon_not_waited_for():
    await ask("warm")
    with ScriptedModel(lambda _: Fault.HANG) as server:
        solver = solver_for(server, request_timeout=0.1)
        for _ in range(225):
            with pytest.raises(SolverError, match=r"model\.request_timeout"):
                await solver.reply(request())
    assert len(server.requests) <= 6


async def test_every_call_gets_its_reply_when_30_percent_fail():
    chance = random.Random(1)

    def script(request):
        return chance.choice(scripted.PASSING_FAULTS) if chance.random() < 0.3 else request.last

    with ScriptedModel(script) as server:
        solver = solver_for(server)
        replies = await asyncio.gather(*(solver.reply(request(str(n))) for n in range(50)))
    assert [reply.text for reply in replies] == [str(n) for n in range(50)]
    assert len(server.requests) > 60


async def test_120_calls_are_in_flight_together():
    everyone = threading.Barrier(120, timeout=60)
    with ScriptedModel(lambda _: str(everyone.wait())) as server:
        solver = solver_for(server)
        replies = await asyncio.gather(*(solver.reply(request()) for _ in range(120)))
    assert len({reply.text for reply in replies}) == len(server.requests) == 120


@pytest.mark.parametrize("model", ["gemini/gemini-2.5-pro", "anthropic/claude-sonnet-4-5"])
async def test_a_blank_body_is_the_providers_fault(model):
    with pytest.raises(SolverError, match="gave no reply") as caught:
        await ask(Response(200, "\n"), model=model)
    assert not caught.value.fatal


@pytest.mark.parametrize(("limit", "is_setting"), [(4096, True), (4000, True), (1000, False)])
async def test_a_server_that_calls_everything_too_long_is_taken_at_its_word(limit, is_setting):
    overflow = error(400, f"The maximum context length is 4,096, and max_tokens is {limit}.")
    if is_setting:
        with pytest.raises(SolverError, match=r"lower `model\.max_tokens`") as caught:
            await ask(overflow, max_tokens=limit)
        assert caught.value.fatal
    else:
        assert (await ask(overflow, max_tokens=limit))[0].ending is Ending.CONTEXT_OVERFLOW
