"""What a user chooses for a run. Each option is declared once, in `run_spec.py`."""

from evaluator.spec.protocols import TrialProtocol
from evaluator.spec.run_spec import (
    BASELINES,
    DEFAULT_CONCURRENCY,
    MOST_TRIALS,
    AgentOptions,
    Direct,
    EditorOptions,
    Feedback,
    GradeOptions,
    Imported,
    ModelOptions,
    Pace,
    Regrade,
    Replies,
    RunSpec,
    Selection,
    Source,
    TrialOptions,
)

__all__ = [
    "BASELINES",
    "DEFAULT_CONCURRENCY",
    "MOST_TRIALS",
    "AgentOptions",
    "Direct",
    "EditorOptions",
    "Feedback",
    "GradeOptions",
    "Imported",
    "ModelOptions",
    "Pace",
    "Regrade",
    "Replies",
    "RunSpec",
    "Selection",
    "Source",
    "TrialOptions",
    "TrialProtocol",
]
