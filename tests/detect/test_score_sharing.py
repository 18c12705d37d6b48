"""What the score test takes from a group's other items: the link, and the shares of the alpha."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import itemdif
from itemdif.detect.analysis import Analysis
from itemdif.detect.score_test.alpha_shares import p_values
from itemdif.detect.score_test.averaged_link import with_averaged_link
from itemdif.detect.score_test.efficient_scores import Shifts


def of_two_groups(z):
    """The p-values, from the second group's (items, ways) z."""
    responses = SimpleNamespace(answered=np.ones((2, len(z))))
    fit = SimpleNamespace(sample=SimpleNamespace(responses=responses))
    return p_values(SimpleNamespace(z=np.stack([-z, z]), fit=fit))


def averaged(places, freed, slopes=1.0):
    """The z's before and after, of items whose places each have an SE of 1 under a known link."""
    linking, slopes = ~freed, np.broadcast_to(slopes, places.shape)
    n_others = linking.sum() - linking
    estimate = slopes * (places - (places[linking].sum() - places * linking) / n_others)
    se = np.abs(slopes) * np.sqrt(1 + 1 / n_others)
    z, usable = (estimate / se)[None], np.ones((1, len(places)), bool)
    return z[0], with_averaged_link(z, Shifts(estimate[None], se[None]), slopes, freed[None], usable)[0]


@pytest.mark.parametrize("ways", [2, 5])
def test_an_items_own_z_has_no_say_in_its_shares(ways):
    z = np.random.default_rng(0).normal(0, 1.5, (12, ways))
    changed = np.vstack([np.full(ways, 40.0), z[1:]])

    assert_allclose(of_two_groups(changed).shift_shares[..., 0], of_two_groups(z).shift_shares[..., 0])


@pytest.mark.parametrize("ways", [2, 5])
def test_clean_items_keep_the_level_beside_items_that_depart(ways):
    z = np.random.default_rng(1).normal(size=(400, 20, ways))
    z[:, :4, -1] += 3

    flagged = np.array([of_two_groups(each).item[4:] <= 0.05 for each in z])

    assert 0.03 < flagged.mean() < 0.058


def test_the_alpha_follows_shifts_that_go_one_way_and_stays_even_where_they_go_both():
    one_way, both_ways = np.zeros((2, 20, 2))
    one_way[1:6, 0], both_ways[1:6, 0] = 3.5, [3.5, 3.5, 3.5, -3.5, -3.5]

    assert of_two_groups(one_way).shift_shares[0, 1, 0] > 0.8
    assert_allclose(of_two_groups(both_ways).shift_shares[:, 1, 0], 0.48, atol=0.02)


def test_steps_that_depart_as_other_items_do_need_less_evidence():
    pattern, z = np.array([0, 0, 1.5, -1.5, 1.5]), np.zeros((12, 5))
    z[0], z[1], z[2:5] = pattern, -pattern, 2 * pattern

    found = of_two_groups(z)

    assert found.steps[1, 0] < 0.01
    assert found.item[1] > 0.2


@pytest.mark.parametrize("n_items", [20, 1000])
def test_a_link_that_is_beyond_doubt_leaves_the_z_alone(n_items):
    places = np.random.default_rng(2).normal(0, 0.6, n_items)
    places[:3] += 30

    before, after = averaged(places, places > 10)

    assert_allclose(after, before, atol=0.1, rtol=0.02)


def test_a_block_that_was_left_in_the_link_no_longer_drags_it():
    places = np.where(np.arange(20) < 6, 3.0, 0)

    before, after = averaged(places, np.zeros(20, bool))

    assert before[-1] < -0.9
    assert abs(after[-1]) < 0.3
    assert after[0] > before[0] + 0.3


def test_a_negative_slope_turns_only_its_own_z():
    places, freed, slopes = np.random.default_rng(3).normal(0, 1.5, 15), np.zeros(15, bool), np.ones(15)
    slopes[0] = -1

    assert_allclose(averaged(places, freed, slopes)[1], averaged(places, freed)[1] * slopes)


def test_score_holds_its_level_with_two_fifths_of_the_items_shifted_one_way():
    flagged = []
    for seed in range(150):
        responses, truth = itemdif.simulate("standard", seed=seed, means=[0, -0.5], dif_share=0.4, dif_size=0.5)
        flagged.append(p_values(Analysis(responses).purified()).item[~truth.has_dif] <= 0.05)

    assert np.mean(flagged) < 0.075
