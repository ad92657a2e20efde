"""JavaScript, with a test file that calls `console.assert` on a plain script's functions."""

import re

from evaluator.exercise import Files
from evaluator.languages.javascript.plan import HEAP_FULL, harness, write_plan
from evaluator.languages.javascript.toolchain import TOOLCHAIN
from evaluator.runners.runner import Report, Runner
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

_FUNCTION = re.compile(r"(?m)^(?:const|let|var|function)\s+([\w$]+)")


class NodeAssert(Runner):
    """The last function that the stub's first `prompt_length` characters declare is under test.
    The tests get the stub's own copies of those before it: a solution could bend its copies."""

    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        [(answer, stub)] = self.exercise.stub.items()
        [(path, test)] = self.test_sources("*").items()
        prompt = stub[: int(self.exercise.options.get("prompt_length", len(stub)))]
        *helpers, name = _FUNCTION.findall(prompt) or [""]
        job = {"answer": answer, "stub": stub, "helpers": helpers, "name": name}
        self._job = job | {"test": test, "testPath": path}
        self._harness = harness(environment)

    def fixed_files(self) -> dict[str, str | bytes]:
        return {**self.exercise.support}

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        report, plan = write_plan(sandbox, **self._job)
        return report.read(sandbox.run("node", self._harness / "run_asserts.cjs", plan), HEAP_FULL)

    def declared(self) -> list[str]:
        return ["check"]
