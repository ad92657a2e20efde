"""What a suite layout must provide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evaluator.exercise import Exercise
from evaluator.suites.folder import SuiteFolder
from evaluator.suites.settings import SuiteSettings


@dataclass(frozen=True, kw_only=True)
class SuiteLayout:
    shape: str
    """What such a folder holds, for the error about a folder that is in no layout."""
    load: Callable[[SuiteFolder, SuiteSettings], Sequence[Exercise]]
    """Gives nothing for a folder that is not in this layout. May raise InputError."""
