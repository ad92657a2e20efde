"""Finds the prompts and references of a suite in a training set."""

from evaluator.overlap.findings import CopiedPart, Likeness, Overlap, Place
from evaluator.overlap.search import find_overlap

__all__ = ["CopiedPart", "Likeness", "Overlap", "Place", "find_overlap"]
