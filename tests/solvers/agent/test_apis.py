"""The Responses and Messages APIs of the metering endpoint, as the providers' own SDKs see them."""

import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

import anthropic
import httpx2
import openai
import pytest

from evaluator.solvers.agent.metering import UsageMeter
from evaluator.solvers.agent.provider import Provider
from evaluator.solvers.agent.proxy import serve
from evaluator.solvers.agent.routing import Router
from evaluator.spec import AgentOptions, ModelOptions
from tests.scripted_model import CONTEXT_OVERFLOW, Completion, Response, ScriptedModel
from tests.scripted_tools import in_protocol, signature

CLAUDE = "anthropic/claude-sonnet-4-5"
MODELS = ["openai/local", CLAUDE, "gemini/gemini-3-pro-preview"]
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
LOOKS = [[("look", {"path": "a.py"}), ("look", {"path": "b.py"})], "Done."]
HELLO = [{"role": "user", "content": "Hi"}]
MARK = {"cache_control": {"type": "ephemeral"}}
# The product silences these too, but pytest resets the filters.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydantic")
each_way = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])


@asynccontextmanager
async def endpoint(script, name="openai/local"):
    meter = UsageMeter(AgentOptions("agent"))
    with ScriptedModel(script) as server:
        router = Router(Provider(ModelOptions(name, server.url)), None)
        async with serve(router, meter) as given:
            transport = httpx2.AsyncHTTPTransport(uds=str(given.socket))
            async with httpx2.AsyncClient(transport=transport) as http:
                options = {"api_key": given.key, "http_client": http, "max_retries": 0}
                yield SimpleNamespace(
                    openai=openai.AsyncOpenAI(base_url="http://127.0.0.1/v1", **options),
                    anthropic=anthropic.AsyncAnthropic(base_url="http://127.0.0.1", **options),
                    meter=meter,
                    requests=server.requests,
                )


async def respond(served, stream, **fields):
    if not stream:
        return await served.openai.responses.create(model="any", **fields)
    async with served.openai.responses.stream(model="any", **fields) as events:
        done = [e.item.type async for e in events if e.type == "response.output_item.done"]
        response = await events.get_final_response()
    assert done == [item.type for item in response.output]  # Codex reads only these events.
    return response


async def message(served, stream, **fields):
    fields = {"model": "any", "max_tokens": 2000, **fields}
    if not stream:
        return await served.anthropic.beta.messages.create(**fields)
    async with served.anthropic.beta.messages.stream(**fields) as events:
        return await events.get_final_message()


def assert_both_turns_were_passed_on_and_stored(served):
    last = json.dumps(served.requests[-1].body)
    assert all(text in last for text in ("Be brief.", "in a.py", "in b.py", signature(0)))
    first, second = served.meter.log.steps
    calls = [(call.name, json.loads(call.arguments), call.result) for call in first.tool_calls]
    assert calls == [(*call, f"in {call[1]['path']}") for call in LOOKS[0]]
    assert (first.reasoning, second.text) == ("Hm.", "Done.")
    usage = served.meter.usage(0)
    assert (len(served.requests), usage.prompt_tokens, usage.completion_tokens) == (2, 200, 40)


@each_way
@pytest.mark.parametrize("name", MODELS)
async def test_responses_carries_a_tool_loop_to_any_model(name, stream):
    tool = {"type": "function", "name": "look", "parameters": SCHEMA}
    fields = {"instructions": "Be brief.", "tools": [tool]}
    async with endpoint(in_protocol(LOOKS), name) as served:
        first = await respond(served, stream, input=HELLO, **fields)
        results = [
            {
                "type": "function_call_output",
                "call_id": item.call_id,
                "output": f"in {json.loads(item.arguments)['path']}",
            }
            for item in first.output
            if item.type == "function_call"
        ]
        said = [item.to_dict() for item in first.output]
        last = await respond(served, stream, input=[*HELLO, *said, *results], **fields)
    assert (last.status, last.output_text) == ("completed", "Done.")
    assert (last.usage.input_tokens, last.usage.output_tokens) == (100, 20)
    assert_both_turns_were_passed_on_and_stored(served)


