"""The config file: one TOML file for a tournament and for a server."""

import os
import tomllib
from collections import Counter
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from evaluator.edits import format_names
from evaluator.errors import InputError
from evaluator.options import ModelOptions
from evaluator.suggest import did_you_mean
from evaluator.suites import SourceKind, source_kind
from evaluator.text import decode_prose


def _beside_the_file(path: object, info: ValidationInfo) -> Path:
    if not isinstance(path, str) or not path.strip() or not path.isprintable():
        raise ValueError("should be a path in quotes")
    # Unlike their pathlib twins, these two don't raise on an unknown user or a loop of links.
    return Path(os.path.realpath(Path(str(info.context), os.path.expanduser(path))))  # noqa: PTH111


def _suite_source(source: str, info: ValidationInfo) -> str:
    is_folder = source_kind(source) is SourceKind.FOLDER
    return str(_beside_the_file(source, info)) if is_folder else source


def _edit_format(name: str) -> str:
    if name not in format_names():
        raise ValueError(f"should be one of {', '.join(format_names())}")
    return name


_Text = Annotated[str, Field(pattern=r"\S")]
_Url = Annotated[str, Field(pattern=r"^https?://\S+$")]
_Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
_Count = Annotated[int, Field(gt=0, lt=2**31)]
_Amount = Annotated[float, Field(gt=0)]
_Path = Annotated[Path, BeforeValidator(_beside_the_file)]
_Suite = Annotated[_Text, AfterValidator(_suite_source)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Conditions(_Table):
    """What the top of the file says of every model, and an entry may override. None is unset."""

    api_base: _Url | None = None
    api_key_env: _Variable | None = None
    temperature: Annotated[float, Field(ge=0)] | None = None
    max_tokens: _Count | None = None
    reasoning_effort: _Text | None = None
    thinking_tokens: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    params: dict[str, JsonValue] = {}
    request_timeout: _Amount | None = None
    edit_format: Annotated[str, AfterValidator(_edit_format)] | None = None
    attempts: _Count | None = None
    samples: _Count | None = None
    protocol: Literal["default", "aider"] | None = None
    strict: bool | None = None
    system_prefix: str | None = None
    prompts: _Path | None = None
    test_timeout: _Amount | None = None
    concurrency: _Count | None = None
    max_cost: _Amount | None = None

    @property
    def given(self) -> dict[str, Any]:
        """The conditions that this table sets. An entry's are its overrides."""
        names = (name for name in Conditions.model_fields if name in self.model_fields_set)
        return {name: getattr(self, name) for name in names}


class ModelEntry(Conditions):
    name: _Text
    model: _Text
    start: _Text | None = None
    stop: _Text | None = None
    health_url: _Url | None = None
    start_timeout: _Amount = 300


class ServerConfig(_Table):
    listen: _Text | None = None
    suites: list[_Suite] = []
    token_env: _Variable | None = None
    tls_cert: _Path | None = None
    tls_key: _Path | None = None
    behind_proxy: bool = False
    max_upload_mb: _Count = 256
    max_stored_uploads_mb: _Count = 10_240
    allow_uploads: bool = True
    allow_paths: bool = False
    allow_git: bool = False
    allow_any_model: bool = False
    allow_api_base: bool = False
    allow_api_key_env: bool = False
    allow_any_param: bool = False
    allow_commands: bool = False
    allow_fetch: bool = False


class Config(Conditions):
    """Every path is absolute."""

    suite: _Suite | None = None
    languages: list[_Text] = []
    exercises: list[_Text] = []
    limit: _Count | None = None
    seed: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    jobs: _Count | None = None
    label: str | None = None
    models: list[ModelEntry] = []
    server: ServerConfig = ServerConfig()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for name, count in Counter(entry.name for entry in self.models).items():
            if count > 1:
                raise ValueError(f"{count} models are named {name!r}. Give each its own name")
        return self

    def entry(self, name: str) -> ModelEntry | None:
        return next((entry for entry in self.models if entry.name == name), None)

    def conditions(self, entry: ModelEntry) -> Conditions:
        """The shared conditions under the entry's own. `params` are merged key by key."""
        merged = self.given | entry.given
        if "params" in merged:
            merged["params"] = self.params | entry.params
        # A key belongs to an address, so it doesn't follow an entry to another.
        if entry.api_base not in (None, self.api_base) and not entry.api_key_env:
            merged.pop("api_key_env", None)
        return Conditions.model_construct(**merged)

    def model_options(self, entry: ModelEntry) -> ModelOptions:
        given, names = self.conditions(entry).given, {each.name for each in fields(ModelOptions)}
        return ModelOptions(entry.model, **{k: v for k, v in given.items() if k in names})


def load_config(path: Path | str) -> Config:
    path = Path(path)
    try:
        table = tomllib.loads(decode_prose(path.read_bytes(), str(path)))
        return Config.model_validate(table, context=path.absolute().parent)
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.", "config") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.", "config") from None
    except ValidationError as error:
        # A mistyped key explains the missing one.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(f"{path}: {_explain(dict(first))}", "config") from None


_TABLES: dict[str, type[_Table]] = {"models": ModelEntry, "server": ServerConfig}
_EXPECTED = {
    "model_type": "should be a table",
    "dict_type": "should be a table",
    "list_type": 'should be a list, such as ["a", "b"]',
    "string_type": "should be text in quotes",
    "bool_type": "should be true or false",
    "int_type": "should be a whole number",
    "float_type": "should be a number",
    "api_base": "should start with http:// or https://",
    "health_url": "should start with http:// or https://",
    "api_key_env": "should be the name of a variable, not its value",
    "token_env": "should be the name of a variable, not its value",
}


def _explain(fault: dict[str, Any]) -> str:
    place, kind = fault["loc"], fault["type"]
    wanted = _EXPECTED.get(kind, fault["msg"]).removeprefix("Input ").removeprefix("Value error, ")
    if not place:
        return f"{wanted}."
    names = [part for part in place if isinstance(part, str)]
    key = ".".join(name if name.isprintable() else repr(name) for name in names)
    if place[0] == "models" and len(place) > 2:
        key = f"{key.removeprefix('models.')} in [[models]] entry {place[1] + 1}"
    if kind == "extra_forbidden":
        keys = _TABLES[place[0]].model_fields if len(place) > 1 else Config.model_fields
        hint = did_you_mean(place[-1], {name: name for name in keys})
        return f"unknown key {key}. {hint or 'The keys there are ' + ', '.join(keys) + '.'}"
    if kind == "missing":
        return f"{key} is missing. Add it."
    if key == "models":
        return "each model needs a table of its own, headed [[models]]."
    if kind == "string_pattern_mismatch":
        # The value stays out of the message: it may be a key that was pasted in the wrong place.
        return f"{key} {_EXPECTED.get(names[-1], 'should not be empty')}."
    return f"{key} {wanted}, not {fault['input']!r:.60}."
