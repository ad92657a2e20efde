"""Faults that are not the model's. Each message is one line with the cause and the fix."""

from typing import Self


class EvaluatorError(Exception):
    """Shown to the user as it stands, with no traceback."""

    permanent = False
    """Resuming the run would meet it again, since the cure is another option or exercise."""

    def as_permanent(self) -> Self:
        self.permanent = True
        return self


class InputError(EvaluatorError):
    """The user asked for something wrong. `field` names the request field at fault."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class SetupError(EvaluatorError):
    """This machine or cluster cannot grade: no sandbox, toolchain or worker. Stops a run."""


class BrokenExerciseError(EvaluatorError):
    """One exercise cannot be graded. Its trials are errors; the others go on."""


class BusyMachineError(BrokenExerciseError):
    """Other work kept a core from tests that then failed, so their result says nothing."""


class SolverError(EvaluatorError):
    """No reply could be had. A `fatal` one (bad key, no quota) would hit every trial alike."""

    def __init__(self, message: str, fatal: bool = False) -> None:
        super().__init__(message)
        self.fatal = fatal
