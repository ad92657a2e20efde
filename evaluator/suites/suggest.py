from evaluator.suggest import did_you_mean

__all__ = ["did_you_mean"]
