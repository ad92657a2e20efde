"""What a search reports."""

from dataclasses import dataclass
from enum import StrEnum


class Likeness(StrEnum):
    """From the closest down."""

    EXACT = "exact"
    REFORMATTED = "reformatted"
    """The same words in the same order, whatever the spacing, case, punctuation and comments."""
    NEAR = "near"


@dataclass(frozen=True)
class Part:
    exercise: str
    part: str
    """`prompt` or `reference`."""
    file: str | None = None
    """Which file of the reference."""


@dataclass(frozen=True)
class Place:
    path: str
    line: int
    match: Likeness
    share: float
    """Of the text's own phrases, those found here."""

    @property
    def distance(self) -> tuple[int, float]:
        return list(Likeness).index(self.match), -self.share


@dataclass(frozen=True)
class CopiedPart(Part):
    records: int = 0
    """The JSON lines and text files that hold a copy."""
    places: tuple[Place, ...] = ()
    """The closest few, the closest first."""


@dataclass(frozen=True)
class Overlap:
    findings: tuple[CopiedPart, ...]
    too_short: tuple[Part, ...]
    """Not searched for: a match would prove nothing."""
    files_searched: int
    files_skipped: int
    first_skipped: tuple[str, ...]
    """Files that are not text."""
