"""What a model's tokens cost, before any has been used."""

from contextlib import suppress
from typing import Any

from evaluator.solvers.model.arguments import PRICES
from evaluator.solvers.model.endpoint import find_endpoint
from evaluator.solvers.model.litellm_setup import litellm
from evaluator.spec import ModelOptions


def prices_of(model: ModelOptions) -> tuple[float, float] | None:
    """US dollars for a token read and one written. None where a run's cost isn't known either."""
    endpoint = find_endpoint(model)
    listed: Any = model.params
    if listed.get(PRICES[0]) is None and not endpoint.is_local:
        with suppress(Exception):  # litellm doesn't know the model.
            listed = litellm.get_model_info(endpoint.model, endpoint.provider)
    reading, writing = (listed.get(name) or 0 for name in PRICES)
    return (reading, writing) if reading or writing else None
