"""How many exercises it takes to show a difference."""

import bisect
import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist, fmean, pvariance

LEVEL = 0.05
POWER = 0.8
FEWEST_TELLING = 6
"""With fewer exercises that differ, no two-sided p-value is below `LEVEL`."""
CHANCE_WINS = 0.05
"""The share of exercises that we take the weaker of two models to win, before any has run."""

_MOST_EXACT = 5000
"""Past so many exercises, the normal approximation is within a few percent."""


def exercises_needed(differences: Sequence[float]) -> int | None:
    """For `POWER`, if further exercises are like those that gave these differences."""
    if abs(mean := fmean(differences)) < 1e-9:
        return None
    z = NormalDist().inv_cdf
    squares = fmean(each**2 for each in differences)
    spread = z(1 - LEVEL / 2) * math.sqrt(squares) + z(POWER) * math.sqrt(pvariance(differences))
    about = math.ceil(min((spread / mean) ** 2, 2**31 - 1))
    won, lost = (fmean(sign * each > 0 for each in differences) for sign in (1, -1))
    if about > _MOST_EXACT or len({abs(each) for each in differences} - {0}) > 1:
        return max(about, _by_signs(won + lost, 0))
    return _by_signs(max(won, lost), min(won, lost))


def detectable(exercises: int) -> float | None:
    """The least difference, in whole points, that so many exercises show with `POWER`."""
    points = range(1, round(100 * (1 - 2 * CHANCE_WINS)) + 1)
    enough = (p for p in points if _power(exercises, CHANCE_WINS + p / 100, CHANCE_WINS) >= POWER)
    return next((each / 100 for each in enough), None)


@lru_cache(4096)
def _by_signs(won: float, lost: float) -> int:
    most = FEWEST_TELLING
    while _power(most, won, lost) < POWER:
        most *= 2
    return bisect.bisect(range(most), POWER, lo=most // 2, key=lambda n: _power(n, won, lost))


def _power(exercises: int, won: float, lost: float) -> float:
    """Of the exact McNemar test, summed over the number of exercises that differ."""
    import numpy as np
    from scipy.stats import binom

    share = min(1, won + lost)
    fewest, most = binom.interval(1 - 1e-6, exercises, share)
    differing = np.arange(int(fewest), int(most) + 1)
    most_lost = binom.ppf(LEVEL / 2, differing, 0.5) - 1
    shown = binom.cdf(most_lost, differing, lost / (won + lost))
    return float(binom.pmf(differing, exercises, share) @ shown)
