import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

from itemdif.data import MISSING
from itemdif.designs.standard import standard
from itemdif.designs.standard_factors import Factors

MANY = 60_000
# With next to no spread of ability, a proportion is a point on the item's curve.
AT_ZERO = {"sizes": MANY, "sds": [1e-6, 1e-6], "n_items": 4}


def draw(seed=1, **factors):
    return standard(Factors.model_validate(factors).model_dump(mode="json"), np.random.default_rng(seed))


def of_group(responses, g):
    return responses.scores[responses.group == g]


def at_least(responses, g, item, top):
    return np.array([(of_group(responses, g)[:, item] >= score).mean() for score in range(1, top + 1)])


def test_the_defaults_are_two_clean_groups_on_a_declared_2pl_test():
    responses, truth = draw()

    assert (responses.scores.shape, responses.scores.dtype, responses.groups) == ((1000, 20), np.int8, ("R", "F1"))
    assert responses.models == ("2PL",) * 20
    assert responses.anchors is responses.covariate is responses.booklet is None
    assert not truth.has_dif.any()
    assert draw(declare_models=False)[0].models is None


def test_a_seed_decides_the_data():
    assert_array_equal(draw(3)[0].scores, draw(3)[0].scores)
    assert (draw(3)[0].scores != draw(4)[0].scores).any()


def test_a_graded_study_has_its_sizes_scores_and_shifts():
    responses, truth = draw(
        model="graded",
        categories=5,
        n_items=20,
        sizes=[500, 300],
        means=[0, -0.5],
        a={"lognormal": [0, 0.3]},
        b={"uniform": [-1.5, 1.5]},
        dif_items=4,
        dif_size=0.5,
    )

    assert (responses.group_sizes.tolist(), set(responses.max_scores)) == ([500, 300], {4})
    assert responses.models == ("GRM",) * 20
    assert truth.b_shift[:, truth.has_dif].tolist() == [[0] * 4, [0.5] * 4]


def test_graded_thresholds_are_b_plus_the_steps():
    thresholds = np.array([-0.4, 0.1, 1.2, 2.0])
    responses, _ = draw(**AT_ZERO, model="GRM", a=1.5, b=0, steps=thresholds.tolist())

    assert_allclose(at_least(responses, 0, 0, 4), expit(-1.5 * thresholds), atol=0.006)


def test_a_mixed_test_gives_each_item_its_own_model():
    responses, _ = draw(**AT_ZERO, model=["rasch", "3pl", "gpcm", "graded"], categories=3, a=2, b=[1, 1, 0, 0], c=0.3)

    assert responses.max_scores.tolist() == [1, 1, 2, 2]
    assert_allclose(responses.scores.mean(axis=0), [expit(-2), 0.3 + 0.7 * expit(-2), 1, 1], atol=0.006)


def test_an_item_table_gives_the_test():
    items = [{"item": name, "b": b} for name, b in zip("xyz", (-1, 0, 1), strict=True)]
    responses, _ = draw(sizes=MANY, sds=[1e-6, 1e-6], items=items)

    assert responses.items == ("x", "y", "z")
    assert_allclose(responses.scores.mean(axis=0), expit([1, 0, -1]), atol=0.006)


def test_an_item_seed_keeps_the_items_between_replications():
    def gap(**factors):
        first, second = (draw(seed, **AT_ZERO, **factors)[0].scores.mean(axis=0) for seed in (1, 2))
        return np.abs(first - second).max()

    assert gap(item_seed=0) < 0.01 < 0.1 < gap()


@pytest.mark.parametrize(("unit", "expected"), [("difficulty", [0.4, 1.6]), ("log_odds", [0.8, 0.8])])
def test_the_true_log_odds_are_those_of_the_answers(unit, expected):
    responses, truth = draw(**AT_ZERO, a=[0.5, 2, 1, 1], b=0, dif_items=[1, 2], dif_size=0.8, dif_unit=unit)

    observed = logit(of_group(responses, 0).mean(axis=0)) - logit(of_group(responses, 1).mean(axis=0))
    assert_allclose(truth.log_odds_shift, [[0] * 4, [*expected, 0, 0]])
    assert_allclose(observed, truth.log_odds_shift[1], atol=0.04)


def test_the_truth_is_on_the_references_standard_scale():
    _, truth = draw(sds=[2, 1], a=1.5, dif_items=[1], dif_size=0.6)

    assert (truth.b_shift[1, 0], truth.log_odds_shift[1, 0]) == pytest.approx((0.3, 0.9))


