"""A model that calls tools, in the protocols of OpenAI, Anthropic and Gemini.

`in_protocol(turns)` is a script for `ScriptedModel`. Each turn is a list of (name, arguments), or
text. Which one is due is read from the conversation, so a repeated request gets the same answer.
"""

import json

from tests.scripted_model import Completion, Response

EDITOR = "str_replace_based_edit_tool"


def turn_of(request):
    said = request.body.get("contents") or request.messages
    return sum(each["role"] in ("assistant", "model") for each in said)


def signature(turn):
    return f"c2lnbmVk{turn:04}"


def in_protocol(turns):
    def script(request):
        number = turn_of(request)
        turn = turns[number]
        text, calls = (turn, []) if isinstance(turn, str) else ("", turn)
        is_anthropic = request.path.endswith("/messages")
        write = _gemini if "contents" in request.body else _anthropic if is_anthropic else _openai
        return write(number, text, [(f"c{number}_{n}", *each) for n, each in enumerate(calls)])

    return script


def _openai(number, text, calls):
    def written(id, name, arguments):
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}

    details = [{"type": "reasoning.encrypted", "data": signature(number)}]
    message = {"reasoning_content": "Hm.", "reasoning_details": details}
    message |= {"tool_calls": [written(*call) for call in calls]} if calls else {}
    return Completion(text or None, "tool_calls" if calls else "stop", message=message)


def _anthropic(number, text, calls):
    content = [{"type": "thinking", "thinking": "Hm.", "signature": signature(number)}]
    content += [{"type": "text", "text": text}] if text else []
    content += [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls]
    body = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": content}
    usage = {"input_tokens": 100, "output_tokens": 20}
    return Response(
        200, body | {"stop_reason": "tool_use" if calls else "end_turn", "usage": usage}
    )


def _gemini(number, text, calls):
    parts = [{"functionCall": {"name": n, "args": a}} for _, n, a in calls] or [{"text": text}]
    parts[0]["thoughtSignature"] = signature(number)
    content = {"role": "model", "parts": [{"text": "Hm.", "thought": True}, *parts]}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
    candidate = {"content": content, "finishReason": "STOP"}
    return Response(200, {"candidates": [candidate], "usageMetadata": usage})
