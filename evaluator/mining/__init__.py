"""A git repository -> a suite of tasks from its commits, or from bugs planted in its code."""

from evaluator.mining.miner import MiningRequest, Trying, mine
from evaluator.mining.output import Finding
from evaluator.mining.survey import Overview, TestSurvey

__all__ = ["Finding", "MiningRequest", "Overview", "TestSurvey", "Trying", "mine"]
