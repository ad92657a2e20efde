"""The flags that set options of a run. Their types and defaults are the spec's."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import EnumType
from functools import wraps
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, get_args

from evaluator.cli.flags import flag
from evaluator.errors import InputError
from evaluator.spec.options import OPTIONS, Choices

Command = Callable[..., None]


@dataclass(frozen=True)
class Flag:
    metavar: str | None
    help: str
    name: str = ""
    """If it is not the option's key."""
    type: object = None
    """If it is typed in another form than the spec holds."""
    negates: bool = False
    """A switch that turns its option off."""


FLAGS: Mapping[str, Flag] = {
    "model": Flag("M", "A litellm model name, reference or noop. Repeatable.", type=list[str]),
    "api_base": Flag("URL", "The model's endpoint."),
    "edit_format": Flag(
        "F",
        "diff, diff-fenced, udiff, whole, patch, or with tools: edit, multi-edit, lines, "
        "str-replace, apply-patch. Repeatable.",
        type=list[str],
    ),
    "max_turns": Flag("N", "Model calls an attempt, in a tool-call format."),
    "languages": Flag("L", "Only this language. Repeatable.", "--language", list[str]),
    "exercises": Flag(
        "ID", "Only this exercise (language/name). Repeatable.", "--exercise", list[str]
    ),
    "tags": Flag("T", "Only exercises with this tag. Repeatable.", "--tag", list[str]),
    "without_tags": Flag("T", "No exercise with this tag. Repeatable.", "--without-tag", list[str]),
    "limit": Flag("N", "Draw N of the exercises."),
    "seed": Flag("S", "Decides which ones --limit draws."),
    "attempts": Flag("N", "Tries for each trial."),
    "samples": Flag("N", "Trials for each exercise."),
    "protocol": Flag("NAME", "default or aider."),
    "strict": Flag(None, "Forgive no slip in an edit."),
    "temperature": Flag("T", "For sampling."),
    "max_tokens": Flag("N", "The longest reply."),
    "reasoning_effort": Flag("E", "Such as low, medium or high."),
    "thinking_tokens": Flag("N", "The budget for reasoning."),
    "params": Flag("KEY=JSON", "Any other request field. Repeatable.", "--param", list[str]),
    "api_key_env": Flag("NAME", "The variable that holds the key."),
    "request_timeout": Flag("SECONDS", "For one model call."),
    "stream": Flag(None, "Have replies streamed."),
    "editor_model": Flag("M", "Makes the edits that --model describes."),
    "editor_edit_format": Flag("F", "The editor's format (default: --edit-format)."),
    "editor_api_base": Flag("URL", "The editor's endpoint (default: --api-base)."),
    "editor_api_key_env": Flag("NAME", "The variable that holds the editor's key."),
    "editor_temperature": Flag("T", "For the editor's sampling."),
    "editor_max_tokens": Flag("N", "The editor's longest reply."),
    "editor_reasoning_effort": Flag("E", "For the editor."),
    "editor_thinking_tokens": Flag("N", "The editor's budget for reasoning."),
    "editor_params": Flag(
        "KEY=JSON", "Any other field of the editor's. Repeatable.", "--editor-param", list[str]
    ),
    "feedback": Flag("LEVEL", "What a retry is told of failed tests: full, names or count."),
    "reject_flagged": Flag(None, "Count a pass that looks like a cheat as tampered."),
    "sandbox": Flag("NAME", "auto, bubblewrap or landlock."),
    "system_prefix": Flag("TEXT", "Goes before the system prompt."),
    "prompts": Flag("DIR", "Templates that replace the bundled ones.", type=Path),
    "replies": Flag("FILE", "Grade this JSON Lines file and call no model."),
    "agent": Flag("COMMAND", "A shell command, or the name of a preset."),
    "agent_steps": Flag("N", "An agent's model calls an attempt."),
    "agent_tokens": Flag("N", "An agent's tokens an attempt."),
    "agent_cost": Flag("USD", "An agent's cost an attempt."),
    "agent_timeout": Flag("SECONDS", "For an agent's attempt."),
    "name": Flag("TEXT", "What tables call the model."),
    "label": Flag("TEXT", "To know the run by."),
    "concurrency": Flag("N", "Model calls at once (default: 8, or a local server's slots)."),
    "jobs": Flag("N", "Test runs at once (default: the core count)."),
    "test_timeout": Flag(
        "SECONDS", "For one test run, or auto (default: the suite's, else 180).", type=str
    ),
    "max_cost": Flag("USD", "Stop a run, resumably, once it has cost this much."),
    "use_cache": Flag(None, "Reuse no earlier verdict.", "--no-cache", negates=True),
}
OF_A_MODEL = ("api_base", "api_key_env", "max_tokens")
"""For a command that asks a model outside any run."""


def flag_name(key: str) -> str:
    return (key in FLAGS and FLAGS[key].name) or f"--{key.replace('_', '-')}"


def refuse_model_flags(choices: Choices, naming: str) -> None:
    """For a command that was given no model. `naming` is the flag that would name one."""
    if stray := [key for key in OF_A_MODEL if key in choices]:
        raise InputError(f"{flag_name(stray[0])} concerns a model. Name one with {naming}.")


def with_flags(text: str) -> str:
    """The service names a request's fields in backticks. Here the user knows them as flags."""
    return re.sub(r"`(\w+\.\w+?)(?:_json)?`", lambda found: _BY_FIELD.get(found[1], found[0]), text)


_BY_FIELD = {OPTIONS[key].field: flag_name(key) for key in (*FLAGS, "suite")}


def takes(*keys: str) -> Callable[[Command], Command]:
    """Gives a command these flags. Its parameter `choices` gets those that the user typed."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_choices(**arguments: Any) -> None:
            typed = {key: arguments.pop(key) for key in keys}
            choices = {
                key: not value if FLAGS[key].negates else value
                for key, value in typed.items()
                if value is not None
            }
            command(choices=choices, **arguments)

        parameters = [
            each.replace(kind=each.KEYWORD_ONLY)
            for own in inspect.signature(command).parameters.values()
            for each in (map(_parameter, keys) if own.name == "choices" else [own])
        ]
        with_choices.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_choices.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_choices

    return decorate


def _parameter(key: str) -> inspect.Parameter:
    option, declared, name = OPTIONS[key], FLAGS[key], flag_name(key)
    kind: Any = declared.type or option.type
    kind = get_args(kind)[0] if isinstance(kind, UnionType) else kind
    kind = str if isinstance(kind, EnumType) else kind
    help = declared.help
    if kind is bool and not declared.negates:
        name += f"/--no-{name.removeprefix('--')}"
    elif kind in (int, float) and option.default:
        help = f"{help.removesuffix('.')} (default {option.default})."
    annotation = Annotated[kind | None, flag(name, declared.metavar, help, show_default=False)]
    return inspect.Parameter(
        key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
