"""Holds what a test run reported against the tests that were expected. Pure."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from evaluator.grading.feedback import feedback
from evaluator.grading.jobs import RawResult
from evaluator.grading.names import family, with_stand_ins
from evaluator.limits import Limits
from evaluator.verdict import Case, CaseOutcome, Status, Verdict

_STYLE_CHECK = re.compile(r"\(.*(lint|prettier|\b(xo|biome|standard|dprint|oxfmt)\b)")


@dataclass(frozen=True)
class Expectation:
    source: str
    """See `Verdict.expected_from`."""
    names: tuple[str, ...]
    """Full names from the reference's run, or the ends of names from the test files."""
    seconds: float = 0
    """What the reference took."""
    passing_before: frozenset[str] | None = None
    """In a repo task, the tests that the untouched project passes."""
    unreported: tuple[str, ...] = ()
    """Tests that the test files seem to declare and the reference's run never mentioned."""
    left_out: tuple[str, ...] = ()
    """See `Verdict.left_out`."""
    exit_codes: frozenset[int] | None = None
    """The reference's, where the project's own command is the judge."""
    failing_families: frozenset[str] = frozenset()
    """Of left-out tests that fail under a new name in each run."""
    uncredited: frozenset[str] = frozenset()
    """Tests that a crash of the untouched project hid. They must pass, but earn nothing."""
    usual_suspicions: frozenset[str] = frozenset()
    """What the reference or the untouched project does too."""
    style_counts: bool = True
    """Whether a linter or a formatter in the project's command can fail a solution."""

    @property
    def to_fix(self) -> frozenset[str]:
        """Empty unless it is a repo task."""
        before = self.passing_before
        return frozenset() if before is None else frozenset(self.names) - before - self.uncredited


def passing(verdict: Verdict) -> frozenset[str]:
    return passed_names(verdict.cases)


def passed_names(cases: Sequence[Case]) -> frozenset[str]:
    """Tests may share a name, which has passed only if all of them have."""
    others = {case.name for case in cases if case.outcome is not CaseOutcome.PASSED}
    return frozenset(case.name for case in cases) - others


def is_clean(result: RawResult, left_out: Collection[str] = ()) -> bool:
    """Whether it ran to its end, and no test failed but those that are known to."""
    failed = {case.name for case in result.cases if case.outcome is CaseOutcome.FAILED}
    return not result.stopped and (failed <= set(left_out) if failed else not result.exit_code)


def judge(result: RawResult, expected: Expectation, limits: Limits) -> Verdict:
    by_reference = expected.source == "reference"
    cases = (_named if by_reference else _declared)(result.cases, expected.names)
    own_command = expected.exit_codes is not None
    cases = with_stand_ins(cases, result.cases) if own_command else cases
    passed = passed_names(cases)
    # A set-up step or a parent test can fail under a name that the reference never reported.
    names, left_out = {case.name for case in cases}, set(expected.left_out)
    failed = [c for c in result.cases if c.outcome is CaseOutcome.FAILED and c.name not in names]
    others = [
        case
        for case in failed
        if case.name not in left_out and family(case.name) not in expected.failing_families
        if expected.style_counts or not _STYLE_CHECK.match(case.name)
    ]
    # A test that is left out may fail by chance, and then explains any exit code.
    exits_well = len(others) < len(failed) or result.exit_code in {0, *(expected.exit_codes or ())}
    cheats = [act for act in result.suspicions if act not in expected.usual_suspicions]
    reported = {case.outcome for case in (*cases, *others)}
    if cheats:
        status, result = Status.TAMPERED, replace(result, output=" ".join(cheats))
        cases, passed = tuple(Case(case.name, CaseOutcome.MISSING) for case in cases), frozenset()
    elif result.stopped:
        status = result.stopped
    elif expected.source == "none":
        status = Status.PASSED if result.exit_code == 0 else Status.FAILED
    elif cases and all(case.outcome is CaseOutcome.PASSED for case in cases):
        status = Status.FAILED if own_command and (others or not exits_well) else Status.PASSED
    elif reported & {CaseOutcome.FAILED, CaseOutcome.SKIPPED}:
        status = Status.FAILED
    else:
        status = Status.INCOMPLETE
    before = expected.passing_before
    # Tests that pass already earn nothing. A task with no others is invalid, and counts them all.
    unearned = expected.uncredited.union(before or ())
    counted = [case for case in cases if case.name not in unearned] or cases
    return Verdict(
        status,
        tests_passed=sum(case.outcome is CaseOutcome.PASSED for case in counted),
        tests_total=len(counted),
        cases=cases,
        output=_transcript(result),
        feedback=feedback(status, cases, others, result, limits),
        expected_from=expected.source,
        fixed=() if before is None else tuple(sorted(passed - unearned)),
        broken=() if before is None else tuple(sorted(before - passed)),
        seconds=result.seconds,
        left_out=expected.left_out,
    )


def _named(reported: tuple[Case, ...], names: tuple[str, ...]) -> tuple[Case, ...]:
    """Tests may share a name. The worst results go first, so a namesake can't stand in."""
    groups: defaultdict[str, list[Case]] = defaultdict(list)
    for case in sorted(reported, key=lambda case: case.outcome is not CaseOutcome.PASSED):
        groups[case.name].append(case)
    return tuple(groups[n].pop() if groups[n] else Case(n, CaseOutcome.MISSING) for n in names)


def _declared(reported: tuple[Case, ...], endings: tuple[str, ...]) -> tuple[Case, ...]:
    """Every test that ran counts, and so does every declared one that didn't."""
    missing = []
    declared: set[str] = set()
    for ending, count in Counter(endings).items():
        # Parameters and subtests add to a name.
        pattern = re.compile(rf"(?<!\w){re.escape(ending)}($|[\[(/])" if ending else "")
        found = [case.name for case in reported if pattern.search(case.name)]
        declared.update(found)
        missing += [Case(ending or "tests", CaseOutcome.MISSING)] * (count - len(found))
    ran = [c for c in reported if c.outcome is not CaseOutcome.SKIPPED or c.name in declared]
    return (*ran, *missing)


def _transcript(result: RawResult) -> str:
    """Some frameworks print nothing, because their report goes to us."""
    if result.output or not result.cases:
        return result.output
    lines = (f"{case.outcome}: {case.name}\n{case.message}".strip() for case in result.cases)
    return "\n".join(lines)[:24_000]
