"""Exercise + files -> Verdict."""

from evaluator.grading.grader import Grader
from evaluator.grading.jobs import limits_for
from evaluator.grading.version import grader_version

__all__ = ["Grader", "grader_version", "limits_for"]
