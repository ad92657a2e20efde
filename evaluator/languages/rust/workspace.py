"""Has `cargo test` build a workspace, and say how it would start each test program."""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from posixpath import basename, relpath

from evaluator.languages.rust.dependencies import json_lines
from evaluator.languages.rust.prebuilt import sources_of
from evaluator.runners.project_runner import Run, failed_check, with_exit
from evaluator.runners.runner import CompileError, Report, hook_source
from evaluator.sandbox import Sandbox

# Cargo starts this in place of a test program, with that one's folder and variables.
_RECORDER = """#!/bin/sh
{ export -p; echo 'cd "$PWD"'; } >"$0.${1##*/}"
"""
_DOCTEST_FAILURE = re.compile(
    r"(?ms)^---- ([^\n]*?) ?\(line \d+\) stdout ----\n(.*?)(?=^---- |^failures:)"
)


@dataclass(frozen=True)
class Program:
    path: str
    root: str
    """Its crate's first file."""
    command: tuple[str, ...]
    sources: frozenset[str]


class Workspace:
    def __init__(
        self,
        sandbox: Sandbox,
        run: Run,
        harness: str,
        flags: Sequence[str],
    ) -> None:
        self._sandbox, self._run = sandbox, run
        script = hook_source(__file__, "rustc.sh").replace("@HARNESS@", shlex.quote(harness))
        wrapper = self._script("rustc", script)
        self._cargo = ["cargo", "test", "-q", "--offline", "--workspace", "--no-fail-fast"]
        self._cargo += [f"--config=build.rustc-workspace-wrapper={json.dumps(wrapper)}"]
        self._cargo += (flag for flag in flags if flag not in self._cargo)
        self.unloadable: dict[str, str] = {}
        """The root file of each target that does not compile, and its errors."""
        self.has_doctests = False

    def build(self, targets: Sequence[str]) -> list[Program]:
        """All that `cargo test` builds, unless it is given `targets`."""
        roots = self.compile(targets)
        recorder = self._script("start", _RECORDER)
        host = re.findall(r"(?m)^host: (\S+)", self._run("rustc", "-vV").output)[0]
        runner = f"--config=target.{host}.runner={json.dumps(recorder)}"
        self._run(*self._cargo, runner, *(targets or ["--tests"]))
        programs = []
        for path, root in sorted(roots.items(), key=lambda each: each[1]):
            # A target that is built but has `test = false` was not started.
            if start := self._sandbox.text(f"{recorder}.{basename(path)}"):
                command = ("sh", "-c", f'{start}\nexec "$0"', path)
                listed = sources_of(self._sandbox, f"{path}.d")
                programs.append(Program(path, root, command, frozenset(listed)))
        return programs

    def doctests(self) -> Report:
        """They stand in editable comments, so none is required. One that fails counts."""
        done = self._run(*self._cargo, "--doc")
        found = _DOCTEST_FAILURE.findall(done.output) if done.code else []
        cases = tuple(failed_check(name, why.strip()) for name, why in found)
        return with_exit(Report(cases, done.output if done.code else "", done.code), "doc-tests")

    def compile(self, targets: Sequence[str]) -> dict[str, str]:
        """Test program -> its root file. A member whose library fails is left out, if no other
        member needs it."""
        listing, failed = self._sandbox.output_path("built.json"), set[str]()
        while True:
            command = (*self._cargo, *targets, "--no-run", "--message-format=json")
            done = self._run("sh", "-c", 'exec "$@" >"$0"', listing, *command)
            roots, before, self.has_doctests = {}, set(failed), False
            for record in json_lines(self._sandbox.text(listing)):
                target = record.get("target", {})
                root = relpath(target.get("src_path", "/"), self._sandbox.folder)
                if record.get("executable") and record["profile"]["test"]:
                    roots[record["executable"]] = root
                elif record.get("message", {}).get("level") == "error":
                    said, new = self.unloadable.get(root, ""), record["message"]["rendered"]
                    self.unloadable[root] = said if new in said else said + new
                    failed.add(record["package_id"])
                self.has_doctests |= bool(target.get("doctest")) and not root.startswith("..")
            if not done.code:
                return roots
            if failed == before:
                raise CompileError("\n".join(self.unloadable.values()) or done.output)
            self._cargo += [f"--exclude={package}" for package in failed - before]

    def _script(self, name: str, text: str) -> str:
        path = self._sandbox.output_path(name)
        self._sandbox.write({path: text})
        self._sandbox.run("chmod", "+x", path)
        return path
