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
_TRIES = 2


@dataclass(frozen=True)
class _Fairness:
    fair: bool
    basis: str = ""
    objection: str = ""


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
        every = [*(gap.solution for gap in gaps), *written]
        for number, solution in enumerate(every):
            if solution not in every[:number] and await self.survives(self.exercise, solution):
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
        earlier = ""
        # One bad assertion spoils a whole file, and is easy to take out.
        for _ in range(_TRIES):
            if not (
                test := await self.model.ask("test", self._read_test, earlier=earlier, **parts)
            ):
                return
            stronger = with_tests(self.exercise, {p: text.encode() for p, text in test.items()})
            if not (objection := await self._objection(stronger, test, wrong)):
                self.exercise, self.kept = stronger, self.kept | test
                return
            earlier = f"\nThis test of yours was not kept. {objection}\n\n{listing(test)}\n"

    async def _objection(self, stronger: Exercise, test: Files, wrong: Files) -> str:
        """Why a test can't be kept. The many runs that show it steady come last."""
        if objection := await self._misses(stronger, wrong) or await self._unfairness(test):
            return objection
        return "" if await self.steady(stronger) else "The solved code fails it now and then."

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

    async def _misses(self, stronger: Exercise, wrong: Files) -> str:
        """It must add a test, which is one that fails. A file that only interferes adds none."""
        before = await self.grade(self.exercise, self.reference)
        try:
            after = await self.grade(stronger, self.reference)
        except BusyMachineError:
            raise
        except BrokenExerciseError as error:
            return f"The solved code does not pass it. {error}"
        if after.status is not Status.PASSED or after.left_out != before.left_out:
            return f"The solved code does not pass it. {after.feedback}"
        old, new = ({case.name for case in each.cases} for each in (before, after))
        if not old < new:
            return "The project's test command ran no new test, or no longer ran an old one."
        verdict = await self.grade(stronger, wrong)
        caught = verdict.status is Status.FAILED and not new <= passing(verdict)
        return "" if caught else "The wrong solution does not fail it."

    async def _unfairness(self, test: Files) -> str:
        """Asked of a model that sees what a solver sees, and neither solution."""
        told = {"instructions": self.exercise.instructions, "code": listing(self.exercise.stub)}
        found = await self.model.ask(
            "fair", lambda reply: json_in(_Fairness, reply), test=listing(test), **told
        )
        if found.fair and quotes("".join(told.values()), found.basis):
            return ""
        return f"A correct solution might fail it. {found.objection}".strip()

    async def _patch(self, solution: Files) -> str:
        return await asyncio.to_thread(patch_between, self.reference, solution)

    def _shared(self) -> dict[str, str]:
        solved = listing(self.reference)
        return {"instructions": self.exercise.instructions, "solved": solved, "tests": self.tests}
