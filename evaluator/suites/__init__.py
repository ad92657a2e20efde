"""Suites: from a folder, a file, a git URL or a name to exercises."""

from evaluator.suites.loading import Suite, load_suite
from evaluator.suites.selection import select
from evaluator.suites.sources import SourceKind, bundled_suites, source_kind, suite_names

__all__ = [
    "SourceKind",
    "Suite",
    "bundled_suites",
    "load_suite",
    "select",
    "source_kind",
    "suite_names",
]
