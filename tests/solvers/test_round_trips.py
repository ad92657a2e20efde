"""What a provider sent comes back to it unchanged, in our tool loop and behind an agent."""

import asyncio
import json
import threading
from dataclasses import dataclass

import anthropic
import openai
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from evaluator.solvers.agent import proxy
from evaluator.solvers.model.solver import ModelSolver
from evaluator.spec import ModelOptions
from tests.runs import test_tool_loop
from tests.scripted_model import CONTEXT_OVERFLOW, Completion, Response, ScriptedModel, events
from tests.solvers.agent.test_apis import HELLO, SCHEMA, each_way, endpoint, message, respond

TEXT = st.text('ab é\n"<', min_size=1, max_size=6).map(lambda text: f"x{text}")
BLOCKS = st.lists(
    st.tuples(st.sampled_from(["thought", "sealed", "text", "call"]), TEXT), max_size=5
)
FEW = settings(
    max_examples=5,
    deadline=None,
    derandomize=True,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
INTERLEAVED = [("thought", "a"), ("call", "b"), ("sealed", "c"), ("text", "d"), ("thought", "e")]


@st.composite
def conversations(draw):
    """Two turns that call tools, and one that doesn't. Each block is (kind, text, id)."""
    last = [each for each in draw(BLOCKS) if each[0] != "call"]
    turns = [[*blocks, ("call", "z")] for blocks in (draw(BLOCKS), INTERLEAVED)]
    return [
        [(*block, f"n{number}x{place}") for place, block in enumerate(turn)]
        for number, turn in enumerate([*turns, [*last, ("text", "Done.")]])
    ]


def claude(turn):
    def block(kind, text, id):
        return {
            "thought": {"type": "thinking", "thinking": text, "signature": id},
            "sealed": {"type": "redacted_thinking", "data": id},
            "text": {"type": "text", "text": text},
            "call": {
                "type": "tool_use",
                "id": f"call.{id}",
                "name": "look",
                "input": {"path": text},
            },
        }[kind]

    content = [block(*each) for each in turn]
    calls = any(kind == "call" for kind, *_ in turn)
    body = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": content}
    body["stop_reason"] = "tool_use" if calls else "end_turn"
    body["usage"] = {"input_tokens": 100, "output_tokens": 20}
    return body, [{"role": "assistant", "content": content}]


def gemini(turn):
    def part(kind, text, id):
        return {
            "thought": {"text": text, "thought": True},
            "sealed": {"text": text, "thoughtSignature": id},
            "text": {"text": text},
            "call": {
                "functionCall": {"name": "look", "args": {"path": text}},
                "thoughtSignature": id,
            },
        }[kind]

    content = {"role": "model", "parts": [part(*each) for each in turn]}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
    candidate = {"content": content, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": usage}, [content]


def responses(turn):
    def item(kind, text, id):
        said = [{"type": "output_text", "text": text, "annotations": []}]
        call = {"call_id": f"call_{id}", "name": "look", "arguments": json.dumps({"path": text})}
        return {"id": id} | {
            "thought": {"type": "reasoning", "summary": [{"type": "summary_text", "text": text}]},
            "sealed": {"type": "reasoning", "summary": [], "encrypted_content": id},
            "text": {"type": "message", "role": "assistant", "status": "completed"}
            | {"phase": "commentary", "content": said},
            "call": {"type": "function_call", "status": "completed", **call},
        }[kind]

    output = [item(*each) for each in turn]
    body = {"id": "r", "object": "response", "created_at": 1, "status": "completed", "model": "m"}
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    return body | {"output": output, "usage": usage}, output


def chat(turn):
    def texts(wanted):
        return [(text, id) for kind, text, id in turn if kind == wanted]

    said = {
        "role": "assistant",
        "content": "".join(text for text, _ in texts("text")) or None,
        "reasoning": "".join(text for text, _ in texts("thought")),
        "unheard_of": [id for _, id in texts("sealed")],
    }
    for text, id in texts("call"):
        function = {"name": "look", "arguments": json.dumps({"path": text}, indent=1)}
        signed = {"extra_content": {"google": {"thought_signature": id}}}
        call = {"id": f"look:{id}", "type": "function", "function": function, **signed}
        said.setdefault("tool_calls", []).append(call)
    reason = "tool_calls" if "tool_calls" in said else "stop"
    body = {"id": "c", "object": "chat.completion", "created": 1, "model": "m"}
    body["choices"] = [{"index": 0, "message": said, "finish_reason": reason}]
    return body | {"usage": Completion("").usage}, [said]


PROVIDERS = {
    "anthropic/claude-opus-4-5": claude,
    "gemini/gemini-3-pro-preview": gemini,
    "openai/responses/gpt-5.5": responses,
    "openai/local": chat,
}


@dataclass
class Script:
    name: str
    turns: list

    def __call__(self, request):
        return Response(200, PROVIDERS[self.name](self.turns[min(request.number, 2)])[0])

    def assert_returned(self, request):
        body = request.body
        entries = body.get("messages") or body.get("contents") or body["input"]
        others = [
            e for e in entries if e.get("role") in ("system", "user", "tool") or "output" in e
        ]
        sent = [entry for turn in self.turns for entry in PROVIDERS[self.name](turn)[1]]
        assert [entry for entry in entries if entry not in others] == sent
        ids = [id for turn in self.turns for kind, _, id in turn if kind == "call"]
        results = json.dumps(others)
        if "gemini" in self.name:
            assert '"id"' not in results
        else:
            prefix = {claude: "call.", responses: "call_", chat: "look:"}[PROVIDERS[self.name]]
            assert all(f'"{prefix}{id}"' in results for id in ids)


@pytest.mark.parametrize("name", PROVIDERS)
@FEW
@given(conversations())
def test_in_our_tool_loop(name, turns):
    with ScriptedModel(script := Script(name, turns)) as model:
        test_tool_loop.play(model, name, {})
    script.assert_returned(model.requests[3])


async def in_chat(served, said):
    tools = [{"type": "function", "function": {"name": "look", "parameters": SCHEMA}}]
    answer = await served.openai.chat.completions.create(model="any", messages=said, tools=tools)
    reply = answer.choices[0].message
    calls = [each.to_dict() for each in reply.tool_calls or ()]
    results = [{"role": "tool", "tool_call_id": each["id"], "content": "Seen."} for each in calls]
    return [
        {"role": "assistant", "content": reply.content, "tool_calls": calls},
        *(results or HELLO),
    ]


async def in_messages(served, said):
    tools = [{"name": "look", "input_schema": SCHEMA}]
    reply = await message(served, True, messages=said, tools=tools)
    blocks = [each.to_dict() for each in reply.content]
    ids = [each["id"] for each in blocks if each["type"] == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": id, "content": "Seen."} for id in ids]
    blocks = [{k: v for k, v in each.items() if v is not None} for each in blocks]
    return [{"role": "assistant", "content": blocks}, {"role": "user", "content": results or "Hi"}]


async def in_responses(served, said):
    tools = [{"type": "function", "name": "look", "parameters": SCHEMA}]
    stream = await served.openai.responses.create(model="any", input=said, tools=tools, stream=True)
    items = [e.item.to_dict() async for e in stream if e.type == "response.output_item.done"]
    ids = [each["call_id"] for each in items if each["type"] == "function_call"]
    results = [{"type": "function_call_output", "call_id": id, "output": "Seen."} for id in ids]
    return [*items, *(results or HELLO)]


@pytest.mark.parametrize("agent", [in_chat, in_messages, in_responses])
@pytest.mark.parametrize("name", PROVIDERS)
@FEW
@given(conversations())
def test_behind_an_agent(name, agent, turns):
    async def converse():
        async with endpoint(script, name) as served:
            said = HELLO
            for _ in range(4):
                said = said + await agent(served, said)
        return served

    script = Script(name, turns)
    served = asyncio.run(converse())
    script.assert_returned(served.requests[3])
    usage = served.meter.usage(0)
    assert (usage.steps, usage.prompt_tokens) == (4, 400)


def claude_in_events(body):
    yield {"type": "message_start", "message": body | {"content": [], "stop_reason": None}}
    for index, block in enumerate(body["content"]):
        names = [name for name in ("text", "thinking", "signature") if name in block]
        deltas = [{"type": f"{n}_delta", n: piece} for n in names for piece in block[n]]
        start = block | dict.fromkeys(names, "")
        if "input" in block:
            start["input"], pieces = {}, json.dumps(block["input"])
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": body["usage"]}
    yield {"type": "message_stop"}


def gemini_in_events(body):
    *first, last = body["candidates"][0]["content"]["parts"]
    yield from ({"candidates": [{"content": {"role": "model", "parts": [p]}}]} for p in first)
    yield body | {"candidates": [{"content": {"parts": [last]}, "finishReason": "STOP"}]}


def responses_in_events(body):
    for index, item in enumerate(body["output"]):
        for stage in ("added", "done"):
            yield {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": body}


@pytest.mark.parametrize(
    ("name", "in_events"),
    list(zip(PROVIDERS, (claude_in_events, gemini_in_events, responses_in_events), strict=False)),
)
async def test_a_streamed_reply_is_kept_as_a_plain_one(name, in_events):
    body, entries = PROVIDERS[name]([(*each, f"n{n}") for n, each in enumerate(INTERLEAVED)])
    with ScriptedModel(lambda _: events(in_events(body))) as model:
        solver = ModelSolver(ModelOptions(name, model.url, stream=True))
        assert (await solver.complete({"messages": HELLO})).original["entries"] == entries


@each_way
async def test_responses_reaches_its_own_provider_untranslated(stream):
    grammar = {"type": "grammar", "syntax": "lark", "definition": "start: /.+/"}
    search = {"type": "tool_search", "execution": "client", "parameters": SCHEMA}
    asked = {
        "instructions": "Be brief.",
        "input": [{"role": "developer", "content": "Go."}, *HELLO],
        "tools": [{"type": "custom", "name": "apply_patch", "format": grammar}, search],
        "store": False,
    }
    call = {"id": "i", "call_id": "c", "status": "completed"}
    outputs = [
        [call | {"type": "custom_tool_call", "name": "apply_patch", "input": "*** Begin"}],
        [call | {"type": "tool_search_call", "execution": "client", "arguments": {"query": "x"}}],
    ]

    def script(request):
        return Response(200, responses([])[0] | {"output": outputs[request.number]})

    async with endpoint(script, "openai/responses/gpt-5.5") as served:
        replies = [await respond(served, stream, **asked) for _ in outputs]
    assert [[item.to_dict() for item in reply.output] for reply in replies] == outputs
    assert {name: served.requests[0].body[name] for name in asked} == asked
    assert served.meter.log.steps[0].tool_calls[0].arguments == "*** Begin"
    assert served.meter.usage(0).prompt_tokens == 200


async def test_messages_reaches_its_own_provider_untranslated():
    asked = {
        "system": [{"type": "text", "text": "Be brief.", "unheard_of": 1}],
        "messages": [*HELLO, *HELLO],
        "tools": [{"name": "look", "input_schema": SCHEMA, "unheard_of": 2}],
    }
    body, _ = claude([("text", "Done.", "")])
    async with endpoint(lambda _: Response(200, body), "anthropic/claude-opus-4-5") as served:
        replies = [await message(served, True, betas=["unheard-of"], **asked) for _ in range(2)]
    seen = served.requests[0]
    assert replies[0].id != replies[1].id
    assert {name: seen.body[name] for name in asked} == asked
    assert (
        seen.body["model"] == "claude-opus-4-5" and "unheard-of" in seen.headers["anthropic-beta"]
    )


@pytest.fixture
def slowly(monkeypatch):
    """Makes a script that answers only once the agent's response has begun."""
    monkeypatch.setattr(proxy, "HEARTBEAT_SECONDS", 0.01)
    begun = threading.Event()

    async def note(_):
        begun.set()

    def slow(served):
        served.openai._client.event_hooks = {"response": [note]}
        begun.clear()

    slow.script = lambda answer: lambda _: answer if begun.wait(20) else "Nothing was sent."
    return slow


@each_way
async def test_a_slow_call_is_kept_alive_in_each_api(slowly, stream):
    async with endpoint(slowly.script("Done.")) as served:
        slowly(served)
        assert (await message(served, stream, messages=HELLO)).content[0].text == "Done."
        slowly(served)
        assert (await respond(served, stream, input="Hi")).output_text == "Done."
        slowly(served)
        completions = served.openai.chat.completions
        if stream:
            async with completions.stream(model="any", messages=HELLO) as chunks:
                completion = await chunks.get_final_completion()
        else:
            completion = await completions.create(model="any", messages=HELLO)
        assert completion.choices[0].message.content == "Done."


async def test_a_late_overflow_is_told_in_the_stream(slowly):
    async with endpoint(slowly.script(CONTEXT_OVERFLOW)) as served:
        slowly(served)
        with pytest.raises(anthropic.APIStatusError, match="prompt is too long"):
            await message(served, True, messages=HELLO)
        slowly(served)
        chunks = await served.openai.chat.completions.create(model="m", messages=HELLO, stream=True)
        with pytest.raises(openai.APIError, match="maximum context length"):
            _ = [chunk async for chunk in chunks]
