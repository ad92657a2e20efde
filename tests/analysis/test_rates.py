from hypothesis import given, settings
from hypothesis import strategies as st

from evaluator.analysis.rates import Rate, score
from evaluator.analysis.results import AttemptRecord, TrialRecord
from evaluator.attempt import Ending, Outcome, Usage
from evaluator.edits import EditStatus
from evaluator.spec import TrialOptions, TrialProtocol
from evaluator.verdict import Status

AIDER = TrialOptions(protocol=TrialProtocol.AIDER)
APPLIED, MALFORMED, NO_EDIT = EditStatus.APPLIED, EditStatus.MALFORMED, EditStatus.NO_EDIT


def passes(number=1, turn=0, **more):
    return AttemptRecord(number, turn, APPLIED, Status.PASSED, 5, 5, **more)


def fails(number=1, turn=0, edit=APPLIED, **more):
    return AttemptRecord(number, turn, edit, Status.FAILED, 3, 5, **more)


def untested(number=1, turn=0, edit=MALFORMED, **more):
    return AttemptRecord(number, turn, edit, Status.NOT_RUN, **more)


def trial(outcome, *attempts, exercise="python/a", **more):
    return TrialRecord(exercise, 0, outcome, attempts=attempts, tests_total=5, **more)


def summary(*trials, options=None):
    return score(trials, options or TrialOptions())[0]


def test_rates_of_a_whole_run():
    got = summary(
        trial(Outcome.SOLVED, passes()),
        trial(Outcome.SOLVED, untested(), passes(2, repairs=("crlf",))),
        trial(Outcome.UNSOLVED, fails(), fails(2)),
        trial(Outcome.UNSOLVED, fails(), untested(2, edit=NO_EDIT)),
    )
    assert got.solved_by_attempt == (Rate(1, 4), Rate(2, 4))
    assert (got.solved_first_attempt, got.solve_rate, got.partial) == (1, 0.5, False)
    assert (got.well_formed, got.strict_well_formed) == (Rate(5, 7), Rate(4, 7))
    assert got.checks == Rate(5 + 5 + 3 + 0, 20)


def test_a_graded_first_attempt_counts_although_its_retry_was_an_error():
    got = summary(trial(Outcome.SOLVED, passes()), trial(Outcome.ERROR, fails()))
    assert got.solved_by_attempt == (Rate(1, 2), Rate(1, 1, 0.5, 1.0))
    assert got.well_formed == Rate(2, 2, 2 / 3, 1.0)
    assert got.checks == Rate(5, 5, 0.5, 1.0)
    assert (got.partial, got.errors) == (True, 1)


def test_a_rate_over_nothing_is_null():
    got = summary(TrialRecord("python/a", outcome=Outcome.ERROR), TrialRecord("python/b"))
    assert (got.solve_rate, got.well_formed_rate, got.checks.value) == (None, None, None)
    assert (got.errors, got.unfinished, got.usage) == (1, 1, Usage())


def test_the_aider_protocol_counts_trials_without_a_malformed_reply():
    got = summary(
        trial(Outcome.SOLVED, untested(), passes(1, 1)),
        trial(Outcome.UNSOLVED, fails(edit=NO_EDIT), fails(2, edit=NO_EDIT)),
        trial(Outcome.SOLVED, fails(edit=MALFORMED, ending=Ending.TRUNCATED), passes(2)),
        trial(Outcome.SOLVED, passes(repairs=("crlf",))),
        options=AIDER,
    )
    assert (got.well_formed, got.strict_well_formed) == (Rate(3, 4), Rate(2, 4))
    assert got.solved_first_attempt == 2
    assert got.endings == {"truncated": 1}


def test_an_attempt_that_is_still_being_mended_is_not_graded():
    assert summary(trial(Outcome.ERROR, untested()), options=AIDER).solved_by_attempt[0].total == 0


def test_agents_have_no_well_formed_rate():
    got = summary(trial(Outcome.SOLVED, passes(gave_files=True, tests_fixed=2, tests_broken=1)))
    assert (got.solve_rate, got.well_formed_rate) == (1, None)
    assert (got.tests_fixed, got.tests_broken) == (2, 1)


def test_an_unknown_cost_is_counted_apart_and_never_as_zero():
    priced = Usage(prompt_tokens=10, completion_tokens=30, cost=0.1, tokens_per_second=15)
    got = summary(trial(Outcome.SOLVED, fails(usage=priced), passes(2, usage=Usage(5))))
    assert got.usage == Usage(15, 30, cost=0.1, tokens_per_second=15)
    assert got.unpriced_replies == 1


def test_scores_split_by_language_tier_tag_and_passing_stub():
    trials = [
        trial(Outcome.SOLVED, passes(), exercise="go/a", stub_passes=True, tags=("io", "text")),
        trial(Outcome.UNSOLVED, fails(), fails(2), tier="basic", tags=("io",)),
    ]
    split = score(trials, TrialOptions())[1]
    rates = [
        {name: each.solve_rate for name, each in groups.items()}
        for groups in (split.languages, split.tiers, split.tags)
    ]
    assert rates == [{"go": 1, "python": 0}, {"basic": 0}, {"io": 0.5, "text": 1}]
    assert split.without_passing_stubs.solved_by_attempt[-1] == Rate(0, 1)


STORIES = [
    trial(Outcome.SOLVED, passes()),
    trial(Outcome.SOLVED, untested(), passes(2)),
    trial(Outcome.UNSOLVED, fails(), untested(2)),
    trial(Outcome.UNSOLVED, untested(), fails(2, repairs=("crlf",))),
]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(STORIES), st.integers(0, 2)), min_size=1, max_size=8))
def test_the_final_rates_lie_within_the_bounds_of_any_partial_run(cuts):
    whole = summary(*(story for story, _ in cuts))
    part = summary(*(s if n >= len(s.attempts) else trial(None, *s.attempts[:n]) for s, n in cuts))

    def rates(got):
        return (*got.solved_by_attempt, got.well_formed, got.strict_well_formed, got.checks)

    for final, partial in zip(rates(whole), rates(part), strict=True):
        if partial.at_least is None:
            assert partial.value == final.value
        else:
            assert partial.at_least <= final.value <= partial.at_most
