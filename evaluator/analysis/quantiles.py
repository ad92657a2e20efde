"""The two quantiles that every score needs. scipy has them, but takes as long to import as all else
that a command loads. The tests hold these against it."""

from itertools import count
from math import exp, lgamma, log, log1p, sqrt

_PRECISION = 1e-13


def beta_quantile(a: float, b: float, chance: float) -> float:
    """By Newton's method, with a bisection wherever that would leave what is known."""
    low, high, x = 0.0, 1.0, a / (a + b)
    scale = lgamma(a + b) - lgamma(a) - lgamma(b)
    while low < x < high:
        weight = exp(scale + a * log(x) + b * log1p(-x))
        # The fraction converges quickly only on the near side of the peak.
        near = x < (a + 1) / (a + b + 2)
        below = weight / _fraction(a, b, x) if near else 1 - weight / _fraction(b, a, 1 - x)
        step = (below - chance) * x * (1 - x) / weight if weight else 1
        if abs(step) <= _PRECISION * x:
            break
        low, high = (x, high) if below < chance else (low, x)
        x = x - step if low < x - step < high else (low + high) / 2
    return x


def t_quantile(freedom: int, tail: float) -> float:
    """The value that Student's t exceeds with this chance, which is below a half."""
    share = beta_quantile(0.5, freedom / 2, 1 - 2 * tail)
    return sqrt(freedom * share / (1 - share))


def _fraction(a: float, b: float, x: float) -> float:
    """The incomplete beta function's continued fraction, times `a`, by Lentz's method."""
    value, upper, lower = a, 1.0, 0.0
    for number in count(1):
        m = number // 2
        term = -(a + m) * (a + b + m) if number % 2 else m * (b - m)
        term *= x / ((a + number - 1) * (a + number))
        upper, lower = 1 + term / upper, 1 / (1 + term * lower)
        value *= upper * lower
        if abs(upper * lower - 1) < _PRECISION / 100:
            break
    return value