@each_way
@pytest.mark.parametrize("name", MODELS)
async def test_messages_carries_a_tool_loop_to_any_model(name, stream):
    fields = {"system": "Be brief.", "tools": [{"name": "look", "input_schema": SCHEMA}]}
    async with endpoint(in_protocol(LOOKS), name) as served:
        first = await message(served, stream, messages=HELLO, **fields)
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": f"in {block.input['path']}"}
            for block in first.content
            if block.type == "tool_use"
        ]
        said = {"role": "assistant", "content": [block.to_dict() for block in first.content]}
        messages = [*HELLO, said, {"role": "user", "content": results}]
        last = await message(served, stream, messages=messages, **fields)
    assert (first.stop_reason, last.stop_reason) == ("tool_use", "end_turn")
    assert last.content[-1].text == "Done."
    assert (last.usage.input_tokens, last.usage.output_tokens) == (100, 20)
    assert_both_turns_were_passed_on_and_stored(served)


@each_way
async def test_a_free_form_tool_works_with_a_model_that_has_only_functions(stream):
    patch = '*** Begin Patch\n+"é"\n*** End Patch'
    tools = [{"type": "custom", "name": "apply_patch", "description": "Edits files."}]
    async with endpoint(in_protocol([[("apply_patch", {"content": patch})], "Done."])) as served:
        call = (await respond(served, stream, input=HELLO, tools=tools)).output[-1]
        result = {"type": "custom_tool_call_output", "call_id": call.call_id, "output": "Applied."}
        await respond(served, stream, input=[*HELLO, call.to_dict(), result], tools=tools)
    assert (call.type, call.input) == ("custom_tool_call", patch)
    assert served.meter.log.steps[0].tool_calls[0].result == served.requests[1].last == "Applied."


async def test_tools_that_are_declared_within_the_input_reach_the_model():
    group = {"type": "namespace", "name": "files", "description": "Files."}
    group["tools"] = [{"type": "function", "name": "look", "parameters": SCHEMA}]
    declared = {"type": "additional_tools", "role": "developer", "tools": [group]}

    def script(request):
        [tool] = request.body["tools"]
        return in_protocol([[(tool["function"]["name"], {})]])(request)

    async with endpoint(script) as served:
        call = (await respond(served, True, input=[declared, *HELLO])).output[-1]
    assert (call.namespace, call.name) == ("files", "look")


async def test_a_model_behind_openais_responses_api_gets_its_encrypted_reasoning_back():
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VjcmV0"}
    call = {"type": "function_call", "id": "fc_1", "call_id": "c", "name": "look"}
    body = {"id": "resp_1", "object": "response", "created_at": 1, "status": "completed"}
    body["output"] = [thought, call | {"arguments": "{}", "status": "completed"}]
    body["usage"] = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    tools = [{"type": "function", "name": "look", "parameters": SCHEMA}]
    fields = {"tools": tools, "reasoning": {"effort": "high"}}
    async with endpoint(lambda _: Response(200, body), "openai/gpt-5.5") as served:
        said = [i.to_dict() for i in (await respond(served, True, input=HELLO, **fields)).output]
        result = {"type": "function_call_output", "call_id": "c", "output": "Seen."}
        await respond(served, True, input=[*HELLO, *said, result], **fields)
    last = served.requests[-1]
    assert (last.path, last.body["reasoning"]["effort"]) == ("/v1/responses", "high")
    kept = [item["encrypted_content"] for item in last.body["input"] if "summary" in item]
    assert kept == ["c2VjcmV0"]


@each_way
async def test_cache_marks_reach_claude_and_its_cached_tokens_come_back(stream):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 90}

    def script(request):
        body = in_protocol(LOOKS)(request).body
        return Response(200, body | {"usage": usage | {"output_tokens": 20}})

    call = {"type": "tool_use", "id": "c", "name": "look", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "c", "content": "Seen.", **MARK}
    async with endpoint(script, CLAUDE) as served:
        reply = await message(
            served,
            stream,
            system=[{"type": "text", "text": "Be brief.", **MARK}],
            tools=[{"name": "look", "input_schema": SCHEMA, **MARK}],
            messages=[
                {"role": "user", "content": [{"type": "text", "text": "Hi", **MARK}]},
                {"role": "assistant", "content": [call]},
                {"role": "user", "content": [result]},
            ],
        )
    sent = served.requests[0].body
    marked = (sent["system"], sent["tools"], *(sent["messages"][n]["content"] for n in (0, 2)))
    assert [blocks[0].get("cache_control") for blocks in marked] == [MARK["cache_control"]] * 4
    assert {name: getattr(reply.usage, name) for name in usage} == usage
    used = served.meter.usage(0)
    assert (used.prompt_tokens, used.cached_tokens) == (1000, 900)


