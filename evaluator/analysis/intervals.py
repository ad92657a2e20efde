"""95 % intervals that treat exercises, not trials, replies or tests, as the independent units."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import comb
from statistics import NormalDist

from evaluator.analysis.quantiles import beta_quantile, t_quantile

Clusters = Mapping[tuple[float, int], int]
"""(successes, tries) within an exercise -> the number of exercises with those counts."""

_TAIL = 0.025
_USUAL_KS = (1, 2, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class PassAtK:
    k: int
    exercises: int
    """Those with k graded samples or more."""
    value: float
    low: float | None
    high: float | None


def interval(clusters: Clusters) -> tuple[float, float] | tuple[None, None]:
    """Jeffreys' interval, on as many independent tries as the clusters are worth."""
    tried = {counts: many for counts, many in clusters.items() if counts[1]}
    if not tried:
        return None, None
    total = sum(tries * many for (_, tries), many in tried.items())
    rate = sum(successes * many for (successes, _), many in tried.items()) / total
    return _jeffreys(rate, _effective_size(tried, rate, total))


def pass_at_k(clusters: Clusters) -> tuple[PassAtK, ...]:
    """The chance that any of k samples is solved (Chen et al. 2021). Empty for single samples."""
    most = max((tries for _, tries in clusters), default=0)
    ks = sorted({k for k in (*_USUAL_KS, most) if k <= most}) if most > 1 else []
    return tuple(_pass_at(k, [each for each in clusters.items() if each[0][1] >= k]) for k in ks)


def _pass_at(k: int, clusters: Iterable[tuple[tuple[float, int], int]]) -> PassAtK:
    # An exercise's samples hold tries // k separate draws of k, which caps what it can be worth.
    chances = [
        (1 - comb(tries - int(solved), k) / comb(tries, k), tries // k, many)
        for (solved, tries), many in clusters
    ]
    draws = min(each for _, each, _ in chances)
    scaled: Counter[tuple[float, int]] = Counter()
    for chance, _, many in chances:
        scaled[chance * draws, draws] += many
    value = sum(chance * many for chance, _, many in chances) / scaled.total()
    return PassAtK(k, scaled.total(), value, *interval(scaled))


def _effective_size(clusters: Clusters, rate: float, total: int) -> float:
    """Korn and Graubard's (1998), kept between the number of exercises and the number of tries."""
    exercises = sum(clusters.values())
    least = total**2 / sum(tries**2 * many for (_, tries), many in clusters.items())
    if exercises in (1, total) or rate in (0, 1):
        return least
    squares = sum((hits - rate * tries) ** 2 * many for (hits, tries), many in clusters.items())
    variance = squares / total**2 * exercises / (exercises - 1)
    size = min(total, rate * (1 - rate) / variance) if variance else total
    return max(least, size * _few_clusters_penalty(exercises))


@lru_cache(maxsize=1024)
def _few_clusters_penalty(exercises: int) -> float:
    return (NormalDist().inv_cdf(_TAIL) / t_quantile(exercises - 1, _TAIL)) ** 2


@lru_cache(maxsize=4096)
def _jeffreys(rate: float, size: float) -> tuple[float, float]:
    shape = rate * size + 0.5, (1 - rate) * size + 0.5
    low, high = (beta_quantile(*shape, tail) for tail in (_TAIL, 1 - _TAIL))
    return min(low, rate), max(high, rate)
