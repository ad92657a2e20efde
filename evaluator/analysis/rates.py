"""The rates of a set of trials. docs/metrics.md defines each."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from evaluator.analysis.intervals import PassAtK, interval, pass_at_k
from evaluator.analysis.results import TrialRecord
from evaluator.analysis.tally import (
    ALL,
    EXERCISE,
    PASSING_STUBS,
    USAGE_SCALES,
    Tally,
    groups,
    tally,
)
from evaluator.attempt import ModelRole, Outcome, Usage
from evaluator.spec import TrialOptions

T = TypeVar("T")

_OTHERS = "stub_fails"


@dataclass(frozen=True)
class Rate:
    count: int = 0
    total: int = 0
    at_least: float | None = None
    """Set for a partial rate: its value if all that is still open goes badly."""
    at_most: float | None = None
    low: float | None = field(default=None, compare=False)
    """With `high`, the 95 % interval of `value`."""
    high: float | None = field(default=None, compare=False)

    @property
    def value(self) -> float | None:
        return self.count / self.total if self.total else None


@dataclass(frozen=True)
class Summary:
    trials: int
    solved: int
    unsolved: int
    errors: int
    unfinished: int
    replies: int
    well_formed_replies: int
    solved_by_attempt: tuple[Rate, ...]
    well_formed: Rate
    strict_well_formed: Rate
    checks: Rate
    usage: Usage
    unpriced_replies: int
    tests_fixed: int
    tests_broken: int
    endings: Mapping[str, int]
    first_checks: Rate
    rescued: Rate
    pass_at_k: tuple[PassAtK, ...]
    solved_flagged: int
    solved_recalled: int
    repeated_replies: int
    regressions: int
    causes: Mapping[str, int]
    rescued_causes: Mapping[str, int]
    repairs: Mapping[str, int]
    faults: Mapping[str, int]
    architect_usage: Usage | None
    editor_usage: Usage | None
    lines_changed: int
    reference_lines_changed: int

    @property
    def partial(self) -> bool:
        return bool(self.errors or self.unfinished)

    @property
    def solved_first_attempt(self) -> int:
        return self.solved_by_attempt[0].count

    @property
    def solve_rate(self) -> float | None:
        return Rate(self.solved, self.solved + self.unsolved).value

    @property
    def well_formed_rate(self) -> float | None:
        return self.well_formed.value


@dataclass(frozen=True)
class Breakdown:
    languages: Mapping[str, Summary] = field(default_factory=dict)
    tiers: Mapping[str, Summary] = field(default_factory=dict)
    tags: Mapping[str, Summary] = field(default_factory=dict)
    without_passing_stubs: Summary | None = None


def score(trials: Iterable[TrialRecord], options: TrialOptions) -> tuple[Summary, Breakdown]:
    tallies: dict[str, Tally] = defaultdict(Tally)
    for trial in trials:
        counts = tally(trial, options)
        for group in groups(trial):
            tallies[group].update(counts)
    return score_tallies(tallies, options)


def score_tallies(tallies: Mapping[str, Tally], options: TrialOptions) -> tuple[Summary, Breakdown]:
    """`tallies` holds the summed tally of each group."""
    members = _exercises_by_group(tallies)
    overall = tallies.get(ALL, Tally())
    stubs = tallies.get(PASSING_STUBS, Tally())

    def by(kind: str) -> dict[str, Summary]:
        return {
            name: _summary(each, members[f"{kind}:{name}"], options)
            for name, each in _named(tallies, kind).items()
        }

    without = _summary(overall - stubs, members[_OTHERS], options) if stubs["trials"] else None
    whole = _summary(overall, members[ALL], options)
    return whole, Breakdown(by("language"), by("tier"), by("tag"), without)


def _exercises_by_group(tallies: Mapping[str, Tally]) -> dict[str, dict[str, Tally]]:
    members: dict[str, dict[str, Tally]] = defaultdict(dict)
    for name, counts in tallies.items():
        if counts and name.startswith(EXERCISE):
            exercise, *names = json.loads(name.removeprefix(EXERCISE))
            for group in names if PASSING_STUBS in names else (*names, _OTHERS):
                # Its trials are in two tallies while only some know that the stub passes.
                known = members[group].get(exercise)
                members[group][exercise] = known + counts if known else counts
    return members


def _summary(counts: Tally, exercises: Mapping[str, Tally], options: TrialOptions) -> Summary:
    def rate(count: str, total: str, still_open: int = 0) -> Rate:
        clusters: Counter[tuple[float, int]] = Counter(
            (each.get(count, 0), each.get(total, 0)) for each in exercises.values()
        )
        whole = counts[total] + still_open
        at_least = counts[count] / whole if still_open else None
        at_most = (counts[count] + still_open) / whole if still_open else None
        return Rate(counts[count], counts[total], at_least, at_most, *interval(clusters))

    def checks(name: str) -> Rate:
        found = rate(f"{name}_passed", name, counts["open_checks"])
        # An exercise that was never checked may have any number of tests.
        return replace(found, at_least=0, at_most=1) if counts["unchecked_trials"] else found

    counts = +counts
    outcomes = ((e.get(Outcome.SOLVED, 0), e.get(Outcome.UNSOLVED, 0)) for e in exercises.values())
    return Summary(
        trials=counts["trials"],
        solved=counts[Outcome.SOLVED],
        unsolved=counts[Outcome.UNSOLVED],
        errors=counts[Outcome.ERROR],
        unfinished=counts["unfinished"],
        replies=counts["replies"],
        well_formed_replies=counts["applied"],
        solved_by_attempt=tuple(
            rate(f"solved@{n}", f"graded@{n}", counts["trials"] - counts[f"graded@{n}"])
            for n in range(1, options.attempts + 1)
        ),
        well_formed=rate("well_formed", "edits", counts["open_edits"]),
        strict_well_formed=rate("strict", "parsed_edits", counts["open_edits"]),
        checks=checks("checks"),
        first_checks=checks("first_checks"),
        rescued=rate("rescued", "retried"),
        pass_at_k=pass_at_k(Counter((won, won + lost) for won, lost in outcomes)),
        usage=_usage(counts),
        unpriced_replies=counts["unpriced"],
        tests_fixed=counts["tests_fixed"],
        tests_broken=counts["tests_broken"],
        repeated_replies=counts["repeated"],
        solved_flagged=counts["solved_flagged"],
        solved_recalled=counts["solved_recalled"],
        regressions=counts["regressions"],
        endings=_named(counts, "ending"),
        causes=_named(counts, "cause"),
        rescued_causes=_named(counts, "rescued"),
        repairs=_named(counts, "repair"),
        faults=_named(counts, "fault"),
        architect_usage=_usage_of(counts, ModelRole.ARCHITECT),
        editor_usage=_usage_of(counts, ModelRole.EDITOR),
        lines_changed=counts["lines_changed"],
        reference_lines_changed=counts["reference_lines_changed"],
    )


def _usage_of(counts: Tally, role: ModelRole) -> Usage | None:
    own = _named(counts, role)
    return _usage(Tally(own)) if own else None


def _usage(counts: Tally) -> Usage:
    def whole(name: str) -> int | None:
        return counts[name] if counts[f"{name}_known"] else None

    def fraction(name: str) -> float | None:
        return counts[name] / USAGE_SCALES[name] if counts[f"{name}_known"] else None

    micros = counts["timed_micros"]
    return Usage(
        prompt_tokens=whole("prompt_tokens"),
        completion_tokens=whole("completion_tokens"),
        reasoning_tokens=whole("reasoning_tokens"),
        cached_tokens=whole("cached_tokens"),
        cost=fraction("cost"),
        seconds=fraction("seconds"),
        tokens_per_second=counts["timed_tokens"] / micros * 10**6 if micros else None,
        steps=whole("steps"),
    )


def _named(values: Mapping[str, T], kind: str) -> dict[str, T]:
    """The entries whose key is `kind:name`, by name."""
    prefix = f"{kind}:"
    return {
        k.removeprefix(prefix): values[k] for k in sorted(k for k in values if k.startswith(prefix))
    }
