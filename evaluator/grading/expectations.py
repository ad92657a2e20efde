"""Learns which tests an exercise expects: from its reference's run, else from its test files."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Exercise, Files
from evaluator.grading import verdict_cache
from evaluator.grading.chance import MOST_RUNS, runs_to_trust
from evaluator.grading.dispatcher import Dispatcher
from evaluator.grading.fail_fast import narrowed, of_own_tests, without_checks
from evaluator.grading.jobs import HEADROOM, Job, RawResult, for_reference, limits_for
from evaluator.grading.judging import Expectation, is_clean, judge, passed_names, passing
from evaluator.grading.listed_tests import from_lists
from evaluator.grading.locks import KeyedLock
from evaluator.grading.names import made_from_helpers
from evaluator.grading.own_tests import OwnTests
from evaluator.grading.repo_tasks import (
    ReferenceFailsError,
    broken_by_reference,
    failing,
    from_runs,
    listed,
    newly_failing,
    without,
)
from evaluator.languages import RUNNERS
from evaluator.limits import Limits
from evaluator.project_task import ProjectTask, SweBenchTask
from evaluator.runners.project_runner import ProjectRunner
from evaluator.runners.runner import Runner
from evaluator.spec import GradeOptions
from evaluator.verdict import CaseOutcome, Status, Verdict

RUNS_IN_DOUBT = 4
_SPARE_SECONDS = 10


class FlakyReferenceError(ReferenceFailsError):
    def __init__(self, tests: Collection[str]) -> None:
        super().__init__(f"Its reference passes these tests only by chance: {listed(tests)}.")
        self.tests = tuple(sorted(tests))


class Foreseen(NamedTuple):
    """What earlier runs have shown. A starved run is not repeated for a failure that they had."""

    always: Collection[str] = ()
    """Tests that fail whatever the solution."""
    untouched: Collection[str] = ()
    """Those that fail before the task is solved."""
    passed: Collection[str] = ()
    """Those that have passed with the reference's code."""

    def covers(self, found: Expectation) -> bool:
        """Whether the reference's one run only confirmed what others had shown, test by test."""
        passed = (found.passing_before or frozenset()).union(self.passed)
        return passed.issuperset(found.names) and set(found.left_out) <= set(self.always)


NONE_FORESEEN = Foreseen()


class Expectations:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._known: LRUCache[str, Expectation] = LRUCache(4096)
        self._own: LRUCache[str, tuple[Exercise, Expectation] | None] = LRUCache(1024)
        self._locks = KeyedLock()

    async def of(
        self, exercise: Exercise, fetch: bool, queue: str, renew: bool = False, repeat: int = 1
    ) -> Expectation:
        """A repo task's reference is run at least `repeat` times, for tests that come and go."""
        async with self._locks[exercise.digest]:
            if renew or not (known := self._known.get(exercise.digest)):
                runs = _Runs(self._dispatcher, reference_limits(exercise), fetch, queue, renew)
                repeat = max(repeat, 2 if exercise.left_out is None else 1)
                known = self._known[exercise.digest] = await _learn(exercise, runs, repeat)
            return known

    async def own_tests(
        self, task: Exercise, fetch: bool, queue: str
    ) -> tuple[Exercise, Expectation] | None:
        """The part of a project task that is worth running first, if it has one."""
        whole = await self.of(task, fetch, queue)
        async with self._locks[task.digest]:
            if task.digest not in self._own:
                found = None
                if part := narrowed(task, whole):
                    runs = _Runs(self._dispatcher, reference_limits(task), fetch, queue, False)
                    [solved, *_] = await runs.of(for_reference(part), task.reference or {})
                    runs.keep()
                    found = (part, own) if (own := of_own_tests(whole, solved)) else None
                self._own[task.digest] = found
            return self._own[task.digest]

    async def first_run(self, task: Exercise, queue: str) -> RawResult:
        """Of its reference."""
        runs = _Runs(self._dispatcher, reference_limits(task), True, queue, False)
        return (await runs.of(for_reference(task), task.reference or {}))[0]

    async def anew(
        self, task: Exercise, queue: str, repeat: int, foreseen: Foreseen
    ) -> Expectation:
        """From this many runs of a repo task's reference, whatever its `left_out` says."""
        runs = _Runs(self._dispatcher, reference_limits(task), True, queue, False, foreseen)
        return await _learn(replace(task, left_out=None), runs, repeat)


