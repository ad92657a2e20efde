"""The formats in which a model edits by calling a tool, and is told how each call went."""
