"""The rules of a trial: ours, and those that come near to Aider's harness."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class ProtocolRules:
    mending_turns: int = 0
    """Extra turns in an attempt to correct a malformed edit."""
    lenient_edits: bool = False
    """The first of several matches wins, and good edits stay when another fails."""
    always_tests: bool = False
    """An attempt ends with the tests even if no edit was applied."""
    well_formed_by_trial: bool = False
    """The well-formed rate is a share of trials, not of replies."""


class TrialProtocol(StrEnum):
    DEFAULT = "default"
    AIDER = "aider"

    @property
    def rules(self) -> ProtocolRules:
        return _RULES[self]


_RULES = {
    TrialProtocol.DEFAULT: ProtocolRules(),
    TrialProtocol.AIDER: ProtocolRules(
        mending_turns=3, lenient_edits=True, always_tests=True, well_formed_by_trial=True
    ),
}
