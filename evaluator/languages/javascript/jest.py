"""JavaScript, with jest."""

import json
import re
from pathlib import Path
from typing import Any

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.javascript.plain_jest import identifiers_if_plain, is_plain_setup
from evaluator.languages.javascript.plan import (
    HEAP_FULL,
    SUFFIXES,
    about_the_tests,
    harness_files,
    write_plan,
)
from evaluator.languages.javascript.toolchain import TOOLCHAIN
from evaluator.runners.runner import AgentEnvironment, Report, Runner, must_run
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment, run_on_host
from evaluator.toolchains.cache import make_writable
from evaluator.toolchains.host import write_files

TESTS = ("*.spec.js", "*.test.js")
# With no `Function` outside the tests' context, `console.log.constructor` is no way out of it.
_PLAIN = ("--experimental-vm-modules", "--no-warnings", "--disallow-code-generation-from-strings")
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
        babel = {p: text for p, text in self.exercise.support.items() if "babel" in p}
        self._tests = list(self.test_sources(*TESTS))
        self._plan = {**about_the_tests(self.exercise), "modules": str(self._modules)}
        # Before version 20, Node.js lacks methods that Babel's preset would add.
        recent = not re.match(r"v?1\d\.", environment.versions[TOOLCHAIN.name])
        plain = recent and is_plain_setup(self.exercise, wanted)
        self._plain = self._plain_files() if plain else {}

        harness = harness_files()

        def warm(folder: Path) -> None:
            write_files(folder, harness)
            make_writable(folder)
            test = ["warm.spec.js"]
            plan = {**self._plan, "trusted": test, "tests": test, "hidden": test, "recording": True}
            commands = [(folder / "run_jest.cjs",), (*_PLAIN, folder / "run_plain.cjs")]
            with environment.build_sandbox(folder) as sandbox:
                for command in commands[: 1 + plain]:
                    sandbox.write({**babel, "package.json": "{}", test[0]: harness[test[0]]})
                    must_run(
                        sandbox, "node", *command, write_plan(sandbox, **plan, identifiers=[])[1]
                    )

        self._warm = environment.build("jest", (harness, babel, plain), "jest's cache", warm)

    def _plain_files(self) -> dict[str, set[str]]:
        """The one test file and the support files that need no jest, with their identifiers."""
        found = {
            path: identifiers_if_plain(_text(content), path in self._tests)
            for path, content in self.fixed_files().items()
            if path.endswith(".js") and (path in self._tests or path not in self.exercise.tests)
        }
        if len(self._tests) != 1 or found.get(self._tests[0]) is None:
            return {}
        return {path: names for path, names in found.items() if names is not None}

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
        if self._plain and (plain := self._test_without_jest(sandbox, files)):
            return plain
        hidden = self.sources_to_hide(self._tests, *SUFFIXES)
        report, plan = write_plan(sandbox, **self._plan, tests=self._tests, hidden=hidden)
        done = sandbox.run("node", self._warm / "run_jest.cjs", plan)
        return report.read(done, HEAP_FULL)

    def _test_without_jest(self, sandbox: Sandbox, files: Files) -> Report | None:
        found = {p: identifiers_if_plain(text) for p, text in files.items() if p.endswith(".js")}
        if None in found.values():
            return None
        known = {**found, **self._plain}
        report, plan = write_plan(
            sandbox,
            **self._plan,
            tests=self._tests,
            understood=[path for path in known if path not in self._tests],
            identifiers=list({name for names in known.values() for name in names or ()}),
        )
        done = sandbox.run("node", *_PLAIN, self._warm / "run_plain.cjs", plan)
        if report.records() == ['["", "declined", ""]']:
            return None
        return report.read(done, HEAP_FULL)

    def agent_environment(self) -> AgentEnvironment:
        return AgentEnvironment({"NODE_PATH": str(self._modules)}, (self._modules / ".bin",))

    def declared(self) -> list[str]:
        title = re.compile(r"""(?m)^\s*x?(?:test|it)\(\s*(['"])((?:(?!\1)[^\\])*)\1\s*,""")
        sources = self.test_sources(*TESTS).values()
        return [found[2] for source in sources for found in title.finditer(source)]


def _text(content: str | bytes) -> str:
    return content if isinstance(content, str) else content.decode(errors="replace")
