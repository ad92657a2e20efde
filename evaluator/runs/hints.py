"""Tells whoever watches a run when most of its replies fail in one way, so they can stop it."""

from collections import Counter

from evaluator.attempt import Reply
from evaluator.runs.progress import post_warning

_FEWEST = 3


class HintCounter:
    def __init__(self) -> None:
        self._replies = 0
        self._hints: Counter[str] = Counter()
        self._told: set[str] = set()

    def count(self, reply: Reply) -> None:
        self._replies += 1
        if not reply.hint or reply.hint in self._told:
            return
        self._hints[reply.hint] += 1
        alike = self._hints[reply.hint]
        if alike >= _FEWEST and alike > self._replies / 2:
            self._told.add(reply.hint)
            post_warning(f"{alike} of {self._replies} replies so far: {reply.hint}")
