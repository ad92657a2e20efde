"""Reads test reports. They come from a file, never from output that a solution can print to.

A solution can find that file, so each record in it is signed with a key that is new for each run:

    report = SignedReport(sandbox)
    done = sandbox.run("harness", report.key_path, report.path)
    return report.read(done)

The harness, which may be in any language:

1. Reads the key, 64 ASCII characters, and deletes its file **before any of the solution's code
   can run**, static initialisers included. It keeps the key where that code cannot name it.
2. Appends `SIGNATURE NUMBER RECORD\\n` to the report for each record, in one unbuffered write.
   NUMBER counts from 0, in decimal. SIGNATURE is the HMAC-SHA256 of the bytes `NUMBER RECORD`, in
   lower-case hex. The key is used as it stands, not decoded, and so is exactly one block long.

RECORD is the JSON array `[name, outcome, message]`, on one line:

| outcome | meaning |
| --- | --- |
| `passed`, `failed`, `skipped` | A test's result. |
| `started` | Optional, before a test. With no result after it, it names the test that crashed. |
| `unloadable` | The message is a compile error. |
| `tampered` | The message says, in our own words, how the solution certainly interfered. |
| `suspect` | The name is one of `Report.suspicions`. |

A key serves one process. Where several run in turn, make a `SignedReport` just before each.
"""

import hmac
import json
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from evaluator.runners.runner import LoadError, Report, TamperedError
from evaluator.sandbox import CommandResult, LimitExceededError, Sandbox
from evaluator.text import without_surrogates
from evaluator.verdict import Case, CaseOutcome, Status

_LAST_WORDS = 600


class SignedReport:
    def __init__(self, sandbox: Sandbox, name: str = "report") -> None:
        self._sandbox = sandbox
        self._key = secrets.token_hex(32).encode()
        self.path = sandbox.output_path(name)
        self.key_path = f"{self.path}.key"
        self.variables = {"EVALUATOR_KEY": self.key_path, "EVALUATOR_REPORT": self.path}
        """For a harness that takes no arguments."""
        sandbox.write({self.key_path: self._key, self.path: b""})

    def was_started(self) -> bool:
        """Whether the harness took its key. If not, none of the solution's code has run."""
        return self._sandbox.read(self.key_path) != self._key

    def records(self) -> list[str]:
        """For a harness whose records have another form. Raises `TamperedError`."""
        records: list[str] = []
        # What follows the last line end was cut off by a crash or a limit.
        for line in (self._sandbox.read(self.path) or b"").split(b"\n")[:-1]:
            signature, _, signed = line.partition(b" ")
            true = hmac.digest(self._key, signed, "sha256").hex().encode()
            if not hmac.compare_digest(signature, true):
                raise TamperedError("It wrote to the test report.")
            number, _, record = signed.partition(b" ")
            if int(number) > len(records):
                raise TamperedError("It removed results from the test report.")
            # A number comes twice if it was copied, or if the process forked. The first counts.
            if int(number) == len(records):
                records.append(record.decode(errors="replace"))
        return records

    def read(self, done: CommandResult, heap_full: str = "") -> Report:
        """`heap_full` is what a runtime with a memory limit of its own says as it dies of that."""
        return _report(self.records(), done, heap_full)

    def read_with_crash(self, done: CommandResult, heap_full: str = "") -> Report:
        """For a harness that runs one test at a time and records its start. The test that was
        running gets the end of the output. It fails, unless the program ended as if all were well.
        """
        report = _report(records := self.records(), done, heap_full)
        name, state, _ = json.loads(records[-1], strict=False) if records else ("", "", "")
        if state != "started":
            return report
        words = done.output.strip()[-_LAST_WORDS:]
        if not done.code:
            return replace(report, cases=(*report.cases, Case(name, CaseOutcome.MISSING, words)))
        *before, last = report.cases
        crashed = replace(last, message=f"{last.message}\n{words}".rstrip())
        return replace(report, cases=(*before, crashed))


def _report(records: Iterable[str], done: CommandResult, heap_full: str) -> Report:
    if heap_full and done.code and heap_full in done.output:
        raise LimitExceededError(Status.MEMORY_LIMIT, done.output)
    cases = []
    running: dict[str, None] = {}
    unloadable = []
    suspicions: dict[str, None] = {}
    for record in records:
        with suppress(ValueError, TypeError, RecursionError):
            fields = json.loads(record, strict=False)
            name, outcome, message = (without_surrogates(str(field)) for field in fields)
            if outcome == "tampered":
                raise TamperedError(message)
            if outcome == "unloadable":
                unloadable.append(message)
            elif outcome == "suspect":
                suspicions[name] = None
            elif outcome == "started":
                running[name] = None
            else:
                cases.append(Case(name, CaseOutcome(outcome), message))
                running.pop(name, None)
    if unloadable:
        raise LoadError(unloadable[0])
    output = done.output
    if running and not done.code:
        output = f"{output}\nThe process exited during the test {', '.join(running)}.".lstrip()
    else:
        crash = f"The process ended during this test, with exit code {done.code}."
        cases += [Case(name, CaseOutcome.FAILED, crash) for name in running]
    return Report(tuple(cases), output, done.code, suspicions=tuple(suspicions))
