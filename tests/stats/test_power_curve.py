import numpy as np
import pytest
from scipy.stats import norm

from itemdif.stats.power_curve import fit_power_curve

SIGNAL = np.geomspace(1, 5, 12)
POWER = norm.sf(1.96 - SIGNAL) + norm.cdf(-1.96 - SIGNAL)


def test_a_z_test_reaches_80_percent_near_the_textbook_2_8():
    curve = fit_power_curve(SIGNAL, POWER, np.zeros(12), 0.05, 0.8)

    assert curve.signal.value == pytest.approx(2.8, rel=0.03)
    assert curve.power(np.array([1e-9, curve.signal.value])) == pytest.approx([0.05, 0.8])


def test_the_error_matches_the_spread_over_simulations():
    rng, errors = np.random.default_rng(1), np.sqrt(POWER * (1 - POWER) / 100)
    fits = [fit_power_curve(SIGNAL, rng.binomial(100, POWER) / 100, errors, 0.05, 0.8).signal for _ in range(150)]

    values, stated = np.transpose(fits)
    assert stated.mean() == pytest.approx(values.std(), rel=0.2)


@pytest.mark.parametrize("points", [slice(0, 5), slice(9, 12)])
def test_nothing_is_extrapolated_past_the_simulated_signals(points):
    assert fit_power_curve(SIGNAL[points], POWER[points], 0 * POWER[points], 0.05, 0.8) is None
