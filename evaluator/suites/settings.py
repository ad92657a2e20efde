"""`suite.toml`: a suite's defaults, what single tasks change, and a test command of its own."""

import tomllib
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from evaluator.edits import FORMATS
from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.suites.folder import SuiteFolder
from evaluator.suites.suggest import did_you_mean
from evaluator.suites.text import decode_prose

FILE = "suite.toml"

_Text = Annotated[str, Field(pattern=r"\S")]
_Size = Annotated[int, Field(gt=0, le=2**31)]
_EXPECTED = {
    "model_type": "should be a table",
    "dict_type": "should be a table",
    "list_type": 'should be a list, such as ["a", "b"]',
    "string_type": "should be text in quotes",
    "bool_type": "should be true or false",
    "int_type": "should be a whole number",
    "float_type": "should be a number",
    "string_pattern_mismatch": "should not be empty",
}


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class _Limits(_Table):
    seconds: Annotated[float, Field(gt=0, le=86_400)] | None = None
    memory_mb: _Size | None = None
    processes: _Size | None = None
    output_mb: _Size | None = None
    disk_mb: _Size | None = None


class _Task(_Table):
    tier: _Text | None = None
    tags: list[_Text] | None = None
    limits: _Limits = _Limits()
    repo_task: bool | None = None


class OwnCommand(_Table):
    language: str
    command: _Text
    report: _Text
    build: str = ""
    packages: list[_Text] = []

    @field_validator("language")
    @classmethod
    def _fits_an_id(cls, name: str) -> str:
        if not name or not all(letter.isalnum() or letter in "+#_-" for letter in name):
            raise ValueError('should be one word, such as "perl"')
        return name.lower()

    @field_validator("packages", mode="before")
    @classmethod
    def _may_be_one_string(cls, packages: object) -> object:
        return packages.split() if isinstance(packages, str) else packages

    @property
    def options(self) -> dict[str, str]:
        """For the runner `command`."""
        packages = " ".join("".join(package.split()) for package in self.packages)
        every = self.model_dump(exclude={"language"}) | {"packages": packages}
        return {key: value for key, value in every.items() if value}


class SuiteSettings(_Task):
    edit_format: str | None = None
    edition: Literal["2015", "2018", "2021", "2024"] | None = None
    test: OwnCommand | None = None
    tasks: dict[str, _Task] = {}

    @field_validator("edit_format")
    @classmethod
    def _is_a_format(cls, name: str) -> str:
        if name not in FORMATS:
            raise ValueError(f"should be one of {', '.join(FORMATS)}")
        return name


class _File(SuiteSettings):
    """The file says `repo_tasks` of the suite, and `repo_task` of one task."""

    repo_task: bool | None = Field(None, alias="repo_tasks")


def read_settings(suite: SuiteFolder) -> SuiteSettings:
    path = suite.root / FILE
    if not (path.exists() or path.is_symlink()):
        return SuiteSettings()
    try:
        return _File.model_validate(tomllib.loads(decode_prose(suite.read(path), str(path))))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.", "suite") from error
    except ValidationError as error:
        # A mistyped key explains the missing one.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(f"{path}: {_explain(dict(first))}", "suite") from error


def apply_settings(
    settings: SuiteSettings, exercises: Sequence[Exercise], shown: str
) -> list[Exercise]:
    """A task's table wins over the defaults, and one for `language/name` over one for `name`."""
    tasks = {unicodedata.normalize("NFC", name): task for name, task in settings.tasks.items()}
    known = {name: name for each in exercises for name in (each.name, each.id)}
    for name in tasks:
        if name not in known:
            hint = did_you_mean(name, known) or "Add the task, or remove its table."
            raise InputError(f"{shown}/{FILE}: there is no task {name!r}. {hint}", "suite")
    settled = []
    for exercise in exercises:
        exercise = replace(exercise, edit_format=settings.edit_format or exercise.edit_format)
        for layer in (settings, tasks.get(exercise.name), tasks.get(exercise.id)):
            exercise = _overlay(exercise, layer) if layer else exercise
        settled.append(exercise)
    return settled


def _overlay(exercise: Exercise, layer: _Task) -> Exercise:
    return replace(
        exercise,
        tier=layer.tier or exercise.tier,
        tags=exercise.tags if layer.tags is None else tuple(dict.fromkeys(layer.tags)),
        limits={**exercise.limits, **layer.limits.model_dump(exclude_none=True)},
        repo_task=exercise.repo_task if layer.repo_task is None else layer.repo_task,
    )


def _explain(fault: dict[str, Any]) -> str:
    place = [part for part in fault["loc"] if isinstance(part, str)]
    key = ".".join(part if part.isprintable() else repr(part) for part in place)
    if fault["type"] == "extra_forbidden":
        keys = _keys(place[:-1])
        hint = did_you_mean(place[-1], {name: name for name in keys})
        return f"unknown key {key}. {hint or 'The keys there are ' + ', '.join(keys) + '.'}"
    if fault["type"] == "missing":
        return f"{key} is missing. Add it."
    wanted = _EXPECTED.get(fault["type"], fault["msg"])
    wanted = wanted.removeprefix("Input ").removeprefix("Value error, ")
    return f"{key} {wanted}, not {fault['input']!r:.60}."


def _keys(table: Sequence[str]) -> list[str]:
    model: type[_Table] = _File
    if table:
        in_task = table[0] == "tasks" and len(table) == 2
        model = _Task if in_task else OwnCommand if table[0] == "test" else _Limits
    return [field.alias or name for name, field in model.model_fields.items()]
