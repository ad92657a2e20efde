"""The host's side of `harness/`: hands compiled tests to a sandbox, whose own copies it empties."""

import marshal
import re
from collections.abc import Mapping
from importlib import metadata

from evaluator.exercise import Exercise
from evaluator.languages.python.library import library
from evaluator.languages.python.toolchain import PYTHON, TOOLCHAIN
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import hook_source
from evaluator.sandbox import CommandResult, Sandbox
from evaluator.toolchains import BuildEnvironment

_PYTEST = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")
_MODULES = (
    *("equality", "failures", "patches", "session", "signing"),
    *("run_pytest", "run_script", "run_unittest"),
)
_SOURCES = {f"_harness/{name}.py": hook_source(__file__, f"{name}.py") for name in _MODULES}
_START = hook_source(__file__, "start.py")


class Harness:
    """`folder` holds it, and pytest if that is wanted, as bytecode."""

    def __init__(self, exercise: Exercise, environment: BuildEnvironment, pytest: bool) -> None:
        environment.use(TOOLCHAIN)
        packages = _PYTEST if pytest else ()
        if pytest:
            environment.versions["pytest"] = metadata.version("pytest")

        # The name shows in a list of processes.
        self._start = "run_pytest.py" if pytest else "run_script.py"
        sources = {**_SOURCES, self._start: _START}

        self.folder = library(environment, "pytest", sources, packages)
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
        report = SignedReport(sandbox)
        support = [path for path in self._plan["support"] if path not in code]
        plan = {**self._plan, **details, "code": dict(code), "support": support}
        plan |= {"key": report.key_path, "report": report.path}
        plan_path = sandbox.output_path("plan")
        sandbox.write({**dict.fromkeys(code, b""), plan_path: marshal.dumps(plan)})
        start = self.folder / self._start
        return report, sandbox.run(PYTHON, "-S", start, module, plan_path)
