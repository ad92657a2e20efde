"""Tries candidates in order, a few at a time, until enough of them have become tasks."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from evaluator.errors import BrokenExerciseError, InputError, SetupError
from evaluator.languages import detect_project
from evaluator.mining.baseline import Baseline
from evaluator.mining.bugs import Bugs
from evaluator.mining.candidates import Candidate, Draft, Rejected
from evaluator.mining.commits import Commits
from evaluator.mining.describing import Describer
from evaluator.mining.output import Finding, Output, open_output
from evaluator.mining.repository import Repository
from evaluator.mining.scrubbing import without_secrets
from evaluator.mining.testing import TestRuns
from evaluator.sandbox import SandboxChoice
from evaluator.spec import ModelOptions
from evaluator.toolchains import Progress

_MOST_FAILED_SET_UPS = 10
"""In a row. A project's past builds less often the older it is."""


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


async def mine(request: MiningRequest, progress: Progress | None = None) -> AsyncGenerator[Finding]:
    """Each finding is on disk by the time it is given, and their order does not depend on jobs."""
    with open_output(request.output) as output:
        repository = Repository(request.repository, request.revision)
        runs = TestRuns(request.jobs, request.sandbox, progress)
        candidates = await _candidates(request, repository, runs)
        window: deque[tuple[Candidate, Finding | asyncio.Task[Draft]]] = deque()
        kept, failures = 0, list[BrokenExerciseError]()
        try:
            while kept < request.limit and len(failures) < _MOST_FAILED_SET_UPS:
                room = min(request.jobs, request.limit - kept)
                while len(window) < room and (each := next(candidates, None)):
                    window.append((each, output.earlier(each) or _begin(each)))
                if not window:
                    break
                candidate, work = window[0]
                try:
                    finding = await _settle(candidate, work, output)
                except BrokenExerciseError as error:
                    # Not recorded: the network or the model may do better next time.
                    finding = Finding.rejection(candidate, error)
                    failures.append(error)
                window.popleft()
                if finding.exercise:
                    kept, failures = kept + 1, []
                yield finding
        finally:
            running = [work for _, work in window if isinstance(work, asyncio.Task)]
            for work in running:
                work.cancel()
            await asyncio.gather(*running, return_exceptions=True)
        if failures and not kept:
            raise SetupError(
                without_secrets(f"No task could be made of {repository.shown}. {failures[0]}")
            )


async def _candidates(
    request: MiningRequest, repository: Repository, runs: TestRuns
) -> Iterator[Candidate]:
    if not (files := repository.files(repository.tip.id)):
        raise InputError(f"{repository.shown} holds no file that is committed. Commit them.")
    project = detect_project(files)
    if not project.test_files:
        raise InputError(
            f"The project has no tests, so nothing could grade its tasks. Commit some, in files "
            f"such as {', '.join(project.test_file_patterns[:3])}."
        )
    if request.kind == "bugs":
        return Bugs(await Baseline.of(project, repository, runs)).candidates(request.seed)
    describer = Describer(request.describer) if request.describer else None
    return Commits(repository, project, runs, describer).candidates(request.since)


def _begin(candidate: Candidate) -> asyncio.Task[Draft]:
    return asyncio.ensure_future(candidate.examine())


async def _settle(
    candidate: Candidate, work: Finding | asyncio.Task[Draft], output: Output
) -> Finding:
    if isinstance(work, Finding):
        return work
    try:
        return output.keep(candidate, await work)
    except Rejected as reason:
        return output.record(Finding.rejection(candidate, reason))
