import numpy as np
import pytest
from scipy.stats import sem

from itemdif.stats.montecarlo import mean_of_cells, pooled_mean, replications_needed


def test_equal_replications_give_the_usual_error_of_their_means():
    totals = np.array([3.0, 0, 5, 1])

    assert pooled_mean(totals, np.full(4, 10)) == pytest.approx((0.225, sem(totals / 10)))


def test_the_error_of_an_rmse_matches_its_spread_when_items_share_a_replications_luck():
    rng = np.random.default_rng(1)
    counts = rng.integers(0, 20, (2000, 100))
    estimates = np.array([pooled_mean(n * rng.normal(size=100) ** 2, n).root() for n in counts])

    assert estimates[:, 1].mean() == pytest.approx(estimates[:, 0].std(), rel=0.06)


def test_one_replication_has_no_error():
    assert pooled_mean(np.array([2.0]), np.array([4])) == pytest.approx((0.5, np.nan), nan_ok=True)


def test_a_mean_of_cells_leaves_out_those_without_an_estimate():
    assert mean_of_cells(np.array([0.1, np.nan, 0.3]), np.array([0.03, np.nan, 0.04])) == pytest.approx((0.2, 0.025))


def test_a_rate_of_a_half_needs_ten_thousand_replications_for_an_error_of_half_a_percent():
    assert replications_needed(sd=0.5, error=0.005) == 10_000
