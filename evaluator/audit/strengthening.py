"""Has a model write wrong solutions, and tests that fail them. Test runs decide what is kept."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from evaluator.audit.asking import Adviser, json_in, listing, quotes
from evaluator.audit.gaps import Gap, patch_between
from evaluator.edits import EditRules, EditStatus, apply_reply
from evaluator.errors import BrokenExerciseError, BusyMachineError
from evaluator.exercise import Exercise, Files
from evaluator.findings import Finding, FindingKind
from evaluator.grading.judging import passing
from evaluator.suites.audits import with_tests
from evaluator.suites.patches import is_storable
from evaluator.verdict import Status, Verdict

_MOST_WRONG_SOLUTIONS = 5
_LISTED_PATHS = 200


@dataclass(frozen=True)
class _Fairness:
    fair: bool
    basis: str = ""


@dataclass
class Strengthening:
    model: Adviser
    exercise: Exercise
    """With the tests that have been kept so far."""
    reference: Files
    tests: str
    grade: Callable[[Exercise, Files], Awaitable[Verdict]]
    survives: Callable[[Exercise, Files], Awaitable[bool]]
    steady: Callable[[Exercise], Awaitable[bool]]
    kept: dict[str, str] = field(default_factory=dict)

    async def run(self, gaps: Sequence[Gap]) -> list[Finding]:
        """Gives the model's own wrong solutions that still pass."""
        written = await self._wrong_solutions()
        for solution in (*(gap.solution for gap in gaps), *written):
            if await self.survives(self.exercise, solution):
                await self._close(solution)
        detail = "The tests pass with a solution that was written to be wrong."
        return [
            Finding(FindingKind.SURVIVING_FAULT, detail, await self._patch(each), self.model.name)
            for each in written
            if await self.survives(self.exercise, each)
        ]

    async def _wrong_solutions(self) -> list[Files]:
        def read(reply: str) -> list[Files]:
            rules = EditRules(may_write=self.reference.__contains__)
            blocks = re.findall(r"<solution>(.*?)</solution>", reply, re.DOTALL)
            edits = [apply_reply(self.reference, block, "diff", rules) for block in blocks]
            applied = [each.files for each in edits if each.status is EditStatus.APPLIED]
            if edits and not applied:
                raise ValueError(edits[0].error)
            return [*applied[:_MOST_WRONG_SOLUTIONS]]

        change = await asyncio.to_thread(patch_between, self.exercise.stub, self.reference)
        most = str(_MOST_WRONG_SOLUTIONS)
        return await self.model.ask("wrong", read, change=change, most=most, **self._shared())

    async def _close(self, wrong: Files) -> None:
        paths = "\n".join(sorted(self.exercise.tests)[:_LISTED_PATHS])
        parts = {"fault": await self._patch(wrong), "paths": paths, **self._shared()}
        if not (test := await self.model.ask("test", self._read_test, **parts)):
            return
        stronger = with_tests(self.exercise, {path: text.encode() for path, text in test.items()})
        try:
            sound = await self._catches(stronger, wrong) and await self.steady(stronger)
        except BusyMachineError:
            raise
        except BrokenExerciseError:  # The reference doesn't pass it.
            return
        if sound and await self._is_fair(test):
            self.exercise, self.kept = stronger, self.kept | test

    def _read_test(self, reply: str) -> dict[str, str]:
        if not (found := re.search(r'<file path="([^"\n]+)">\n(.*)</file>', reply, re.DOTALL)):
            if "NONE" in reply:
                return {}
            raise ValueError("It holds no <file>.")
        path, exercise = found[1], self.exercise
        taken = (*exercise.tests, *exercise.support, *exercise.stub, *self.reference)
        if not is_storable(path) or any(
            f"{path}/".startswith(f"{each}/") or each.startswith(f"{path}/") for each in taken
        ):
            raise ValueError(f"{path!r:.100} is not the relative path of a new file.")
        return {path: found[2]}

    async def _catches(self, stronger: Exercise, wrong: Files) -> bool:
        """It must add a test, which is one that fails. A file that only interferes adds none."""
        before = await self.grade(self.exercise, self.reference)
        after, verdict = (
            await self.grade(stronger, self.reference),
            await self.grade(stronger, wrong),
        )
        old, new = ({case.name for case in each.cases} for each in (before, after))
        return (
            after.status is Status.PASSED
            and old < new
            and after.left_out == before.left_out
            and verdict.status is Status.FAILED
            and not new <= passing(verdict)
        )

    async def _is_fair(self, test: Files) -> bool:
        """Asked of a model that sees what a solver sees, and neither solution."""
        told = {"instructions": self.exercise.instructions, "code": listing(self.exercise.stub)}
        found = await self.model.ask(
            "fair", lambda reply: json_in(_Fairness, reply), test=listing(test), **told
        )
        return found.fair and quotes("".join(told.values()), found.basis)

    async def _patch(self, solution: Files) -> str:
        return await asyncio.to_thread(patch_between, self.reference, solution)

    def _shared(self) -> dict[str, str]:
        solved = listing(self.reference)
        return {"instructions": self.exercise.instructions, "solved": solved, "tests": self.tests}
