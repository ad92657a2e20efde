"""Tasks in SWE-bench's format: a repository, a commit, two patches and two lists of tests."""

from evaluator.suites.swebench.published import verified_rows
from evaluator.suites.swebench.tasks import task

__all__ = ["task", "verified_rows"]
