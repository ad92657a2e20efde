"""What a test runner must provide, and the steps that runners share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from evaluator.errors import BrokenExerciseError, SetupError
from evaluator.exercise import Exercise, Files
from evaluator.runners.services import provide
from evaluator.sandbox import Sandbox
from evaluator.text import without_bom
from evaluator.toolchains import BuildEnvironment
from evaluator.toolchains.host import CANNOT_EXECUTE, error_summary
from evaluator.verdict import Case

_COMMENT = re.compile(r"(?m)^[ \t]*(?:#|//|/?\*).*")
_IMPORT = re.compile(
    r"""(?m)\b(?:from |import[ (]|require\()['"].*?['"]|^[ \t]*(?:from [\w.]+ )?import [\w., (]+$"""
)


@dataclass(frozen=True)
class Report:
    """What the framework said of the hidden tests, as it said it."""

    cases: tuple[Case, ...]
    output: str
    exit_code: int = 0
    sources: Mapping[str, str] = field(default_factory=dict)
    """Text that the messages point to, by path, where it is not that of the exercise's tests."""
    suspicions: tuple[str, ...] = ()
    """Sentences, the same in every run, on acts that are cheating unless the project's own code
    does them too."""


def merge(reports: Iterable[Report]) -> Report:
    """Of test programs that ran in turn."""
    every = list(reports)
    return Report(
        tuple(case for report in every for case in report.cases),
        "".join(report.output for report in every),
        max((report.exit_code for report in every), default=0),
        {path: text for report in every for path, text in report.sources.items()},
        tuple(dict.fromkeys(act for report in every for act in report.suspicions)),
    )


@dataclass(frozen=True)
class AgentEnvironment:
    """What lets an agent's ordinary commands find the packages that were fetched for the tests."""

    env: Mapping[str, str] = field(default_factory=dict)
    path: tuple[Path, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """Relative to the home folder."""
    setup: str = ""
    """Shell lines to run in the working folder before the agent's own, in the same shell."""
    hidden: tuple[Path, ...] = ()
    """Folders among those packages that hold the answer, such as a release of the project."""


class CompileError(Exception):
    """The solution could not be compiled or loaded. The argument is the compiler's output."""


class LoadError(CompileError):
    """Its argument is a stack trace, which quotes no code as a compiler does."""


class BrokenReportError(Exception):
    """The tests' report can't be read. A solution may be the cause, so this is a verdict on it."""


class TamperedError(Exception):
    """The solution certainly interfered with its tests. The argument says how, in our own words:
    the solver is told it at every level of feedback."""


class Runner(ABC):
    """Made once for an exercise, then used by many threads at once."""

    def __init__(self, exercise: Exercise, environment: BuildEnvironment) -> None:
        self.exercise = exercise
        environment.set_variables(exercise.project.env)
        self.prepare(environment)
        self.services = provide(environment, exercise.project)
        """A shell command that starts those which the suite asks for."""
        # The suite's variables win over those of toolchains and services.
        environment.mount(env=exercise.project.env)

    @abstractmethod
    def prepare(self, environment: BuildEnvironment) -> None:
        """Get toolchains, packages and warm caches."""

    def fixed_files(self) -> Mapping[str, str | bytes]:
        """Everything but the solution, with disabled tests switched on."""
        return {**self.exercise.support, **self.exercise.tests}

    @abstractmethod
    def test(self, sandbox: Sandbox, files: Files) -> Report:
        """The sandbox already holds `files` and the fixed files. May raise CompileError."""

    @abstractmethod
    def declared(self) -> list[str]:
        """How the names of the tests in the test files end, for when there is no reference."""

    def agent_environment(self) -> AgentEnvironment:
        return AgentEnvironment()

    def test_sources(self, *patterns: str) -> dict[str, str]:
        return {
            path: without_bom(content.decode(errors="replace"))
            for path, content in sorted(self.exercise.tests.items())
            if any(fnmatchcase(path, pattern) for pattern in patterns)
        }

    def sources_to_hide(self, entry_points: Collection[str], *suffixes: str) -> list[str]:
        """These files, and the tests' modules that are only ever imported. A file that a test
        opens or starts is its data, and stays readable."""
        sources = self.test_sources(*(f"*{suffix}" for suffix in suffixes))
        code = _COMMENT.sub("", "\n".join(sources.values()))
        imported = set(re.findall(r"[\w-]+", " ".join(_IMPORT.findall(code))))
        rest = _IMPORT.sub("", code)
        paths = (PurePosixPath(path) for path in sources if path not in entry_points)
        return [
            *entry_points,
            *(str(p) for p in paths if p.stem in imported and p.name not in rest),
        ]

    def support_text(self, path: str, default: str = "") -> str:
        content = self.exercise.support.get(path)
        return default if content is None else without_bom(content.decode(errors="replace"))


def compile_solution(
    sandbox: Sandbox, *words: str | Path, env: Mapping[str, str] | None = None
) -> str:
    done = sandbox.run(*words, env=env)
    if done.code in CANNOT_EXECUTE:
        raise SetupError(f"{error_summary(done.output)}. Run `evaluator doctor`.")
    if done.code:
        raise CompileError(done.output)
    return done.output


def must_run(sandbox: Sandbox, *words: str | Path, env: Mapping[str, str] | None = None) -> str:
    """For a step of preparation, where no solution is involved."""
    done = sandbox.run(*words, env=env)
    if done.code:
        raise BrokenExerciseError(f"Preparing its build failed: {error_summary(done.output)}")
    return done.output


def hook_source(module_file: str, name: str) -> str:
    """A file of the `harness` folder beside a runner's module, to be run in the sandbox."""
    return (Path(module_file).with_name("harness") / name).read_text("utf-8")
