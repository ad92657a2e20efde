"""The spec's fields as one flat table, and what follows from it: checks, conditions, the merge."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, fields
from functools import reduce
from itertools import chain
from typing import Any

from evaluator.spec.addresses import masked_conditions
from evaluator.spec.checks import Check, require
from evaluator.spec.declaration import Condition, Declaration, Scope
from evaluator.spec.run_spec import (
    AgentOptions,
    EditorOptions,
    GradeOptions,
    Imported,
    ModelOptions,
    Pace,
    Regrade,
    Replies,
    RunSpec,
    Selection,
    TrialOptions,
    address,
)

Choices = Mapping[str, Any]
"""Options by key, as a config file's table, the flags or a request gives them."""

GROUPS: Mapping[str, type] = {
    "selection": Selection,
    "model": ModelOptions,
    "editor": EditorOptions,
    "trial": TrialOptions,
    "grading": GradeOptions,
    "pace": Pace,
    "agent": AgentOptions,
}
"""The messages within the proto's `RunSpec`."""
FILTERS = tuple(each.name for each in fields(Selection) if each.name != "suite")
"""The options that choose among a suite's exercises."""
_PATH_SOURCES = (Replies, Imported, Regrade)
"""The sources that are one string in the proto's `RunSpec`."""


@dataclass(frozen=True)
class Option:
    key: str
    owner: type
    name: str
    """Of the field of `owner`."""
    path: tuple[str, ...]
    """In the proto's `RunSpec`."""
    type: Any
    default: object
    condition: Condition
    check: Check | None
    scope: Scope
    recorded_as: str

    @property
    def field(self) -> str:
        """What messages call it."""
        return ".".join(self.path if len(self.path) > 1 else ("spec", *self.path))


def _declared(owner: type, *group: str) -> Iterator[Option]:
    for each in fields(owner):
        if (declared := each.metadata.get(Declaration)) is None:
            continue
        key = declared.key or each.name
        path = (*group, key if owner in _PATH_SOURCES else each.name)
        default = each.default if each.default_factory is MISSING else each.default_factory()
        recorded_as = declared.recorded_as or (".".join(path) if owner is AgentOptions else key)
        rules = declared.condition, declared.check, declared.scope
        yield Option(key, owner, each.name, path, each.type, default, *rules, recorded_as)


OPTIONS: Mapping[str, Option] = {
    option.key: option
    for option in chain(
        *(_declared(owner, group) for group, owner in GROUPS.items()),
        *map(_declared, (*_PATH_SOURCES, RunSpec)),
    )
}
WITHOUT_PRESENCE = [
    option
    for option in OPTIONS.values()
    if option.scope is Scope.ENTRY
    and option.owner is not AgentOptions
    and option.default in (False, "")
]
"""The options that an entry may set, and whose default a request can't tell from "not given"."""


def values(*parts: object) -> Iterator[tuple[Option, Any]]:
    """The options of a spec, or of some of its parts."""
    for part in parts:
        yield from ((o, getattr(part, o.name)) for o in OPTIONS.values() if o.owner is type(part))
        if isinstance(part, RunSpec):
            inner = (getattr(part, group) for group in GROUPS)
            yield from values(*inner, part.source if part.source is not part.agent else None)


def check(*parts: object) -> None:
    """Raises `InputError` for an option of a spec, or of its parts, that is out of range."""
    for option, value in values(*parts):
        if option.check:
            require(option.check, value, option.field)


def conditions(spec: RunSpec) -> dict[str, str]:
    """Those that a run records as the spec has them."""
    found: dict[str, str] = {}
    for option, value in values(spec):
        is_set = option.condition is Condition.IF_SET and value != option.default
        is_set |= option.condition is Condition.IF_TRUE and value
        if not (is_set or option.condition is Condition.ALWAYS):
            continue
        if isinstance(value, Mapping):
            found |= {f"{option.recorded_as}.{k}": _entry(option, v) for k, v in value.items()}
        else:
            found[option.recorded_as] = _text(option, value)
    return masked_conditions(found)


def _entry(option: Option, value: object) -> str:
    return str(value) if option.type == Mapping[str, str] else json.dumps(value, sort_keys=True)


def _text(option: Option, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    # A default such as 1800 comes back from the store as a float.
    return f"{value:g}" if option.type is float else str(value)


def merge(*layers: Choices) -> dict[str, Any]:
    """Each layer wins over those before it: the file, a model's entry, then flags or a request."""
    return reduce(_overlay, layers, {})


def _overlay(lower: Choices, upper: Choices) -> dict[str, Any]:
    merged, params = {**lower, **upper}, dict(lower.get("params", {}))
    editor_params = dict(lower.get("editor_params", {}))
    api_base = lower.get("api_base", "").rstrip("/")
    # A key belongs to an address, and so do the headers of one model's entry.
    if upper.get("api_base", api_base).rstrip("/") != api_base:
        if "api_key_env" not in upper:
            merged.pop("api_key_env", None)
        if "model" in lower:
            params.pop("extra_headers", None)
    if _editor_moves(lower, merged):
        if "editor_api_key_env" not in upper:
            merged.pop("editor_api_key_env", None)
        editor_params.pop("extra_headers", None)
    if upper.get("auto_test_timeout") and "test_timeout" not in upper:
        merged.pop("test_timeout", None)
    for key, below in (("params", params), ("editor_params", editor_params)):
        if key in merged:
            merged[key] = below | dict(upper.get(key, {}))
    return merged


def _editor_moves(before: Choices, after: Choices) -> bool:
    def place(choices: Choices) -> str:
        model = choices.get("editor_model") or after.get("editor_model", "")
        return address(model, choices.get("editor_api_base", choices.get("api_base")))

    return place(before) != place(after)


def with_auto_timeout(choices: Choices) -> dict[str, Any]:
    """People write `auto` as the value of `test_timeout`, where the wire has a switch for it."""
    if choices.get("test_timeout") != "auto":
        return dict(choices)
    return {k: v for k, v in choices.items() if k != "test_timeout"} | {"auto_test_timeout": True}


def nest(choices: Choices) -> dict[str, Any]:
    """In the shape of the proto's `RunSpec`."""
    nested: dict[str, Any] = {}
    for key, value in choices.items():
        *groups, name = OPTIONS[key].path
        (nested.setdefault(groups[0], {}) if groups else nested)[name] = value
    return nested


def flatten(nested: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse of `nest`. What is no option is left out."""
    # An agent with no fields is still an agent, whose command is missing.
    choices: dict[str, Any] = {} if nested.get("agent") is None else {"agent": ""}
    for option in OPTIONS.values():
        *groups, name = option.path
        if name in (table := (nested.get(groups[0]) or {}) if groups else nested):
            choices[option.key] = table[name]
    return choices


def for_editor(message: str) -> str:
    """A message about a model, with the editor's fields in place of the first model's."""
    own = "|".join(each.name for each in fields(EditorOptions))
    return re.sub(rf"`model\.(?=(?:{own})(?:_json)?`)", "`editor.", message)
