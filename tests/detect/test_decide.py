import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control

from itemdif.detect.analysis import Analysis
from itemdif.detect.decide import Rule, decide, predicted_cutoff
from itemdif.detect.detector import detector_of
from itemdif.detect.methods.mh import mh
from itemdif.detect.result import DetectorResult


def test_predicted_cutoffs_are_the_paper_s():
    assert [predicted_cutoff(n) for n in (2, 5, 10, 15, 80)] == [0.06, 0.07, 0.075, 0.075, 0.075]


def test_holm_s_family_is_one_data_set_s_tested_items():
    first = DetectorResult.of("any", statistic=1, p_value=[0.02, 0.5, 0.001], studied=np.array([True, True, False]))
    second = DetectorResult.of("any", statistic=1, p_value=[0.02, 0.5, 0.4])
    rows = DetectorResult.join([first, second]).columns() | {"replication": np.repeat([2, 1], 3)}

    decision = decide(Rule(adjust="holm"), rows, 2)

    assert_allclose(decision.p_adjusted, [0.04, 0.5, np.nan, 0.06, 0.8, 0.8])
    assert decision.flagged.tolist() == [True, False, False, False, False, False]


P_BY_GROUP = np.array([[0.001, 0.02, 0.03, 0.9], [0.5, 0.6, np.nan, 0.04]])


def by_group(**changes):
    rows = DetectorResult.of("uniform", p_value=P_BY_GROUP, effect=[0.5, -2, 2, 2], first_group=1).columns()
    return decide(Rule("uniform", by_group=True, **changes), rows, 3)


def test_an_item_s_family_is_the_groups_in_which_it_was_tested():
    assert_allclose(by_group(adjust="groups").p_adjusted, [0.002, 0.04, 0.03, 0.9, 0.5, 0.6, np.nan, 0.08])


def test_p_values_that_allow_for_the_groups_are_adjusted_over_items_only():
    assert_allclose(by_group(adjust="groups", already_adjusted=True).p_adjusted, P_BY_GROUP.ravel())
    assert_allclose(by_group(adjust="holm", already_adjusted=True).p_adjusted[[0, 1, 2, 7]], [0.004, 0.06, 0.06, 0.06])


def test_benjamini_hochberg_runs_over_items_and_agrees_with_scipy():
    expected = false_discovery_control([0.002, 0.04, 0.03, 0.08])

    assert_allclose(by_group(adjust="bh").p_adjusted[[0, 1, 2, 7]], expected)


def test_a_least_effect_joins_significance():
    assert np.flatnonzero(by_group(min_effect=1).flagged).tolist() == [1, 2, 7]


def test_the_default_rule_of_mh_holds_its_level_among_ten_groups(simulate):
    flags = []
    for seed in range(40):
        rows = mh(Analysis(simulate(seed, sizes=[300] * 10, impact=0), anchors="none"))
        flags.append(len(set(rows.item[decide(detector_of(mh).rule, rows.columns(), 10).flagged])) / 15)

    assert 0.01 < np.mean(flags) < 0.07
