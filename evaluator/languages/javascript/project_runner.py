"""Runs a real project's `npm test`, and listens to each test framework that it starts."""

import json
import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from secrets import token_hex

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.javascript import bun, manifests, packages
from evaluator.languages.javascript.copies import needless_links, released_copies
from evaluator.languages.javascript.plan import HEAP_FULL, harness, write_plan
from evaluator.languages.javascript.scripts import NO_FRAMEWORK, Step, find_steps
from evaluator.runners.project_runner import (
    NO_CHECKS,
    OWN_FOLDER,
    ProjectRunner,
    failed_check,
    with_exit,
)
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import AgentEnvironment, CompileError, Report, merge
from evaluator.runners.source_tests import not_required
from evaluator.sandbox import CommandResult, Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.verdict import Case

DECLARES_TESTS = re.compile(
    r"(?<![\w.])(?:describe|it|test|suite|tape)(?:\.\w+)*\s*[(`]"
    r"""|\b(?:t|tap)\.test\(\s*['"`]|^(?:t|tap)\.\w+\(""",
    re.MULTILINE,
)
_CODE = re.compile(r"\.[cm]?[jt]sx?$")
_NEEDS_COVERAGE = re.compile(r"coverageThreshold|thresholds")
# A test that hands its own file to the code, which can then read it in any way.
_OWN_PATH = re.compile(r"(?<!dirname\()(?<!createRequire\()(?<!const )\b__filename\b")
_ONLY_CHECKS = re.compile(
    r"lint|prettier|--noEmit|^(?:xo|biome|(?:ts-|semi)?standard|tsd|tstyche)\b"
)
_COMPILES = re.compile(r"(?:tsc|tsgo)(?: (?:-p|--project) (\S+\.json))?")
_ERASED = "It erased the notes of the tests' guard."
# A script may set NODE_OPTIONS anew, so ours are added as each `node` starts.
_NODE = """#!/bin/sh
case "$NODE_OPTIONS" in *project_start.cjs*) ;; *) export NODE_OPTIONS={0}"$NODE_OPTIONS";; esac
exec {1} "$@"
"""
_BUN = """#!/bin/sh
[ "$1" = test ] && exec {0} {1} {2} "$@"
exec {2} "$@"
"""


