"""Runs a real project's tests with its own jest, vitest, mocha or `node:test`."""

import re
import shlex
from functools import cached_property
from posixpath import relpath

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.javascript import manifests, packages
from evaluator.languages.javascript.plan import HEAP_FULL, harness, write_plan
from evaluator.languages.javascript.scripts import FRAMEWORKS, TestCommand, find_test_command
from evaluator.runners.project_runner import ProjectRunner, with_unloadable
from evaluator.runners.runner import CompileError, Report
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.verdict import Case

# What goes before the project's own flags, and after them. The test files come last.
_FLAGS = {
    "jest": ("", "--reporters={0} --coverage=false --bail=0 --ci --runInBand --forceExit"),
    "vitest": ("run", "--reporter={0} --coverage.enabled=false"),
    "mocha": ("--require {0}", "--reporter {0} --no-bail --exit"),
    "node": ("", "--test-reporter={0} --test"),
}


class NodeProjectRunner(ProjectRunner):
    def prepare(self, environment: BuildEnvironment) -> None:
        wanted = ("package.json", "lock.json", "lock.yaml", "workspace.yaml")
        texts = {path: self.text(path) for path in self.files if path.endswith(wanted)}
        self._members = manifests.members(texts)
        links = packages.install(environment, texts) / packages.LINKS
        self._harness = harness(environment)
        self.setup = (
            f"[ -d node_modules ] || tar -xf {shlex.quote(str(links))}\n"
            'export PATH="$PWD/node_modules/.bin:$PATH" CI=true'
        )
        engines = self._members[""].get("engines")
        asked = re.search(r"\d+", str(engines.get("node")) if isinstance(engines, dict) else "")
        if asked and int(asked[0]) > int(environment.versions["node"].partition(".")[0]):
            major = environment.versions["node"] = str(int(asked[0]) + int(asked[0]) % 2)
            newer = environment.packages(f"nodejs={major}", named_by_exercise=True)
            self.setup += f'\nPATH={shlex.quote(str(newer))}/bin:"$PATH"'

    def declared(self) -> list[str]:
        if not self._commands:
            raise BrokenExerciseError(
                "Its package.json runs none of jest, vitest, mocha and node:test. "
                "Give the suite a `[test]` command that writes a JUnit XML report."
            )
        return super().declared()

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        cases: list[Case] = []
        output, code, unloadable = "", 0, {}
        for folder, command in self._commands.items():
            chosen = [
                relpath(p, folder or ".")
                for p in self.chosen
                if p.startswith(folder and f"{folder}/")
            ]
            if self.chosen and not chosen:
                continue
            try:
                report = self._run(sandbox, folder, command, chosen)
            except CompileError as error:
                unloadable[folder] = str(error)
            else:
                cases += report.cases
                output, code = output + report.output, code or report.exit_code
        return with_unloadable(Report(tuple(cases), output, code), unloadable)

    def _run(
        self, sandbox: Sandbox, folder: str, command: TestCommand, chosen: list[str]
    ) -> Report:
        reporter = shlex.quote(str(self._harness / f"{command.framework}_reporter.cjs"))
        before, after = (flags.format(reporter) for flags in _FLAGS[command.framework])
        paths = " ".join(command.paths)
        # Tests that are compiled first run from other paths.
        if chosen and not (command.builds and any(path.endswith("ts") for path in chosen)):
            paths = ("--runTestsByPath " if command.framework == "jest" else "") + shlex.join(
                chosen
            )
        words = (*command.variables, command.program, before, *command.flags, after, paths)
        enter = f'cd ./{shlex.quote(folder)}; PATH="$PWD/node_modules/.bin:$PATH"'
        built = "".join(
            self.run(sandbox, "sh", "-c", f"{enter}; {b}").output for b in command.builds
        )
        signed, plan = write_plan(sandbox)
        env = {"EVALUATOR_PLAN": plan}
        done = self.run(sandbox, "sh", "-c", f"{enter}; {' '.join(words)}", env=env)
        report = signed.read(done, HEAP_FULL)
        if done.code and not report.cases:
            raise CompileError(built + done.output)
        return report

    @cached_property
    def _commands(self) -> dict[str, TestCommand]:
        """By folder: the root's, or else those of the workspaces."""
        scripts = {folder: each.get("scripts") or {} for folder, each in self._members.items()}
        found = {f: command for f, each in scripts.items() if (command := find_test_command(each))}
        if found:
            return {"": found[""]} if "" in found else found
        installed = self._members[""].get("devDependencies") or {}
        if name := next((each for each in FRAMEWORKS if each in installed), None):
            return {"": TestCommand(name, name)}
        on_node = any(b"node:test" in data for data in self.exercise.tests.values())
        return {"": TestCommand("node", "node")} if on_node else {}
