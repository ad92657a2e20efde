"""A spec from plain values and back. The store and the wire both hold the proto's shape."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evaluator.digest import digest
from evaluator.errors import InputError
from evaluator.plain import build
from evaluator.spec.addresses import masked
from evaluator.spec.options import OPTIONS, Choices, nest, values
from evaluator.spec.run_spec import (
    DEFAULT_CONCURRENCY,
    AgentOptions,
    Direct,
    Imported,
    Regrade,
    Replies,
    RunSpec,
    Source,
)

_NO_SOURCE: dict[str, Any] = {"agent": None, "replies": "", "imported": "", "regrade": ""}


def build_spec(choices: Choices) -> RunSpec:
    """What a caller asked for. Other options take their defaults."""
    nested = nest(choices)
    if len(sources := [name for name in _NO_SOURCE if nested.get(name)]) > 1:
        named = " and ".join(f"`spec.{name}`" for name in sources)
        raise InputError(f"Give only one of {named}.", sources[1])
    spec = spec_from_plain(nested)
    if not spec.editor.model:
        for option, value in values(spec.editor):
            if value != option.default:
                message = f"`{option.field}` concerns an editor. Name one in `editor.model`."
                raise InputError(message, option.field)
    elif spec.baseline and isinstance(spec.source, Direct):
        raise InputError("`editor.model` needs an architect. Name one in `model.model`.", "model")
    elif isinstance(spec.source, Replies):
        raise InputError("`spec.replies` calls no model, so leave out `editor.model`.", "replies")
    edit_format = spec.editor.edit_format or spec.trial.edit_format
    return replace(spec, trial=replace(spec.trial, edit_format=edit_format))


def choices_of(spec: RunSpec) -> dict[str, Any]:
    return {option.key: value for option, value in values(spec)}


def spec_from_plain(plain: Mapping[str, Any]) -> RunSpec:
    return replace(build(RunSpec, plain), source=_source(plain))


def spec_to_plain(spec: RunSpec) -> dict[str, Any]:
    return _NO_SOURCE | nest(choices_of(spec))


def with_concurrency(spec: RunSpec) -> RunSpec:
    """For those who expect a number there. A server with fewer slots still gets fewer calls."""
    return replace(
        spec, pace=replace(spec.pace, concurrency=spec.pace.concurrency or DEFAULT_CONCURRENCY)
    )


def without_keys(spec: RunSpec) -> RunSpec:
    """As it is shown and exported."""
    model, editor = spec.model, spec.editor
    return replace(
        spec,
        model=replace(model, api_base=model.api_base and masked(model.api_base)),
        editor=replace(editor, api_base=editor.api_base and masked(editor.api_base)),
    )


def spec_digest(spec: RunSpec) -> str:
    """A new option leaves it as it is, so that a request can be repeated across an upgrade."""
    chosen = choices_of(with_concurrency(spec)).items()
    return digest({key: value for key, value in chosen if value != OPTIONS[key].default})


def _source(plain: Mapping[str, Any]) -> Source:
    agent = None if plain.get("agent") is None else build(AgentOptions, plain["agent"])
    if plain.get("regrade"):
        return Regrade(plain["regrade"], agent)
    if plain.get("replies"):
        return Replies(plain["replies"])
    if plain.get("imported"):
        return Imported(plain["imported"])
    return agent or Direct()