def reference_limits(exercise: Exercise) -> Limits:
    """The reference gets all the time it may need, whatever limit the solutions have."""
    limits = limits_for(exercise, GradeOptions())
    return replace(limits, seconds=HEADROOM * max(limits.seconds, Limits.seconds))


def faulty_limits(exercise: Exercise, solved: RawResult) -> Limits:
    """Faulty code may never end, so it gets only a few times what the reference took."""
    return replace(reference_limits(exercise), seconds=_SPARE_SECONDS + HEADROOM * solved.seconds)


@dataclass
class _Runs:
    """The test runs that one exercise's expectation comes from."""

    dispatcher: Dispatcher
    limits: Limits
    fetch: bool
    queue: str
    renew: bool
    foreseen: Foreseen = NONE_FORESEEN
    _fresh: dict[str, RawResult] = field(default_factory=dict)
    _untouched: set[str] = field(default_factory=set)

    async def of(
        self,
        exercise: Exercise,
        files: Files,
        least: int = 1,
        limits: Limits | None = None,
        incremental: bool = False,
    ) -> list[RawResult]:
        """All that are known, so that a test once seen to come and go stays known. Only the
        untouched project has `limits` of its own."""
        job = Job(exercise, files, limits or self.limits, self.fetch, incremental=incremental)
        results: list[RawResult] = []
        while True:
            key = await self.dispatcher.key(job, self.queue, self.limits, len(results))
            result = self._fresh.get(key) or (None if self.renew else verdict_cache.get(key))
            if not result:
                if len(results) >= least:
                    return results
                usual = [*(exercise.left_out or ()), *self.foreseen.always, *failing(results, ())]
                usual += self.foreseen.untouched if limits else ()
                passes = partial(is_clean, left_out=usual)
                result = self._fresh[key] = await self.dispatcher.run(job, self.queue, passes)
                self._untouched |= {key} if limits else set()
            results.append(result)

    def keep(self) -> None:
        """Only those of a sound exercise, and none that met a limit, which the next may not.
        But a task may be to mend a hang, which nobody should wait for again."""
        for key, result in self._fresh.items():
            hung = result.stopped is Status.TIMEOUT and key in self._untouched
            if hung or result.stopped in (None, Status.COMPILE_ERROR):
                verdict_cache.put(key, result)


async def _learn(exercise: Exercise, runs: _Runs, repeat: int) -> Expectation:
    declared = (await runs.dispatcher.ready(exercise, runs.fetch, runs.queue)).declared
    expected = (
        Expectation("none", ()) if exercise.compile_only else Expectation("test_files", declared)
    )
    if exercise.reference is None:
        if exercise.repo_task:
            start = (await runs.of(exercise, exercise.stub))[0]
            expected = replace(expected, usual_suspicions=frozenset(start.suspicions))
            expected = replace(
                expected, passing_before=passing(judge(start, expected, runs.limits))
            )
    elif isinstance(exercise, SweBenchTask):
        after = await runs.of(exercise, exercise.reference, repeat)
        limits = faulty_limits(exercise, after[0])
        runs.foreseen = Foreseen(untouched=exercise.fail_to_pass)
        before = await runs.of(exercise, exercise.stub, 1, limits)
        expected = from_lists(exercise, after, before, runs.limits)
    elif exercise.repo_task and not exercise.compile_only:
        expected = await _of_repo_task(exercise, exercise.reference, runs, repeat)
    else:
        result = (await runs.of(for_reference(exercise), exercise.reference))[0]
        expected = _from_reference(result, expected, runs.limits)
        if issubclass(RUNNERS.get(exercise.runner, Runner), ProjectRunner):
            expected = replace(expected, exit_codes=frozenset())
        await _rule_out_chance(exercise, exercise.reference, expected, runs)
    if not (expected.names or exercise.compile_only):
        raise BrokenExerciseError("It has no tests, so nothing could fail it.")
    runs.keep()
    return expected


