import numpy as np
import pytest

from itemdif.stats.variance_shares import variance_shares

FACTORS = {"a": np.array([0, 0, 1, 1]), "b": np.array([0, 1, 0, 1]), "fixed": np.zeros(4, int)}


def shares(values, error=0.0, factors=FACTORS):
    return dict(variance_shares(np.array(values, float), np.full(len(values), error), factors))


def test_a_two_by_two_table_splits_as_by_hand():
    found = {term: share.value for term, share in shares([1, 2, 3, 6]).items()}

    assert found == pytest.approx({("a",): 9 / 14, ("b",): 4 / 14, ("a", "b"): 1 / 14})
    assert not shares([1, 1, 1, 1])


def test_a_sum_of_two_factors_has_no_interaction_in_a_grid_with_gaps():
    a, b = np.array([0, 0, 1, 1, 1, 2, 2]), np.array([0, 1, 0, 1, 2, 1, 2])

    assert shares(a**2 + 3 * b, factors={"a": a, "b": b})["a", "b"].value == pytest.approx(0, abs=1e-12)


def test_the_error_is_the_spread_over_studies():
    draws = np.random.default_rng(1).normal([1, 2, 3, 6], 0.1, (1000, 4))

    spread = np.std([shares(values)["b",].value for values in draws])
    assert shares([1, 2, 3, 6], 0.1)["b",].se == pytest.approx(spread, rel=0.08)
