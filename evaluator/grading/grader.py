"""Grades files and validates exercises, on whichever workers it is given."""

from collections.abc import Iterable
from dataclasses import replace

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Exercise, Files
from evaluator.grading import verdict_cache
from evaluator.grading.dispatcher import Dispatcher
from evaluator.grading.expectations import Expectations, ReferenceFailsError
from evaluator.grading.jobs import HEADROOM, Job, TestBackend, for_reference, limits_for
from evaluator.grading.judging import Expectation, judge, passing
from evaluator.grading.local import LocalBackend
from evaluator.grading.locks import KeyedLock
from evaluator.sandbox import SandboxChoice
from evaluator.spec import GradeOptions
from evaluator.toolchains import Progress, ToolchainResolver
from evaluator.verdict import Status, Validation, Validity, Verdict

# The others depend on how busy the machine was.
_REPEATABLE = (Status.PASSED, Status.FAILED, Status.COMPILE_ERROR, Status.TAMPERED)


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
        self._locks = KeyedLock()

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
        files: Files,
        options: GradeOptions,
        queue: str = "",
        as_reference: bool = False,
    ) -> Verdict:
        """Queues take turns at the workers. The reference's files get its own dependencies."""
        expected = await self._expectations.of(exercise, options.fetch, queue)
        limits = limits_for(exercise, options)
        slack = max(limits.seconds, HEADROOM * expected.seconds)
        subject = for_reference(exercise) if as_reference else exercise
        job = Job(subject, files, replace(limits, seconds=slack), options.fetch)
        if not options.use_cache:
            return judge(await self._dispatcher.run(job, queue), expected, limits)
        key = await self._dispatcher.key(job, queue, limits, expected.names)
        async with self._locks[key]:
            earlier = verdict_cache.get(key)
            result = earlier or await self._dispatcher.run(job, queue)
            verdict = judge(result, expected, limits)
            if not earlier and verdict.status in _REPEATABLE:
                verdict_cache.put(key, result)
            return replace(verdict, cached=bool(earlier))

    async def validate(
        self, exercise: Exercise, options: GradeOptions, repeat: int = 1, queue: str = ""
    ) -> Validation:
        options = replace(options, use_cache=options.use_cache and repeat == 1)
        try:
            expected = await self._expectations.of(
                exercise, options.fetch, queue, renew=not options.use_cache
            )
            stub = await self.grade(exercise, exercise.stub, options, queue)
            # The reference passed every test, or we would not be here.
            first = passing(stub) if exercise.reference is None else frozenset(expected.names)
            files = exercise.stub if exercise.reference is None else exercise.reference
            flaky: set[str] = set()
            for _ in range(repeat - 1):
                again = await self.grade(exercise, files, options, queue, as_reference=True)
                flaky |= first ^ passing(again)
        except ReferenceFailsError as error:
            return Validation(exercise.id, Validity.REFERENCE_FAILS, detail=str(error))
        except BrokenExerciseError as error:
            return Validation(exercise.id, Validity.ERROR, detail=str(error))
        passes, unsteady = stub.status is Status.PASSED, tuple(sorted(flaky))
        status, detail = _validity(expected, passes, unsteady)
        return Validation(exercise.id, status, stub.tests_total, passes, detail, unsteady)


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
