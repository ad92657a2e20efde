"""Turns test output into text that is the same for the same failure, and into feedback."""

import re
from collections.abc import Iterator, Mapping, Sequence

from evaluator.grading.jobs import RawResult
from evaluator.limits import Limits
from evaluator.verdict import Case, CaseOutcome, Status

FEEDBACK_CHARACTERS = 6_000
_SIGNALLED = 128
_MOST_NAMES = 10

_NOISE = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]", ""),
        # Timings, as pytest, cargo and go print them.
        (r"(; finished)? in \d+\.\d+s( \([\d:]+\))?(?= *=*$)|(?: \(|\t)\d+\.\d+s\)?$", ""),
        # Addresses, identity hashes, and the ids of threads and temporary files.
        (r"\b0x0*(?:[57][0-9a-f]{11}|c0[0-9a-f]{8}|[0-9a-f]{2,3}[0-9a-f]{9})\b", "0x…"),
        (r"^([\w./*()\[\]-]+)\((?=[^()\n]*0x)[{}\w?,.… ]*\)$", r"\1(…)"),
        (r"(?<=[\w;])@[0-9a-f]{6,8}\b", "@…"),
        (r"(?<=') \(\d+\)(?= (?:panicked|has overflowed))", ""),
        (r"\b(goroutine|go-build|rustc|MagicMock id=')( ?)\d+", r"\1\2…"),
        (r"\b(?:rustc|cc)[A-Za-z0-9]{6}(?=/symbols|\.)", "…"),
    )
]
_LIMITS = {
    Status.TIMEOUT: "did not finish in time. Look for an endless loop or a slow algorithm",
    Status.MEMORY_LIMIT: "ran out of memory",
    Status.OUTPUT_LIMIT: "printed more than {0.output_mb} MB",
    Status.PROCESS_LIMIT: "started more than {0.processes} processes and threads",
    Status.DISK_LIMIT: "wrote more than {0.disk_mb} MB of files",
}


def normalize_output(text: str, paths: Mapping[str, str], budget: int) -> str:
    text = truncate_middle(text, 4 * budget)
    for path, short in paths.items():
        text = text.replace(path, short)
    for pattern, replacement in _NOISE:
        text = pattern.sub(replacement, text)
    return truncate_middle(text.strip("\n").rstrip(), budget)


def truncate_middle(text: str, budget: int) -> str:
    """Keeps the head, where the first error is, and the tail, where the summary is."""
    if len(text) <= budget:
        return text
    gap = "\n[… cut …]\n"
    tail = budget // 3
    return text[: budget - tail - len(gap)] + gap + text[-tail:]


def feedback(
    status: Status, cases: Sequence[Case], others: Sequence[Case], result: RawResult, limits: Limits
) -> str:
    if status is Status.PASSED:
        return ""
    # What was printed before a limit struck depends on timing, so none of it is passed on.
    if status in _LIMITS:
        return f"The tests were stopped: they {_LIMITS[status].format(limits)}."
    if status is Status.TAMPERED:
        return f"The code interferes with its tests. {result.output}"
    if status is Status.COMPILE_ERROR:
        return truncate_middle(
            f"The code does not compile or load:\n\n{result.output}", FEEDBACK_CHARACTERS
        )
    wrong = [c for c in cases if c.outcome in (CaseOutcome.FAILED, CaseOutcome.SKIPPED)]
    missing = [case.name for case in cases if case.outcome is CaseOutcome.MISSING]
    parts = [f"{len(cases) - len(wrong) - len(missing)} of {len(cases)} tests passed."]
    if not (wrong or missing):
        why = (
            "though not in the tests of this task"
            if others
            else f"with exit code {result.exit_code}"
        )
        parts = [f"The test command fails, {why}."]
    ended = [c for c in cases if c.outcome is CaseOutcome.MISSING and c.message]
    explained = [c for c in (*wrong, *others, *ended) if c.message or c.outcome != "failed"]
    parts += _explanations(explained)
    if missing:
        more = ", …" if len(missing) > _MOST_NAMES else ""
        parts.append(
            f"{len(missing)} of the tests never reported; the exit code was {result.exit_code}. "
            f"They are: {', '.join(missing[:_MOST_NAMES])}{more}"
        )
        if not (wrong or result.exit_code):
            parts[-1] += "\nA test that did not run has not passed, whatever the output says."
    # A crash's last words may be in the output alone.
    last_words = result.output.rpartition("\n")[2]
    told = bool(explained) and any(last_words in case.message for case in explained)
    if not explained or ((missing or result.exit_code > _SIGNALLED) and not told):
        parts.append(result.output)
    return truncate_middle("\n\n".join(filter(None, parts)), FEEDBACK_CHARACTERS)


def _explanations(cases: Sequence[Case]) -> Iterator[str]:
    """The rows of a table of tests fail at the same statement, which is quoted only once."""
    quoted: set[str] = set()
    for case in cases:
        first, *rest = re.split(r"\n\n(?=\S+:\d+:\n    )", case.message)
        message = "\n\n".join([first, *(each for each in rest if each not in quoted)])
        quoted.update(rest)
        yield f"{case.outcome.upper()}: {case.name}\n{message}".strip()
