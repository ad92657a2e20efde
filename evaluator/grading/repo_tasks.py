"""Which tests a repo task expects, given runs of its reference and of the untouched code. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from evaluator.errors import BrokenExerciseError
from evaluator.grading.jobs import RawResult
from evaluator.grading.judging import Expectation, judge, passed_names
from evaluator.grading.names import family, with_stand_ins
from evaluator.limits import Limits
from evaluator.verdict import Case, CaseOutcome


class ReferenceFailsError(BrokenExerciseError):
    pass


def from_runs(
    after: Sequence[RawResult], before: Sequence[RawResult], known: Collection[str], limits: Limits
) -> Expectation:
    """Every test that the reference always passes, but for those `known` to be left out."""
    steady = steady_tests(after, limits) - set(known)
    if broken := broken_by_reference(after, before, known):
        raise ReferenceFailsError(f"Its reference breaks tests that passed: {listed(broken)}.")
    ran = {c.name for result in after for c in result.cases if c.outcome is not CaseOutcome.SKIPPED}
    expected = Expectation(
        "reference",
        tuple(case.name for case in after[0].cases if case.name in steady),
        max(result.seconds for result in after),
        passing_before=frozenset().union(*(_passed_of(steady, result) for result in before)),
        left_out=tuple(sorted(ran.union(known) - steady)),
        exit_codes=frozenset(result.exit_code for result in after),
        failing_families=frozenset(map(family, _renamed(after, failing(after, ())))),
        usual_suspicions=frozenset(act for each in (*after, *before) for act in each.suspicions),
    )
    reported = {case.name for result in before for case in result.cases}
    # What does not compile fails under a name of its own, and its tests may well be the new ones.
    if expected.to_fix & reported and failing(before, known).keys() <= ran:
        expected = replace(expected, uncredited=expected.to_fix - reported)
    if not expected.to_fix and (unsteady := ran - steady - set(known)):
        messages = (c.message for result in after for c in result.cases if c.name in unsteady)
        raise ReferenceFailsError(
            f"Its reference fixes no test, and fails these: {listed(unsteady)}. "
            + next(filter(None, messages), "")
        )
    return expected


def without(expected: Expectation, names: frozenset[str]) -> Expectation:
    """They need not run, though they may not fail. A task keeps what it has to fix."""
    fewer = replace(
        expected,
        names=tuple(name for name in expected.names if name not in names),
        passing_before=(expected.passing_before or frozenset()) - names,
    )
    return fewer if fewer.to_fix else expected


def newly_failing(results: Sequence[RawResult], known: Collection[str]) -> dict[str, str]:
    """Name -> message of the tests that fail, though they did not when the task was made.

    A name in brackets is no test's but a check's, and a task may be older than that check."""
    failed = failing(results, known)
    families = set(map(family, known))
    old = {name for name in _renamed(results, failed) if family(name) in families}
    return {n: why for n, why in failed.items() if n not in old and not n.startswith("(")}


def _passed_of(names: frozenset[str], result: RawResult) -> frozenset[str]:
    absent = sorted(names - {case.name for case in result.cases})
    cases = [case for case in result.cases if case.name in names]
    cases += (Case(name, CaseOutcome.MISSING) for name in absent)
    return passed_names(with_stand_ins(cases, result.cases))


def _renamed(results: Sequence[RawResult], names: Collection[str]) -> set[str]:
    """Those that some run did not report."""
    every = [{case.name for case in result.cases} for result in results]
    return {name for name in names if not all(name in each for each in every)}


def steady_tests(after: Sequence[RawResult], limits: Limits) -> frozenset[str]:
    """Those that pass in each of the reference's runs, all of which must reach their end."""
    for result in after:
        _require_an_orderly_end(result, limits)
    return _always_passed(after)


def broken_by_reference(
    after: Sequence[RawResult], before: Sequence[RawResult], known: Collection[str]
) -> frozenset[str]:
    """A test that is gone from a clean run was renamed or switched off, and is not broken."""
    clean = not any(result.exit_code or has_failures(result) for result in after)
    if clean or any(result.stopped for result in after):
        return frozenset()
    return _always_passed(before) - _ever_passed(after) - set(known)


def failing(results: Sequence[RawResult], known: Collection[str]) -> dict[str, str]:
    """Name -> message of the tests that fail in any of these runs, but for those `known` to."""
    cases = (case for result in results for case in result.cases if case.name not in known)
    return {case.name: case.message for case in cases if case.outcome is CaseOutcome.FAILED}


def listed(names: Collection[str]) -> str:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return ", ".join(sorted(names)[:5]) + more


def _require_an_orderly_end(result: RawResult, limits: Limits) -> None:
    if result.stopped:
        verdict = judge(result, Expectation("reference", ()), limits)
        raise ReferenceFailsError(f"Its reference gets `{verdict.status}`. {verdict.feedback}")
    # A project may fail its run for a warning or a type error that no task is about.
    if result.exit_code and not (has_failures(result) or (result.exit_code == 1 and result.cases)):
        raise ReferenceFailsError(
            f"Its reference's tests exit with {result.exit_code}. {result.output}"
        )


def has_failures(result: RawResult) -> bool:
    return any(case.outcome is CaseOutcome.FAILED for case in result.cases)


def _always_passed(results: Sequence[RawResult]) -> frozenset[str]:
    return frozenset.intersection(*(passed_names(result.cases) for result in results))


def _ever_passed(results: Sequence[RawResult]) -> frozenset[str]:
    return frozenset(name for result in results for name in passed_names(result.cases))
