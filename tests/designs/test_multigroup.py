import csv
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError
from scipy.special import expit

from itemdif.data import MISSING
from itemdif.designs.multigroup import multigroup
from itemdif.designs.multigroup_factors import Factors

CONFIG = Path(__file__).parents[2] / "config"
TIMSS = {
    name: list(csv.DictReader((CONFIG / f"timss2019_{name}.csv").read_text().splitlines()))
    for name in ("items", "groups")
}
CANDIDATES = ["Kuwait", "Romania", "Morocco", "Australia"]
FLAT = [{"item": f"i{j}", "b": 0} for j in range(10)]
LARGE = [{"group": "R", "n": 40_000}, {"group": "F", "n": 40_000}]


def condition(**factors):
    return Factors.model_validate(TIMSS | factors).model_dump(mode="json")


def draw(seed=1, **factors):
    return multigroup(condition(**factors), np.random.default_rng(seed))


def test_the_papers_cell_has_its_groups_and_one_shifted_group():
    responses, truth = draw(n_groups=10, focal="Kuwait", drawn_last=CANDIDATES, dif_items=6)

    assert responses.groups[0] == "Western Cape, RSA"
    assert set(responses.groups) & set(CANDIDATES) == {"Kuwait"}
    assert responses.group_sizes[[0, responses.groups.index("Kuwait")]].tolist() == [374, 327]
    assert responses.models == tuple(row["model"] for row in TIMSS["items"])
    assert set(np.nonzero(truth.b_shift)[0]) == {responses.groups.index("Kuwait")}
    assert_allclose(truth.b_shift[truth.b_shift != 0], [0.4 / 0.841] * 6)
    assert not truth.a_shift.any()


def test_clean_groups_and_dif_items_change_between_replications():
    draws = [draw(seed, n_groups=5, focal="Kuwait") for seed in range(3)]

    assert len({responses.groups for responses, _ in draws}) == 3
    assert len({truth.has_dif.tobytes() for _, truth in draws}) == 3


def test_responses_follow_the_truth_on_the_reference_groups_standard_scale():
    groups = [{"group": "R", "n": 100_000, "mean": 1, "sd": 2}, {"group": "F", "n": 100_000, "mean": 0, "sd": 1}]
    items = [{"item": f"i{j}", "a": 0.8, "b": 0.5, "c": 0.2} for j in range(3)]
    responses, truth = draw(items=items, groups=groups, dif_parameter="both", dif_items=1, dif_size=0.6)

    nodes, weights = np.polynomial.hermite_e.hermegauss(41)
    theta = -0.5 + 0.5 * nodes[:, None]
    curves = 0.2 + 0.8 * expit((1.6 + truth.a_shift[1]) * (theta + 0.25 - truth.b_shift[1]))
    assert_allclose(responses.scores[responses.group == 1].mean(axis=0), weights @ curves / weights.sum(), atol=0.005)


@pytest.mark.parametrize(
    ("direction", "b_signs", "a_signs"),
    [("up", 8, 8), ("down", -8, -8), ("opposite_parameters", 8, -8), ("opposite_groups", 0, 0)],
)
def test_each_direction_gives_its_signs(direction, b_signs, a_signs):
    _, truth = draw(n_groups=4, dif_parameter="both", dif_groups=2, dif_items=4, dif_direction=direction)

    assert np.count_nonzero(truth.b_shift) == 8
    assert (np.sign(truth.b_shift).sum(), np.sign(truth.a_shift).sum()) == (b_signs, a_signs)


def test_opposite_items_cancel_within_a_group():
    _, truth = draw(dif_items=4, dif_direction="opposite_items")

    assert truth.has_dif.sum() == 4
    assert_allclose(truth.b_shift.sum(axis=1), 0, atol=1e-12)


def test_a_reference_with_dif_shifts_every_other_group_the_other_way():
    responses, truth = draw(n_groups=3, reference="Iran", focal="Iran", dif_items=1)

    assert responses.n_groups == 3
    assert_allclose(truth.b_shift[:, truth.has_dif].ravel(), [0, -0.4 / 0.851, -0.4 / 0.851])


def test_tables_repeat_under_new_names_for_long_tests_and_many_groups():
    responses, truth = draw(n_groups=100, n_items=70, sample_scale=0.05, dif_share=0.1)

    assert (len(set(responses.groups)), len(set(responses.items)), truth.has_dif.sum()) == (100, 70, 7)


def test_a_design_effect_shrinks_the_sample():
    responses, _ = draw(groups=[{"group": "R", "n": 300, "design_effect": 3}, {"group": "F", "n": 50}], sample_scale=2)

    assert responses.group_sizes.tolist() == [200, 100]


