"""Python, with tests that call one function: those of HumanEval and of EvalPlus."""

import ast
import json
import marshal
import re
from abc import abstractmethod
from contextlib import suppress
from pathlib import Path

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.python import evalplus_rules
from evaluator.languages.python.library import library
from evaluator.languages.python.toolchain import PYTHON, TOOLCHAIN
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import Report, Runner, must_run
from evaluator.sandbox import Sandbox, WarmPython
from evaluator.toolchains import BuildEnvironment

# What these suites' own harnesses install and a solution has a use for.
_OFFERED = ("numpy", "regex", "tqdm")
_WARM = (
    *(f"_harness.calls.{name}" for name in ("main", "check", "differential")),
    *("collections", "copy", "functools", "heapq", "itertools", "math", "random", "re"),
    *("string", "time", "typing"),
)


class _FunctionRunner(Runner):
    """See `harness/calls`. The tests reach the sandbox as a job, which the harness deletes."""

    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)

        # A thread for each core would count against the solution's time.
        environment.mount(env={"OPENBLAS_NUM_THREADS": "1"})
        self._harness = library(environment, "calls", _OFFERED)
        environment.warm = WarmPython(PYTHON, self._harness, _WARM)
        self._answer = next(iter(self.exercise.stub))

    def fixed_files(self) -> dict[str, str | bytes]:
        return {**self.exercise.support}

    @abstractmethod
    def job(self) -> bytes: ...

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        report, job = SignedReport(sandbox), sandbox.output_path("job")
        sandbox.write({job: self.job()})
        done = sandbox.run(*self.command("main", "main"), report.key_path, report.path, job)
        return Report(report.read(done).cases, done.output, done.code, files)

    def command(self, module: str, function: str) -> tuple[str, ...]:
        return PYTHON, "-S", f"{self._harness}/run_calls.py", module, function


class Check(_FunctionRunner):
    """One test file. Options: `entry_point`, and `prompt_length`: how much of the stub is given."""

    def prepare(self, environment: BuildEnvironment) -> None:
        super().prepare(environment)
        [(path, test)] = self.test_sources("*.py").items()
        options = self.exercise.options
        try:
            tree = ast.parse(test)
            code = compile(tree, path, "exec", dont_inherit=True, optimize=0)
        except (SyntaxError, ValueError, RecursionError) as error:
            raise BrokenExerciseError(f"Its test is not Python: {error}.") from error
        names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        has_check = any(isinstance(n, ast.FunctionDef) and n.name == "check" for n in tree.body)
        call_check = has_check and not re.search(r"(?m)^check\(", test)
        if not (has_check or any(map(_asserts, tree.body))):
            raise BrokenExerciseError("Its test neither defines `check(candidate)` nor asserts.")
        stub = self.exercise.stub[self._answer]
        prompt = stub[: int(options.get("prompt_length", len(stub)))]
        job = {
            "answer": self._answer,
            "entry_point": options["entry_point"],
            "helpers": _helpers(prompt, options["entry_point"], names),
            "names": names,
            "test": code,
            "call_check": call_check,
        }
        self._job = marshal.dumps(job)

    def job(self) -> bytes:
        return self._job

    def declared(self) -> list[str]:
        return ["check"]


class Differential(_FunctionRunner):
    """The test file is the task's line in one of EvalPlus's files."""

    def prepare(self, environment: BuildEnvironment) -> None:
        super().prepare(environment)
        [line] = self.exercise.tests.values()

        def record(folder: Path) -> None:
            task = json.loads(line)
            job = {
                "answer": self._answer,
                "entry_point": task["entry_point"],
                "atol": task.get("atol") or 0,
                "comparison": evalplus_rules.comparison(task["task_id"]),
                "inputs": {
                    name: evalplus_rules.arguments(task["task_id"], task[f"{name}_input"])
                    for name in self.declared()
                },
            }
            with environment.build_sandbox(folder) as sandbox:
                sandbox.write({**(self.exercise.reference or {}), "job": marshal.dumps(job)})
                must_run(sandbox, *self.command("differential", "record"), "job", folder / "job")

        key = (self.exercise.digest, Path(evalplus_rules.__file__).read_bytes())
        self._recorded = environment.build_private("expected", key, "expected values", record)

    def job(self) -> bytes:
        return (self._recorded / "job").read_bytes()

    def declared(self) -> list[str]:
        return ["base", "plus"]


def _asserts(statement: ast.stmt) -> bool:
    """Whether it may check something when it runs, as the mere definition of a test cannot."""
    defines = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Assign
    return not isinstance(statement, defines) and "__main__" not in ast.unparse(statement)


def _helpers(prompt: str, entry_point: str, used: set[str]) -> str:
    """The prompt without the function to write, if the test uses any of that."""
    for ending in ("", "\n    pass"):
        with suppress(SyntaxError, ValueError):
            body = ast.parse(prompt + ending).body
            kept = [node for node in body if getattr(node, "name", None) != entry_point]
            code = ast.unparse(ast.Module(kept, []))
            return code if "import *" in code or used & set(re.findall(r"\w+", code)) else ""
    return ""
