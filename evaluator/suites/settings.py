"""`suite.toml`: a suite's defaults, what single tasks change, and a test command of its own."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field, field_validator

from evaluator.edits import format_names
from evaluator.errors import InputError
from evaluator.exercise import Exercise, ProjectSettings
from evaluator.languages import project_kinds
from evaluator.project_task import ProjectTask
from evaluator.runners.services import SERVICES
from evaluator.suggest import did_you_mean
from evaluator.suites.folder import SuiteFolder
from evaluator.toml_file import Table, Text, matching, read_toml

FILE = "suite.toml"

_Size = Annotated[int, Field(gt=0, le=2**31)]
_Pattern = Annotated[Text, matching(r"[^\\]*", "should have / between its folders")]
_Argument = Annotated[str, matching(r"[^\0]*", "should hold no NUL")]
_Variable = Annotated[str, matching(r"[A-Za-z_][A-Za-z0-9_]*", "should be a variable's name")]
_Service = Annotated[str, matching("|".join(SERVICES), f"should be {' or '.join(SERVICES)}")]


class _Limits(Table):
    seconds: Annotated[float, Field(gt=0, le=86_400)] | None = None
    memory_mb: _Size | None = None
    processes: _Size | None = None
    output_mb: _Size | None = None
    disk_mb: _Size | None = None


class _TaskCommand(Table):
    """What a task leaves out, it takes from the suite's `[test]`."""

    command: Text | None = None
    report: Text | None = None
    setup: str = ""
    build: str = ""
    packages: list[Text] = Field(default_factory=list)
    project_packages: bool | None = None

    @field_validator("packages", mode="before")
    @classmethod
    def _may_be_one_string(cls, packages: object) -> object:
        return packages.split() if isinstance(packages, str) else packages

    @property
    def options(self) -> dict[str, str]:
        """For the runner `command`."""
        packages = " ".join("".join(package.split()) for package in self.packages)
        every = self.model_dump(exclude={"language"}) | {"packages": packages}
        if self.project_packages is not None:
            every["project_packages"] = str(self.project_packages).lower()
        return {key: value for key, value in every.items() if value}


class OwnCommand(_TaskCommand):
    language: str
    command: Text
    report: Text

    @field_validator("language")
    @classmethod
    def _fits_an_id(cls, name: str) -> str:
        if not name or not all(letter.isalnum() or letter in "+#_-" for letter in name):
            raise ValueError('should be one word, such as "perl"')
        return name.lower()


class _Project(Table):
    source: list[_Pattern] = Field(default_factory=list)
    tests: list[_Pattern] = Field(default_factory=list)
    runtime: Annotated[str, matching(r"\d+(\.\d+){0,2}", 'should be a version, such as "3.12"')] = (
        ""
    )
    args: list[_Argument] = Field(default_factory=list)
    env: dict[_Variable, _Argument] = Field(default_factory=dict)
    services: list[_Service] = Field(default_factory=list)

    def value(self) -> ProjectSettings:
        source, tests = (tuple(map(_of_files, each)) for each in (self.source, self.tests))
        services = tuple(dict.fromkeys(self.services))
        return ProjectSettings(source, tests, self.runtime, tuple(self.args), self.env, services)


def _of_files(pattern: str) -> str:
    """`./lib/` and `lib/**/*.rb` mean what they do elsewhere."""
    pattern = re.sub(r"^(!?)\.?/", r"\1", pattern.strip()).replace("**/*", "*")
    return f"{pattern}*" if pattern.endswith("/") else pattern


class _Defaults(Table):
    tier: Text | None = None
    tags: list[Text] | None = None
    limits: _Limits = _Limits()
    repo_task: bool | None = None


class _Task(_Defaults):
    test: _TaskCommand | None = None


class SuiteSettings(_Defaults):
    edit_format: str | None = None
    edition: Literal["2015", "2018", "2021", "2024"] | None = None
    test: OwnCommand | None = None
    project: _Project = _Project()
    tasks: dict[str, _Task] = Field(default_factory=dict)

    @field_validator("edit_format")
    @classmethod
    def _is_a_format(cls, name: str) -> str:
        if name not in format_names():
            raise ValueError(f"should be one of {', '.join(format_names())}")
        return name


class _File(SuiteSettings):
    """The file says `repo_tasks` of the suite, and `repo_task` of one task."""

    repo_task: bool | None = Field(None, alias="repo_tasks")


def read_settings(suite: SuiteFolder) -> SuiteSettings:
    path = suite.root / FILE
    if not (path.exists() or path.is_symlink()):
        return SuiteSettings()
    return read_toml(suite.inside(path), _File, "suite")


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
        if is_mined := isinstance(exercise, ProjectTask):
            exercise = replace(exercise, project=settings.project.value())
        for layer in (settings, tasks.get(exercise.name), tasks.get(exercise.id)):
            exercise = _overlay(exercise, layer) if layer else exercise
        # The other layouts have taken in `[test]` as they loaded.
        if settings.test and settings.test.language == exercise.language and is_mined:
            exercise = _with_command(exercise, settings.test)
        for task in filter(None, (tasks.get(exercise.name), tasks.get(exercise.id))):
            exercise = _with_command(exercise, task.test) if task.test else exercise
        if exercise.runner == "command" and not exercise.options.keys() >= {"command", "report"}:
            raise InputError(
                f"{shown}/{FILE}: the `test` of {exercise.name!r} needs a `command` and a "
                "`report`. Add them there, or to `[test]`.",
                "suite",
            )
        settled.append(exercise)
    return settled


def _has_project_runner(exercise: Exercise) -> bool:
    return any(kind.runner == exercise.runner for kind in project_kinds())


def _with_command(exercise: Exercise, test: _TaskCommand) -> Exercise:
    """A key that is set to nothing takes back the suite's."""
    kept = {k: v for k, v in exercise.options.items() if k not in test.model_fields_set}
    project = {"project": exercise.runner} if _has_project_runner(exercise) else {}
    return replace(exercise, runner="command", options=kept | project | test.options)


def _overlay(exercise: Exercise, layer: _Defaults) -> Exercise:
    return replace(
        exercise,
        tier=layer.tier or exercise.tier,
        tags=exercise.tags if layer.tags is None else tuple(dict.fromkeys(layer.tags)),
        limits={**exercise.limits, **layer.limits.model_dump(exclude_none=True)},
        repo_task=exercise.repo_task if layer.repo_task is None else layer.repo_task,
    )
