from dataclasses import fields, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from itemdif.data import Responses
from itemdif.designs.mdif import mdif
from itemdif.designs.mdif_factors import Factors
from itemdif.detect.analysis import Analysis
from itemdif.magnitude.features import BASELINES, FEATURE_SETS, FEATURES, paper_features


def draw(seed, **factors):
    return mdif(Factors(**factors).model_dump(), np.random.default_rng(seed))


@pytest.fixture(scope="module")
def anchored(two_groups):
    return replace(two_groups, anchors=np.arange(20) >= 8)


def test_there_are_29_features_in_the_papers_five_sets():
    assert [len(names) for names in FEATURE_SETS.values()] == [15, 5, 3, 3, 3]
    assert len(set(FEATURES)) == 29


def test_features_agree_with_r_within_1e_5_from_counts_and_1e_3_from_rasch_fits(anchored, reference):
    r, rows = reference("two_groups_statistics.csv"), paper_features(Analysis(anchored))
    difference = r["b_focal"] - r["b_reference"]
    linked = difference - difference[8:].mean()

    for name in r.columns[1:10]:
        assert_allclose(rows[name], r[name][:8], rtol=0, atol=1e-5, err_msg=name)
    for name, expected in {
        **{name: r[name] for name in ("b_reference", "se_reference", "se_focal")},
        "b_focal": r["b_reference"] + linked,
        "lord_difference": linked,
        "baseline_anchored": linked,
        "baseline": difference - difference.mean(),
    }.items():
        assert_allclose(rows[name], expected[:8], rtol=0, atol=1e-3, err_msg=name)
    assert [rows[name][0] for name in FEATURES[:6]] == [20, 0.4, 1000, 600, 400, 0.6]
    assert rows["positive_share"][0] == (linked[:8] > 0).sum() / 20


def test_no_feature_depends_on_the_true_shifts_but_through_the_responses():
    """Two data sets with opposite true shifts, one given the other's scores, must have the same features."""
    (harder, truth), (easier, other_truth) = draw(1, pattern=[0.5, 1]), draw(2, pattern=[-1, -0.5])
    assert (truth.b_shift[1, :16] > 0).all() and (other_truth.b_shift[1, :16] < 0).all()
    expected, own = paper_features(Analysis(harder)), paper_features(Analysis(easier))
    swapped = paper_features(Analysis(replace(easier, scores=harder.scores)))

    assert own["positive_share"][0] != expected["positive_share"][0]
    for name in FEATURES + BASELINES:
        assert_array_equal(swapped[name], expected[name], err_msg=name)
    for field in fields(Responses):
        if field.name != "scores":
            assert_array_equal(getattr(harder, field.name), getattr(easier, field.name), err_msg=field.name)


def test_ability_features_show_the_impact():
    rows = paper_features(Analysis(draw(3, sample_size=20_000, n_items=60, impact=1, pattern=[0, 0])[0]))

    assert rows["mean_reference"][0] - rows["mean_focal"][0] == pytest.approx(0.9, abs=0.05)
    assert (rows["variance_reference"][0], rows["variance_focal"][0]) == pytest.approx((0.88, 0.88), abs=0.08)


@pytest.mark.filterwarnings("error")
def test_an_item_that_one_group_never_gets_right_keeps_its_row_with_missing_values(anchored):
    scores = anchored.scores.copy()
    scores[anchored.group == 1, 0] = 0
    rows = paper_features(Analysis(replace(anchored, scores=scores)))

    assert list(rows["item"]) == list(range(8))
    assert np.isnan([rows[name][0] for name in ("mh_alpha", "mh_delta", "b_focal", "lord_chi2")]).all()
    assert np.isfinite([rows[name][0] for name in ("mh_chi2", "std_p_dif", "logistic_chi2", *BASELINES)]).all()
    assert np.isfinite([rows[name][1:] for name in FEATURES]).all()


def test_each_focal_group_has_the_features_of_its_own_pair(five_groups):
    responses = replace(five_groups, anchors=np.arange(29) >= 14)
    pair = np.isin(responses.group, [0, 3])
    alone = replace(responses, scores=responses.scores[pair], group=responses.group[pair] // 3, groups=("r", "f"))
    together, expected = paper_features(Analysis(responses)), paper_features(Analysis(alone))

    for name in FEATURES:
        assert_allclose(together[name][together["group"] == 3], expected[name], atol=1e-6, err_msg=name)
