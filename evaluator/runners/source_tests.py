"""Tests that stand inside source files, such as doctests. A solution decides which there are."""

from collections.abc import Callable, Iterable

from evaluator.runners.project_runner import failed_check
from evaluator.verdict import Case, CaseOutcome


def not_required(cases: Iterable[Case], is_in_source: Callable[[str], bool]) -> tuple[Case, ...]:
    """Such a test need not be there, but it must not fail. `is_in_source` gets a name."""
    return tuple(
        failed_check(case.name, case.message) if is_in_source(case.name) else case
        for case in cases
        if case.outcome is CaseOutcome.FAILED or not is_in_source(case.name)
    )
