"""Reads what Go's `testing` package reports, and what its runtime prints in a crash."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile

from evaluator.runners.traces import fold_repeats
from evaluator.verdict import Case, CaseOutcome

_OUTCOMES = {"PASS": CaseOutcome.PASSED, "FAIL": CaseOutcome.FAILED, "SKIP": CaseOutcome.SKIPPED}
_MARKS = re.compile("[\x0e\x0f\x16\x1b]")
_CRASH = re.compile(r"(?m)^(?:runtime: goroutine stack exceeds|fatal error: |panic: )")
_FIRST_FRAMES, _LAST_FRAMES = 10, 4


def reported(report: str) -> Iterator[Case]:
    """Reads the format that `go tool test2json` reads: ^V marks the framework's own lines.

    The tests that were still running at its end come last, as missing."""
    logs: defaultdict[str, list[str]] = defaultdict(list)
    running: dict[str, None] = {}
    current = ""
    for line in report.split("\n"):
        if found := re.fullmatch(r"\x16\s*--- (PASS|FAIL|SKIP): (.*) \([\d.]+s\)", line):
            running.pop(found[2], None)
            message = "" if found[1] == "PASS" else "\n".join(logs[found[2]])
            yield Case(found[2], _OUTCOMES[found[1]], message)
        elif found := re.fullmatch(r"\x16=== (\w+) +(.*)", line):
            current = found[2]
            if found[1] in ("RUN", "CONT"):
                running[current] = None
            elif found[1] == "PAUSE":
                running.pop(current, None)
        elif line:
            logs[current].append(re.sub(r"^ {4}( {4})?", "", _MARKS.sub("", line)))
    yield from (Case(name, CaseOutcome.MISSING, "\n".join(logs[name])) for name in running)


def split_crash(output: str, folder: str) -> tuple[str, str]:
    """What was printed before a crash, and the crash with only the frames in `folder`."""
    stacks = re.search(r"(?m)^(?:goroutine \d+ .*\]|runtime stack):$", output)
    start = stacks and _CRASH.search(output, 0, stacks.start())
    if not (stacks and start):
        return output, ""
    noise = r"(?m) \[recovered.*|^(?:runtime: sp=|\[signal ).*\n"
    headline = re.sub(noise, "", output[start.start() : stacks.start()]).strip()
    frame = rf"(?m)^(\S+)\([^()\n]*\)\n\t{re.escape(folder)}/(\S+:\d+)"
    frames = [
        f"  at {place} in {function.rpartition('/')[2]}"
        for function, place in re.findall(frame, output[stacks.start() :])
    ]
    if "stack overflow" in headline:
        # Where exactly the stack ran out says nothing.
        counts = Counter(frames)
        frames = list(dropwhile(lambda each: counts[each] == 1, frames)) or frames
    lines = fold_repeats("\n".join(frames)).splitlines()
    if len(lines) > _FIRST_FRAMES + _LAST_FRAMES:
        lines[_FIRST_FRAMES:-_LAST_FRAMES] = ["  …"]
    return output[: start.start()], "\n".join([headline, *lines])


def leaves(cases: list[Case], crash: str) -> list[Case]:
    """A test with subtests counts as its subtests. Its own failure falls on the last of them."""
    parents = {case.name[:i] for case in cases for i, c in enumerate(case.name) if c == "/"}
    kept: list[Case] = []
    for case in _with_crash(cases, crash):
        if case.name not in parents:
            kept.append(case)
        elif case.outcome in (CaseOutcome.FAILED, CaseOutcome.SKIPPED):
            below = [i for i, leaf in enumerate(kept) if leaf.name.startswith(f"{case.name}/")]
            if below and all(kept[i].outcome is CaseOutcome.PASSED for i in below):
                kept[below[-1]] = Case(kept[below[-1]].name, case.outcome, case.message)
            elif below and case.message:
                # Under its own name, which no reference reports, it adds only to the feedback.
                kept.append(case)
    # Subtests that passed prove nothing if their parent never finished, and nothing else failed.
    finished = {case.name for case in cases if case.outcome is not CaseOutcome.MISSING}
    finished |= {_top(leaf) for leaf in kept if leaf.outcome is not CaseOutcome.PASSED}
    return [leaf for leaf in kept if _top(leaf) in finished]


def transcript(report: str) -> str:
    """As `go test -v` prints it, without the lines that only announce a test."""
    return _MARKS.sub("", re.sub(r"(?m)^\x16(=== .*|PASS|FAIL)\n", "", report))


def _with_crash(cases: list[Case], crash: str) -> Iterator[Case]:
    """A panic fails its test and then that test's parents; any other crash leaves them running."""
    running = [case for case in cases if case.outcome is CaseOutcome.MISSING]
    if not running:
        for case in reversed(cases):
            if case.outcome is not CaseOutcome.FAILED or (
                running and not _within(case, running[0])
            ):
                break
            running = [case]
    innermost = [a for a in running if not any(_within(b, a) for b in running)]
    for case in cases:
        if crash and case in innermost:
            message = f"{case.message}\n{crash}".lstrip("\n")
            yield replace(case, outcome=CaseOutcome.FAILED, message=message)
        elif case.outcome is CaseOutcome.MISSING:
            why = "The process ended during this test." if case in innermost else ""
            yield replace(case, message=why)
        else:
            yield case


def _within(case: Case, parent: Case) -> bool:
    return case.name.startswith(f"{parent.name}/")


def _top(case: Case) -> str:
    return case.name.partition("/")[0]
