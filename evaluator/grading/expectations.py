"""Learns which tests an exercise expects: from its reference's run, else from its test files."""

from dataclasses import replace

from cachetools import LRUCache

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Exercise
from evaluator.grading import verdict_cache
from evaluator.grading.dispatcher import Dispatcher
from evaluator.grading.jobs import HEADROOM, Job, RawResult, for_reference, limits_for
from evaluator.grading.judging import Expectation, judge, passing
from evaluator.grading.locks import KeyedLock
from evaluator.limits import Limits
from evaluator.spec import GradeOptions
from evaluator.verdict import CaseOutcome, Status


class ReferenceFailsError(BrokenExerciseError):
    pass


class Expectations:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._known: LRUCache[str, Expectation] = LRUCache(4096)
        self._locks = KeyedLock()

    async def of(
        self, exercise: Exercise, fetch: bool, queue: str, renew: bool = False
    ) -> Expectation:
        async with self._locks[exercise.digest]:
            if renew or not (known := self._known.get(exercise.digest)):
                known = self._known[exercise.digest] = await self._learn(
                    exercise, fetch, queue, renew
                )
            return known

    async def _learn(self, exercise: Exercise, fetch: bool, queue: str, renew: bool) -> Expectation:
        declared = (await self._dispatcher.ready(exercise, fetch, queue)).declared
        expected = (
            Expectation("none", ())
            if exercise.compile_only
            else Expectation("test_files", declared)
        )
        # The reference gets all the time it may need, whatever limit the solutions have.
        limits = limits_for(exercise, GradeOptions())
        limits = replace(limits, seconds=HEADROOM * max(limits.seconds, Limits.seconds))
        if exercise.reference is not None:
            job = Job(for_reference(exercise), exercise.reference, limits, fetch)
            key = await self._dispatcher.key(job, queue, limits)
            earlier = None if renew else verdict_cache.get(key)
            result = earlier or await self._dispatcher.run(job, queue)
            expected = _from_reference(result, expected, limits)
            if not earlier:
                verdict_cache.put(key, result)
        if not (expected.names or exercise.compile_only):
            raise BrokenExerciseError("It has no tests, so nothing could fail it.")
        if exercise.repo_task:
            job = Job(exercise, exercise.stub, limits, fetch)
            before = judge(await self._dispatcher.run(job, queue), expected, limits)
            expected = replace(expected, passing_before=passing(before))
        return expected


def _from_reference(result: RawResult, by_files: Expectation, limits: Limits) -> Expectation:
    """Tests that the reference skips are off on purpose."""
    names = tuple(case.name for case in result.cases if case.outcome is not CaseOutcome.SKIPPED)
    unreported = judge(result, by_files, limits).cases
    expected = Expectation(
        "none" if by_files.source == "none" else "reference",
        names,
        result.seconds,
        unreported=tuple(c.name for c in unreported if c.outcome is CaseOutcome.MISSING),
    )
    verdict = judge(result, expected, limits)
    if verdict.status is not Status.PASSED and (result.stopped or result.cases or result.exit_code):
        raise ReferenceFailsError(f"Its reference gets `{verdict.status}`. {verdict.feedback}")
    if result.exit_code:
        raise ReferenceFailsError(
            f"Its reference's tests exit with {result.exit_code}. {result.output}"
        )
    return expected
