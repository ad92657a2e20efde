"""Measures how much an exercise's tests allow, and whether its instructions are fair."""

from evaluator.audit.asking import Adviser
from evaluator.audit.auditor import Audited, Auditor
from evaluator.audit.gaps import Effort

__all__ = ["Adviser", "Audited", "Auditor", "Effort"]
