"""Remembers the provider's own form of each reply, for which an agent or its API has no place."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from evaluator.solvers.agent.steps import call_key, text_of
from evaluator.solvers.originals import ORIGINAL

_Messages = Sequence[Mapping[str, Any]]


class ReplyMemory:
    def __init__(self) -> None:
        self._originals: dict[tuple[str, ...], list[object]] = defaultdict(list)

    def add(self, said: Mapping[str, Any], original: object) -> None:
        if original and any(key := _key([said])):
            self._originals[key].append(original)

    def recalled(self, messages: _Messages) -> _Messages:
        """Gives its original to each message at which an agent begins to repeat a reply."""
        series = groupby(enumerate(messages), lambda each: each[1]["role"] == "assistant")
        turns = [dict(each) for is_reply, each in series if is_reply]
        recalled, seen = list(messages), Counter[tuple[str, ...]]()
        # Some servers give every reply's calls the same ids, and agents forget the oldest first.
        for turn in reversed(turns):
            seen[key := _key(list(turn.values()))] += 1
            if len(known := self._originals.get(key, [])) >= seen[key]:
                recalled[min(turn)] = {**turn[min(turn)], ORIGINAL: known[-seen[key]]}
        return recalled


def _key(turn: _Messages) -> tuple[str, ...]:
    """An agent may tidy a reply's text and arguments, but needs the ids of its calls."""
    ids = [call_key(call.get("id")) for each in turn for call in each.get("tool_calls") or ()]
    return ("calls", *ids) if ids else ("".join("".join(map(text_of, turn)).split()),)
