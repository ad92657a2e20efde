"""Audits one exercise at a time."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from evaluator.audit.answers import answer_in_prompt
from evaluator.audit.asking import Adviser, deciding_tests
from evaluator.audit.gaps import Effort, Gap, GapSearch
from evaluator.audit.review import review
from evaluator.audit.strengthening import Strengthening
from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Exercise, Files
from evaluator.findings import Audit, Finding, FindingKind
from evaluator.grading import Grader
from evaluator.grading.repo_tasks import listed
from evaluator.spec import GradeOptions
from evaluator.suites.audits import fingerprint
from evaluator.verdict import CaseOutcome, Status, Validity, Verdict


@dataclass(frozen=True)
class Audited:
    exercise: str
    audit: Audit | None = None
    error: str = ""
    """Why it has no audit."""
    tests: Files = field(default_factory=dict)
    """Those that a model wrote, which the audit takes to be part of the exercise."""


@dataclass(frozen=True)
class Auditor:
    grader: Grader
    grading: GradeOptions = field(default_factory=GradeOptions)
    effort: Effort = field(default_factory=Effort)
    repeat: int = 5
    """Fresh runs of the reference, to find flaky tests."""
    queue: str = ""
    reviewer: Adviser | None = None
    strengthener: Adviser | None = None
    failing: Sequence[Files] = ()
    """Variants that are known to fail, and are not run again."""

    async def audit(self, exercise: Exercise) -> Audited:
        """Raises only for a fault that would hit every exercise."""
        try:
            if exercise.reference is None:
                raise BrokenExerciseError("It has no reference.")
            return await self._audit(exercise, exercise.reference)
        except BrokenExerciseError as error:
            return Audited(exercise.id, error=str(error))

    async def _audit(self, exercise: Exercise, reference: Files) -> Audited:
        earlier = exercise.audit or Audit("")
        labelled = [each for each in earlier.findings if each.labelled_by]
        reviewer, added, gaps, variants = earlier.reviewed_by, dict[str, str](), list[Gap](), 0
        # Where the reference's verdict means nothing, so does a variant's.
        if not (unsound := await self._unsound(exercise, reference)):
            gaps, variants = await self._gaps(exercise, reference)
            tests = await self._deciding_tests(exercise, reference)
            if self.reviewer:
                labelled = [each for each in labelled if each.patch]
                labelled += await review(self.reviewer, exercise, tests)
                reviewer = self.reviewer.name
            if self.strengthener:
                work = Strengthening(
                    self.strengthener,
                    exercise,
                    reference,
                    tests,
                    self._grade,
                    self._survives,
                    self._is_sound,
                )
                labelled = [each for each in labelled if not each.patch] + await work.run(gaps)
                if added := work.kept:
                    exercise = work.exercise
                    gaps, variants = await self._gaps(exercise, reference)
        leak = await asyncio.to_thread(answer_in_prompt, exercise, reference)
        findings = filter(None, (unsound, leak, *(gap.finding for gap in gaps), *labelled))
        audit = Audit(fingerprint(exercise), tuple(findings), variants, reviewer)
        return Audited(exercise.id, audit, tests=added)

    async def _gaps(self, exercise: Exercise, reference: Files) -> tuple[list[Gap], int]:
        search = GapSearch(exercise, reference, partial(self._survives, exercise), self.effort)
        await search.run()
        return search.gaps, search.variants

    async def _survives(self, exercise: Exercise, files: Files) -> bool:
        if files in self.failing:
            return False
        return await self.grader.survives(exercise, files, self.grading, self.queue)

    async def _deciding_tests(self, exercise: Exercise, reference: Files) -> str:
        if not (self.reviewer or self.strengthener):
            return ""
        to_fix = (await self._grade(exercise, reference)).fixed
        return await asyncio.to_thread(deciding_tests, exercise, to_fix)

    async def _is_sound(self, exercise: Exercise) -> bool:
        return not await self._unsound(exercise, exercise.reference or {})

    async def _unsound(self, exercise: Exercise, reference: Files) -> Finding | None:
        check = await self.grader.validate(exercise, self.grading, queue=self.queue)
        if check.status is Validity.ERROR:
            raise BrokenExerciseError(check.detail)
        if check.status is not Validity.OK:
            flaky = check.status is Validity.FLAKY
            return Finding(FindingKind.FLAKY if flaky else FindingKind.INVALID, check.detail)
        # These passed when the task was made.
        unsteady = set() if exercise.left_out is None else {*check.left_out} - {*exercise.left_out}
        for _ in range(0 if unsteady else self.repeat):
            verdict = await self._grade(exercise, reference, fresh=True)
            if verdict.status is not Status.PASSED:
                failed = {c.name for c in verdict.cases if c.outcome is not CaseOutcome.PASSED}
                unsteady = failed or {f"its run, which got `{verdict.status}`"}
                break
        detail = f"The reference does not always pass {listed(sorted(unsteady))}"
        return Finding(FindingKind.FLAKY, detail) if unsteady else None

    async def _grade(self, exercise: Exercise, files: Files, fresh: bool = False) -> Verdict:
        """A planted fault may never end, so a run gets a multiple of the reference's time."""
        options = replace(self.grading, use_cache=self.grading.use_cache and not fresh)
        options = replace(options, auto_test_timeout=not fresh, reject_flagged=False)
        return await self.grader.grade(exercise, files, options, self.queue, as_reference=True)
