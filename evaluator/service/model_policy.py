"""The models that a server's config lists: filling one in by name, and refusing the others."""

import re
from collections.abc import Iterator

from evaluator.config import Config
from evaluator.service.errors import DeniedError
from evaluator.solvers import is_baseline
from evaluator.spec import ModelOptions
from evaluator.spec.codec import spec_from_plain
from evaluator.spec.declaration import Scope
from evaluator.spec.options import OPTIONS, Choices, merge, nest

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


def apply_defaults(config: Config, asked: Choices) -> Choices:
    """A request's options, over those of the entries that it names as its model and editor."""
    if asked.keys() & {"replies", "imported"}:
        return asked
    if editor := config.entry(asked.get("editor_model", "")):
        own = config.choices(editor, Scope.ENTRY).items()
        listed = {f"editor_{k}": v for k, v in own if f"editor_{k}" in OPTIONS}
        if "edit_format" in asked:
            listed.pop("editor_edit_format", None)
        asked = merge({"editor_api_base": ""} | listed, {**asked, "editor_model": editor.model})
    if entry := config.entry(asked.get("model", "")):
        asked = merge(config.choices(entry, Scope.ENTRY), {**asked, "model": entry.model})
    return asked


def is_listed_agent(config: Config, command: str) -> bool:
    return any(merge(config.given, e.given).get("agent") == command for e in config.models)


def check_model(config: Config, model: ModelOptions, called: bool) -> None:
    """The name of a model that is not `called` is only a label."""
    rules = config.server
    entries = [each for each in _listed_models(config) if each.model == model.model]
    # The three go together: a listed name at another address would spend another key.
    reached = (model.api_base, model.api_key_env)
    if all((each.api_base, each.api_key_env) != reached for each in entries):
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
        listed = any((name, value) in each.params.items() for each in entries)
        if not (listed or rules.allow_any_param or _steers_sampling(name, value)):
            instead = f"They may give plain values for: {', '.join(sorted(SAMPLING_PARAMS))}."
            raise DeniedError(f"set the param {name[:40]!r}", "allow_any_param", "params", instead)


def _listed_models(config: Config) -> Iterator[ModelOptions]:
    """Each entry's model, and its editor."""
    for entry in config.models:
        nested = nest(merge(config.given, entry.given))
        spec = spec_from_plain({group: nested.get(group, {}) for group in ("model", "editor")})
        yield from filter(None, (spec.model, spec.editor_model))


def _steers_sampling(name: str, value: object) -> bool:
    if name == "stop" and isinstance(value, str | list):
        return all(isinstance(each, str) for each in value)
    # A whole chat template could ride in a table, so text is limited to a word.
    values = value.values() if isinstance(value, dict) else [value]
    return name in SAMPLING_PARAMS and all(
        _WORD.fullmatch(each) if isinstance(each, str) else isinstance(each, int | float | None)
        for each in values
    )
