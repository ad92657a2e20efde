"""JavaScript, with jest."""

import json
import re
from pathlib import Path
from typing import Any

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.javascript.toolchain import TOOLCHAIN
from evaluator.languages.reports import REPORT, from_harness
from evaluator.languages.runner import (
    AgentEnvironment,
    Report,
    Runner,
    hook_source,
    must_run,
)
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment, run_on_host

TESTS = ("*.spec.js", "*.test.js")
BLOCKING = "blocking_output.cjs"
_HOOKS = (BLOCKING, "run_jest.cjs", "module_cache.cjs", "reporter.cjs", "warm.spec.js")
_NOT_FOR_TESTS = re.compile(r"@types/|.*(eslint|prettier)")
_DISABLED = re.compile(rb"(?m)^(\s*)x(test|it|describe)\b(?=\s*[(.])")


class Jest(Runner):
    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        wanted = self._dependencies()

        def download(folder: Path) -> None:
            (folder / "package.json").write_text(json.dumps({"dependencies": wanted}))
            command = ("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")
            run_on_host("npm packages", *command, cwd=folder, env=environment.host_env(TOOLCHAIN))

        what = f"the npm packages {', '.join(wanted)}"
        self._modules = environment.fetch("npm", wanted, what, download) / "node_modules"
        hooks = {name: hook_source(__file__, name) for name in _HOOKS}
        babel = {p: text for p, text in self.exercise.support.items() if "babel" in p}

        def warm(folder: Path) -> None:
            for name, source in hooks.items():
                (folder / name).write_text(source)
                (folder / name).chmod(0o644)
            with environment.build_sandbox(folder) as sandbox:
                sandbox.write(
                    {**babel, "package.json": "{}", "warm.spec.js": hooks["warm.spec.js"]}
                )
                command = ("node", folder / "run_jest.cjs", self._modules, "/dev/null")
                must_run(sandbox, *command, "warm.spec.js")

        self._warm = environment.build("jest", (hooks, babel), "jest's cache", warm)

    def _dependencies(self) -> dict[str, str]:
        try:
            package: dict[str, Any] = json.loads(self.support_text("package.json", "{}"))
            named = {"jest": "^29.7.0", **package.get("devDependencies", {})}
            named |= package.get("dependencies", {})
        except (ValueError, TypeError, AttributeError) as error:
            raise BrokenExerciseError(f"Its package.json is broken: {error}") from error
        for name, version in named.items():
            if not re.fullmatch(r"(?!\.)[\w.^~<>=*| -]*", str(version)):
                raise BrokenExerciseError(f"Its package {name} is not from the npm registry.")
        return {name: named[name] for name in sorted(named) if not _NOT_FOR_TESTS.match(name)}

    def fixed_files(self) -> dict[str, str | bytes]:
        tests = self.exercise.tests
        enabled = {path: _DISABLED.sub(rb"\1\2", tests[path]) for path in self.test_sources(*TESTS)}
        return {"package.json": "{}", **super().fixed_files(), **enabled}

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        command = ("node", self._warm / "run_jest.cjs", self._modules, sandbox.output_path(REPORT))
        done = sandbox.run(*command, *self.test_sources(*TESTS))
        return from_harness(sandbox, done, "JavaScript heap out of memory")

    def agent_environment(self) -> AgentEnvironment:
        return AgentEnvironment({"NODE_PATH": str(self._modules)}, (self._modules / ".bin",))

    def declared(self) -> list[str]:
        title = re.compile(r"""(?m)^\s*x?(?:test|it)\(\s*(['"])((?:(?!\1)[^\\])*)\1\s*,""")
        sources = self.test_sources(*TESTS).values()
        return [found[2] for source in sources for found in title.finditer(source)]
