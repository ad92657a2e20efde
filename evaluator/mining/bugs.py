"""Tasks from today's code: one planted fault that its tests notice."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

from evaluator.digest import digest
from evaluator.errors import BrokenExerciseError, InputError, SetupError
from evaluator.exercise import Exercise
from evaluator.grading.expectations import reference_limits
from evaluator.grading.jobs import RawResult
from evaluator.grading.repo_tasks import ReferenceFailsError, from_runs, steady_tests
from evaluator.mining.candidates import Candidate, Draft, Rejected, new_task, size_tag
from evaluator.mining.commits import MOST_CHANGED_KB
from evaluator.mining.instructions import symptoms
from evaluator.mining.mutations import Mutation, mutations
from evaluator.mining.repository import Commit, Repository
from evaluator.mining.scrubbing import Scrub, Scrubber
from evaluator.mining.testing import TestRuns
from evaluator.runners.project import Pins, Project
from evaluator.suites.patches import write_patch
from evaluator.suites.snapshots import Snapshot
from evaluator.toolchains.host import error_summary
from evaluator.tree import as_text
from evaluator.verdict import Case, CaseOutcome, Status


@dataclass(frozen=True)
class _Baseline:
    """The project with no fault, and two runs of its tests."""

    pins: Pins
    scrub: Scrub
    snapshot: Snapshot
    exercise: Exercise
    results: list[RawResult]
    steady: frozenset[str]

    @classmethod
    async def of(cls, project: Project, commit: Commit, runs: TestRuns) -> Self:
        pins = await runs.pins(project, commit.committed)
        files = {**project.support, **project.source, **pins.support}

        def scrubbed(scrub: Scrub) -> tuple[Snapshot, Exercise]:
            snapshot = Snapshot(scrub.files(files), scrub.files(project.tests))
            return snapshot, new_task(project, pins, commit.id).exercise("project", snapshot)

        scrubber = Scrubber()
        scrub = scrubber.scrub((project.files, pins.support), [project.tests])
        scrub = await scrubber.for_tests(scrub, lambda each: runs.solved(scrubbed(each)[1]))
        snapshot, exercise = scrubbed(scrub)
        results = []
        for _ in range(2):
            results.append(last := await runs.solved(exercise))
            try:
                steady = steady_tests(results, reference_limits(exercise))
            except ReferenceFailsError:
                steady = frozenset()
            if not steady:
                said = next((case.message for case in last.cases if case.message), last.output)
                why = error_summary(scrub.prose(said)) or last.stopped or "none was found"
                raise InputError(
                    f"The project's tests don't pass in the sandbox, which has no network ({why}). "
                    "Mend them, or mine a revision at which they pass."
                )
        return cls(pins, scrub, snapshot, exercise, results, steady)


class Bugs:
    def __init__(self, project: Project, repository: Repository, runs: TestRuns) -> None:
        self._project, self._commit, self._runs = project, repository.tip, runs
        self._omissions = repository.omissions(repository.tip.id)
        self._baseline: _Baseline | None = None
        self._lock = asyncio.Lock()

    def candidates(self, seed: int) -> Iterator[Candidate]:
        """Files take turns, so that the tasks cover the project and files of every size."""
        paths = sorted(self._project.source, key=lambda path: digest(seed, path))
        queues = [self._in_file(path, seed) for path in paths]
        while queues:
            going_on = []
            for queue in queues:
                if candidate := next(queue, None):
                    going_on.append(queue)
                    yield candidate
            queues = going_on

    def _in_file(self, path: str, seed: int) -> Iterator[Candidate]:
        data = self._project.source[path]
        text = as_text(data) if len(data) <= MOST_CHANGED_KB * 1000 else None
        for mutation in mutations(path, text or "", seed):
            name = f"bug-{digest(path, mutation.identity)[:12]}"
            yield Candidate(name, self._commit.id, partial(self._examine, name, path, mutation))

    async def _examine(self, name: str, path: str, mutation: Mutation) -> Draft:
        async with self._lock:
            try:
                self._baseline = self._baseline or await _Baseline.of(
                    self._project, self._commit, self._runs
                )
            except BrokenExerciseError as error:
                raise SetupError(f"The project's tests cannot be run. {error}") from None
        baseline = self._baseline
        sound, faulty = (
            baseline.scrub.files({path: text.encode()}) for text in (mutation.source, mutation.text)
        )
        fault = write_patch(sound, faulty)
        task = new_task(self._project, baseline.pins, self._commit.id, fault=fault)
        exercise = task.exercise(name, baseline.snapshot)
        try:
            # Most faults go no further, so the first run makes do with the baseline's build.
            first = await self._runs.unsolved(baseline.exercise, exercise.stub)
            _failures([first], baseline)
            second = await self._runs.unsolved(exercise, exercise.stub)
            failures = _failures([first, second], baseline)
            expected = from_runs(baseline.results, [first, second], (), reference_limits(exercise))
        except (Rejected, ReferenceFailsError) as error:
            why = baseline.scrub.prose(str(error))
            raise Rejected(f"{path}:{mutation.line}, {mutation.kind}: {why}") from None
        update = {
            "instructions": symptoms(failures, self._project.source, self._project.tests),
            "tags": ["bug", f"bug:{mutation.kind}", size_tag([mutation.text])],
            "left_out": list(expected.left_out),
        }
        omissions = [*baseline.scrub.omissions(), *self._omissions]
        return Draft(task.model_copy(update=update), baseline.snapshot, omissions)


def _failures(results: list[RawResult], baseline: _Baseline) -> list[Case]:
    """The tests that pass without the fault, and failed in each of these runs."""
    names = baseline.steady
    for result in results:
        if result.stopped is Status.COMPILE_ERROR:
            raise Rejected("The code no longer compiles or loads.")
        if result.stopped:
            raise Rejected(f"The tests end in `{result.stopped}`.")
        names &= {case.name for case in result.cases if case.outcome is CaseOutcome.FAILED}
    if not names:
        raise Rejected("No test fails." if len(results) == 1 else "No test fails twice.")
    return [c for c in results[0].cases if c.name in names and c.outcome is CaseOutcome.FAILED]