def test_a_slope_can_be_set_in_both_groups():
    responses, truth = draw(**AT_ZERO, dif_items=[2], dif_parameter="a", target_a=1.6, target_b=-1, dif_slope=0.7)

    assert [of_group(responses, g)[:, 1].mean() for g in (0, 1)] == pytest.approx(expit([1.6, 0.7]), abs=0.006)
    assert truth.has_dif.tolist() == [False, True, False, False]
    assert np.isnan(truth.log_odds_shift[1]).tolist() == truth.has_dif.tolist()


def test_a_lowered_slope_stays_positive():
    _, truth = draw(a=[0.5, 2, 1], dif_items=[1, 2], dif_parameter="a", dif_size=1, dif_direction="down")

    assert_allclose(truth.a_shift[1], [-0.45, -1, 0])


def test_dif_in_guessing_falls_on_items_that_guess():
    models = ["2PL", "3PL", "2PL", "3PL"]
    responses, truth = draw(**AT_ZERO, model=models, a=2, b=8, dif_parameter="c", dif_items=2, dif_size=0.15)

    assert truth.has_dif.tolist() == [False, True, False, True]
    assert_allclose(of_group(responses, 1).mean(axis=0), [0, 0.35, 0, 0.35], atol=0.006)


@pytest.mark.parametrize(("weights", "moved"), [(None, [-0.6, 0, 0.6]), ([0, 0, 1], [0, 0, 0.6])])
def test_dif_in_steps_moves_each_threshold_by_its_weight(weights, moved):
    test = {"model": "graded", "a": 1, "b": 0, "steps": [-1, 0, 1]}
    responses, truth = draw(**AT_ZERO, **test, dif_parameter="steps", dif_items=[1], dif_size=0.6, dif_steps=weights)

    assert_allclose(at_least(responses, 1, 0, 3), expit(-np.add([-1, 0, 1], moved)), atol=0.006)
    assert_allclose((truth.b_shift[1, 0] + truth.step_shift[1, 0]) * 1e-6, moved, atol=1e-9)
    assert truth.has_dif.tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("direction", "signs"),
    [
        ("up", [[1, 1], [1, 1]]),
        ("down", [[-1, -1], [-1, -1]]),
        ("balanced", [[1, -1], [1, -1]]),
        ("opposite_groups", [[1, 1], [-1, -1]]),
    ],
)
def test_each_direction_gives_its_signs_in_the_chosen_groups(direction, signs):
    _, truth = draw(n_groups=4, dif_items=[1, 2], dif_size=[0.2, 0.6], dif_groups=["F1", "f3"], dif_direction=direction)

    assert_allclose(truth.b_shift[[1, 3], :2], np.multiply(signs, [0.2, 0.6]))
    assert np.count_nonzero(truth.b_shift) == 4


def test_a_reference_with_dif_shifts_every_other_group_the_other_way():
    _, truth = draw(n_groups=3, dif_items=[1], dif_groups=["R"])

    assert truth.b_shift[:, 0].tolist() == [0, -0.5, -0.5]


def test_drawn_sizes_follow_their_distribution_in_a_share_of_the_items():
    _, truth = draw(n_groups=41, sizes=5, n_items=100, dif_share=0.3, dif_groups="all", dif_size={"normal": [0.5, 0.1]})

    sizes = truth.b_shift[1:, truth.has_dif]
    assert sizes.shape == (40, 30)
    assert (sizes.mean(), sizes.std()) == pytest.approx((0.5, 0.1), abs=0.01)


@pytest.mark.parametrize("anchors", [10, list(range(11, 21))])
def test_anchors_have_their_length_and_contamination(anchors):
    for seed in range(5):
        responses, truth = draw(seed, dif_items=4, anchors=anchors, anchor_contamination=0.2, contamination_size=0.3)

        assert sorted(truth.b_shift[1, responses.anchors]) == [0] * 8 + [0.3] * 2
        assert sorted(truth.b_shift[1, ~responses.anchors]) == [0] * 6 + [0.5] * 4


@pytest.mark.parametrize(("factors", "n_with_dif"), [({}, 0), ({"anchor_contamination": 0.1}, 2)])
def test_a_clean_target_is_still_the_only_studied_item(factors, n_with_dif):
    responses, truth = draw(target_item=3, dif_size=0, contamination_size=0.5, **factors)

    assert np.flatnonzero(~responses.anchors).tolist() == [2]
    assert (truth.has_dif[2], truth.has_dif.sum()) == (False, n_with_dif)


