"""Simulated items with 3 to 5 categories in three groups. tests/reference/make.R makes the data and R's values."""

import pytest
from numpy.testing import assert_allclose

from itemdif.detect.analysis import Analysis
from itemdif.detect.methods.gmh import gmh
from itemdif.detect.misfit import category_rmsd


@pytest.fixture(scope="module", params=["gpcm", "graded"])
def fitted(request, ordinal):
    return request.param, Analysis(ordinal, ordinal_model=request.param).shared_fit()


def test_the_fit_agrees_with_mirt(fitted, reference):
    model, fit = fitted
    r = reference("ordinal_fit.csv").query(f"model == '{model}'").groupby("parameter")["value"].apply(list)
    bank = fit.bank()

    assert fit.log_likelihood == pytest.approx(r["log_likelihood"][0], abs=0.05)
    assert_allclose(fit.mean, r["mean"], atol=0.003)
    assert_allclose(fit.sd**2, r["variance"], rtol=0.005)
    assert_allclose(bank.a, r["irt_a"], rtol=0.005)
    assert_allclose(bank.b + bank.steps[:, 0], r["irt_b1"], atol=0.005)
    assert_allclose((bank.b + bank.steps[:, 3])[6:], r["irt_b4"], atol=0.005)


def test_the_rmsd_of_each_category_agrees_with_mirt_within_5e_4(fitted, ordinal, reference):
    model, fit = fitted
    r = reference("ordinal_statistics.csv").query(f"method == 'rmsd_{model}'")
    where = r["group"].map(ordinal.groups.index), r["item"].map(ordinal.items.index), r["category"].astype(int)

    assert len(r) == 3 * (ordinal.max_scores + 1).sum()
    assert_allclose(category_rmsd(fit)[where], r["value"], atol=5e-4)


def test_gmh_agrees_with_mantelhaen_test_within_1e_6(ordinal, reference):
    result = gmh(Analysis(ordinal, anchors="none"))

    assert_allclose(result.statistic, reference("ordinal_statistics.csv").query("method == 'gmh'")["value"], atol=1e-6)
    assert list(result.df) == list(2 * ordinal.max_scores)
