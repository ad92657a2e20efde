"""The host's side of `harness/`: hands compiled tests to a sandbox, whose own copies it empties."""

import marshal
import re
from collections.abc import Mapping
from importlib import metadata
from typing import Any

from evaluator.exercise import Exercise
from evaluator.languages.python.harness.instrumenting import for_exercise
from evaluator.languages.python.library import library
from evaluator.languages.python.toolchain import PYTHON, TOOLCHAIN
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import CompileError
from evaluator.sandbox import CommandResult, Sandbox, WarmPython
from evaluator.toolchains import BuildEnvironment

_PYTEST = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")
# Only what the harness imports anyway: a solution may have a module called like any other.
_WARM = ("_hashlib", "_json", "importlib.util", "re", "site", "typing")


class Harness:
    """`folder` holds it, and pytest if that is wanted, as bytecode."""

    def __init__(self, exercise: Exercise, environment: BuildEnvironment, *frameworks: str) -> None:
        """The tests need the `frameworks`. pytest is at hand whenever there is any."""
        pytest = bool(frameworks)
        environment.use(TOOLCHAIN)
        packages = _PYTEST if pytest else ()
        if pytest:
            environment.versions["pytest"] = metadata.version("pytest")
        self._start = "run_pytest.py" if pytest else "run_script.py"
        self.folder = library(environment, "pytest", packages)
        environment.warm = WarmPython(PYTHON, self.folder, (*_WARM, *frameworks), self._start)
        fixed = {**exercise.support, **exercise.tests}
        given = [path for path in fixed if path.endswith(".py")]
        code = "\n".join(fixed[path].decode(errors="replace") for path in given)
        imported = re.findall(r"(?m)^\s*(?:import|from) +(\w+(?:, *\w+)*)", code)
        own = {re.split(r"[./]", path)[0] for path in (*exercise.stub, *fixed)}
        self._plan = {
            "support": given,
            "libraries": {*re.findall(r"\w+", " ".join(imported)), "unittest"} - own,
            "words": {*re.findall(r"\b(?:ANY|approx|mock|unittest)\b", code)},
        }

    def run(
        self, sandbox: Sandbox, module: str, code: Mapping[str, bytes], **details: object
    ) -> tuple[SignedReport, CommandResult]:
        """`module` is one of the `run_` files, which reads `details`. `code` is `compiled`."""
        support = [path for path in self._plan["support"] if path not in code]
        sandbox.write(dict.fromkeys(code, b""))
        plan = {**self._plan, **details, "code": dict(code), "support": support}
        modules = ("session", *["pytest_reporter"] * (module == "run_pytest"), module)
        report, plan_path = write_plan(sandbox, plan)
        return report, sandbox.run(PYTHON, "-S", self.folder / self._start, plan_path, *modules)


def compiled(path: str, source: bytes, for_pytest: bool = False) -> bytes:
    """Marshalled code: the sandbox runs this same interpreter."""
    try:
        return for_exercise(path, source, for_pytest)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise CompileError(f"{path}: {type(error).__name__}: {error}") from error


def write_plan(sandbox: Sandbox, plan: Mapping[str, Any]) -> tuple[SignedReport, str]:
    """What `harness/start.py` is told about a run. Gives the report, and the plan's path."""
    report, path = SignedReport(sandbox), sandbox.output_path("plan")
    sandbox.write({path: marshal.dumps({**plan, "key": report.key_path, "report": report.path})})
    return report, path
