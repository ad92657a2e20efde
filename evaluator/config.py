"""The config file: one TOML file for a tournament and for a server."""

import os
from collections import Counter
from enum import EnumType
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    ValidationInfo,
    create_model,
    model_validator,
)
from pydantic_core import PydanticCustomError

from evaluator.prompts.rendering import read_templates
from evaluator.spec import checks
from evaluator.spec.checks import Check
from evaluator.spec.declaration import Scope
from evaluator.spec.options import OPTIONS, Option, merge, with_auto_timeout
from evaluator.suites import SourceKind, source_kind
from evaluator.toml_file import Table, Text, matching, read_toml


def _beside_the_file(path: object, info: ValidationInfo) -> Path:
    if not isinstance(path, str) or not path.strip() or not path.isprintable():
        raise ValueError("should be a path in quotes")
    # Unlike their pathlib twins, these two don't raise on an unknown user or a loop of links.
    return Path(os.path.realpath(Path(str(info.context), os.path.expanduser(path))))  # noqa: PTH111


def _suite_source(source: str, info: ValidationInfo) -> str:
    is_folder = source_kind(source) is SourceKind.FOLDER
    return str(_beside_the_file(source, info)) if is_folder else source


_Url = Annotated[str, matching(r"https?://\S+", "should start with http:// or https://")]
_Count = Annotated[int, Field(gt=0, lt=2**31)]
_Path = Annotated[Path, BeforeValidator(_beside_the_file)]
_Suite = Annotated[Text, AfterValidator(_suite_source)]
_IN_TOML: dict[str, object] = {
    "suite": _Suite,
    "prompts": _Path,
    "params": dict[str, JsonValue],
    "languages": list[Text],
    "exercises": list[Text],
}
"""The types of the options that a file gives in another form than the spec holds."""


def _checked(check: Check) -> AfterValidator:
    def validate(value: object) -> object:
        if complaint := check(value):
            raise PydanticCustomError("mismatch", "{complaint}", {"complaint": complaint})
        return value

    return AfterValidator(validate)


def _key_type(option: Option) -> object:
    kind = get_args(option.type)[0] if isinstance(option.type, UnionType) else option.type
    if isinstance(kind, EnumType):
        kind = Literal[*(each.value for each in kind)]  # type: ignore[var-annotated]
    kind = _IN_TOML.get(option.key, kind)
    return Annotated[kind, _checked(option.check)] if option.check else kind


class _OptionTable(Table):
    @property
    def given(self) -> dict[str, Any]:
        """The options of a run that this table sets."""
        return {key: getattr(self, key) for key in OPTIONS if key in self.model_fields_set}

    @model_validator(mode="before")
    @classmethod
    def _timeout_may_be_auto(cls, table: object) -> object:
        return with_auto_timeout(table) if isinstance(table, dict) else table


def _with_options(*scopes: Scope) -> type[_OptionTable]:
    keys: Any = {o.key: (_key_type(o), None) for o in OPTIONS.values() if o.scope in scopes}
    table: type[_OptionTable] = create_model("Options", __base__=_OptionTable, **keys)
    return table


if TYPE_CHECKING:
    _EntryOptions = _OptionTable
    _TopOptions = _OptionTable
else:
    _EntryOptions, _TopOptions = _with_options(Scope.ENTRY), _with_options(Scope.ENTRY, Scope.TOP)


class ModelEntry(_EntryOptions):
    name: Text
    model: Text
    start: Text | None = None
    stop: Text | None = None
    health_url: _Url | None = None
    start_timeout: Annotated[float, Field(gt=0)] = 300


class ServerConfig(Table):
    listen: Text | None = None
    suites: list[_Suite] = Field(default_factory=list)
    token_env: Annotated[Text, _checked(checks.variable)] | None = None
    tls_cert: _Path | None = None
    tls_key: _Path | None = None
    behind_proxy: bool = False
    metrics: Text | None = None
    max_upload_mb: _Count = 256
    max_stored_uploads_mb: _Count = 10_240
    allow_uploads: bool = True
    allow_landlock_uploads: bool = False
    allow_paths: bool = False
    allow_git: bool = False
    allow_any_model: bool = False
    allow_api_base: bool = False
    allow_api_key_env: bool = False
    allow_any_param: bool = False
    allow_commands: bool = False
    allow_fetch: bool = False


class Config(_TopOptions):
    """Every path is absolute."""

    models: list[ModelEntry] = Field(default_factory=list)
    server: ServerConfig = ServerConfig()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for name, count in Counter(entry.name for entry in self.models).items():
            if count > 1:
                raise ValueError(f"{count} models are named {name!r}. Give each its own name")
        return self

    def entry(self, name: str) -> ModelEntry | None:
        return next((entry for entry in self.models if entry.name == name), None)

    def choices(self, entry: ModelEntry, scope: Scope = Scope.TOP) -> dict[str, Any]:
        """The entry over the top of the file. With `Scope.ENTRY`, what concerns no single model,
        such as the suite, is left out."""
        top = {k: v for k, v in self.given.items() if OPTIONS[k].scope in (Scope.ENTRY, scope)}
        merged = merge(top, entry.given)
        # A file names a folder of prompts, where a spec holds the templates in it.
        return merged | (
            {"prompts": read_templates(merged["prompts"])} if "prompts" in merged else {}
        )


def load_config(path: Path | str) -> Config:
    return read_toml(Path(path), Config, "config")
