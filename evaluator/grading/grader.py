"""Grades files and validates exercises, on whichever workers it is given."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from evaluator import metrics
from evaluator.errors import BrokenExerciseError, BusyMachineError
from evaluator.exercise import Exercise, Solution, present
from evaluator.grading import verdict_cache
from evaluator.grading.dispatcher import Dispatcher
from evaluator.grading.expectations import (
    NONE_FORESEEN,
    RUNS_IN_DOUBT,
    Expectations,
    FlakyReferenceError,
    Foreseen,
)
from evaluator.grading.fail_fast import decides
from evaluator.grading.flags import find_flags, with_flags
from evaluator.grading.jobs import HEADROOM, Job, RawResult, TestBackend, for_reference, limits_for
from evaluator.grading.judging import Expectation, is_clean, judge, passing
from evaluator.grading.local import LocalBackend
from evaluator.grading.locks import SingleFlight
from evaluator.grading.repo_tasks import ReferenceFailsError, listed
from evaluator.languages import LANGUAGES
from evaluator.limits import Limits
from evaluator.sandbox import SandboxChoice
from evaluator.spec import GradeOptions
from evaluator.threads import compute
from evaluator.toolchains import Progress, ToolchainResolver
from evaluator.verdict import CaseOutcome, Status, Validation, Validity, Verdict

AUTO_MULTIPLE, AUTO_FLOOR = 10, 10
"""Under `auto_test_timeout`: this many times the reference's time, and at least these seconds."""
# A limit or a crash may be met on one run and not on the next.
_REPEATABLE = (Status.PASSED, Status.FAILED, Status.COMPILE_ERROR, Status.TAMPERED)


class _Asked(NamedTuple):
    files: Solution
    options: GradeOptions
    queue: str
    as_reference: bool
    may_fail: bool = False
    made: RawResult | None = None
    """A run of these files that need not be made again."""


