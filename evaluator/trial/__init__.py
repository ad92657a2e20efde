"""One exercise, one solver. `loop.py` is the place to start; only this package applies a reply."""

from evaluator.trial.loop import Evaluation, Trial, evaluate, run_trial

__all__ = ["Evaluation", "Trial", "evaluate", "run_trial"]
