"""The reference values come from difR 5.1, ltm and `mantelhaen.test`."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from itemdif.data import Responses
from itemdif.detect.analysis import Analysis
from itemdif.detect.classes import letters
from itemdif.detect.methods.glr import glr
from itemdif.detect.methods.gmh import gmh
from itemdif.detect.methods.logistic import logistic
from itemdif.detect.methods.lord import lord
from itemdif.detect.methods.mh import mh
from itemdif.detect.methods.standardization import standardization


@pytest.fixture(scope="module")
def anchored(two_groups):
    return Analysis(replace(two_groups, anchors=np.arange(20) >= 8))


@pytest.mark.parametrize("anchors", ["none", "15-29"])
@pytest.mark.parametrize(
    ("method", "detector", "options"), [("gmh", gmh, {}), ("glr_lrt", glr, {}), ("glr_wald", glr, {"test": "wald"})]
)
def test_tests_over_all_groups_agree_within_1e_5(five_groups, reference, anchors, method, detector, options):
    table = reference("five_groups_statistics.csv").query("method == @method and anchors == @anchors")
    responses = replace(five_groups, anchors=np.arange(29) >= 14)
    result = detector(Analysis(responses, anchors="none" if anchors == "none" else None), **options)

    assert len(table) >= 14
    for test, expected in table.groupby("test"):
        rows = result.rows((result.test == test) & (result.status == "ok"))
        assert_allclose(rows.statistic, expected["value"], rtol=0, atol=1e-5)
        assert (rows.df == 4).all()


def test_count_based_two_group_detectors_agree_within_1e_5(anchored, reference):
    r = reference("two_groups_statistics.csv")[:8]
    by_mh, by_logistic = mh(anchored), logistic(anchored)

    for ours, theirs in [
        (by_mh.statistic, r["mh_chi2"]),
        (by_mh.p_value, r["mh_p"]),
        (by_mh.effect, -2.35 * np.log(r["mh_alpha"])),
        (standardization(anchored).effect, r["std_p_dif"]),
        (by_logistic.statistic, r["logistic_chi2"]),
        (by_logistic.p_value, r["logistic_p"]),
        (by_logistic.effect, r["logistic_delta_r2"]),
    ]:
        assert_allclose(ours[:8], theirs, rtol=0, atol=1e-5)
    assert list(by_mh.status) == ["ok"] * 8 + ["anchor"] * 12


def test_lords_chi_agrees_within_2e_3_under_either_link(two_groups, anchored, reference):
    r = reference("two_groups_statistics.csv")

    assert_allclose(lord(anchored).statistic[:8] ** 0.5, r["lord_chi2_anchor_linked"][:8] ** 0.5, atol=2e-3)
    all_linked = lord(Analysis(two_groups, anchors="none"))
    assert_allclose(all_linked.statistic**0.5, r["lord_chi2_all_linked"] ** 0.5, atol=2e-3)


def test_gmh_of_partial_credit_items_agrees_within_1e_5(australia_taiwan, shared):
    expected = pd.read_csv(shared("reference/timss2011_aus_twn_statistics.csv")).query("method == 'gmh'")
    result = gmh(Analysis(australia_taiwan, anchors="none"))

    assert_allclose(result.statistic, expected["value"], rtol=0, atol=1e-5)
    assert list(result.df) == list(australia_taiwan.max_scores)


def test_the_full_ets_rule_finds_two_c_items_in_verbal_where_size_alone_finds_nine(shared):
    frame = pd.read_csv(shared("data/verbal.csv"))
    items = frame.iloc[:, :24]
    responses = Responses(items.to_numpy(np.int8), frame["Gender"].to_numpy(), tuple(items), ("0", "1"))
    analysis = Analysis(responses, anchors="none")
    result = mh(analysis)

    assert (result.p_value < 0.05).sum() == 6
    assert (np.abs(result.effect) >= 1.5).sum() == 9
    assert Counter(letters(result.grade)) == {"A": 18, "B": 4, "C": 2}
