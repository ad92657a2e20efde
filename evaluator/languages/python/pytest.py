"""Python, with pytest."""

import ast
import importlib.util
import re
import shutil
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from evaluator.exercise import Files
from evaluator.languages.python.toolchain import PYTHON, TOOLCHAIN
from evaluator.languages.reports import REPORT, from_harness
from evaluator.languages.runner import (
    AgentEnvironment,
    Report,
    Runner,
    hook_source,
    must_run,
)
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

_PYTEST = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")
TESTS = ("*_test.py", "test_*.py", "*/test_*.py")


class Pytest(Runner):
    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        environment.versions["pytest"] = metadata.version("pytest")
        source = hook_source(__file__, "run_pytest.py")

        def copy(folder: Path) -> None:
            for name in _PYTEST:
                if (spec := importlib.util.find_spec(name)) and spec.origin:
                    origin = Path(spec.origin)
                    if spec.submodule_search_locations:
                        shutil.copytree(origin.parent, folder / name, ignore=_bytecode)
                    else:
                        shutil.copy(origin, folder)
            (folder / "run_pytest.py").write_text(source)
            for inner in folder.glob("*/**/"):
                inner.chmod(0o777)
            with environment.build_sandbox(folder) as sandbox:
                must_run(sandbox, PYTHON, "-S", "-m", "compileall", "-q", folder)

        self._pytest = environment.build(
            "pytest", (environment.versions["pytest"], source), "pytest's cache", copy
        )

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        tests = self.test_sources(*TESTS)
        imported = re.findall(r"(?m)^\s*(?:import|from) (\w+)", "\n".join(tests.values()))
        own = {re.split(r"[./]", path)[0] for path in (*self.exercise.stub, *self.fixed_files())}
        protected = " ".join({*imported, "unittest"} - own)
        runner = self._pytest / "run_pytest.py"
        done = sandbox.run(PYTHON, "-S", runner, sandbox.output_path(REPORT), protected, *tests)
        return from_harness(sandbox, done)

    def agent_environment(self) -> AgentEnvironment:
        site = f".local/lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
        return AgentEnvironment(files={f"{site}/tests.pth": f"{self._pytest}\n"})

    def declared(self) -> list[str]:
        names: list[str] = []
        for source in self.test_sources(*TESTS).values():
            with suppress(SyntaxError):
                top = ast.parse(source).body
                classes = [c for c in top if isinstance(c, ast.ClassDef) and _runs(c)]
                for scope in (top, *(c.body for c in classes)):
                    tests = (f for f in scope if isinstance(f, ast.FunctionDef) and _runs(f))
                    names += dict.fromkeys(f.name for f in tests if f.name.startswith("test"))
        return names


def _bytecode(_: str, names: list[str]) -> set[str]:
    return {"__pycache__"}.intersection(names)


def _runs(node: ast.ClassDef | ast.FunctionDef) -> bool:
    return not any("skip" in ast.unparse(decorator) for decorator in node.decorator_list)
