"""Runs a SWE-bench task's tests, and reports the listed ones under their official ids."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from evaluator.digest import digest
from evaluator.errors import BrokenExerciseError, InputError
from evaluator.exercise import Files
from evaluator.languages.python.frozen.recipes import RECIPES, Recipe
from evaluator.languages.python.frozen.runner import FrozenProject
from evaluator.languages.registry import LANGUAGES, detect_project
from evaluator.project_task import SweBenchTask
from evaluator.runners.project import matches, only
from evaluator.runners.runner import AgentEnvironment, CompileError, Report, Runner
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.tree import Overlay
from evaluator.verdict import Case, CaseOutcome

# The official parser keeps only the last part of a parameter that is an absolute path.
_PATH_PARAMETER = re.compile(r"\[(?:/(?!/)|\./)(?:[^*]*/)?([^/*]*)\]$")
_XFAIL = "Marked as an expected failure."


class SweBench(Runner):
    """In the task's frozen `environment`, or else with the runner of its kind of project."""

    exercise: SweBenchTask

    def prepare(self, environment: BuildEnvironment) -> None:
        task = self.exercise
        if not (task.fail_to_pass and task.instructions.strip()):
            empty = "problem_statement" if task.fail_to_pass else "FAIL_TO_PASS"
            raise BrokenExerciseError(f"Its `{empty}` is empty.").as_permanent()
        recipe = RECIPES.get(task.options["repository"], Recipe()).at(task.options["version"])
        if recipe.unsupported:
            raise BrokenExerciseError(
                f"Its project needs {recipe.unsupported}, which is not set up here. "
                "Grade it with the official harness."
            ).as_permanent()
        self._listed = dict.fromkeys((*task.fail_to_pass, *task.pass_to_pass))
        self._framework = ""
        if task.options["environment"]:
            self._framework = recipe.framework
            chosen = task.with_options(only(self._test_files()))
            self._runner: Runner = FrozenProject(chosen, environment)
        else:
            self._runner = self._of_the_project(environment)

    def _test_files(self) -> list[str]:
        task = self.exercise
        if self._framework == "sympy":
            return [path for path in task.tests if matches(path, ["*/test_*.py"])]
        if self._framework == "django":
            return [path for path in task.tests if matches(path, ["tests/*.py"])]
        return self._files_named()

    def _files_named(self) -> list[str]:
        named = {name.partition("::")[0] for name in self._listed}
        return [p for p in named if p in self.exercise.tests or p in self.exercise.support]

    def _of_the_project(self, environment: BuildEnvironment) -> Runner:
        task = self.exercise
        stub = {path: text.encode() for path, text in task.stub.items()}
        try:
            project = detect_project(Overlay(task.support, {**stub, **task.tests}))
        except InputError as error:
            cause = str(error).partition(". ")[0]
            raise BrokenExerciseError(f"No runner knows its project. {cause}.") from None
        date = datetime(2100, 1, 1, tzinfo=UTC)
        with suppress(ValueError):
            date = datetime.fromisoformat(task.options["date"]).replace(tzinfo=UTC)
        pins = project.pin(environment, date)
        # Only pytest's ids say in which file a test is.
        chosen = only(self._files_named()) if project.language == "python" else {}
        tests = {path: data for path, data in project.tests.items() if path not in stub}
        pinned = replace(
            task,
            tests={**tests, **task.tests},
            support=Overlay(task.support, {**dict.fromkeys(tests), **pins.support}),
            options={**pins.options, **chosen},
        )
        return LANGUAGES[project.language].runners[project.runner](pinned, environment)

    def fixed_files(self) -> Mapping[str, str | bytes]:
        return self._runner.fixed_files()

    def agent_environment(self) -> AgentEnvironment:
        return self._runner.agent_environment()

    def declared(self) -> list[str]:
        return [""]

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        report = self._runner.test(sandbox, files)
        namesakes = self._by_id(report.cases)
        cases = tuple(
            self._counted(name, namesakes[name]) for name in self._listed if namesakes[name]
        )
        if not cases:
            failures = (case.message for case in report.cases if case.outcome is CaseOutcome.FAILED)
            raise CompileError(next(failures, "") or f"No listed test ran. {report.output}")
        failed = any(case.outcome is CaseOutcome.FAILED for case in cases)
        # That counts as a pass, and any code can raise it.
        excused = [n for n in self._listed if any(c.message == _XFAIL for c in namesakes[n])]
        acts = (f"It made a test's failure an expected one. [{digest(n)[:8]}]" for n in excused)
        suspicions = (*report.suspicions, *acts)
        return replace(report, cases=cases, exit_code=int(failed), suspicions=suspicions)

    def _by_id(self, cases: Sequence[Case]) -> Mapping[str, list[Case]]:
        found: defaultdict[str, list[Case]] = defaultdict(list)
        for case in cases:
            for name in self._ids(case.name):
                found[name].append(case)
        if not self._framework:
            # Each log parser has its own punctuation, and leaves out the package or the file.
            by_words = defaultdict(list)
            for case in cases:
                words = _words(case.name)
                for start in range(len(words)):
                    by_words[words[start:]].append(case)
            for name in self._listed:
                found[name] = found[name] or by_words[_words(name)]
        return found

    def _ids(self, name: str) -> Iterable[str]:
        """pytest's log is read as far as the first space."""
        if "::" not in name or self.exercise.language != "python":
            return (name,)
        cut = name.split()[0]
        return {name, cut, _PATH_PARAMETER.sub(r"[/\1]", cut), cut.replace("[./", "[/testbed/")}

    def _counted(self, name: str, namesakes: Sequence[Case]) -> Case:
        """The result that the official parser would read last."""
        namesakes = [
            Case(name, CaseOutcome.PASSED) if case.message == _XFAIL else case for case in namesakes
        ]
        ran = [case for case in namesakes if case.outcome is not CaseOutcome.SKIPPED]
        if self._framework not in ("sympy", "django"):
            ran.sort(key=lambda case: case.outcome is not CaseOutcome.PASSED)
        # A skip is no regression, but the official parsers of pytest and SymPy never see one.
        sees_skips = self._framework == "django" or self.exercise.language != "python"
        if not ran and sees_skips and name not in self.exercise.fail_to_pass:
            return Case(name, CaseOutcome.PASSED)
        return replace((ran or namesakes)[-1], name=name)


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", name))
