"""Looks at a project, then tries candidates in order until enough of them have become tasks."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from pathlib import Path

from evaluator.errors import BrokenExerciseError, InputError, SetupError
from evaluator.mining.baseline import Baseline
from evaluator.mining.bugs import Bugs
from evaluator.mining.candidates import Candidate, Draft, Rejected
from evaluator.mining.commits import Commits
from evaluator.mining.describing import Describer
from evaluator.mining.layout import read_project, require_source_and_tests
from evaluator.mining.output import Finding, Output, open_output
from evaluator.mining.preferring import AuditTask, Spares, audited
from evaluator.mining.repository import Repository
from evaluator.mining.scrubbing import without_secrets
from evaluator.mining.stubs import Stubs
from evaluator.mining.survey import Overview, TestSurvey
from evaluator.mining.testing import TestRuns
from evaluator.sandbox import SandboxChoice
from evaluator.spec import ModelOptions
from evaluator.toolchains import Progress

_MOST_FAILED_SET_UPS = 10
"""In a row. A project's past builds less often the older it is."""
_AUDITING = 3
"""About how many times as long a task takes with its audit."""


@dataclass(frozen=True)
class MiningRequest:
    repository: str
    """A folder or a git URL."""
    output: Path
    kind: str = "commits"
    limit: int = 30
    """Tasks that the suite has already count too, so the same request twice adds nothing."""
    seed: int = 0
    revision: str | None = None
    since: datetime | None = None
    describer: ModelOptions | None = None
    jobs: int = 1
    sandbox: SandboxChoice = SandboxChoice.AUTO
    check: bool = False
    """Only look, and write nothing."""
    audit: AuditTask | None = None
    spares: int = 0
    """How many tasks with findings to pass by, in search of others."""


@dataclass(frozen=True)
class Trying:
    """The candidate whose finding is waited for."""

    label: str


Event = Overview | TestSurvey | Trying | Finding


async def mine(request: MiningRequest, progress: Progress | None = None) -> AsyncGenerator[Event]:
    """Each finding is on disk by the time it is given, and their order does not depend on jobs."""
    with open_output(request.output) as output:
        repository = Repository(request.repository, request.revision)
        if not (files := repository.files(repository.tip.id)):
            raise InputError(f"{repository.shown} holds no file that is committed. Commit them.")
        project = read_project(files, output.settings, output.settings_path)
        require_source_and_tests(project, output.settings_path)
        runs = TestRuns(output.settings, request.jobs, request.sandbox, progress)
        describer = Describer(request.describer) if request.describer else None
        commits = Commits(repository, project, runs, describer, request.since, output.has_task)
        of_history = request.kind == "commits"
        yield (overview := Overview.of(project, commits.candidates() if of_history else ()))
        baseline = await Baseline.of(project, repository, runs, output.settings_path)
        of_today = Stubs(baseline) if request.kind == "stubs" else Bugs(baseline)
        candidates = commits.candidates() if of_history else of_today.candidates(request.seed)
        first = [] if of_history else list(islice(candidates, request.limit))
        candidates = chain(first, candidates)
        tasks = min(request.limit, overview.candidates if of_history else len(first))
        # A stub's audit reuses the faults that chose it.
        audits = request.audit and request.kind != "stubs"
        yield TestSurvey.of(
            baseline.result,
            *baseline.tools,
            tasks * (_AUDITING if audits else 1) / request.jobs,
        )
        if request.check:
            return
        if request.audit:
            candidates = (audited(each, runs, request.audit) for each in candidates)
        async with aclosing(_choose(candidates, request, output, repository.shown)) as events:
            async for event in events:
                yield event


async def _choose(
    candidates: Iterator[Candidate], request: MiningRequest, output: Output, shown: str
) -> AsyncGenerator[Trying | Finding]:
    """Tasks without findings first, then as many of the others as the limit has room for."""
    spares, kept = Spares(request.spares), 0
    async with aclosing(_try(candidates, request, output, shown, spares)) as events:
        async for event in events:
            kept += isinstance(event, Finding) and bool(event.exercise)
            yield event
    for candidate, finding in spares.held.values():
        if kept < request.limit:
            try:
                finding = await _settle(candidate, _begin(candidate), output, Spares(0))
            except BrokenExerciseError as error:
                finding = Finding.rejection(candidate, error, fault=True)
            kept += bool(finding.exercise)
        yield finding


async def _try(
    candidates: Iterator[Candidate],
    request: MiningRequest,
    output: Output,
    shown: str,
    spares: Spares,
) -> AsyncGenerator[Trying | Finding]:
    window: deque[tuple[Candidate, Finding | asyncio.Task[Draft]]] = deque()
    kept, hopeful, failures = 0, 0, list[BrokenExerciseError]()
    try:
        while kept < request.limit and len(failures) < _MOST_FAILED_SET_UPS and not spares.full:
            room = min(request.jobs, request.limit - kept)
            while hopeful < room and (each := next(candidates, None)):
                work = output.earlier(each) or _begin(each)
                window.append((each, work))
                hopeful += _may_be_kept(work)
                if not hopeful:
                    break
            if not window:
                break
            candidate, work = window[0]
            if isinstance(work, asyncio.Task):
                yield Trying(without_secrets(candidate.label))
            try:
                finding = await _settle(candidate, work, output, spares)
            except BrokenExerciseError as error:
                # Not recorded: it says nothing of the candidate, and may not last.
                finding = Finding.rejection(candidate, error, fault=True)
                failures.append(error)
            window.popleft()
            hopeful -= _may_be_kept(work)
            if finding.exercise:
                kept, failures = kept + 1, []
            if candidate.name in spares.held:
                failures = []
            else:
                yield finding
    finally:
        running = [work for _, work in window if isinstance(work, asyncio.Task)]
        for work in running:
            work.cancel()
        await asyncio.gather(*running, return_exceptions=True)
    if failures and not (kept or spares.held):
        raise SetupError(without_secrets(f"No task could be made of {shown}. {failures[0]}"))


def _begin(candidate: Candidate) -> Finding | asyncio.Task[Draft]:
    if candidate.rejection:
        return Finding.rejection(candidate, candidate.rejection)
    return asyncio.ensure_future(candidate.examine())


def _may_be_kept(work: Finding | asyncio.Task[Draft]) -> bool:
    return not isinstance(work, Finding) or bool(work.exercise)


async def _settle(
    candidate: Candidate, work: Finding | asyncio.Task[Draft], output: Output, spares: Spares
) -> Finding:
    if isinstance(work, Finding):
        if work.gaps and not work.exercise:
            spares.hold(candidate, work)
        return output.record(work, lasting=False) if work.new else work
    try:
        draft = await work
    except Rejected as reason:
        return output.record(Finding.rejection(candidate, reason), reason.lasting)
    if not (draft.gaps and spares.most):
        return output.keep(candidate, draft)
    spares.hold(candidate, finding := output.pass_over(candidate, draft), draft)
    return finding