async def _rule_out_chance(
    exercise: Exercise, reference: Files, expected: Expectation, runs: _Runs
) -> None:
    """A reference that often fails would make its task count in some runs only.

    One failure is let pass: tests of random code, such as that two names differ, allow for that.
    """
    wanted, done = runs_to_trust(exercise, expected.seconds), 1
    failures: list[Verdict] = []
    while done < (MOST_RUNS if failures else wanted):
        results = await runs.of(for_reference(exercise), reference, done + 1)
        verdicts = (judge(result, expected, runs.limits) for result in results[done:])
        failures += (verdict for verdict in verdicts if verdict.status is not Status.PASSED)
        done = len(results)
        if len(failures) > 1:
            runs.keep()
            raise FlakyReferenceError(set(expected.names) - passing(failures[0]))


async def _of_repo_task(
    exercise: Exercise, reference: Files, runs: _Runs, repeat: int
) -> Expectation:
    solved, known = for_reference(exercise), exercise.left_out or ()
    after = await runs.of(solved, reference, repeat)
    if set(known) - {case.name for case in after[0].cases}:
        # Their names may be new in each run, and only a second one tells which those are now.
        after = await runs.of(solved, reference, 2)
    if exercise.left_out is not None and newly_failing(after, known):
        # They passed when the task was made. Without them, a solution could break them and pass.
        after = (await runs.of(solved, reference, RUNS_IN_DOUBT))[1:]
        if still := newly_failing(after, known):
            raise ReferenceFailsError(
                f"Its reference fails tests that are not in its `left_out`: {listed(still)}. "
                + next(filter(None, still.values()), "")
            )
    limits, start = faulty_limits(exercise, after[0]), without_checks(exercise)
    # This run compiles the untouched project in any case, so solutions get that build for nothing.
    before = await runs.of(start, exercise.stub, 1, limits, incremental=True)
    if broken_by_reference(after, before, known):
        # Chance may have had it so.
        after = await runs.of(solved, reference, RUNS_IN_DOUBT)
        before = await runs.of(start, exercise.stub, RUNS_IN_DOUBT, limits, incremental=True)
    expected = from_runs(after, before, known, runs.limits)
    unreported = expected.to_fix - {case.name for case in before[0].cases}
    older_tests = exercise.older_tests if isinstance(exercise, ProjectTask) else {}
    if unreported and older_tests and older_tests != exercise.tests:
        # One new test that doesn't compile hides the others, which are not thereby to be fixed.
        older = await runs.of(replace(start, tests=older_tests), exercise.stub, 1, limits)
        hidden = unreported & passed_names(older[0].cases)
        if hidden == expected.to_fix:
            hidden -= OwnTests.of(older_tests, exercise.tests).among(hidden)
        if hidden < expected.to_fix:
            expected = replace(expected, passing_before=hidden.union(expected.passing_before or ()))
    return without(expected, made_from_helpers(expected.names, exercise))


def _from_reference(result: RawResult, by_files: Expectation, limits: Limits) -> Expectation:
    """Tests that the reference skips are off on purpose."""
    names = tuple(case.name for case in result.cases if case.outcome is not CaseOutcome.SKIPPED)
    usual = frozenset(result.suspicions)
    unreported = judge(result, replace(by_files, usual_suspicions=usual), limits).cases
    expected = Expectation(
        "none" if by_files.source == "none" else "reference",
        names,
        result.seconds,
        unreported=tuple(c.name for c in unreported if c.outcome is CaseOutcome.MISSING),
        usual_suspicions=usual,
    )
    verdict = judge(result, expected, limits)
    if verdict.status is not Status.PASSED and (result.stopped or result.cases or result.exit_code):
        raise ReferenceFailsError(f"Its reference gets `{verdict.status}`. {verdict.feedback}")
    if result.exit_code:
        raise ReferenceFailsError(
            f"Its reference's tests exit with {result.exit_code}. {result.output}"
        )
    return expected
