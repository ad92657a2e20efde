"""What one trial adds to a score.

Tallies are sums of integers, so a run's score is kept current by taking a trial's old tally out
and putting its new one in, however many trials the run has.
"""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from evaluator.analysis.checks import checks
from evaluator.analysis.results import AttemptRecord, TrialRecord
from evaluator.attempt import Ending, ModelRole, Outcome, Usage
from evaluator.edits import EditStatus
from evaluator.spec import TrialOptions
from evaluator.verdict import Status

Tally = Counter[str]

USAGE_SCALES = {
    "prompt_tokens": 1,
    "completion_tokens": 1,
    "reasoning_tokens": 1,
    "cached_tokens": 1,
    "steps": 1,
    "cost": 10**12,
    "seconds": 10**6,
}
"""Fractions are counted in small units, since floats would drift as they go in and out."""

ALL = "all"
PASSING_STUBS = "stub_passes"
EXERCISE = "exercise:"
"""Starts the name of one exercise's own tally, which goes on with its id and its groups."""


def groups(trial: TrialRecord) -> set[str]:
    """The tallies that a trial counts in."""
    names = {ALL, f"language:{trial.language}", *(f"tag:{tag}" for tag in trial.tags)}
    if trial.tier:
        names.add(f"tier:{trial.tier}")
    if trial.stub_passes:
        names.add(PASSING_STUBS)
    # An exercise's own tally is for the intervals, in which only what was tried has a part.
    if trial.begun:
        names.add(EXERCISE + json.dumps([trial.exercise, *sorted(names)]))
    return names


def tally(trial: TrialRecord, options: TrialOptions) -> Tally:
    counts = Tally({"trials": 1, trial.outcome or "unfinished": 1})
    passes = [each for each in trial.attempts if each.verdict is Status.PASSED]
    counts["solved_flagged"] += trial.outcome is Outcome.SOLVED and any(a.flags for a in passes)
    counts["solved_recalled"] += trial.outcome is Outcome.SOLVED and trial.possibly_recalled
    _count_solves(counts, trial, options)
    _count_edits(counts, trial, options)
    _count_checks(counts, trial)
    _count_causes(counts, trial)
    if trial.lines_changed is not None and trial.reference_lines_changed is not None:
        counts["lines_changed"] += trial.lines_changed
        counts["reference_lines_changed"] += trial.reference_lines_changed
    for attempt in trial.attempts:
        if not attempt.imported or attempt is trial.attempts[-1]:
            _count_usage(counts, attempt)
    _add_usage(counts, Usage(cost=trial.set_aside_cost or None), "")
    return counts


def _count_solves(counts: Tally, trial: TrialRecord, options: TrialOptions) -> None:
    # Under the aider protocol, a turn whose tests were not run is one that will be mended.
    open_verdicts = (None, Status.NOT_RUN) if options.protocol.rules.always_tests else (None,)
    concluded = max((a.number - (a.verdict in open_verdicts) for a in trial.attempts), default=0)
    solved_at = next((a.number for a in trial.attempts if a.verdict is Status.PASSED), None)
    for number in range(1, options.attempts + 1):
        solved = solved_at is not None and solved_at <= number
        counts[f"solved@{number}"] += solved
        counts[f"graded@{number}"] += solved or trial.graded or number <= concluded


def _count_edits(counts: Tally, trial: TrialRecord, options: TrialOptions) -> None:
    judged = [each for each in trial.attempts if each.edit_status]
    replies = [each for each in judged if not each.gave_files]
    applied = [each for each in replies if each.edit_status is EditStatus.APPLIED]
    counts["replies"] += len(replies)
    counts["applied"] += len(applied)
    counts.update(f"repair:{name}" for each in applied for name in set(each.repairs))
    counts.update(f"fault:{name}" for each in replies for name in each.faults)
    if not options.protocol.rules.well_formed_by_trial:
        counts["edits"] += len(replies)
        counts["parsed_edits"] += len(replies)
        counts["well_formed"] += len(applied)
        counts["strict"] += sum(not each.repairs for each in applied)
        counts["open_edits"] += 0 if trial.graded else options.attempts - len(judged)
    elif not trial.graded:
        counts["open_edits"] += 1
    elif replies or trial.imported_malformed_replies is not None:
        sound = not trial.malformed_replies
        counts["edits"] += 1
        counts["well_formed"] += sound
        # Whether an imported reply needed a repair is not known.
        if replies:
            counts["parsed_edits"] += 1
            counts["strict"] += sound and not any(each.repairs for each in replies)


def _count_checks(counts: Tally, trial: TrialRecord) -> None:
    if not trial.graded:
        counts["open_checks"] += trial.tests_total or 0
        counts["unchecked_trials"] += trial.tests_total is None
        return
    for name, first in (("first_checks", True), ("checks", False)):
        passed, expected = checks(trial, first) or (0, 0)
        counts[name] += expected
        counts[f"{name}_passed"] += passed
    # A retry that could not be applied leaves the earlier attempt's damage in the files.
    standing = _last([each for each in trial.attempts if each.verdict is not Status.NOT_RUN])
    counts["tests_fixed"] += standing.tests_fixed
    counts["tests_broken"] += standing.tests_broken
    counts["regressions"] += standing.tests_broken > 0


def _count_causes(counts: Tally, trial: TrialRecord) -> None:
    if trial.cause:
        counts[f"cause:{trial.cause}"] += 1
    replies = [each.reply_digest for each in trial.attempts]
    counts["repeated"] += sum(bool(a) and a == b for a, b in pairwise(replies))
    first_cause = _first(trial).cause
    if trial.graded and first_cause and _last(trial.attempts).number > 1:
        counts["retried"] += 1
        if trial.outcome is Outcome.SOLVED:
            counts.update(("rescued", f"rescued:{first_cause}"))


def _first(trial: TrialRecord) -> AttemptRecord:
    """The turn that concluded attempt 1."""
    return _last([each for each in trial.attempts if each.number == 1])


def _last(attempts: Sequence[AttemptRecord]) -> AttemptRecord:
    return attempts[-1] if attempts else AttemptRecord(0)


def _count_usage(counts: Tally, attempt: AttemptRecord) -> None:
    _add_usage(counts, attempt.usage, "")
    _add_usage(counts, attempt.architect_usage or Usage(), f"{ModelRole.ARCHITECT}:")
    _add_usage(counts, attempt.editor_usage or Usage(), f"{ModelRole.EDITOR}:")
    counts["unpriced"] += attempt.unpriced
    if attempt.ending is not Ending.COMPLETE:
        counts[f"ending:{attempt.ending}"] += 1


def _add_usage(counts: Tally, usage: Usage, prefix: str) -> None:
    for name, scale in USAGE_SCALES.items():
        if (value := getattr(usage, name)) is not None:
            counts[f"{prefix}{name}"] += round(value * scale)
            counts[f"{prefix}{name}_known"] += 1
    if (speed := usage.tokens_per_second) and (tokens := usage.completion_tokens):
        counts[f"{prefix}timed_tokens"] += tokens
        counts[f"{prefix}timed_micros"] += round(tokens / speed * 10**6)
