"""First tries, pooled suites, and how many exercises a difference needs."""

import random
from statistics import fmean

import pytest

from evaluator.analysis.comparison import compare, compare_runs
from evaluator.analysis.pooling import pools
from evaluator.analysis.power import CHANCE_WINS, LEVEL, detectable, exercises_needed
from tests.analysis.made_runs import MadeRuns, attempt, trial, trials


def share_shown(pairs, exercises, times):
    """Of suites drawn from these pairs of outcomes, by the test that `compare` makes."""
    chance = random.Random(0)

    def shown():
        a, b = (
            dict(enumerate(side)) for side in zip(*chance.choices(pairs, k=exercises), strict=True)
        )
        return compare(a, b, with_interval=False).p_value < LEVEL

    return fmean(shown() for _ in range(times))


@pytest.mark.parametrize(("won", "lost", "same"), [(3, 1, 16), (2, 0, 8), (4, 9, 7), (1, 0, 0)])
def test_so_many_exercises_show_the_difference_four_times_in_five(won, lost, same):
    pairs = [([True], [False])] * won + [([False], [True])] * lost + [([True], [True])] * same
    needed = exercises_needed([a[0] - b[0] for a, b in pairs])
    assert 0.75 <= share_shown(pairs, needed, 400) <= (0.86 if same else 1)
    assert share_shown(pairs, needed * 2 // 3, 200) < 0.7


def test_that_holds_with_several_samples_too():
    solved = [(4, 1), (3, 2), (2, 2), (1, 2), (4, 4), (2, 0), (0, 0), (3, 4), (4, 3)]
    pairs = [tuple([n < count for n in range(4)] for count in pair) for pair in solved]
    needed = exercises_needed([(a - b) / 4 for a, b in solved])
    assert 0.7 <= share_shown(pairs, needed, 150) <= 0.9


def test_no_difference_needs_no_number_and_a_suite_knows_what_it_can_show():
    assert (exercises_needed([0, 0]), exercises_needed([1, -1]), detectable(5)) == (None,) * 3
    lost = round(100 * CHANCE_WINS)
    won = lost + round(100 * detectable(170))
    assert won - lost == 10
    assert 150 < exercises_needed([1] * won + [-1] * lost + [0] * (100 - won - lost)) <= 170


def test_first_tries_differ_where_the_retries_hide_it():
    made = MadeRuns()
    made.add("a", trials("sss"))
    rescued = trial("python/e000", attempt(1, False), attempt(2, True))
    cut_off = trial("python/e001", attempt(1, False), error="down")
    made.add("b", [rescued, cut_off, trial("python/e002", error="down")])
    a, b = made.documents()
    assert (compare_runs(a, b).pairs, compare_runs(a, b).exercises_needed) == (1, None)
    first = compare_runs(a, b, first_try=True)
    assert (first.pairs, first.only_a, first.exercises_needed) == (2, 2, 6)


def test_a_solvers_runs_on_several_suites_are_pooled():
    made = MadeRuns()
    for suite in ("one", "two"):
        made.add("a", trials("ssss"), conditions={"suite": suite})
        made.add("b", trials("uuus"), conditions={"suite": suite})
    made.add("a", trials("uuuu"), conditions={"suite": "two", "edit_format": "whole"})
    runs = made.documents()
    assert compare_runs(*runs[:2]).p_value > LEVEL and pools(runs[:2]) == []
    found = compare_runs(*pools(runs))
    assert (found.a, found.b, found.pairs, found.won[0]) == (
        "run0,run2",
        "run1,run3",
        8,
        "one:python/e000",
    )
    assert found.p_value < LEVEL
