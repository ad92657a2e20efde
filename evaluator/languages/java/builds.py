"""What Maven's and Gradle's runs share."""

import re
from dataclasses import replace

from evaluator.runners.runner import CompileError, Report
from evaluator.sandbox import CommandResult
from evaluator.verdict import Case, CaseOutcome

QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
# Java ignores TMPDIR, and a sandbox need not have a /tmp.
TEMPORARY = 'export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS -Djava.io.tmpdir=$TMPDIR"\n'
IN_SHELL = ("sh", "-c", f'{TEMPORARY}exec "$@"', "sh")
_OTHER_FRAME = re.compile(
    r"(?m)^\s*(at (app//)?(org\.(junit|assertj|gradle)\.|java[.]|jdk\.|sun\.|worker\.|Evaluator).*"
    r"|\.\.\. ?\(?\d+ (more|remaining lines).*)(\n|$)"
)


def class_names(test_files: list[str]) -> list[str]:
    return [re.sub(r"^.*?src/test/\w+/|\.java$", "", path).replace("/", ".") for path in test_files]


def with_own_frames(cases: tuple[Case, ...]) -> tuple[Case, ...]:
    return tuple(replace(case, message=_OTHER_FRAME.sub("", case.message)) for case in cases)


def build_report(cases: tuple[Case, ...], done: CommandResult, failed: bool) -> Report:
    """`failed` is what the build tool printed, which a solution can't take back."""
    output = re.sub(r"(?m)^Picked up JAVA_TOOL_OPTIONS.*\n", "", done.output)
    if done.code and not cases and re.search(r"(?i)compilation (error|fail)", output):
        raise CompileError(
            re.split(r"\nFAILURE: |\n\[ERROR\] Failed to execute", output)[0] or output
        )
    if failed and all(case.outcome is not CaseOutcome.FAILED for case in cases):
        cases = ()
    return Report(with_own_frames(cases), output, done.code)
