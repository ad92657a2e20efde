"""Reads test reports. They come from a file, never from output that a solution can print to."""

import json
from contextlib import suppress

from evaluator.languages.runner import CompileError, Report
from evaluator.sandbox import CommandResult, LimitExceededError, Sandbox
from evaluator.text import without_surrogates
from evaluator.verdict import Case, CaseOutcome, Status

REPORT = "report"


def from_harness(sandbox: Sandbox, done: CommandResult, heap_full: str = "") -> Report:
    """A JSON array a line: name, outcome, message. The outcome `unloadable` is a compile error.

    `heap_full` is what a runtime with a memory limit of its own says as it dies of that.
    """
    if heap_full and done.code and heap_full in done.output:
        raise LimitExceededError(Status.MEMORY_LIMIT, done.output)
    cases = []
    for line in sandbox.text(sandbox.output_path(REPORT)).split("\n"):
        with suppress(ValueError, TypeError, RecursionError):
            fields = json.loads(line, strict=False)
            name, outcome, message = (without_surrogates(str(field)) for field in fields)
            if outcome == "unloadable":
                raise CompileError(message)
            cases.append(Case(name, CaseOutcome(outcome), message))
    return Report(tuple(cases), done.output, done.code)
