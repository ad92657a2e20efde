"""A git repository -> a suite of tasks from its commits, or from bugs planted in its code."""

from evaluator.mining.miner import MiningRequest, mine
from evaluator.mining.output import Finding

__all__ = ["Finding", "MiningRequest", "mine"]
