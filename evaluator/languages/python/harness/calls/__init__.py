"""Runs inside the sandbox: tests in one process call a solution in another.

The solution's process is forked before the tests or the report's key are read, so it holds
neither. Only plain values cross, so no object of the solution's takes part in a comparison.
"""
