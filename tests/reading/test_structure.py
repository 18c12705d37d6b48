"""Columns that are no items, and items that do not form one scale."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.special import expit

ITEMS = tuple(f"q{number}" for number in range(1, 13))


def test_sums_of_items_are_left_out_whatever_their_names(draw, parts):
    frame = draw()
    frame = frame.assign(Block1=frame[list(ITEMS[:5])].sum(axis=1), Block2=frame[list(ITEMS[5:8])].sum(axis=1))

    (part,) = parts(frame)

    assert part.responses.items == ITEMS
    assert set(part.account.columns_left_out.values()) == {"it is the sum of other columns"}


@pytest.mark.parametrize(
    ("form", "n_scores"), [("{}_conf", 5), ("{}_sure", 2), ("raw_{}", 4), ("{}c", 5), ("{}r", None)], ids=str
)
def test_a_second_column_for_each_question_is_asked_about(form, n_scores, draw, parts, offered):
    frame = draw()
    second = draw(n_scores, seed=1) if n_scores else frame.replace({0: 1, 1: 0})
    frame = frame.assign(**{form.format(name): second[name] for name in ITEMS})

    assert parts(frame, f"--group group {offered(frame)[0]}")[0].responses.items == ITEMS


def test_parts_of_questions_and_items_of_another_type_are_items(draw, parts):
    names = ["MC1a", "MC1b", "MC2a", "MC2b", "MC3a", "MC3b", "MC4a", "MC4b", "CR1", "CR2", "CR3"]
    frame = draw(names=names).assign(**draw(4, names=names)[names[-3:]])

    assert parts(frame)[0].responses.items == tuple(names)


@pytest.mark.parametrize(
    "cells", [[10, 11, 20, 70], ["B", "C"], np.arange(800) / 7], ids=["two-digit", "letters", "time"]
)
def test_a_column_that_is_named_like_the_items_is_never_dropped_in_passing(cells, draw, parts, offered):
    frame = draw().assign(q3=np.resize(cells, 800), q3_time=np.arange(800))

    (without,) = offered(frame, saying='"q3"')

    assert list(parts(frame, f"--group group {without}")[0].account.columns_left_out) == ["q3", "q3_time"]


@pytest.mark.parametrize("n_scores", [2, 5])
def test_reversed_items_stop_and_the_advice_gives_the_scores(n_scores, draw, parts, offered):
    scored = draw(n_scores)
    frame = scored.assign(**{name: n_scores - 1 - scored[name] for name in ITEMS[1::2]})

    (mend,) = offered(frame)

    assert_array_equal(parts(frame, f"--group group {mend}")[0].responses.scores, scored[list(ITEMS)])


def test_an_item_that_is_reversed_by_mistake_is_named(draw, offered):
    offered(draw(5), "--group group --reverse q2", 'Take "q2" out of --reverse')


def test_unrelated_items_stop_though_the_groups_differ(offered):
    group = np.arange(600) % 2
    flips = np.random.default_rng(1).random((600, 12)) < 0.3 + 0.4 * group[:, None]

    offered(pd.DataFrame(flips.astype(int), columns=ITEMS).assign(group=group), saying="nothing in common")


def test_several_traits_stop_and_one_correction_gives_their_scales(draw, parts, offered):
    scored = draw(5, trait=[0, 1, 2])
    frame = scored.assign(q4=4 - scored.q4)

    (mend,) = offered(frame, saying="3 different things")
    found = parts(frame, f"--group group {mend}")

    assert [part.responses.items for part in found] == [ITEMS[0::3], ITEMS[1::3], ITEMS[2::3]]
    assert_array_equal(found[0].responses.scores, scored[list(ITEMS[0::3])])


def test_one_scale_over_all_items_confirms_that_they_form_one(draw, parts):
    (part,) = parts(draw(5, trait=[0, 1]), "--group group --scale all=q1:q12")

    assert (part.scale, part.responses.items) == ("all", ITEMS)


def test_each_scale_has_its_own_codes(draw, parts):
    wide, narrow = draw(7, names=["a1", "a2", "a3", "a4"]), draw(2, names=["b1", "b2", "b3", "b4"])
    frame = pd.concat([wide.drop(columns="group") + 1, narrow], axis=1)

    first, second = parts(frame, "--group group --scale A=a1:a4 --scale B=b1:b4")

    assert (first.points["a1"], second.points["b1"]) == (tuple(range(1, 8)), (0, 1))


def test_an_adaptive_test_is_read_with_no_warning_about_its_key(parts):
    rng = np.random.default_rng(1)
    b, theta, everyone = np.linspace(-2.5, 2.5, 40), rng.normal(size=1000), np.arange(1000)
    scores, estimate = np.full((1000, 40), np.nan), np.zeros(1000)
    for step in range(12):
        item = np.where(np.isnan(scores), np.abs(b - estimate[:, None]), np.inf).argmin(axis=1)
        scores[everyone, item] = rng.random(1000) < expit(1.5 * (theta - b[item]))
        estimate += (scores[everyone, item] - 0.5) / (1 + step / 4)

    (part,) = parts(pd.DataFrame(scores).add_prefix("q").assign(group=everyone % 2))

    assert part.account.weak_items == []
    assert len(part.account.items) == 40


def test_the_real_inventory_takes_one_message(shared, parts, offered):
    path = shared("data/bfi.csv")

    scales, covariate, _ = offered(path, "--group gender --group education --group age")
    found = parts(path, f"--group gender --group education {scales} {covariate}")

    assert [(p.variable, p.scale) for p in found] == [(v, s) for v in ("gender", "education", "age") for s in "ACENO"]
    assert scales.endswith("--reverse A1,C4:E2,O2,O5")


@pytest.mark.parametrize(
    ("name", "options", "shapes"),
    [
        ("anxiety", "--group age --group gender --group education", [29, 29, 29]),
        ("pirls2011_4countries", "--group country --omitted 9", [35]),
        ("spisa", "--group gender", [45]),
    ],
)
def test_passages_and_topics_are_one_scale(name, options, shapes, shared, parts):
    assert [part.responses.n_items for part in parts(shared(f"data/{name}.csv"), options)] == shapes
