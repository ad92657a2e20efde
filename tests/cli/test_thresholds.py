import pytest
import typer

from evaluator.cli.thresholds import check_options, enforce
from evaluator.errors import InputError
from tests.analysis.made_runs import MadeRuns, trials


def code(pattern, fail_under=None, baseline=None):
    made = MadeRuns()
    against = baseline and made.add("old", trials(baseline)).id
    try:
        enforce(made, [made.add("new", trials(pattern))], fail_under, against)
    except typer.Exit as stop:
        return stop.exit_code
    return 0


@pytest.mark.parametrize(
    ("pattern", "least", "wanted"),
    [("sssu", 0.75, 0), ("sssu", 0.76, 3), ("ssse", 0.8, 3), ("ssse", 0.75, 0), ("ee", 0, 3)],
)
def test_a_floor_counts_ungraded_trials_as_unsolved(pattern, least, wanted):
    assert code(pattern, fail_under=least) == wanted


@pytest.mark.parametrize(
    ("pattern", "baseline", "wanted"),
    [
        ("uuuuuuss", "ssssssss", 3),
        ("uuuuusss", "ssssssss", 0),
        ("ssssssss", "uuuuuuuu", 0),
        ("eeeeeess", "ssssssss", 3),
        ("uuuuuuss", "eeeeeess", 3),
        ("ee", "ss", 3),
    ],
)
def test_only_a_significant_drop_fails_and_errors_hide_none(pattern, baseline, wanted):
    assert code(pattern, baseline=baseline) == wanted


@pytest.mark.parametrize(
    ("fail_under", "baseline"), [(80, None), (-1, None), (float("nan"), None), (1, ""), (1, "run0")]
)
def test_a_gate_that_makes_no_sense_is_refused(fail_under, baseline):
    made = MadeRuns()
    made.add("dead", trials("ee"))
    with pytest.raises(InputError):
        check_options(made, fail_under, baseline)
