"""What makes creating a run safe to repeat."""

from dataclasses import dataclass, replace
from typing import Self

from evaluator.errors import InputError
from evaluator.spec import Pace, RunSpec
from evaluator.spec.codec import spec_digest


class RequestReusedError(InputError):
    """A request id came again with another spec."""


@dataclass(frozen=True)
class Request:
    id: str | None
    digest: str
    recomputed: str | None = None
    """What a migration would have recorded for it."""

    @classmethod
    def of(cls, request_id: str, asked: RunSpec, completed: RunSpec) -> Self:
        """Planning completes a spec: it pins the suite, for one."""
        return cls(request_id or None, spec_digest(asked), recomputed_digest(completed))


def recomputed_digest(stored: RunSpec) -> str:
    """For a run whose request is no longer known. Resuming may have changed its pace, and the
    same request now rejects flagged passes."""
    grading = replace(stored.grading, reject_flagged=True)
    return f"stored:{spec_digest(replace(stored, pace=Pace(), grading=grading))}"
