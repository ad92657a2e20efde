"""What an audit found in an exercise."""

from dataclasses import dataclass
from enum import StrEnum

NO_FINDINGS = "no_findings"
"""The tag of an exercise whose audit found nothing. Its tests may be weak all the same."""


class FindingKind(StrEnum):
    UNTESTED_CHANGE = "untested_change"
    SURVIVING_FAULT = "surviving_fault"
    UNSTATED_BEHAVIOUR = "unstated_behaviour"
    ANSWER_IN_PROMPT = "answer_in_prompt"
    FLAKY = "flaky"
    INVALID = "invalid"
    """Its reference fails, or its stub passes."""


@dataclass(frozen=True)
class Finding:
    kind: str
    detail: str
    patch: str | None = None
    """Turns the reference into a wrong solution that passes."""
    labelled_by: str = ""
    """The model whose judgement this is. Empty if test runs or the text itself show it."""
    sentence: str = ""
    """What that model would add to the instructions."""


@dataclass(frozen=True)
class Audit:
    fingerprint: str
    """Of what was audited. Findings lapse when that changes."""
    findings: tuple[Finding, ...] = ()
    variants: int = 0
    """The altered references that were graded."""
    reviewed_by: str = ""

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(sorted({str(each.kind) for each in self.findings})) or (NO_FINDINGS,)
