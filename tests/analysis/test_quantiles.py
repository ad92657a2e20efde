import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import betaincinv, stdtrit

from evaluator.analysis.quantiles import beta_quantile, t_quantile

SIZES = st.floats(0, 6.5).map(lambda power: 10**power)


@given(SIZES, st.floats(0, 1), st.sampled_from([0.025, 0.975]))
def test_the_bounds_of_a_score_are_scipys(size, rate, chance):
    shape = rate * size + 0.5, (1 - rate) * size + 0.5
    assert beta_quantile(*shape, chance) == pytest.approx(betaincinv(*shape, chance), rel=1e-7)


@pytest.mark.parametrize("freedom", [1, 2, 3, 7, 29, 224, 10**4, 10**6])
def test_students_t_is_scipys(freedom):
    assert t_quantile(freedom, 0.025) == pytest.approx(-stdtrit(freedom, 0.025), rel=1e-7)
