"""The harder tier of planted bugs: one or two that few tests notice, in one of several files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, zip_longest
from pathlib import PurePosixPath

from evaluator.digest import digest
from evaluator.mining.baseline import Baseline
from evaluator.mining.candidates import Candidate, Draft, Rejected, files_in_turn
from evaluator.mining.instructions import symptoms
from evaluator.mining.mutations import Mutation, mutations
from evaluator.verdict import Case

_TRIES = 4
_LINES_APART = 10
_MOST_FAILURES = 5
_NEIGHBOURS = 3
_MOST_CHARACTERS = 80_000
"""Of the neighbours together."""


@dataclass(frozen=True)
class HardBugs:
    baseline: Baseline

    def candidates(self, seed: int) -> Iterator[Candidate]:
        return files_in_turn(self.baseline.sources, seed, partial(self._in_file, seed=seed))

    def _in_file(self, path: str, text: str, seed: int) -> Iterator[Candidate]:
        # A reversed condition is plain on reading. The other tier starts at the other end.
        subtle = [
            each for each in reversed(mutations(path, text, seed)) if each.kind != "condition"
        ]
        for start in range(0, len(subtle), _TRIES):
            faults = subtle[start : start + _TRIES]
            name = f"bug-{digest(path, 'hard', [each.identity for each in faults])[:12]}"
            if (neighbours := self._neighbours(path, name)) or len(faults) > 1:
                examine = partial(self._examine, name, path, faults, neighbours)
                yield Candidate(name, self.baseline.task.commit, examine, f"{path}, hard")

    async def _examine(
        self, name: str, path: str, faults: Sequence[Mutation], neighbours: list[str]
    ) -> Draft:
        project, kept = self.baseline.project, await self._subtlest(path, faults)
        if len(kept) + bool(neighbours) < 2:
            raise Rejected(f"{path}: One fault, in a file with no neighbours, is not hard.")
        text = self.baseline.sources[path]
        for fault in sorted(kept, key=lambda each: -each.start):
            text = replace(fault, source=text).text
        # Each bug shows in the first few failures.
        turns = chain.from_iterable(zip_longest(*kept.values()))
        order = list(dict.fromkeys(case.name for case in turns if case))

        def word(failures: list[Case]) -> str:
            failures.sort(key=lambda case: [*order, case.name].index(case.name))
            return symptoms(failures, project.source, project.tests, bugs=len(kept))

        tags = ["bug", *dict.fromkeys(f"bug:{each.kind}" for each in kept), f"bugs:{len(kept)}"]
        try:
            parts = [{path: each.text} for each in kept]
            draft = await self.baseline.draft(name, {path: text}, word, tags, parts=parts)
        except Rejected as error:
            raise Rejected(f"{path}: {self.baseline.scrub.prose(str(error))}") from None
        task = draft.task.model_copy(update={"tier": "hard", "neighbours": neighbours})
        return replace(draft, task=task)

    async def _subtlest(self, path: str, faults: Sequence[Mutation]) -> dict[Mutation, list[Case]]:
        """At most two, each with tests of its own, so that mending one is not enough."""
        kept: dict[Mutation, list[Case]] = {}
        for fault in faults:
            if len(kept) == 2 or any(abs(fault.line - each.line) < _LINES_APART for each in kept):
                continue
            try:
                failures = await self.baseline.failures({path: fault.text})
            except Rejected:
                continue
            names = {case.name for case in failures}
            shares = any(case.name in names for cases in kept.values() for case in cases)
            if len(names) <= _MOST_FAILURES and not shares:
                kept[fault] = failures
        if not kept:
            raise Rejected(f"{path}: No subtle fault fails from 1 to {_MOST_FAILURES} tests.")
        return kept

    def _neighbours(self, path: str, name: str) -> list[str]:
        """Of its folder, and first those that it names or that name it."""
        sources, ours = self.baseline.sources, PurePosixPath(path)

        def rank(other: str) -> tuple[bool, str]:
            related = PurePosixPath(other).stem in sources[path] or ours.stem in sources[other]
            return not related, digest(name, other)

        beside = (
            p for p in sources if p != path and p.rpartition("/")[0] == path.rpartition("/")[0]
        )
        found, room = list[str](), _MOST_CHARACTERS
        for other in sorted(beside, key=rank):
            if len(found) < _NEIGHBOURS and sources[other].strip() and len(sources[other]) <= room:
                found.append(other)
                room -= len(sources[other])
        return sorted(found)
