"""From what the user typed, or a config file says, to the parts of a request."""

import json
import os
from collections.abc import Sequence
from enum import EnumType
from functools import partial
from pathlib import Path
from typing import Any

from evaluator_client import Client, v1

from evaluator.cli.spec_flags import flag_name
from evaluator.cli.uploading import reachable
from evaluator.errors import InputError
from evaluator.prompts.rendering import read_templates
from evaluator.spec import AgentOptions
from evaluator.spec.checks import require
from evaluator.spec.options import OPTIONS, WITHOUT_PRESENCE, Choices, nest, with_auto_timeout
from evaluator.suites import SourceKind, source_kind


def from_flags(typed: Choices) -> dict[str, Any]:
    """The flags' values in the form that a spec has."""
    readers: dict[str, Any] = {
        "params": partial(_params, "--param"),
        "editor_params": partial(_params, "--editor-param"),
        "prompts": read_templates,
        "replies": lambda path: absolute(path, "--replies"),
        "test_timeout": _seconds,
    }
    given = with_auto_timeout(typed).items()
    return {key: readers[key](value) if key in readers else value for key, value in given}


def run_spec(choices: Choices) -> v1.RunSpec:
    limits = [key for key in choices if OPTIONS[key].owner is AgentOptions]
    if limits and "agent" not in choices:
        raise InputError(f"{flag_name(limits[0])} limits an agent. Name one with --agent COMMAND.")
    nested = nest({key: _wire_value(key, value) for key, value in choices.items()})
    for table in nested.values():
        if isinstance(table, dict) and "params" in table:
            table["params_json"] = json.dumps(table.pop("params"))
    return v1.RunSpec(**nested)


def explicit_fields(choices: Choices) -> list[str]:
    """Those that the user turned off, whatever a server's config says of the model."""
    return [each.field for each in WITHOUT_PRESENCE if choices.get(each.key) == each.default]


def in_each_format(choices: Choices, formats: Sequence[str]) -> list[v1.RunSpec]:
    if not formats:
        return [run_spec(choices)]
    if len(formats) > 1 and "editor_edit_format" in choices:
        raise InputError("To try the editor in each --edit-format, leave out --editor-edit-format.")
    return [run_spec({**choices, "edit_format": each}) for each in formats]


def send_sources(client: Client, server: str | None, specs: Sequence[v1.RunSpec]) -> None:
    """Uploads, once each, the folders and files that the specs name, and names the uploads."""
    sources = {source for spec in specs for source in (spec.selection.suite, spec.replies)}
    sent = {source: reachable(client, server, source) for source in sorted(sources)}
    for spec in specs:
        spec.selection.suite, spec.replies = sent[spec.selection.suite], sent[spec.replies]


def absolute(path: str, option: str) -> str:
    """So that `resume` finds it from any folder."""
    if not path.strip():
        raise InputError(f"{option} is empty. Give a path.")
    if path.startswith("upload:"):
        return path
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111


def _wire_value(key: str, value: Any) -> Any:
    option = OPTIONS[key]
    # A number that no field of a message can hold must be refused here.
    if option.check and isinstance(value, int):
        require(option.check, value, option.field)
    if isinstance(option.type, EnumType):
        if value not in (names := [str(each) for each in option.type]):  # type: ignore[var-annotated]
            raise InputError(f"There is no {key} {value!r}. Use one of: {', '.join(names)}.")
        return f"{key}_{value}".upper()
    return _suite(value) if key == "suite" else value


def _suite(suite: str) -> str:
    if not suite.strip():
        raise InputError("The suite's name is empty. Give a folder, a git URL or `starter`.")
    # A server has a working directory of its own. What is not here is the server's to explain.
    is_here = source_kind(suite) is SourceKind.FOLDER and os.path.exists(suite)  # noqa: PTH110
    return str(Path(suite).resolve()) if is_here else suite


def _seconds(typed: str) -> float:
    try:
        return float(typed)
    except ValueError:
        raise InputError(
            f"--test-timeout takes a number of seconds or auto, not {typed!r}."
        ) from None


def _params(flag: str, pairs: Sequence[str]) -> dict[str, object]:
    found = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not (key and equals):
            raise InputError(f"{flag} takes KEY=JSON, as in {flag} top_p=0.9.")
        try:
            found[key] = json.loads(text)
        except (ValueError, RecursionError):
            raise InputError(
                f"The value of {flag} {key} is not JSON. Quote text: {flag} '{key}=\"text\"'."
            ) from None
    return found