class Grader:
    """One for a whole service. Use it from one event loop."""

    def __init__(
        self,
        jobs: int | None = None,
        sandbox: SandboxChoice = SandboxChoice.AUTO,
        progress: Progress | None = None,
        backend: TestBackend | None = None,
    ) -> None:
        self._backend = backend or LocalBackend(ToolchainResolver(sandbox, progress), jobs)
        self._dispatcher = Dispatcher(self._backend, sandbox)
        self._expectations = Expectations(self._dispatcher)
        self._in_flight: SingleFlight[Verdict] = SingleFlight()
        self._validations: LRUCache[tuple[str, GradeOptions], Validation] = LRUCache(16_384)

    @property
    def slots(self) -> int:
        """How many test runs fit at once."""
        return self._backend.slots

    async def close(self) -> None:
        await self._backend.close()

    async def prepare(self, exercises: Iterable[Exercise]) -> dict[str, str]:
        """Checks the sandbox and gets the toolchains, whose versions it returns."""
        return dict(await self._backend.versions(frozenset(each.language for each in exercises)))

    async def grade(
        self,
        exercise: Exercise,
        files: Solution,
        options: GradeOptions,
        queue: str = "",
        as_reference: bool = False,
        revealed: str = "",
        fail_fast: bool = False,
    ) -> Verdict:
        """Queues take turns at the workers. The reference's files get its own dependencies.

        `revealed` is what feedback has told the solver of the tests so far. With `fail_fast`, a
        project task that fails its own tests gets their verdict, and the others don't run.
        """
        expected = await self._expectations.of(exercise, options.fetch, queue)
        started, asked = time.monotonic(), _Asked(files, options, queue, as_reference)
        verdict = fail_fast and await self._early_failure(exercise, asked)
        verdict = verdict or await self._test(exercise, expected, asked)
        metrics.GRADING_SECONDS.observe(time.monotonic() - started)
        # An uploaded suite can name any language, and a label's values are kept for ever.
        language = exercise.language if exercise.language in LANGUAGES else "other"
        metrics.GRADINGS.labels(language, verdict.status, str(verdict.cached).lower()).inc()
        # Whoever rejects flagged passes gives no partial credit for a cheat that half works.
        earned = verdict.status is Status.PASSED or (
            options.reject_flagged and verdict.tests_passed
        )
        if not earned:
            return verdict
        search = partial(find_flags, exercise, present(files), revealed)
        flags = await compute(search, exercise.is_small(files) and not revealed)
        return with_flags(verdict, flags, options.reject_flagged)

    async def survives(
        self, exercise: Exercise, files: Solution, options: GradeOptions, queue: str = ""
    ) -> bool:
        """Whether a faulty version of the reference passes. No solver's score rests on that, so a
        failure is believed on a busy machine too. The fault may be a loop that never ends. Its
        layout is beside the point, since the same fault could be written neatly."""
        options = replace(options, auto_test_timeout=True)
        asked = _Asked(files, options, queue, as_reference=True, may_fail=True)
        if await self._early_failure(exercise, asked):
            return False
        expected = await self._expectations.of(exercise, options.fetch, queue)
        verdict = await self._test(exercise, replace(expected, style_counts=False), asked)
        return verdict.status is Status.PASSED

    async def _early_failure(self, task: Exercise, asked: _Asked) -> Verdict | None:
        own = await self._expectations.own_tests(task, asked.options.fetch, asked.queue)
        return verdict if own and decides(verdict := await self._test(*own, asked)) else None

    async def _test(self, exercise: Exercise, expected: Expectation, asked: _Asked) -> Verdict:
        files, options, queue, as_reference, may_fail, made = asked
        limits = limits_for(exercise, options)
        auto = options.auto_test_timeout and not options.test_timeout and expected.seconds > 0
        seconds = limits.seconds
        if auto:
            seconds = min(seconds, max(AUTO_FLOOR, AUTO_MULTIPLE * expected.seconds))
        slack = max(seconds, HEADROOM * expected.seconds)
        subject = for_reference(exercise) if as_reference else exercise
        job = Job(subject, files, replace(limits, seconds=slack), options.fetch, incremental=True)

        def believed(result: RawResult) -> bool:
            return may_fail or judge(result, expected, limits).status is Status.PASSED

        run = partial(self._dispatcher.run, job, queue, believed, expected.seconds)

        async def recall_or_run() -> Verdict:
            earlier = verdict_cache.get(key)
            result = earlier or made or await run()
            verdict = judge(result, expected, limits)
            doubtful = result.starved and verdict.status is not Status.PASSED
            if not (earlier or doubtful) and verdict.status in _REPEATABLE:
                verdict_cache.put(key, result)
            return replace(verdict, cached=bool(earlier))

        if not options.use_cache:
            return judge(await run(), expected, limits)
        key = await self._dispatcher.key(job, queue, limits, auto, expected.names, may_fail)
        verdict, shared = await self._in_flight.share(key, recall_or_run)
        return replace(verdict, cached=verdict.cached or shared)

    async def observe(
        self,
        exercise: Exercise,
        files: Solution,
        limits: Limits,
        queue: str = "",
        usual_seconds: float = math.inf,
        believed: Callable[[RawResult], bool] = is_clean,
    ) -> RawResult:
        """One test run, neither judged nor cached. A result that isn't `believed` is repeated if
        the run was starved, which may raise `BusyMachineError`."""
        job = Job(exercise, files, limits)
        return await self._dispatcher.run(job, queue, believed, usual_seconds)

    async def settle(
        self, task: Exercise, queue: str = "", foreseen: Foreseen = NONE_FORESEEN
    ) -> Expectation:
        """Finds a new repo task's `left_out`, such that a fresh run of its reference passes when it
        is graded as any solution. Raises `ReferenceFailsError` if there is none.

        Its first run is that fresh one, if other runs foretold each test's name and outcome."""
        unsteady: set[str] = set()
        for repeat in (1, RUNS_IN_DOUBT):
            found = await self._expectations.anew(task, queue, repeat, foreseen)
            settled = replace(task, left_out=tuple(sorted(unsteady.union(found.left_out))))
            foretold = repeat == 1 and foreseen.covers(found)
            made = await self._expectations.first_run(settled, queue) if foretold else None
            verdict = await self._grade_reference(settled, repeat == 1, True, queue, made)
            if verdict.status is Status.PASSED:
                return await self._expectations.of(settled, True, queue)
            unsteady.update(c.name for c in verdict.cases if c.outcome is CaseOutcome.FAILED)
        raise ReferenceFailsError(
            f"Its reference gets `{verdict.status}` when it is run again. {verdict.feedback}"
        )

    async def validate(
        self, exercise: Exercise, options: GradeOptions, repeat: int = 1, queue: str = ""
    ) -> Validation:
        """A stub that crashes or hangs has no verdict to cache, so the result is kept here."""
        key = exercise.digest, options
        if not (options.use_cache and repeat == 1 and (found := self._validations.get(key))):
            found = await self._validate(exercise, options, repeat, queue)
            if found.status is not Validity.ERROR and repeat == 1:
                self._validations[key] = found
        return found

    async def _validate(
        self, exercise: Exercise, options: GradeOptions, repeat: int, queue: str
    ) -> Validation:
        options = replace(options, use_cache=options.use_cache and repeat == 1)
        try:
            expected = await self._expectations.of(
                exercise, options.fetch, queue, renew=not options.use_cache, repeat=repeat
            )
            if exercise.repo_task and expected.source == "reference":
                # A fresh run shows names that vary, which a list of tests has none of.
                if expected.to_fix and expected.exit_codes is not None:
                    await self._require_a_pass(exercise, options, queue)
                return _of_repo_task(exercise, expected)
            try:
                stub = await self.grade(exercise, exercise.stub, options, queue)
            except BusyMachineError:
                if exercise.reference is None:
                    raise
                # It failed every time, as a stub should, and no verdict rests on that.
                stub = Verdict(Status.FAILED, tests_total=len(expected.names))
            # The reference passed every test, or we would not be here.
            first = passing(stub) if exercise.reference is None else frozenset(expected.names)
            files = exercise.stub if exercise.reference is None else exercise.reference
            flaky: set[str] = set()
            for _ in range(repeat - 1):
                again = await self.grade(exercise, files, options, queue, as_reference=True)
                flaky |= first ^ passing(again)
        except FlakyReferenceError as error:
            return Validation(
                exercise.id, Validity.FLAKY, detail=str(error), flaky_tests=error.tests
            )
        except ReferenceFailsError as error:
            return Validation(exercise.id, Validity.REFERENCE_FAILS, detail=str(error))
        except BrokenExerciseError as error:
            return Validation(
                exercise.id, Validity.ERROR, detail=str(error), may_clear=not error.permanent
            )
        passes, unsteady = stub.status is Status.PASSED, tuple(sorted(flaky))
        status, detail = _validity(expected, passes, unsteady)
        return Validation(exercise.id, status, stub.tests_total, passes, detail, unsteady)

    async def _require_a_pass(self, exercise: Exercise, options: GradeOptions, queue: str) -> None:
        """The reference may fail once by chance."""
        for use_cache in (options.use_cache, False):
            verdict = await self._grade_reference(exercise, use_cache, options.fetch, queue)
            if verdict.status is Status.PASSED:
                return
        raise ReferenceFailsError(
            f"Graded as any solution, its reference gets `{verdict.status}`. {verdict.feedback}"
        )

    async def _grade_reference(
        self,
        exercise: Exercise,
        use_cache: bool,
        fetch: bool,
        queue: str,
        made: RawResult | None = None,
    ) -> Verdict:
        """As any solution, in a run of its own unless one is `made`. The limit is the task's own,
        so that none that a user sets counts."""
        plain = GradeOptions(use_cache=use_cache, fetch=fetch)
        asked = _Asked(exercise.reference or {}, plain, queue, as_reference=True, made=made)
        return await self._test(
            exercise, await self._expectations.of(exercise, fetch, queue), asked
        )


def _of_repo_task(exercise: Exercise, expected: Expectation) -> Validation:
    """Its stub and its reference have been run already, to learn which tests count."""
    to_fix = sum(map(expected.to_fix.__contains__, expected.names))
    status, detail = _validity(expected, not to_fix, ())
    if to_fix and expected.left_out:
        detail = f"Left out, as the reference doesn't always pass them: {listed(expected.left_out)}"
    total = to_fix or len(expected.names)
    return Validation(exercise.id, status, total, not to_fix, detail, left_out=expected.left_out)


def _validity(
    expected: Expectation, stub_passes: bool, flaky: tuple[str, ...]
) -> tuple[Validity, str]:
    if flaky:
        return Validity.FLAKY, f"These tests come and go: {', '.join(flaky[:5])}"
    if expected.source == "none":
        status = Validity.STUB_PASSES if stub_passes else Validity.OK
        return status, "It has no tests: it only has to compile."
    if stub_passes:
        return Validity.STUB_PASSES, "The untouched stub passes every test."
    if expected.source == "test_files":
        return Validity.NO_REFERENCE, "The expected tests come from the test files."
    if expected.unreported:
        return Validity.OK, f"Never run, so not expected: {', '.join(expected.unreported[:5])}"
    return Validity.OK, ""
