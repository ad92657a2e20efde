"""Python, with pytest."""

import ast
import sys
from contextlib import suppress
from functools import cached_property

from evaluator.exercise import Files
from evaluator.languages.python.hidden_tests import Harness, compiled
from evaluator.languages.python.plain_unittest import is_plain_unittest
from evaluator.runners.runner import AgentEnvironment, Report, Runner
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

TESTS = ("*_test.py", "test_*.py", "*/test_*.py")


class Pytest(Runner):
    def prepare(self, environment: BuildEnvironment) -> None:
        self._tests = self.test_sources(*TESTS)
        self._plain = is_plain_unittest(self.exercise, self._tests)
        frameworks = ("unittest",) if self._plain else ("unittest", "pytest")
        self._harness = Harness(self.exercise, environment, *frameworks)

    @cached_property
    def _code(self) -> dict[str, bytes]:
        return {
            path: compiled(path, self.exercise.tests[path], for_pytest=not self._plain)
            for path in self.sources_to_hide(self._tests, ".py")
        }

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        plain = self._plain and not any("pytest" in text for text in files.values())
        module = "run_unittest" if plain else "run_pytest"
        report, done = self._harness.run(sandbox, module, self._code, tests=list(self._tests))
        return report.read(done)

    def agent_environment(self) -> AgentEnvironment:
        site = f".local/lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
        return AgentEnvironment(files={f"{site}/tests.pth": f"{self._harness.folder}\n"})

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


def _runs(node: ast.ClassDef | ast.FunctionDef) -> bool:
    return not any("skip" in ast.unparse(decorator) for decorator in node.decorator_list)
