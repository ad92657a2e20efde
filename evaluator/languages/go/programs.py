"""Puts our hook into a module's test programs, and runs them. For exercises and projects."""

import re
import secrets
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from posixpath import dirname

from evaluator.languages.go.results import leaves, reported, split_crash, transcript
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import Report, TamperedError, hook_source
from evaluator.sandbox import Sandbox

Packages = Mapping[str, str]
"""Folder -> the name of its package."""

STARTER = "0evaluator_test.go"
"""The name sorts first, so that its test runs before all others."""
_FINISHED, _DISARMED = "\x16=== FINISHED\n", "\x16=== DISARMED\n"


def starters(tested: Packages, name: str, hook: str) -> dict[str, str]:
    """For each package, a test that starts the hook, which is imported from `hook`."""
    imports = f'import ({name} "{hook}"; T{name} "testing")'
    test = f"func Test{name}(t *T{name}.T) {{ {name}.Start(t) }}"
    return {
        f"{folder}/{STARTER}": f"package {package}\n{imports}\n{test}\n"
        for folder, package in tested.items()
    }


def folders_with_examples(tests: Mapping[str, str]) -> set[str]:
    return {dirname(path) or "." for path, text in tests.items() if "\nfunc Example" in text}


class TestPrograms:
    """Those of one test run. The hook goes by a name that no solution can guess, so none can
    call it. Only programs that were built without a solution have a `secret` from before."""

    def __init__(
        self, sandbox: Sandbox, with_examples: Container[str], setup: str = "", secret: str = ""
    ) -> None:
        self._sandbox, self._with_examples, self._setup = sandbox, with_examples, setup
        self.secret = secret or f"X{secrets.token_hex(8)}"
        self._added: list[str] = []

    def add_hook(self, folder: str, module: str, tested: Packages, edited: Packages) -> None:
        """Each edited package of the module imports the hook, so that it takes the key first."""
        hook = f"{module}/{self.secret}"
        files = {
            f"{each}/{self.secret}.go": f'package {package}\nimport _ "{hook}"\n'
            for each, package in edited.items()
        }
        files |= starters(tested, self.secret, hook)
        for each in filter(self._with_examples.__contains__, tested):
            # The examples of the external test package run last.
            files[f"{each}/zzz{self.secret}_test.go"] = (
                f'package {tested[each]}_test\nimport {self.secret} "{hook}"\n'
                f"func Example_x{self.secret}() {{\n{self.secret}.Finish()\n// Output:\n}}\n"
            )
        self._added += [*files, f"{folder}/{self.secret}"]
        source = hook_source(__file__, "hook.go")
        self._sandbox.write({**files, f"{folder}/{self.secret}/hook.go": source})

    def remove_hook(self, *others: str) -> None:
        self._sandbox.run("rm", "-rf", "--", *self._added, *others)

    def run(
        self, folder: str, program: str, chosen: Sequence[str] = (), flags: Sequence[str] = ()
    ) -> Report:
        """All of its tests, or the `chosen` ones."""
        sandbox, signed = self._sandbox, SignedReport(self._sandbox)
        # The hook's own test must run, whichever others are picked.
        options = [re.sub(r"^-test\.run=", rf"\g<0>{self.secret}|", flag) for flag in flags]
        options += ["-test.v=test2json", "-test.paniconexit0"]
        options += [f"-test.run={self.secret}|^({'|'.join(chosen)})$"] if chosen else []
        script = f'{self._setup}\ncd "./$0" && exec "$@"'
        done = sandbox.run("sh", "-c", script, folder, program, *options, env=signed.variables)
        first, _, report = (whole := "".join(signed.records()).replace("\0", "\n")).partition("\n")
        if whole and self.secret not in first:
            raise TamperedError("It ran tests of its own in place of the real ones.")
        if _DISARMED in report:
            raise TamperedError("It replaces the assertions: one that must fail did not.")
        printed, crash = split_crash(done.output, sandbox.folder)
        examples = [
            case
            for case in reported(printed)
            if case.name.startswith("Example") and self.secret not in case.name
            if _FINISHED in report or done.code
        ]
        printed = re.sub(rf"(?m)^\x16.*{self.secret}.*\n", "", printed)
        report = report.replace(_FINISHED, "")
        prefix = "" if folder == "." else f"{folder}:"
        found = leaves([*reported(report), *examples], crash)
        # Where the tests run twice, so does the hook's.
        cases = tuple(replace(c, name=prefix + c.name) for c in found if self.secret not in c.name)
        output = transcript(report) + transcript(printed) + crash
        return Report(cases, self.without_hook(output), done.code)

    def without_hook(self, output: str) -> str:
        """Go may name the hook's file as the one whose package differs from the solution's."""
        return output.replace(STARTER, "the tests").replace(self.secret, "…")
