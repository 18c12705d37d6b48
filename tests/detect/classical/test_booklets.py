from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from itemdif.data import MISSING, Responses
from itemdif.detect.analysis import Analysis
from itemdif.detect.booklets import forms_and_scores
from itemdif.detect.methods.glr import glr
from itemdif.detect.methods.gmh import gmh
from itemdif.detect.methods.logistic import logistic
from itemdif.detect.methods.lord import lord
from itemdif.detect.methods.mh import mh
from itemdif.detect.reasons import UNMATCHED

TESTS = [gmh, glr, mh, logistic, lord]


def blanked(responses, blank):
    return replace(responses, scores=np.where(blank, MISSING, responses.scores).astype(np.int8))


def flag_rates(data_sets):
    analyses = [Analysis(responses, anchors="none") for responses in data_sets]
    p_values = {test.__name__: np.concatenate([test(analysis).p_value for analysis in analyses]) for test in TESTS}
    assert not any(np.isnan(p).any() for p in p_values.values())
    return {name: np.mean(p < 0.05) for name, p in p_values.items()}


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.2, 0.8)])
def test_blanking_five_items_for_half_the_people_adds_no_false_flags(simulate, shares):
    complete = [simulate(seed, (800, 800), n_items=30) for seed in range(20)]
    rng = np.random.default_rng(0)
    chosen = [rng.random(1600) < np.take(shares, each.group) for each in complete]
    short = [blanked(each, np.outer(half, np.arange(30) < 5)) for each, half in zip(complete, chosen, strict=True)]

    before, after = flag_rates(complete), flag_rates(short)
    assert all(after[name] < before[name] + 0.025 for name in before)


@pytest.mark.parametrize("rates", [(0.02, 0.02), (0.0, 0.15)])
def test_scattered_blanks_are_not_scored_wrong_even_if_one_group_has_them_all(simulate, rates):
    rng = np.random.default_rng(1)
    complete = [simulate(seed, (1500, 1500), n_items=30) for seed in range(10)]
    ragged = [blanked(each, rng.random((3000, 30)) < np.take(rates, each.group)[:, None]) for each in complete]

    assert max(flag_rates(ragged).values()) < 0.085


@pytest.mark.parametrize("size", [150, 20_000])
def test_scattered_blanks_split_no_sample_and_cost_little_power(simulate, size):
    complete = simulate(2, (size, size), shift=np.outer([0, 1.5], np.arange(20) == 9))
    ragged = blanked(complete, np.random.default_rng(2).random((2 * size, 20)) < 0.03)

    assert len(set(forms_and_scores(ragged, np.ones(20, bool))[0])) == 1
    with_blanks, without = (mh(Analysis(each, anchors="none")).statistic[9] for each in (ragged, complete))
    assert with_blanks > 0.8 * without


def test_booklets_are_found_beneath_stray_blanks(simulate):
    booklet = np.arange(1200) % 4
    rotated = (np.arange(20) // 5 - booklet[:, None]) % 4 >= 2
    responses = blanked(simulate(3), rotated | (np.random.default_rng(3).random((1200, 20)) < 0.02))

    assert len(set(zip(booklet, forms_and_scores(responses, np.ones(20, bool))[0], strict=True))) == 4


def test_a_person_with_no_answers_changes_nothing(simulate):
    responses = simulate(4)
    without = replace(responses, scores=responses.scores[1:], group=responses.group[1:])
    emptied = blanked(responses, (np.arange(1200) == 0)[:, None])

    for test in TESTS:
        found, expected = (test(Analysis(each, anchors="none")).statistic for each in (emptied, without))
        assert_allclose(found, expected, rtol=5e-3, atol=1e-6, equal_nan=False)


def test_groups_that_share_no_booklet_cannot_be_compared(simulate):
    responses = simulate(5)
    analysis = Analysis(replace(responses, booklet=responses.group), anchors="none")

    for test in TESTS[:-1]:
        assert set(test(analysis).reason) == {UNMATCHED}


def test_logistic_regression_declines_a_booklet_column_with_hundreds_of_values(simulate):
    analysis = Analysis(simulate(7, booklet=np.arange(1200) % 300), anchors="none")

    assert all("limited to 200" in reason for reason in analysis.run(glr).reason)


def test_many_groups_that_each_lack_some_items_are_all_tested(simulate):
    responses = simulate(6, [400] * 11, impact=0.1)
    responses = blanked(responses, np.arange(20) // 2 == responses.group[:, None] - 1)
    result = mh(Analysis(responses, anchors="none"))

    assert set(result.status) == {"ok", "not administered"}
    assert np.mean(result.p_value[result.status == "ok"] < 0.05) < 0.09


def test_the_patterns_of_a_timss_file_give_what_its_booklet_column_gives(shared):
    frame = pd.read_csv(shared("data/timss2011_aut_booklets.csv")).dropna(subset="female")
    items = frame.filter(regex="^M0")
    scores, female = items.fillna(MISSING).to_numpy(np.int8), frame["female"].to_numpy(int)
    responses = Responses(scores, female, tuple(items), ("0", "1"))
    declared = replace(responses, booklet=frame["IDBOOK"].to_numpy() - 1)

    for test in (gmh, glr):
        found, expected = (test(Analysis(each, anchors="none")).statistic for each in (responses, declared))
        assert_allclose(found, expected, atol=1e-4, equal_nan=False)