class NodeProjectRunner(ProjectRunner):
    """Options: `node`, the major version."""

    command = "npm test"
    has_checks = True

    def prepare(self, environment: BuildEnvironment) -> None:
        wanted = ("package.json", "lock.json", "lock.yaml", "workspace.yaml")
        texts = {path: self.text(path) for path in self.files if path.endswith(wanted)}
        self._members = manifests.members(texts)
        installed = packages.install(environment, texts)
        self._node = packages.node(environment, self.exercise.options.get("node"), self._members)
        managers = packages.managers(environment, self._members, self.files)
        tests = self.test_sources("*js", "*ts", "*.[jt]sx", "*.snap")
        self._steps = find_steps(self._members, tests.values())
        self._bun = bun.install(environment, self._members, self._steps)
        self._harness = harness(environment)
        self._copies = released_copies(installed, self._members, source := self._source())
        left_out = needless_links(installed, self._members, self._copies)
        unpack = (
            "tar",
            *(f"--exclude={link}" for link in left_out),
            "-xf",
            installed / packages.LINKS,
        )
        path = ":".join(map(str, filter(None, (self._node / "bin", *managers, self._bun))))
        self.setup = (
            f"[ -d node_modules ] || {shlex.join(map(str, unpack))}\n"
            f'export PATH="$PWD/node_modules/.bin":{shlex.quote(path)}:"$PATH"\n' + packages.OFFLINE
        )
        # The sandbox sets it, and a project that obeys it has tests of its colours.
        is_asked_for = "NO_COLOR" in self.exercise.project.env
        if not is_asked_for and any(b"NO_COLOR" in data for data in source.values()):
            self.setup += "unset NO_COLOR\n"
        fixed = [p for p in self.files if _CODE.search(p) and not self.exercise.may_write(p)]
        settings = (
            p for p in self.files if re.search(r"(jest|vite|bunfig)[^/]*$|package\.json$", p)
        )
        self._plan = {
            "isProject": True,
            "trusted": fixed,
            "hidden": [p for p in tests if p.endswith(".snap") or DECLARES_TESTS.search(tests[p])],
            "data": [p for p in tests if _OWN_PATH.search(tests[p])],
            "args": self.exercise.project.args,
            "chosen": self.chosen,
            "words": ["chai"] * any("chai" in text for text in tests.values()),
            "copies": list(map(str, self._copies)),
            # A part of the tests can't meet a threshold.
            "needsCoverage": not self.chosen
            and any(_NEEDS_COVERAGE.search(self.text(path)) for path in settings),
        }

    def _source(self) -> dict[str, bytes]:
        paths = filter(self.exercise.may_write, filter(_CODE.search, self.files))
        return {path: self.files[path] for path in paths}

    def declared(self) -> list[str]:
        if not self._steps:
            raise BrokenExerciseError(
                f"{NO_FRAMEWORK} Give the suite a `[test]` command that writes a JUnit XML report."
            )
        return super().declared()

    def agent_environment(self) -> AgentEnvironment:
        return replace(super().agent_environment(), hidden=tuple(self._copies))

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        self.declared()
        # A linter would find fault with our lock file.
        sandbox.run("rm", "-rf", OWN_FOLDER)
        only_tests = self.chosen or NO_CHECKS in self.exercise.options
        steps = self._without_checks() if only_tests else self._steps
        report = merge(self._run(sandbox, step, number) for number, step in enumerate(steps))
        checks = {failed_check(step.name, "").name for step in steps}
        if report.cases and all(case.name in checks for case in report.cases):
            raise CompileError("\n".join(case.message for case in report.cases))
        paths = {case.name.partition(": ")[0] for case in report.cases}
        sources = {path for path in paths if self._is_source(path, files)}
        cases = not_required(report.cases, lambda name: name.partition(": ")[0] in sources)
        return replace(report, cases=cases)

    def _without_checks(self) -> list[Step]:
        last = max(number for number, step in enumerate(self._steps) if step.frameworks)
        return [s for s in self._steps[: last + 1] if s.frameworks or not self._only_checks(s)]

    def _only_checks(self, step: Step) -> bool:
        if compiles := _COMPILES.fullmatch(step.command):
            settings = self.text(str(PurePosixPath(step.folder, compiles[1] or "tsconfig.json")))
            return bool(re.search(r'(?m)^[^/\n]*"noEmit": *true', settings))
        return bool(_ONLY_CHECKS.search(step.command))

    def _is_source(self, path: str, files: Files) -> bool:
        return (path in files or path in self.files) and self.exercise.may_write(path)

    def _run(self, sandbox: Sandbox, step: Step, number: int) -> Report:
        """A step fails under its own name, unless one of its tests has failed."""
        plans = [write_plan(sandbox, f"{number}.{n}") for n in range(step.frameworks)]
        plan, suspicions = (sandbox.output_path(f"{n}{number}") for n in ("step", "suspicions"))
        own = {"folder": sandbox.folder, "suspicions": suspicions, "reports": [p for _, p in plans]}
        preload = f"--require {json.dumps(str(self._harness / 'project_start.cjs'))} "
        shim = _NODE.format(shlex.quote(preload), shlex.quote(str(self._node / "bin/node")))
        sandbox.write({(node := sandbox.output_path("bin/node")): shim})
        if self._bun:
            words = map(str, (node, self._harness / "bun_test.cjs", self._bun / "bun"))
            sandbox.write({sandbox.output_path("bin/bun"): _BUN.format(*map(shlex.quote, words))})
        sandbox.write({plan: json.dumps(self._plan | own), suspicions: (seal := token_hex())})
        folder = PurePosixPath(sandbox.folder, step.folder)
        above = (folder, *folder.parents[: len(PurePosixPath(step.folder).parts)])
        path = [sandbox.output_path("bin"), *(f"{each}/node_modules/.bin" for each in above)]
        enter = f'cd {shlex.quote(str(folder))} && PATH={shlex.quote(":".join(path))}:"$PATH"'
        env = {"EVALUATOR_PROJECT": plan, **self._npm_variables(step, folder, sandbox.folder)}
        done = self.run(sandbox, "sh", "-c", f'{enter} exec sh -c "$0"', step.command, env=env)
        read = [_read(signed, done) for signed, _ in plans if signed.was_started()]
        cases = [case for found, _ in read for case in found]
        cases += [failed_check(step.name, problem) for _, problem in read if problem]
        before, sealed, acts = sandbox.text(suspicions).partition(seal)
        noted = tuple(sorted(set(acts.splitlines()))) if sealed and not before else (_ERASED,)
        return with_exit(Report(tuple(cases), done.output, done.code, suspicions=noted), step.name)

    def _npm_variables(self, step: Step, folder: PurePosixPath, root: str) -> Mapping[str, str]:
        package = self._members[step.folder]
        config = package.get("config") if isinstance(package.get("config"), dict) else {}
        fields: dict[str, object] = {
            name: package[name] for name in ("name", "version") if name in package
        }
        fields |= {f"config_{name}": value for name, value in (config or {}).items()}
        return {
            **{f"npm_package_{n}": str(value) for n, value in fields.items() if n.isidentifier()},
            **dict.fromkeys(("NODE", "npm_node_execpath"), str(self._node / "bin/node")),
            "npm_package_json": f"{folder}/package.json",
            "npm_execpath": str(Path(self._node, "bin/npm").resolve()),
            "npm_lifecycle_event": step.script,
            "npm_lifecycle_script": step.command,
            "INIT_CWD": root,
        }


def _read(signed: SignedReport, done: CommandResult) -> tuple[tuple[Case, ...], str]:
    """One framework's results, and why they are not whole."""
    try:
        cases = signed.read(done, HEAP_FULL).cases
    except CompileError as error:
        return (), str(error)
    if '["", "ended", ""]' in signed.records():
        return cases, ""
    return cases, f"The process ended before its tests did.\n{done.output}"