@each_way
async def test_a_cache_key_reaches_openai_and_its_cached_tokens_come_back(stream):
    usage = {"prompt_tokens": 1000, "completion_tokens": 20, "total_tokens": 1020}
    answer = Completion("Done.", usage=usage | {"prompt_tokens_details": {"cached_tokens": 900}})
    async with endpoint(lambda _: answer, "openai/gpt-4o") as served:
        reply = await respond(served, stream, input="Hi", prompt_cache_key="thread")
    assert served.requests[0].body["prompt_cache_key"] == "thread"
    cached = reply.usage.input_tokens_details.cached_tokens
    assert cached == served.meter.usage(0).cached_tokens == 900


async def test_each_api_tells_of_an_overflow_in_its_own_way():
    async with endpoint(lambda _: CONTEXT_OVERFLOW) as served:
        with pytest.raises(anthropic.BadRequestError, match="prompt is too long"):
            await message(served, True, messages=HELLO)
        with pytest.raises(openai.BadRequestError) as caught:
            await respond(served, False, input="Hi")
        assert caught.value.code == "context_length_exceeded"
        events = await served.openai.responses.create(model="any", input="Hi", stream=True)
        assert [e.response.error.code async for e in events] == ["context_length_exceeded"]
    assert served.meter.overflowed and not served.meter.refusal


async def test_counting_tokens_calls_no_model():
    async with endpoint(lambda _: "Done.") as served:
        messages = [{"role": "user", "content": "word " * 500}]
        count = await served.anthropic.messages.count_tokens(model="any", messages=messages)
    assert 500 <= count.input_tokens < 550 and not served.requests


IMAGE = {"type": "image_url", "image_url": {"url": "http://127.0.0.1/picture"}}
FILE = {"type": "input_file", "file_url": "http://127.0.0.1/paper"}
NESTED = {"type": "namespace", "name": "n", "tools": [{"type": "web_search"}]}
DOCUMENT = {"type": "document", "source": {"type": "url", "url": "http://127.0.0.1/paper"}}
RESULT = {"type": "tool_result", "tool_use_id": "c", "content": [DOCUMENT]}
SEARCH = {"type": "web_search_20250305", "name": "web_search"}


@pytest.mark.parametrize(
    ("path", "body", "reason"),
    [
        ("/embeddings", {}, "are served"),
        ("/chat/completions", [], "not a JSON object"),
        ("/chat/completions", {"messages": []}, "list of messages"),
        ("/chat/completions", {"messages": [1]}, "needs a `role`"),
        ("/chat/completions", {"messages": HELLO, "n": 2}, "must be 1"),
        ("/chat/completions", {"messages": HELLO, "temperature": "hot"}, "wrong type"),
        ("/chat/completions", {"messages": HELLO, "tools": [SEARCH]}, "must be a `function`"),
        ("/chat/completions", {"messages": [{"role": "user", "content": [IMAGE]}]}, "`data:` URL"),
        ("/responses", {"input": "Hi", "previous_response_id": "r"}, "stored state"),
        ("/responses", {"input": "Hi", "tools": [{"type": "web_search"}]}, "not offered"),
        ("/responses", {"input": [{"type": "item_reference", "id": "i"}]}, "not served"),
        ("/messages", {"messages": HELLO, "tools": [SEARCH]}, "not offered"),
        ("/responses", {"input": [{"role": "user", "content": [FILE]}]}, "`data:` URL"),
        ("/responses", {"input": "Hi", "tools": [NESTED]}, "not offered"),
        ("/messages", {"messages": [{"role": "user", "content": [RESULT]}]}, "request itself"),
        ("/messages", {"messages": 1}, "could not be translated"),
    ],
)
async def test_a_wrong_request_is_refused_with_its_reason_and_costs_nothing(path, body, reason):
    async with endpoint(lambda _: "Done.") as served:
        with pytest.raises(openai.APIStatusError, match=reason):
            await served.openai.post(path, body=body, cast_to=object)
    assert reason in served.meter.refusal and not served.requests


async def test_another_key_is_refused():
    async with endpoint(lambda _: "Done.") as served:
        served.anthropic.api_key = "other"
        with pytest.raises(anthropic.AuthenticationError):
            await message(served, False, messages=HELLO)
    assert not served.requests
