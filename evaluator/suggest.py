"""Close matches for a mistyped name."""

from collections.abc import Mapping
from difflib import get_close_matches


def did_you_mean(typed: str, known: Mapping[str, str]) -> str:
    """A question, or "" if nothing is close. `known` maps a spelling to what to suggest for it."""
    spellings = get_close_matches(typed, known, n=3, cutoff=0.7)
    matches = dict.fromkeys(known[spelling] for spelling in spellings)
    return f"Did you mean {' or '.join(matches)}?" if matches else ""
