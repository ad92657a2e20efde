"""JavaScript, with a test file that calls `console.assert` on a plain script's functions."""

import json
import re
from dataclasses import replace

from evaluator.exercise import Files
from evaluator.languages.javascript.toolchain import TOOLCHAIN
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import CompileError, Report, Runner, hook_source
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.verdict import CaseOutcome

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
        self._job = json.dumps(job | {"test": test, "testPath": path})

    def fixed_files(self) -> dict[str, str | bytes]:
        return {**self.exercise.support}

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        report = SignedReport(sandbox)
        job, harness = sandbox.output_path("job"), sandbox.output_path("run_asserts.cjs")
        sandbox.write({job: self._job, harness: hook_source(__file__, "run_asserts.cjs")})
        done = sandbox.run("node", harness, report.key_path, report.path, job)
        try:
            cases = report.read(done, "JavaScript heap out of memory").cases
        except CompileError:
            raise CompileError(done.output) from None
        explained = (
            replace(case, message=done.output) if case.outcome is CaseOutcome.FAILED else case
            for case in cases
        )
        return Report(tuple(explained), done.output, done.code)

    def declared(self) -> list[str]:
        return ["check"]
