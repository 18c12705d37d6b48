import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from itemdif.stats.adjust import holm
from itemdif.stats.saddlepoint import normal_equivalent


def test_holm_steps_down_and_does_not_count_missing_tests():
    assert_allclose(holm(np.array([0.04, np.nan, 0.01, 0.03, 0.9])), [0.09, np.nan, 0.04, 0.09, 0.9])


@pytest.mark.parametrize("successes", [7, 9, 12])
def test_saddlepoint_gives_the_mid_p_of_a_rare_binomial(successes):
    n, p = 100, 0.03
    z = np.array([(successes - n * p) / np.sqrt(n * p * (1 - p))])
    exact = stats.binom.sf(successes, n, p) + stats.binom.pmf(successes, n, p) / 2

    found = normal_equivalent(z, np.ones((1, 1, 1)), np.full((1, 1, 1), p), np.full((1, 1), n))

    assert found[0] == pytest.approx(stats.norm.isf(exact), abs=0.06)
    assert z[0] > found[0] + 0.25
