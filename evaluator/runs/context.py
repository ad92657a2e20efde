"""What all the runs of a service share."""

from dataclasses import dataclass

from evaluator.grading import Grader
from evaluator.runs.progress import ProgressFeed
from evaluator.sandbox import SandboxChoice
from evaluator.store import Store


@dataclass(frozen=True)
class ServiceContext:
    """What all the runs of a service share."""

    store: Store
    grader: Grader
    notices: ProgressFeed
    sandbox: SandboxChoice = SandboxChoice.AUTO
    """Where agents run."""
