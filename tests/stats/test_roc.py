import numpy as np
import pytest
from scipy.stats import mannwhitneyu, norm

from itemdif.stats.montecarlo import mean_of
from itemdif.stats.roc import UNTESTED, areas, size_adjusted_power

DIF = np.tile(np.arange(10) < 5, (200, 1))


def test_the_area_is_mann_and_whitneys_with_ties_and_untested_items():
    evidence = np.random.default_rng(1).choice([UNTESTED, 0, 1, 2, np.inf], DIF.shape)

    expected = mannwhitneyu(evidence[:, :5], evidence[:, 5:], axis=1, method="asymptotic").statistic / 25
    assert areas(evidence, DIF, ~DIF) == pytest.approx(expected)


def test_adjusted_power_is_that_of_the_exact_test_and_its_error_is_its_spread_over_studies():
    rng = np.random.default_rng(2)
    studies = [3 * (rng.normal(size=DIF.shape) + 2 * DIF) for _ in range(1000)]

    powers, errors = np.array([mean_of(size_adjusted_power(evidence, DIF, ~DIF, 0.05)) for evidence in studies]).T

    power = norm.sf(norm.isf(0.05) - 2)
    assert powers.mean() == pytest.approx(power, abs=0.004)
    assert errors.mean() == pytest.approx(powers.std(), rel=0.08)
    assert powers.std() > 1.6 * np.sqrt(power * (1 - power) / DIF.sum())  # A known critical value gives this error.


def test_an_untested_item_is_never_flagged_and_no_clean_test_gives_no_critical_value():
    evidence = np.full(DIF.shape, UNTESTED)
    evidence[:, 0] = 1
    assert np.isnan(size_adjusted_power(evidence, DIF, ~DIF, 0.05)).all()

    evidence[0, -1] = 2
    assert size_adjusted_power(evidence, DIF, ~DIF, 0.05) == pytest.approx(0.2)
