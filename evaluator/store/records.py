"""A run as the store keeps it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from evaluator.analysis.rates import Breakdown, Summary
from evaluator.errors import InputError
from evaluator.spec import RunSpec


class NotFoundError(InputError):
    """There is no such run or trial."""


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"

    @property
    def active(self) -> bool:
        return self in (State.QUEUED, State.RUNNING)


class StopCause(StrEnum):
    TRIAL_ERRORS = "trial_errors"
    SOLVER = "solver"
    SETUP = "setup"
    MAX_COST = "max_cost"
    CHANGED = "changed"
    INTERNAL = "internal"


@dataclass(frozen=True)
class Stop:
    """How a spell of work on a run ended."""

    state: State
    cause: StopCause | None = None
    error: str | None = None

    @property
    def by_shutdown(self) -> bool:
        return self.state is State.INTERRUPTED and self.cause is None


@dataclass(frozen=True)
class CostEstimate:
    low: float
    high: float


@dataclass(frozen=True)
class Run:
    id: str
    spec: RunSpec
    state: State
    conditions: Mapping[str, str]
    summary: Summary
    breakdown: Breakdown
    create_time: datetime
    end_time: datetime | None = None
    seconds: float = 0
    error: str | None = None
    stop_cause: StopCause | None = None
    from_bundle: bool = False
    """Someone else wrote its spec, so none of its commands or addresses may be used."""
    estimate: CostEstimate | None = None
    """Of a run that is only planned."""
