"""A response's JSON. A stream's is put together into what a plain call would have got."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import StringIO
from typing import Any

_SENT_IN_PIECES = {
    *("content", "refusal", "arguments", "input"),
    *("reasoning", "reasoning_content", "thinking", "text", "summary"),
}


def read_body(text: str) -> dict[str, Any]:
    """From JSON, server-sent events or JSON lines. Empty if it is none of them."""
    with suppress(ValueError, RecursionError):
        return table(json.loads(text))
    body: dict[str, Any] = {}
    choice: dict[str, Any] = {}
    message: dict[str, Any] = {"role": "assistant", "content": None}
    for event in events_in(text):
        body |= {name: value for name, value in event.items() if value is not None}
        if piece := first_choice(event):
            _merge(message, with_plain_content(table(piece.pop("delta", None))))
            choice |= {"index": 0} | {name: value for name, value in piece.items() if value}
    if choice:
        body["choices"] = [{"finish_reason": None, **choice, "message": _joined(message)}]
    return body


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def is_object(text: object) -> bool:
    """Whether a call's arguments are JSON that any server can read."""
    with suppress(TypeError, ValueError, RecursionError):
        value = json.loads(text)  # type: ignore[arg-type]
        return isinstance(value, dict) and bool(json.dumps(value, ensure_ascii=False).encode())
    return False


def first_choice(body: Mapping[str, Any]) -> dict[str, Any]:
    """Empty unless the body is in OpenAI's form."""
    choices = body.get("choices")
    return table(choices[0]) if choices and isinstance(choices, list) else {}


def with_plain_content(message: dict[str, Any]) -> dict[str, Any]:
    """Mistral and Databricks send a list of parts, some of which are reasoning."""
    if not isinstance(parts := message.get("content"), list):
        return message
    thoughts = [part for part in parts if table(part).get("type") in ("thinking", "reasoning")]
    found = {
        "reasoning_content": _text_of(thoughts),
        "refusal": _text_of([table(part).get("refusal") for part in parts]),
    }
    content = _text_of([part for part in parts if part not in thoughts])
    return message | {"content": content} | {name: text for name, text in found.items() if text}


def _text_of(part: object) -> str:
    if isinstance(part, list):
        return "".join(map(_text_of, part))
    if isinstance(part, dict):
        return _text_of([part.get(name) for name in ("text", "thinking", "summary")])
    return part if isinstance(part, str) else ""


def events_in(text: str) -> Iterator[dict[str, Any]]:
    for line in text.split("\n"):
        with suppress(ValueError, RecursionError):
            yield table(json.loads(line.removeprefix("data:")))


def _merge(whole: dict[str, Any], piece: Mapping[str, Any]) -> None:
    for name, value in piece.items():
        if isinstance(value, str) and name in _SENT_IN_PIECES:
            if not isinstance(whole.get(name), StringIO):
                whole[name] = StringIO(newline="")
            whole[name].write(value)
        elif isinstance(value, dict):
            _merge(whole.setdefault(name, {}), value)
        elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
            for item in value:
                _merge(_continued(whole.setdefault(name, []), item), item)
        elif value not in (None, ""):
            whole[name] = value


def _continued(items: list[dict[str, Any]], piece: Mapping[str, Any]) -> dict[str, Any]:
    """The tool call or block of reasoning that a piece belongs to, which may be a new one."""
    earlier: list[dict[str, Any]] = items if "index" in piece else items[-1:]
    for item in earlier[::-1]:
        known = [n for n in ("index", "id", "type") if piece.get(n) not in (None, "") and n in item]
        is_sealed = "signature" in item or "data" in item
        if not is_sealed and all(piece[name] == item[name] for name in known):
            return item
    new: dict[str, Any] = {}
    items.append(new)
    return new


def _joined(value: Any) -> Any:
    if isinstance(value, dict):
        whole = {name: _joined(item) for name, item in value.items()}
        if "function" in whole:
            whole.pop("index", None)  # Only a stream numbers its tool calls.
        return whole
    if isinstance(value, list):
        return [_joined(item) for item in value]
    return value.getvalue() if isinstance(value, StringIO) else value
