"""Audits each new task, and holds those with findings back while others may be had."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from evaluator.exercise import Exercise
from evaluator.findings import Audit
from evaluator.grading import Grader
from evaluator.mining.candidates import Candidate, Draft, Tried
from evaluator.mining.output import Finding
from evaluator.mining.testing import TestRuns

AuditTask = Callable[[Grader, Exercise, Tried], Awaitable[Audit]]


def audited(candidate: Candidate, runs: TestRuns, audit: AuditTask) -> Candidate:
    async def examine() -> Draft:
        draft = await candidate.examine()
        exercise = await runs.as_loaded(candidate.name, draft.task, draft.snapshot)
        return replace(draft, audit=await audit(runs.grader, exercise, draft.tried))

    return replace(candidate, examine=examine)


@dataclass
class Spares:
    """Tasks with findings. They fill the suite if too few others are found."""

    most: int
    """With so many, the search for others ends."""
    held: dict[str, tuple[Candidate, Finding]] = field(default_factory=dict)

    @property
    def full(self) -> bool:
        return 0 < self.most <= len(self.held)

    def hold(self, candidate: Candidate, finding: Finding, draft: Draft | None = None) -> None:
        """One that an earlier run held back has no draft, and is examined anew if it is needed."""

        async def examine() -> Draft:
            return draft or await candidate.examine()

        self.held[candidate.name] = replace(candidate, examine=examine), finding
