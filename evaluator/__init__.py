"""Measures how well language models edit code."""

__version__ = "0.2.0"
