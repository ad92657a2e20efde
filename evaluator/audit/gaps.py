"""Looks for wrong solutions that pass: the reference without a part, or with a planted fault."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from evaluator.audit.changes import Part, parts_of
from evaluator.exercise import Exercise, Files
from evaluator.findings import Finding, FindingKind
from evaluator.mining.faults import faults_in
from evaluator.mining.mutations import Mutation
from evaluator.suites.patches import write_patch

_FAULTS_IN_A_DOUBTFUL_PART = 4


@dataclass(frozen=True)
class Effort:
    variants: int = 40
    """The most to grade for one exercise."""
    gaps: int = 3
    """The search ends with this many."""


@dataclass(frozen=True)
class Gap:
    finding: Finding
    solution: Files


@dataclass
class GapSearch:
    """One variant at a time, so that what is found doesn't depend on the machine."""

    exercise: Exercise
    reference: Files
    survives: Callable[[Files], Awaitable[bool]]
    effort: Effort
    gaps: list[Gap] = field(default_factory=list)
    _passed: dict[tuple[str, str], bool] = field(default_factory=dict)

    @property
    def variants(self) -> int:
        return len(self._passed)

    async def run(self) -> None:
        planned = await asyncio.to_thread(self._plan)
        unexplained = []
        for number, (part, faults) in enumerate(planned):
            revertible = number < self.effort.variants // 2 and not self._is_all(part)
            if revertible and await self._passes(part.path, part.reverted):
                if await self._matters(part, faults, [each for each, _ in planned]):
                    detail = (
                        f"The tests pass without the change at {_place(part.path, part.lines)}."
                    )
                    await self._found(FindingKind.UNTESTED_CHANGE, detail, part.path, part.reverted)
            else:
                unexplained.append([(part.path, fault) for fault in faults])
        weak: set[tuple[str, int]] = set()
        for path, fault in filter(None, chain.from_iterable(zip_longest(*unexplained))):
            if (path, fault.line) not in weak and await self._passes(path, fault.text):
                weak.add((path, fault.line))
                detail = f"The tests pass with a fault at {path}:{fault.line}: {_said(fault)}."
                await self._found(FindingKind.SURVIVING_FAULT, detail, path, fault.text)

    def _plan(self) -> list[tuple[Part, list[Mutation]]]:
        parts, planned = parts_of(self.exercise.stub, self.reference), []
        for path in dict.fromkeys(part.path for part in parts):
            own = [part for part in parts if part.path == path]
            lines = {token.line for part in own for token in part.new}
            faults = faults_in(path, self.reference[path], lines, self.exercise.instructions)
            planned += [(part, [each for each in faults if _is_of(each, part)]) for part in own]
        return planned

    def _is_all(self, part: Part) -> bool:
        return {**self.reference, part.path: part.reverted} == self.exercise.stub

    async def _matters(self, part: Part, faults: Sequence[Mutation], every: Sequence[Part]) -> bool:
        """The tests can't tell its old lines from its new. If they notice each fault in the new,
        they do look there, and the two most likely do the same."""
        if name := part.deleted_function:
            # Nothing calls it any more, so to leave it in is wrong only if it was to go.
            told = rf"(?i)(remov|delet|drop)\w*\W+(\w+\W+){{0,4}}{re.escape(name)}\b"
            return bool(re.search(told, self.exercise.instructions))
        if part.deletes_a_dead_value(every):
            return False
        if not part.parsed or part.adds_a_value:
            return True
        if not part.in_function:
            return False
        if not part.new:
            elsewhere = {token.text for each in every for token in each.new}
            return not {token.text for token in part.old} <= elsewhere
        for fault in faults[:_FAULTS_IN_A_DOUBTFUL_PART]:
            if await self._passes(part.path, fault.text):
                return True
        return not (faults or part.old)

    async def _passes(self, path: str, text: str) -> bool:
        done = self.variants >= self.effort.variants or len(self.gaps) >= self.effort.gaps
        if done or (path, text) in self._passed:
            return False
        self._passed[path, text] = await self.survives({**self.reference, path: text})
        return self._passed[path, text]

    async def _found(self, kind: FindingKind, detail: str, path: str, text: str) -> None:
        solution = {**self.reference, path: text}
        patch = await asyncio.to_thread(patch_between, self.reference, solution)
        self.gaps.append(Gap(Finding(kind, detail, patch), solution))


def patch_between(before: Files, after: Files) -> str:
    old, new = ({p: t.encode(errors="replace") for p, t in s.items()} for s in (before, after))
    return write_patch(old, new)


def _is_of(fault: Mutation, part: Part) -> bool:
    """A value that was there before is no part of the change, though its line is."""
    value = fault.source[fault.start : fault.end].strip("\"'`")
    kept = fault.kind in ("argument", "handler")
    was_there = any((token.literal or kept) and token.text == value for token in part.old)
    return fault.line - 1 in part.lines and not was_there


def _place(path: str, lines: range) -> str:
    return f"{path}:{lines.start + 1}" + (f"-{lines.stop}" if len(lines) > 1 else "")


def _said(fault: Mutation) -> str:
    old, new = _shortened(fault.source[fault.start : fault.end], fault.replacement)
    if fault.kind == "branch":
        return f"`{old}` is never true"
    return f"`{new}` in place of `{old}`" if new else f"`{old}` is dropped"


def _shortened(*codes: str) -> Iterator[str]:
    for code in (" ".join(each.split()) for each in codes):
        yield code if len(code) <= 80 else f"{code[:77]}..."
