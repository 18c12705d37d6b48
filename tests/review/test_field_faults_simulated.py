"""Faults of other DIF tools that were first seen on real files, here on simulated ones that any clone can run."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from itemdif import InputError, analyze

TOTAL_SCORE = {"methods": "mh", "anchors": "none"}
ITEMS = [f"q{number}" for number in range(1, 25)]


@pytest.fixture(scope="module")
def small(simulate):
    """24 items and one small group, where effect sizes are noisy."""
    return simulate({"women": 243, "men": 73}, n_items=24, shift={("men", 1): 1.5})


def test_a_mistyped_label_is_refused_with_the_labels_and_the_nearest(small):
    with pytest.raises(InputError, match=r'Did you mean "women"\? The groups are "men", "women"'):
        analyze(small, "group", reference="womn")


def test_one_two_coding_gives_the_result_of_zero_one_and_is_reported(small):
    plain = analyze(small, "group", **TOTAL_SCORE)
    shifted = analyze(small.assign(**(small[ITEMS] + 1)), "group", **TOTAL_SCORE)

    assert plain.items.flagged[0]
    assert_frame_equal(shifted.statistics, plain.statistics)
    assert any("coded 1/2" in note for note in shifted.account.notes)


def test_a_covariate_and_a_second_grouping_variable_are_named_and_not_tested(small):
    rng = np.random.default_rng(1)
    frame = small.assign(anger=rng.integers(11, 40, len(small)), urban=rng.integers(2, size=len(small)))

    result = analyze(frame, "group", **TOTAL_SCORE)

    assert list(result.items["item"]) == ITEMS
    assert list(result.account.columns_left_out) == ["anger", "urban"]


def test_an_item_that_everyone_answers_alike_keeps_its_rows_and_changes_no_other(small):
    options = {"methods": "score,mh,mdif", "model": "1pl"}
    without = analyze(small.drop(columns="q7"), "group", **options)
    result = analyze(small.assign(q7=1), "group", **options)

    for name in ("items", "statistics", "magnitudes"):
        table = getattr(result, name)
        alike = table["item"] == "q7"
        assert set(table.status[alike]) == {"failed"}
        assert table.reason[alike].str.contains("same score").all()
        assert_frame_equal(table[~alike].reset_index(drop=True), getattr(without, name), check_dtype=False)
    assert not result.items.set_index("item").flagged["q7"]


def test_nine_is_never_a_score_and_its_meaning_matters(simulate):
    frame = simulate({"A": 800, "B": 800})
    skipped = np.random.default_rng(1).random(len(frame)) < np.where(frame.group == "B", 0.4, 0.02)
    frame.loc[skipped, "q1"] = 9
    with pytest.raises(InputError, match=r"(?s)--omitted 9.*--missing 9"):
        analyze(frame, "group")

    assert analyze(frame, "group", omitted=9, **TOTAL_SCORE).statistics.ets[0] == "C"
    assert analyze(frame, "group", missing=9, **TOTAL_SCORE).statistics.ets[0] == "A"


def test_ets_classes_need_significance_as_well_as_size(small):
    found = analyze(small, "group", **TOTAL_SCORE).statistics
    by_chance = (found.effect.abs() >= 1) & (found.p_value > 0.05)

    assert by_chance.any()
    assert set(found.ets[by_chance]) == {"A"}
    assert list(found["item"][found.ets == "C"]) == ["q1"]


def test_rmsd_cutoffs_depend_on_the_size_of_the_group(small):
    found = analyze(small, "group", methods="rmsd").statistics
    fixed = analyze(small, "group", methods="rmsd", rmsd_cutoff=0.1).statistics
    cutoff = found.pivot(index="item", columns="group", values="cutoff")

    # Sampling error among the 73 men is sqrt(243 / 73) = 1.8 times that among the women. Shared misfit adds to both.
    assert (cutoff["men"] / cutoff["women"]).median() > 1.5
    clean = "group == 'men' and item != 'q1'"
    assert found.query(clean).flagged.sum() < fixed.query(clean).flagged.sum()
    assert (found.flagged == (found.statistic > found.cutoff)).all()
