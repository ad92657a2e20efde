"""The models that a server's config lists: filling one in by name, and refusing the others."""

import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from evaluator.config import Config, ModelEntry
from evaluator.options import GradeOptions, ModelOptions, TrialOptions
from evaluator.service.errors import DeniedError
from evaluator.solvers import is_baseline
from evaluator.solvers.templates import read_templates
from evaluator.store import Pace

# litellm takes addresses, keys, headers and files by hundreds of names, and adds more with each
# release. So these few, which only steer sampling, are allowed, and nothing else.
SAMPLING_PARAMS = frozenset(
    {
        *("top_p", "top_k", "min_p", "typical_p", "seed", "stop", "logit_bias"),
        *("frequency_penalty", "presence_penalty", "repetition_penalty", "repeat_penalty"),
        *("reasoning", "thinking", "think", "verbosity", "chat_template_kwargs"),
    }
)
_WORD = re.compile(r"[\w-]{0,64}")
_PARTS: dict[str, type] = {
    "model": ModelOptions,
    "trial": TrialOptions,
    "grading": GradeOptions,
    "pace": Pace,
}


def apply_defaults(config: Config, asked: Mapping[str, Any]) -> dict[str, Any]:
    """The set fields of a request's spec, over those of the entry that it names."""
    spec, model = dict(asked), asked.get("model", {})
    entry = config.entry(model.get("model", ""))
    if entry is None or any(asked.get(name) for name in ("replies", "imported", "regrade")):
        return spec
    listed = config.conditions(entry).given
    if "prompts" in listed:
        listed["templates"] = read_templates(listed["prompts"])
    if model.get("api_base", listed.get("api_base")) != listed.get("api_base"):
        # The entry's key and headers are for the entry's address.
        listed = {k: v for k, v in listed.items() if k not in ("api_key_env", "params")}
    for part, kind in _PARTS.items():
        names = (field.name for field in fields(kind) if field.name in listed)
        spec[part] = {name: listed[name] for name in names} | asked.get(part, {})
    params = listed.get("params", {}) | model.get("params", {})
    spec["model"] |= {"model": entry.model, "params": params}
    return {"name": entry.name, "samples": listed.get("samples", 1)} | spec


def check_model(config: Config, model: ModelOptions, called: bool) -> None:
    """The name of a model that is not `called` is only a label."""
    rules = config.server
    entries = [config.model_options(each) for each in config.models if _is(config, each, model)]
    if not entries:
        names = ", ".join((*(entry.name for entry in config.models), "reference", "noop"))
        instead = f"Use one of these models: {names}."
        if model.api_key_env and not rules.allow_api_key_env:
            raise DeniedError("name a key variable", "allow_api_key_env", "api_key_env", instead)
        if model.api_base and not rules.allow_api_base:
            raise DeniedError("give an api_base", "allow_api_base", "api_base", instead)
        if called and not is_baseline(model.model):
            if not rules.allow_any_model:
                raise DeniedError("name an unlisted model", "allow_any_model", "model", instead)
            # Some providers take an address as the model's name.
            if re.search(r"https?:|//", model.model, re.IGNORECASE) and not rules.allow_api_base:
                raise DeniedError("give an address as a model", "allow_api_base", "model", instead)
    for name, value in model.params.items():
        listed = any(name in each.params and each.params[name] == value for each in entries)
        if not (listed or rules.allow_any_param or _steers_sampling(name, value)):
            instead = f"They may give plain values for: {', '.join(sorted(SAMPLING_PARAMS))}."
            raise DeniedError(f"set the param {name[:40]!r}", "allow_any_param", "params", instead)


def _is(config: Config, entry: ModelEntry, model: ModelOptions) -> bool:
    """The three go together: a listed name at another address would spend another key."""
    listed = config.model_options(entry)
    return all(
        getattr(listed, n) == getattr(model, n) for n in ("model", "api_base", "api_key_env")
    )


def _steers_sampling(name: str, value: object) -> bool:
    if name == "stop" and isinstance(value, str | list):
        return all(isinstance(each, str) for each in value)
    # A whole chat template could ride in a table, so text is limited to a word.
    values = value.values() if isinstance(value, dict) else [value]
    return name in SAMPLING_PARAMS and all(
        _WORD.fullmatch(each) if isinstance(each, str) else isinstance(each, int | float | None)
        for each in values
    )