def test_rotating_booklets_give_each_person_two_blocks_and_each_item_the_same_people():
    responses, _ = draw(items=FLAT, groups=[{"group": g, "n": 100} for g in "RF"], booklets=5)

    given = responses.scores != MISSING
    assert set(given.sum(axis=1)) == {4}
    assert set(responses.answered.ravel()) == {40}
    assert len(np.unique(np.column_stack([responses.booklet, given]), axis=0)) == 5


def test_own_booklets_follow_their_shares_and_dif_falls_on_items_that_were_given():
    names = [row["item"] for row in FLAT]
    booklets = [{"items": names[:6], "shares": {"R": 3, "F": 1}}, {"items": names[4:], "shares": {"R": 1}}]
    groups = [{"group": g, "n": 100} for g in "RF"]
    responses, truth = draw(items=FLAT, groups=groups, booklets=booklets, dif_items=6)

    assert responses.answered[:, [0, 5, 9]].tolist() == [[75, 100, 25], [100, 100, 0]]
    assert truth.has_dif.tolist() == [True] * 6 + [False] * 4


def test_informative_weights_undo_the_bias_of_the_sample():
    responses, _ = draw(items=FLAT, groups=LARGE, dif_items=0, weight_cv=0.8, weight_correlation=0.7)

    right = responses.scores.mean(axis=1)
    assert right.mean() < 0.42
    assert np.average(right, weights=responses.weights) == pytest.approx(0.5, abs=0.005)
    assert responses.unit_weights.std() == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(
    ("factors", "inflated"),
    [({}, [False, False]), ({"cluster_icc": 0.3}, [True, False]), ({"cluster_item_sd": 0.5}, [True, True])],
)
def test_clusters_inflate_the_variance_of_totals_and_with_item_effects_of_contrasts(factors, inflated):
    responses, _ = draw(items=FLAT, groups=LARGE, dif_items=0, cluster_size=40, **factors)

    first, second = responses.scores[:, 0], responses.scores[:, 1]
    for values, expected in zip((first + second, first - second), inflated, strict=True):
        design_effect = (np.bincount(responses.cluster, values) / 40).var() * 40 / values.var()
        assert design_effect > 2 if expected else design_effect == pytest.approx(1, abs=0.12)


def test_partial_credit_items_are_declared_and_scored_to_their_top():
    items = [*FLAT, {"item": "essay", "b": 0, "steps": [-1, 0, 1]}]
    responses, _ = draw(items=items, n_groups=2, partial_credit_share=0.3)

    assert sorted(responses.max_scores) == [1] * 7 + [2] * 3 + [3]
    assert [model == "GPCM" for model in responses.models] == (responses.max_scores > 1).tolist()


def test_conditions_without_dif_are_equal_whatever_they_were_crossed_with():
    assert condition(dif_parameter="none", dif_items=9, dif_size=0.8) == condition(dif_parameter="a", dif_items=0)


def test_cells_as_people_type_them_give_the_clean_table():
    typed = {"name": "NA", "model": "gpcm", "slope": "1,5", "b": "−0,25", "c": "NA", "step 2": "1", "step 1": "-1"}
    clean = {"item": "NA", "a": 1.5, "b": -0.25, "steps": [-1, 1]}

    assert condition(items=[typed, *FLAT]) == condition(items=[clean, *FLAT])
    assert condition(groups=[{"country": "007", "n": "1,480"}, {"group": 8, "n": "1.480"}]) == condition(
        groups=[{"group": "007", "n": 1480}, {"group": "8", "n": 1480}]
    )


@pytest.mark.parametrize(
    ("factors", "message"),
    [
        ({"focal": "Austrlia"}, "focal: .*Did you mean 'Australia'"),
        ({"dif_items": 30}, "dif_items: 30 is more than"),
        ({"dif_items": 3, "dif_share": 0.5}, "dif_share"),
        ({"n_groups": 101}, "n_groups"),
        ({"n_groups": 3, "dif_groups": 3}, "dif_groups"),
        ({"dif_parameter": "a", "dif_direction": "down", "dif_size": 1.2}, "dif_size: .*MP72005"),
        ({"dif_direction": "opposite_groups"}, "dif_direction"),
        ({"sample_scale": 0.001}, "sample_scale"),
        ({"sample_scale": 1e6}, "past the limit"),
        ({"cluster_size": 400}, "cluster_size"),
        ({"booklets": 2}, "booklets"),
        ({"items": FLAT, "booklets": [{"items": ["i0", "i1"]}]}, "booklets: none holds i2"),
        ({"items": FLAT + FLAT[:1]}, "items: 'i0' is named more than once"),
        ({"items": [{"item": "x", "model": "2PL", "b": 0, "c": 0.2}, *FLAT]}, "'x' has c"),
    ],
)
def test_an_impossible_condition_is_refused_with_its_key(factors, message):
    with pytest.raises(ValidationError, match=message):
        condition(**factors)
