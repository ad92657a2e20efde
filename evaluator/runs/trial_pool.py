"""A fixed number of workers that take a run's unfinished trials from the store, page by page."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from evaluator.analysis.results import TrialRecord
from evaluator.attempt import Attempt, Outcome
from evaluator.errors import BrokenExerciseError, EvaluatorError, SolverError
from evaluator.exercise import Exercise, Solution
from evaluator.grading.recall import RECALLED, seems_recalled
from evaluator.runs.budget import CallLimiter, Halted
from evaluator.runs.context import ServiceContext
from evaluator.runs.endings import Endings
from evaluator.runs.full_disk import retry_on_disk_full
from evaluator.runs.plan import Plan
from evaluator.runs.set_aside import UNUSED_RETRY, NeedsNewReply, StoredFirst
from evaluator.runs.validation import require_gradable
from evaluator.store import Run
from evaluator.store.trials import Key, TrialFilter, key_of
from evaluator.threads import compute
from evaluator.trial import Trial, run_trial
from evaluator.trial.apply import size_of
from evaluator.trial.loop import outcome_after
from evaluator.verdict import Validation, Verdict

_PAGE = 200


class TrialPool:
    def __init__(
        self,
        run: Run,
        plan: Plan,
        limiter: CallLimiter,
        concurrency: int,
        call_slots: asyncio.Semaphore,
        services: ServiceContext,
        fail: Callable[[Exception], None],
        has_replies: bool,
    ) -> None:
        """`fail` is told of a fault that would hit every trial alike."""
        self._run = run
        self._plan = plan
        self._limiter = limiter
        self._admit = partial(limiter.admit, call_slots)
        self._services = services
        self._fail = fail
        self._has_replies = has_replies
        """False while no unfinished trial can have any in the store."""
        self._endings = Endings(services.store.trials, run)
        pace = plan.spec.pace
        # Twice the slots, so that there is always a trial waiting for each kind of slot.
        self._count = min(2 * (concurrency + services.grader.slots), run.summary.trials)
        self._test_slots = asyncio.Semaphore(pace.jobs or self._count)
        self._waiting: deque[TrialRecord] = deque()
        self._wanted = TrialFilter()
        self._taken: Key | None = None
        self._exhausted = False
        self._taking = asyncio.Lock()
        self._checks: dict[str, Validation] = {}
        self._checking: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def run(self, only_set_aside: bool = False) -> None:
        """With `only_set_aside`, each trial goes as far as the replies that it had set aside."""
        self._wanted = TrialFilter(unfinished=True, with_set_aside=only_set_aside)
        self._taken, self._exhausted = None, False
        async with asyncio.TaskGroup() as group:
            for _ in range(self._count):
                group.create_task(self._work())

    async def _work(self) -> None:
        try:
            while not self._limiter.stop and (record := await self._take()):
                with suppress(NeedsNewReply):
                    await self._process(record)
        except Halted:
            pass
        except Exception as error:
            # Raising would cancel the other workers, whose calls in flight are paid for.
            self._fail(error)

    async def _take(self) -> TrialRecord | None:
        async with self._taking:
            if not (self._waiting or self._exhausted):
                self._waiting += await self._services.store.trials.page(
                    self._run.id, self._wanted, self._taken, _PAGE
                )
            if not self._waiting:
                self._exhausted = True
                return None
            self._taken = key_of(self._waiting[0])
            return self._waiting.popleft()

    async def _process(self, record: TrialRecord) -> None:
        exercise, last = self._plan.exercises[record.exercise], None
        try:
            check = await retry_on_disk_full(partial(self._check, exercise))
            require_gradable(check)
            record = replace(
                record,
                stub_passes=check.stub_passes,
                tests_total=check.tests_total,
                note=check.detail,
            )
            record, last = await retry_on_disk_full(partial(self._run_trial, exercise, record))
        except EvaluatorError as error:
            record = replace(
                record, outcome=Outcome.ERROR, error=str(error), error_is_permanent=error.permanent
            )
            if _hits_every_trial(error):
                self._fail(error)
        await self._endings.store((record, last))

    async def _check(self, exercise: Exercise) -> Validation:
        """Once for each exercise, before any token is spent on it."""
        async with self._checking[exercise.id]:
            if exercise.id not in self._checks:
                async with self._test_slots:
                    if self._limiter.stop:
                        raise Halted
                    check = await self._services.grader.validate(
                        exercise, self._plan.spec.grading, queue=self._run.id
                    )
                self._checks[exercise.id] = check
            return self._checks[exercise.id]

    async def _run_trial(
        self, exercise: Exercise, record: TrialRecord
    ) -> tuple[TrialRecord, Attempt | None]:
        """With the attempt that ended it, which is stored in one write with the outcome."""
        trials, spec = self._services.store.trials, self._plan.spec
        key = key_of(record)
        stored, set_aside = (
            await trials.so_far(self._run.id, key) if self._has_replies else ([], [])
        )
        solver = StoredFirst(set_aside, None if self._wanted.with_set_aside else self._limiter)
        last: Attempt | None = None
        revealed = [attempt.feedback for attempt in stored]
        as_reference = spec.baseline == "reference"

        async def grade(files: Solution) -> Verdict:
            async with self._test_slots:
                return await self._services.grader.grade(
                    exercise, files, spec.grading, self._run.id, as_reference, "\n".join(revealed)
                )

        async def keep(attempt: Attempt) -> None:
            nonlocal last
            revealed.append(attempt.feedback)
            taken, solver.given = solver.given, None
            if outcome_after(attempt, spec.trial):
                last = attempt
            # A reply that can be had again for nothing is stored with its verdict.
            elif attempt.verdict or taken or spec.asks_for_replies:
                self._has_replies = True
                await retry_on_disk_full(partial(trials.record, self._run, record, attempt, taken))

        trial = Trial(exercise, record.sample, spec.trial, solver, grade, keep, self._admit)
        result = await run_trial(trial, stored)
        source_run = self._plan.source_run
        caveat = await source_run.caveat(exercise, record.sample, spec.trial) if source_run else ""
        unused = UNUSED_RETRY if solver.unused and spec.asks_for_replies else ""
        if (solution := result.solution) is not None:
            told = None if as_reference else revealed
            compare = partial(_against_reference, record, exercise, solution, told)
            record = await compute(compare, exercise.is_small(solution) and not any(revealed))
        notes = (record.note, result.note, caveat, unused, RECALLED * record.possibly_recalled)
        return replace(record, outcome=result.outcome, note=" ".join(filter(None, notes))), last


def _against_reference(
    record: TrialRecord, exercise: Exercise, solution: Solution, told: Sequence[str] | None
) -> TrialRecord:
    """`told` is the feedback so far, or None if the solver is the reference itself."""
    reference = None if exercise.reference is None else size_of(exercise, exercise.reference)
    return replace(
        record,
        lines_changed=size_of(exercise, solution),
        reference_lines_changed=reference,
        possibly_recalled=told is not None and seems_recalled(exercise, solution, told),
    )


def _hits_every_trial(error: EvaluatorError) -> bool:
    if isinstance(error, SolverError):
        return error.fatal
    return not isinstance(error, BrokenExerciseError)