def test_eighty_groups_have_means_from_their_distribution():
    responses, _ = draw(n_groups=80, sizes=500, means={"normal": [-0.5, 0.6]}, sds=0.01, a=1, b=0)

    means = logit([of_group(responses, g).mean() for g in range(80)])
    assert means[0] == pytest.approx(0, abs=0.1)
    assert (means[1:].mean(), means[1:].std()) == pytest.approx((-0.5, 0.6), abs=0.15)


def test_each_group_has_its_own_shape_and_floor():
    shapes = {"ability": ["normal", "skewed", "normal"], "floor_share": [0, 0, 0.25]}
    responses, _ = draw(sizes=MANY, a=20, b=[-10, -2, 0], **shapes)

    # Such steep items tell who is above b. A gamma of shape 2 starts at -√2, and has 3 / e² above its mean.
    shares = [of_group(responses, g).mean(axis=0) for g in range(3)]
    assert_allclose(shares, [[1, 0.977, 0.5], [1, 1, 3 / np.e**2], [0.75, 0.733, 0.375]], atol=0.006)


@pytest.mark.parametrize("mechanism", ["random", "low_ability", "not_reached"])
def test_missing_answers_have_their_share_and_their_mechanism(mechanism):
    responses, _ = draw(sizes=20_000, b=0, missing_share=[0, 0.2], missing=mechanism)

    scores = of_group(responses, 1)
    gone = scores == MISSING
    assert (of_group(responses, 0) != MISSING).all()
    assert gone.mean() == pytest.approx(0.2, abs=0.005)
    assert (scores[~gone].mean() > 0.515) == (mechanism == "low_ability")
    assert (gone[:, :-1] <= gone[:, 1:]).all() == (mechanism == "not_reached")


def test_booklets_give_each_item_the_same_people():
    responses, _ = draw(booklets=5)

    assert set(responses.answered.ravel()) == {200}


def test_an_adaptive_test_routes_by_the_first_answers_to_modules_of_rising_difficulty():
    b = np.linspace(-2, 2, 24)
    responses, _ = draw(sizes=3000, a=1.5, b=b.tolist(), stages=[1, 3])

    given = responses.scores != MISSING
    routing = given.all(axis=0)
    first_total = responses.scores[:, routing].sum(axis=1)
    paths = [responses.booklet == form for form in range(3)]
    assert (routing.sum(), set(given.sum(axis=1))) == (6, {12})
    assert np.all(np.diff([b[given[path][0]].mean() for path in paths]) > 0.5)
    assert np.all(np.diff([first_total[path].mean() for path in paths]) > 1)
    assert min(path.mean() for path in paths) > 0.15


def test_three_stages_give_every_person_one_module_of_each():
    responses, _ = draw(model="GPCM", n_items=30, stages=[1, 2, 3])

    given = responses.scores != MISSING
    assert set(given.sum(axis=1)) == {15}
    assert len(np.unique(np.column_stack([responses.booklet, given]), axis=0)) == responses.booklet.max() + 1


def test_items_of_a_testlet_correlate_beyond_ability():
    responses, _ = draw(**AT_ZERO, a=1, b=0, testlets=2, testlet_sd=1)

    correlation = np.corrcoef(responses.scores.T)
    # Four times the variance of expit(z), for a standard normal z.
    assert_allclose(correlation[[0, 2], [1, 3]], 0.1735, atol=0.01)
    assert_allclose(correlation[:2, 2:], 0, atol=0.01)


def test_ability_rises_with_the_covariate_and_keeps_its_spread():
    responses, truth = draw(sizes=MANY, a=20, b=[0, 1, 0], covariate_correlation=0.5)

    # Two normals with correlation r are on the same side of 0 with probability 1/2 + arcsin(r) / π.
    assert (responses.scores[:, 0] == (responses.covariate > 0)).mean() == pytest.approx(2 / 3, abs=0.006)
    assert responses.scores[:, 1].mean() == pytest.approx(0.159, abs=0.005)
    assert not truth.has_dif.any()


@pytest.mark.parametrize(
    ("dif_by", "exposure"), [("covariate", lambda x: x), ("covariate_split", lambda x: (x > 0) - 0.5)]
)
def test_dif_can_follow_the_covariate(dif_by, exposure):
    responses, truth = draw(**AT_ZERO, a=1, b=0, dif_items=[1], dif_size=0.8, dif_by=dif_by)

    high = responses.covariate > 1
    expected = expit(-0.8 * exposure(responses.covariate[high])).mean()
    assert_allclose(responses.scores[high].mean(axis=0), [expected, 0.5, 0.5, 0.5], atol=0.012)
    assert truth.has_dif.tolist() == [True, False, False, False]
    assert not truth.b_shift.any()
