"""Turns the user's model options into litellm's arguments, so that none is dropped unseen."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evaluator.errors import InputError
from evaluator.solvers.model.body import table
from evaluator.solvers.model.endpoint import Endpoint, find_endpoint
from evaluator.solvers.model.litellm_setup import litellm
from evaluator.solvers.model.thinking import require_mapped, thinking_fields
from evaluator.spec import ModelOptions

PRICES = ("input_cost_per_token", "output_cost_per_token")
_RESERVED = {
    "model": "use `model.model`",
    "messages": "use `trial.templates`",
    "stream": "leave it out",
    "n": "use `spec.samples`",
    "api_key": "use `model.api_key_env`",
    "api_base": "use `model.api_base`",
    "base_url": "use `model.api_base`",
    "timeout": "use `model.request_timeout`",
}
_FOR_LITELLM = ("api_version", "extra_headers")
# Of all other fields, litellm sends Gemini only those that are in `extra_body`.
_GEMINI_FIELDS = {
    *litellm.constants.OPENAI_CHAT_COMPLETION_PARAMS,
    *litellm.types.llms.vertex_ai.GenerationConfig.__annotations__,
    "safety_settings",
}


def build_arguments(options: ModelOptions, endpoint: Endpoint) -> dict[str, Any]:
    fields = _checked_params(options.params)
    arguments = {name: fields.pop(name) for name in _FOR_LITELLM if name in fields}
    if headers := {**arguments.get("extra_headers", {}), **endpoint.headers}:
        arguments["extra_headers"] = headers
    settings: dict[str, Any] = {
        "temperature": options.temperature,
        "max_tokens": options.max_tokens,
        "reasoning_effort": options.reasoning_effort or None,
    }
    for name, value in thinking_fields(options, endpoint).items():
        if name == "chat_template_kwargs":
            own = table(fields.get(name))
            fields[name] = own if own.keys() & value.keys() else value | own
        else:
            (settings if name == "thinking" else fields).setdefault(name, value)
    if endpoint.is_ollama and fields.pop("frequency_penalty", 0):
        raise _bad("frequency_penalty would reach Ollama as repeat_penalty: set that instead")
    settings = {name: value for name, value in settings.items() if value is not None}
    if not endpoint.speaks_openai:
        _refuse_controls(fields)
        if endpoint.provider == "gemini":
            arguments["extra_body"] = {n: fields.pop(n) for n in fields.keys() - _GEMINI_FIELDS}
        settings |= fields
    else:
        if endpoint.is_custom:  # litellm would judge these by the model's name.
            fields = {
                n: settings.pop(n) for n in ("reasoning_effort", "thinking") if n in settings
            } | fields
        arguments["extra_body"] = fields
    _check_support(settings, endpoint)
    return arguments | settings


def takes_temperature(options: ModelOptions) -> bool:
    """Whether a temperature of 0 can go with the other options. Raises `InputError`."""
    endpoint = find_endpoint(options)
    thinks = options.thinking_tokens or options.reasoning_effort not in (None, "", "none")
    # Anthropic refuses one beside thinking, which litellm doesn't know.
    if endpoint.is_claude and (
        thinks or options.params.keys() & {"thinking", "reasoning", "top_p"}
    ):
        return False
    try:
        build_arguments(replace(options, temperature=0.0), endpoint)
    except InputError:
        return False
    return True


def _checked_params(params: Mapping[str, object]) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(json.dumps(dict(params), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise _bad(f"`model.params_json` takes JSON values only: {error}") from None
    for name in ("extra_body", "extra_headers"):
        if not isinstance(fields.get(name, {}), dict):
            raise _bad(f"{name} in `model.params_json` must be a JSON object")
    fields |= fields.pop("extra_body", {})
    for name in fields.keys() & _RESERVED.keys():
        raise _bad(f"`model.params_json` cannot set {name}: {_RESERVED[name]}")
    for name, value in fields.get("extra_headers", {}).items():
        if re.search("auth|key|token|cookie", name, re.IGNORECASE):
            raise _bad(f"the header {name} would be stored with the run: use `model.api_key_env`")
        if not isinstance(value, str):
            raise _bad(f"the header {name} must be a string")
    prices = [fields.pop(name, None) for name in PRICES]
    if prices != [None, None] and not all(isinstance(p, int | float) and p >= 0 for p in prices):
        raise _bad(f"give both {' and '.join(PRICES)}, as numbers of US dollars")
    return fields


def _refuse_controls(fields: Mapping[str, object]) -> None:
    """These would steer litellm, to another address or a faked reply, and never be sent."""
    controls = {*litellm.types.utils.all_litellm_params, "model_list", "deployment_id"}
    for name in fields:
        if name in controls or name.startswith(("aws_", "vertex_", "litellm_", "mock_")):
            raise _bad(f"{name} is a setting of litellm, not a request field: leave it out")


def _check_support(settings: Mapping[str, Any], endpoint: Endpoint) -> None:
    def mapped(values: Mapping[str, Any]) -> object:
        # A round trip copies the values, which litellm changes in place.
        return litellm.get_optional_params(
            model=endpoint.model,
            custom_llm_provider=endpoint.provider,
            **json.loads(json.dumps(values)),
        )

    try:
        everything = mapped(settings)
    except Exception as error:
        reason = re.split(r"\. |, for model=|\n", str(error))[0].split("Error: ")[-1]
        raise _bad(
            f"{endpoint.model} cannot take these options ({reason}): leave one out"
        ) from None
    for name in [name for name, value in settings.items() if value is not None]:
        try:
            others = mapped({n: value for n, value in settings.items() if n != name})
        except Exception:
            continue  # The others need it.
        if others == everything and settings[name] != {"type": "disabled"}:
            raise _bad(f"{name} would not be sent to {endpoint.model}: leave it out")
    require_mapped(settings, mapped, endpoint)


def _bad(message: str) -> InputError:
    return InputError(message, "params")
