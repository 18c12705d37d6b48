import numpy as np
import pytest

from itemdif import analyze

QUICK = {"methods": "score,mdif", "model": "2pl"}
FOUR = {"R": 1600, "A": 1500, "B": 1500, "C": 1500}


@pytest.fixture(scope="module")
def result(simulate):
    shift = {("A", 1): 1.1, ("B", 2): -0.6, ("R", 3): 0.6, ("C", 4): 0.25, ("A", 7): 0.6, ("B", 7): -1.1}
    return analyze(simulate(FOUR, 20, shift, stretch={("C", 6): 0.35}), "group", **QUICK)


@pytest.mark.parametrize(
    ("item", "group", "size", "category", "finding"),
    [
        ("q1", "A", 1.1, "large", "Disadvantages A:"),
        ("q2", "B", -0.6, "moderate", "Disadvantages .*R.*: it is easier for equally able people in B"),
        ("q3", "R", 0.6, "moderate", "Disadvantages R:"),
        ("q7", "B", -1.1, "large", "Disadvantages A, and favours B"),
    ],
)
def test_the_verdict_names_the_group_that_departs_and_who_loses(item, group, size, category, finding, result):
    verdicts = result.items.set_index("item")
    row = verdicts.loc[item]

    assert (row.flagged, row.group, row.category) == (True, group, category)
    assert row.magnitude == pytest.approx(size, abs=0.2)
    assert verdicts.finding.str.match(finding)[item]


def test_a_slope_alone_disadvantages_no_group_as_a_whole(result):
    row = result.items.set_index("item").loc["q6"]

    assert (row.flagged, row.group, row.kind) == (True, "C", "nonuniform")
    assert "stronger people in C" in row.finding
    assert not row.finding.startswith("Disadvantages")


def test_a_category_needs_both_the_flag_and_the_size(simulate):
    frame = simulate({"A": 60, "B": 50}, 20, {("B", 1): 2.5})

    result = analyze(frame, "group", cut_points=(0.01, 0.02), **QUICK)

    items = result.items
    assert (items.magnitude.abs() > 0.02)[~items.flagged].any()
    assert (items.category != "negligible").equals(items.flagged & (items.magnitude.abs() >= 0.01))
    assert list(result.magnitudes.category) == list(items.category)


def test_no_pair_is_in_a_higher_category_than_its_item(result):
    rank = {"negligible": 0, "moderate": 1, "large": 2}

    highest = result.magnitudes.category.map(rank).groupby(result.magnitudes["item"], sort=False).max()

    assert list(highest) == list(result.items.category.map(rank))


def test_a_noisy_small_group_does_not_outrank_the_group_that_the_test_names(simulate):
    sizes = {"R": 2000, "big": 2000} | {f"small{number}": 30 for number in range(12)}

    result = analyze(simulate(sizes, shift={("big", 2): 0.45}), "group", reference="R", **QUICK)

    assert result.items.group[1] in ("big", "R")


def test_only_the_named_methods_run_and_the_nonuniform_glr_never_decides(simulate):
    frame = simulate({"A": 2000, "B": 2000}, stretch={("B", 1): 0.4})

    result = analyze(frame, "group", methods=["GLR"], anchors="none", model="1pl")

    glr = result.statistics.set_index(["test", "item"]).flagged
    assert set(result.statistics.method) == {"glr"}
    assert glr["nonuniform", "q1"]
    assert list(result.items.flagged) == list(glr["uniform"])
    assert result.magnitudes.empty


def test_named_anchors_are_not_tested(simulate):
    items = analyze(simulate({"A": 300, "B": 200}), "group", anchors=["q7:q11", "Q12"], **QUICK).items

    assert list(items.status) == ["ok"] * 6 + ["anchor"] * 6


def test_the_curve_of_a_disadvantaged_group_lies_below_the_reference(result):
    reference, focal = (result.scale.curves["q1"][result.responses.groups.index(name)] for name in "RA")
    theta = np.array([-0.5, 0, 0.5, 1])

    # The item has a = 1.4 and b = 0, and is 1.1 harder in A.
    assert np.interp(theta, reference.theta, reference.fitted) == pytest.approx(
        1 / (1 + np.exp(-1.4 * theta)), abs=0.05
    )
    assert np.interp(theta, focal.theta, focal.fitted) == pytest.approx(1 / (1 + np.exp(1.4 * (1.1 - theta))), abs=0.05)
    assert focal.point_score == pytest.approx(np.interp(focal.point_theta, focal.theta, focal.fitted), abs=0.06)


def test_msatb_ranks_its_known_dif_item_first(shared):
    ranked = analyze(shared("data/msatb.csv"), "gender").ranked()

    assert ranked["item"].iloc[0] == "Item49"
    assert ranked.flagged.iloc[0]
