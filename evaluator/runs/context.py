"""What all the runs of a service share."""

from dataclasses import dataclass

from evaluator.grading import Grader
from evaluator.sandbox import SandboxChoice
from evaluator.store import Store


@dataclass(frozen=True)
class ServiceContext:
    store: Store
    grader: Grader
    sandbox: SandboxChoice = SandboxChoice.AUTO
    """Where agents run."""
