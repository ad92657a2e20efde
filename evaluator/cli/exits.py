"""What the process's exit code says."""

from enum import IntEnum

from evaluator.errors import EvaluatorError, InputError


class ExitCode(IntEnum):
    DONE = 0
    """Whatever the score."""
    FAULT = 1
    """A trial ended in an error, a run stopped short, or an exercise is invalid."""
    WRONG_INPUT = 2
    GATE_FAILED = 3
    """A score is under `--fail-under`, or significantly under `--baseline`'s."""
    INTERRUPTED = 130


def exit_code_of(error: EvaluatorError) -> ExitCode:
    return ExitCode.WRONG_INPUT if isinstance(error, InputError) else ExitCode.FAULT
