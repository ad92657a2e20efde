from collections import Counter
from itertools import combinations
from statistics import fmean

import numpy as np
import pytest

from evaluator.analysis.comparison import adjusted, compare
from evaluator.analysis.intervals import interval, pass_at_k
from evaluator.analysis.rates import score
from evaluator.spec import TrialOptions
from tests.analysis.made_runs import attempt, trial


def singles(solved, total):
    return +Counter({(1, 1): solved, (0, 1): total - solved})


def paired(both, only_a, only_b, neither):
    pairs = [(1, 1)] * both + [(1, 0)] * only_a + [(0, 1)] * only_b + [(0, 0)] * neither
    return ({str(n): [bool(pair[side])] for n, pair in enumerate(pairs)} for side in (0, 1))


# The worked examples of binom.jeffreys, in the manual of the R package RSurveillance.
@pytest.mark.parametrize(
    ("solved", "low", "high"),
    [(25, 0.08462743, 0.176126), (10, 0.0259934, 0.08687509), (80, 0.33393964, 0.46893129)],
)
def test_intervals_match_published_examples(solved, low, high):
    assert interval(singles(solved, 200)) == pytest.approx((low, high), abs=1e-6)


def test_mcnemar_matches_a_published_example():
    # Armitage and Berry's two culture media, as worked in the StatsDirect manual.
    found = compare(*paired(20, 12, 2, 16))
    assert (found.pairs, len(found.won), len(found.lost)) == (50, 12, 2)
    assert (round(found.p_value, 4), found.difference) == (0.0129, 0.2)
    assert 0 < found.low < 0.2 < found.high


def test_an_interval_holds_its_rate_and_nothing_has_none():
    assert interval(singles(0, 9))[0] == 0 and interval(singles(9, 9))[1] == 1
    assert interval({}) == interval({(0, 0): 3}) == (None, None)


@pytest.mark.parametrize(
    ("exercises", "samples", "shape"),
    [
        (225, 1, (1, 1)),
        (225, 1, (1, 6)),
        (50, 1, (3, 2)),
        (225, 5, (0.3, 0.2)),
        (40, 10, (0.5, 1)),
        (30, 3, (1, 1)),
    ],
)
def test_intervals_cover_the_truth_95_times_in_100(exercises, samples, shape):
    """Each exercise has its own chance, drawn from a beta distribution whose mean is the truth."""
    dice, truth = np.random.default_rng(7), shape[0] / sum(shape)
    solved = dice.binomial(samples, dice.beta(*shape, (4000, exercises))).tolist()
    ends = [interval({(hits, samples): n for hits, n in Counter(run).items()}) for run in solved]
    coverage = fmean(low <= truth <= high for low, high in ends)
    print(f"coverage {coverage:.1%}")
    assert 0.93 <= coverage <= 0.97


def test_pass_at_k_covers_the_truth():
    dice, truth = np.random.default_rng(7), 2 / 3  # The mean of 1 - (1 - p)² for a uniform p.
    solved = dice.binomial(5, dice.random((2000, 100))).tolist()
    found = [pass_at_k({(hits, 5): n for hits, n in Counter(run).items()})[1] for run in solved]
    coverage = fmean(each.low <= truth <= each.high for each in found)
    print(f"coverage {coverage:.1%}")
    assert 0.93 <= coverage <= 0.97
    assert fmean(each.value for each in found) == pytest.approx(truth, abs=0.003)


def test_pass_at_k_is_the_share_of_all_draws_that_hold_a_solve():
    samples = [1, 1, 0, 0, 0, 0, 0]
    found = {each.k: each for each in pass_at_k({(2, 7): 1, (0, 2): 1})}
    assert [(k, each.exercises) for k, each in found.items()] == [(1, 2), (2, 2), (5, 1), (7, 1)]
    assert found[5].value == pytest.approx(fmean(map(any, combinations(samples, 5))))
    assert found[2].value == pytest.approx(fmean(map(any, combinations(samples, 2))) / 2)
    assert pass_at_k(singles(3, 5)) == ()


def test_samples_that_repeat_themselves_narrow_no_interval():
    def summary(samples):
        made = [
            trial(f"go/e{n}", attempt(1, n < 12), sample=sample)[0]
            for n in range(20)
            for sample in range(samples)
        ]
        return score(made, TrialOptions())[0]

    once, often = (summary(samples).solved_by_attempt[0] for samples in (1, 10))
    assert (often.total, often.low, often.high) == pytest.approx((200, once.low, once.high))
    assert [each.value for each in summary(10).pass_at_k] == pytest.approx([0.6] * 4)


def test_several_samples_are_compared_by_exercise():
    a, b = ({n: outcomes * 8 for n, outcomes in run.items()} for run in paired(5, 9, 2, 4))
    found = compare(a, b)
    assert found.method == "paired_resampling" and found == compare(a, b)
    assert found.p_value == pytest.approx(compare(*paired(5, 9, 2, 4)).p_value)
    assert found.low < found.difference == 0.35 < found.high


def test_equal_and_unrelated_runs():
    assert compare(*paired(3, 0, 0, 3)).p_value == 1
    assert compare({"a": [True, True]}, {"a": [False, False]}).p_value == 1
    assert compare({"a": [True]}, {"b": [True]}).p_value is None
    assert adjusted([0.01, None, 0.04]) == pytest.approx([0.02, None, 0.04])
