"""Simulated files, each of a kind on which a verdict can go wrong. Where groups are ref and foc, q03 has the DIF."""

from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from itemdif import InputError, analyze

CASES = Path(__file__).with_name("cases")
FOR_REVIEW = ("moderate", "large")


def case(name, **options):
    return analyze(CASES / f"{name}.csv", "group", **options)


def harder_for(row, group):
    """The row's log odds and shift in difficulty, positive where `group` scores lower."""
    sign = 1 if row.group == group else -1
    return sign * row.log_odds, sign * row.magnitude


def test_a_small_third_group_does_not_hide_a_shift_between_two_large_ones():
    row = case("small_third_group").items.set_index("item").loc["q03"]

    assert {row.group, row.against} == {"men", "women"}
    assert harder_for(row, "men")[0] == pytest.approx(1, abs=0.3)
    assert row.category in FOR_REVIEW


def test_other_steps_are_listed_for_review_and_shown_threshold_by_threshold(tmp_path):
    result = case("step_dif")
    row = result.items.set_index("item").loc["q03"]

    assert (row.kind, row.category in FOR_REVIEW) == ("nonuniform", True)
    assert "scores are used differently" in row.finding
    assert "Share at or above each score" in result.write(tmp_path).read_text("utf-8")


def test_an_item_that_the_reference_never_took_has_a_size():
    items = case("chain_no_size").items.set_index("item")
    row = items.loc["q15"]

    assert items.query("status == 'ok'")[["log_odds_lower", "log_odds_upper"]].notna().all(axis=None)
    assert {row.group, row.against} == {"B", "C"}
    assert harder_for(row, "B")[1] == pytest.approx(1, abs=0.4)
    assert row.category == "large"


def test_an_item_that_separates_the_groups_is_large():
    result = case("separation")
    row = result.items.set_index("item").loc["Q5"]

    assert row.category == "large"
    assert harder_for(row, "B")[0] > 5
    assert not result.warnings


def test_rmsd_does_not_read_shared_misfit_as_dif():
    flagged = case("no_dif").statistics.query("method == 'rmsd'").groupby("item").flagged.any()

    assert flagged.sum() <= 2


def test_the_scale_of_one_group_s_weights_changes_no_verdict():
    frame = pd.read_csv(CASES / "weights_by_group.csv")
    rescaled = frame.assign(w=frame.w / frame.groupby("group").w.transform("mean"))

    items = case("weights_by_group", weights="w").items

    assert items.set_index("item").category["Q3"] in FOR_REVIEW
    assert_frame_equal(items, analyze(rescaled, "group", weights="w").items, atol=1e-5)


def test_an_adaptive_test_gets_no_warning_about_its_key():
    result = case("adaptive")

    assert not any("key" in warning for warning in result.warnings)
    assert (result.items.status == "ok").all()


def test_items_that_measure_nothing_in_common_stop_the_run():
    with pytest.raises(InputError, match="nothing in common"):
        case("coin_flips")


def test_items_at_the_end_are_marked_where_a_group_ran_out_of_time(tmp_path):
    result = case("not_reached_zero")
    items = result.items.set_index("item")

    assert items.reason[items.flagged].drop("q03").str.contains("possibly not reached").all()
    assert "not reached" not in items.reason["q03"]
    assert "Far more of foc end in a run of zeros" in result.write(tmp_path).read_text("utf-8")
