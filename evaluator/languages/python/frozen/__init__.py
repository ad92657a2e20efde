"""Python projects in an environment that `conda env export` froze, as SWE-bench's are."""
