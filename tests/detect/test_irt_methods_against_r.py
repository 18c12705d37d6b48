from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from itemdif.detect.analysis import Analysis
from itemdif.detect.methods.rmsd import rmsd
from itemdif.detect.methods.wald import wald
from itemdif.detect.misfit import category_rmsd


@pytest.fixture(scope="module", params=["2pl", "bank"])
def fitted(request, five_groups, timss_models):
    model = "2pl" if request.param == "2pl" else None
    return request.param, Analysis(replace(five_groups, models=timss_models), model, guessing_prior=False)


def test_shared_fit_agrees_with_mirt(fitted, reference):
    name, analysis = fitted
    values = reference("five_groups_fit.csv").query(f"model == '{name}'").groupby("parameter")["value"].apply(np.array)
    fit = analysis.shared_fit()

    assert fit.log_likelihood == pytest.approx(values["log_likelihood"][0], abs=0.05)
    assert_allclose(fit.mean, values["mean"], atol=0.003)
    assert_allclose(fit.sd**2, values["variance"], rtol=0.005)
    for parameter in "abc":
        assert_allclose(getattr(fit.bank(), parameter), values[parameter], atol=0.01)


def test_rmsd_agrees_with_mirt(fitted, reference, five_groups):
    name, analysis = fitted
    table = reference("five_groups_statistics.csv").query(f"method == 'rmsd_{name}'")
    expected = table.pivot(index="group", columns="item", values="value")

    result = rmsd(analysis).statistic.reshape(5, 29)

    assert_allclose(result, expected.loc[list(five_groups.groups), list(five_groups.items)], atol=5e-4)


@pytest.mark.parametrize("test", ["any", "uniform", "nonuniform"])
def test_wald_agrees_with_mirt(test, five_groups, reference):
    expected = reference("five_groups_statistics.csv").query("method == 'wald_2pl' and test == @test")["value"]

    result = wald(Analysis(replace(five_groups, anchors=np.arange(29) >= 14), "2pl"))

    omnibus = result.rows((result.test == test) & (result.group == -1))
    assert_allclose(omnibus.statistic[:14], expected, rtol=0.01)
    assert set(omnibus.df[:14]) == {8 if test == "any" else 4}
    assert set(omnibus.status[14:]) == {"anchor"}


def test_partial_credit_agrees_with_mirt(australia_taiwan, shared):
    table = pd.read_csv(shared("reference/timss2011_aus_twn_statistics.csv"), dtype={"group": str})
    fit = Analysis(australia_taiwan, "2pl", ordinal_model="gpcm").shared_fit()

    assert fit.log_likelihood == pytest.approx(table.query("method == 'log_likelihood'")["value"].item(), abs=0.05)
    assert_allclose(fit.bank().a, table.query("method == 'slope'")["value"], rtol=0.005)
    rows = table[table["method"].str.startswith("rmsd")]
    ours = category_rmsd(fit)[
        rows["group"].map(australia_taiwan.groups.index),
        rows["item"].map(australia_taiwan.items.index),
        rows["method"].str[-1].astype(int),
    ]
    assert_allclose(ours, rows["value"], atol=5e-4)
