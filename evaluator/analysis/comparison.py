"""Whether two runs differ by more than noise. Exercises are the unit: runs are paired by them.

scipy is imported where it is used, since it is slow to load and most commands compare nothing.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from evaluator.analysis.documents import Document, conditions_of
from evaluator.analysis.power import LEVEL, exercises_needed

Outcomes = Mapping[str, Sequence[bool]]
"""Exercise -> whether each of its samples was solved."""

_FEWEST_TO_RESAMPLE = 10
"""A bootstrap over fewer exercises that differ gives too narrow an interval."""
_RESAMPLES = 9999
_BATCH = 500


@dataclass(frozen=True)
class Comparison:
    """comparison.proto describes the fields."""

    a: str = ""
    b: str = ""
    pairs: int = 0
    unpaired: int = 0
    won: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    only_a: int = 0
    only_b: int = 0
    rate_a: float | None = None
    rate_b: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    p_value: float | None = None
    adjusted_p_value: float | None = None
    significant: bool = False
    partial: bool = False
    conditions: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)
    exercises_needed: int | None = None


def compare_runs(
    a: Document,
    b: Document,
    worst_case: bool = False,
    with_interval: bool = True,
    first_try: bool = False,
) -> Comparison:
    """Ungraded trials are left out or, in the worst case, are unsolved in A and solved in B."""
    ungraded_a, ungraded_b = (False, True) if worst_case else (None, None)
    solved_a, solved_b = _outcomes(a, ungraded_a, first_try), _outcomes(b, ungraded_b, first_try)
    return replace(
        compare(solved_a, solved_b, with_interval),
        a=a["id"],
        b=b["id"],
        unpaired=len(solved_a.keys() ^ solved_b.keys()),
        partial=a["summary"]["partial"] or b["summary"]["partial"],
        conditions=_differing_conditions(a, b),
    )


def with_significance(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Judges the comparisons as one family."""
    corrected = adjusted([each.p_value for each in comparisons])
    return [
        replace(each, adjusted_p_value=p, significant=p is not None and p < LEVEL)
        for each, p in zip(comparisons, corrected, strict=True)
    ]


def compare(a: Outcomes, b: Outcomes, with_interval: bool = True) -> Comparison:
    shared = sorted(name for name in a.keys() & b.keys() if a[name] and b[name])
    if not shared:
        return Comparison()
    shares_a, shares_b = ([fmean(run[name]) for name in shared] for run in (a, b))
    gaps = {name: x - y for name, x, y in zip(shared, shares_a, shares_b, strict=True)}
    won = tuple(name for name, gap in gaps.items() if gap > 0)
    lost = tuple(name for name, gap in gaps.items() if gap < 0)
    single = all(len(run[name]) == 1 for run in (a, b) for name in shared)
    differences = list(gaps.values())
    enough = len(won) + len(lost) >= _FEWEST_TO_RESAMPLE
    low, high = _bootstrap(differences) if enough and with_interval else (None, None)
    return Comparison(
        pairs=len(shared),
        won=won,
        lost=lost,
        only_a=len(won),
        only_b=len(lost),
        rate_a=fmean(shares_a),
        rate_b=fmean(shares_b),
        difference=fmean(differences),
        low=low,
        high=high,
        p_value=_mcnemar(len(won), len(lost)) if single else _swap_test(differences),
        exercises_needed=exercises_needed(differences) if with_interval else None,
        method="mcnemar_exact" if single else "paired_resampling",
    )


def adjusted(p_values: Sequence[float | None]) -> list[float | None]:
    """Benjamini-Hochberg: among many comparisons, some look real by chance."""
    known = [p for p in p_values if p is not None]
    if len(known) < 2:
        return list(p_values)
    from scipy import stats

    corrected = iter(stats.false_discovery_control(known))
    return [None if p is None else float(next(corrected)) for p in p_values]


def _outcomes(run: Document, ungraded: bool | None, first_try: bool) -> Outcomes:
    found = defaultdict(list)
    for trial in run["trials"]:
        solved = {"solved": True, "unsolved": False}.get(trial["outcome"])
        if first_try:
            solved = _first_try(trial, solved is not None, run["conditions"].get("protocol"))
        if (solved := ungraded if solved is None else solved) is not None:
            found[trial["exercise"]].append(solved)
    return found


def _first_try(trial: Document, graded: bool, protocol: str | None) -> bool | None:
    """It counts though its retry met an error, as in a run's own first-try rate."""
    verdicts = [each["verdict"] for each in trial["attempts"] if each["number"] == 1]
    if "passed" in verdicts:
        return True
    # Under the aider protocol, a turn whose tests were not run is one that will be mended.
    still_open = (None, "not_run") if protocol == "aider" else (None,)
    return False if graded or any(each not in still_open for each in verdicts) else None


def _differing_conditions(a: Document, b: Document) -> dict[str, dict[str, str | None]]:
    x, y = conditions_of(a), conditions_of(b)
    names = sorted(x.keys() | y.keys())
    return {n: {"a": x.get(n), "b": y.get(n)} for n in names if x.get(n) != y.get(n)}


def _mcnemar(won: int, lost: int) -> float:
    if not won + lost:
        return 1.0
    from scipy import stats

    return float(stats.binomtest(won, won + lost).pvalue)


def _swap_test(differences: Sequence[float]) -> float:
    """Swaps the runs exercise by exercise. A bootstrap's p-value is too small on small suites."""
    moved = [each for each in differences if each]
    if len(moved) < 2:
        return 1.0
    import numpy as np
    from scipy import stats

    result = stats.permutation_test(
        (np.array(moved),),
        np.mean,
        permutation_type="samples",
        n_resamples=_RESAMPLES,
        batch=_BATCH,
        rng=np.random.default_rng(0),
    )
    return float(result.pvalue)


def _bootstrap(differences: Sequence[float]) -> tuple[float, float]:
    import numpy as np
    from scipy import stats

    low, high = stats.bootstrap(
        (np.array(differences),),
        np.mean,
        method="percentile",
        n_resamples=_RESAMPLES,
        batch=_BATCH,
        rng=np.random.default_rng(0),
    ).confidence_interval
    return float(low), float(high)
