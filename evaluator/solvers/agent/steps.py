"""The record of an agent's model calls, with the results of its tool calls."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from evaluator.attempt import Message, ModelRole, Step, Usage
from evaluator.edits import ToolCall
from evaluator.grading.feedback import truncate_middle
from evaluator.text import without_surrogates

_TEXT_CHARACTERS = 40_000
# A trial with all its attempts must fit into one gRPC message.
_ALL_CHARACTERS = 600_000
_LEAST_CHARACTERS = 500
_Messages = Sequence[Mapping[str, Any]]


class StepLog:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._room = _ALL_CHARACTERS
        self._openings: set[str] = set()

    def read_results(self, messages: _Messages) -> None:
        """An agent tells what a tool did only in its next request."""
        # Some servers give each reply's calls the same ids, so the last result is the one.
        results = {call_key(m.get("tool_call_id")): m for m in messages if m["role"] == "tool"}

        def answered(call: ToolCall) -> ToolCall:
            result = results.pop(call_key(call.id), None)
            if result is None or call.result is not None:
                return call
            return replace(call, result=self._kept(text_of(result)))

        for index, step in reversed(list(enumerate(self.steps))):
            self.steps[index] = replace(step, tool_calls=tuple(map(answered, step.tool_calls)))

    def add(
        self, asked: _Messages, said: Mapping[str, Any], usage: Usage, role: ModelRole | None
    ) -> None:
        calls = tuple(map(self._call, said.get("tool_calls") or ()))
        text, reasoning = self._kept(text_of(said)), self._kept(said.get("reasoning_content"))
        prompt = tuple(Message(m["role"], self._kept(text_of(m))) for m in self._news(asked))
        self.steps.append(Step(text, reasoning, calls, usage, role, prompt))

    def _news(self, messages: _Messages) -> _Messages:
        """All of a new conversation; of a known one, what the agent said since the last reply."""
        opening = "".join(map(text_of, takewhile(_is_not_a_reply, messages)))
        if opening not in self._openings:
            self._openings.add(opening)
            return messages
        latest = takewhile(_is_not_a_reply, reversed(messages))
        return [message for message in latest if message["role"] != "tool"][::-1]

    def _call(self, call: Mapping[str, Any]) -> ToolCall:
        inner = call.get("function") or call.get("custom") or {}
        name = self._kept(inner.get("name"))
        arguments = self._kept(inner.get("arguments") or inner.get("input"))
        return ToolCall(self._kept(_without_signature(call.get("id"))), name, arguments)

    def _kept(self, text: object) -> str:
        most = max(_LEAST_CHARACTERS, min(_TEXT_CHARACTERS, self._room))
        kept = without_surrogates(truncate_middle(str(text or ""), most)).replace("\0", "")
        self._room -= len(kept)
        return kept


def _is_not_a_reply(message: Mapping[str, Any]) -> bool:
    return bool(message["role"] != "assistant")


def text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "[image]") for part in content)


def _without_signature(call_id: object) -> str:
    """litellm appends Gemini's signed reasoning to a call's id."""
    return str(call_id).partition("__thought__")[0]


def call_key(call_id: object) -> str:
    """The Messages API allows fewer characters in an id than some servers use."""
    return re.sub(r"[^A-Za-z0-9]", "", _without_signature(call_id))
