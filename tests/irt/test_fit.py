from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from itemdif.data import MISSING
from itemdif.irt.fit import fit
from itemdif.irt.information import Information
from itemdif.irt.item_matrix import ItemMatrix
from itemdif.irt.model import probabilities
from itemdif.irt.parameters import FitSpec
from itemdif.irt.projection import Projection, private_slots
from itemdif.irt.sample import Sample


def shared_fit(responses, **options):
    return fit(Sample(responses), FitSpec(responses.models, **options))


@pytest.fixture(scope="module")
def untidy(simulate):
    """Every item model, booklets, scattered blanks and weights at once."""
    responses = simulate(1, guessing=4, partial_credit=3, n_items=12)
    responses = replace(responses, models=(*responses.models[:-2], "GRM", "GRM"))
    rng = np.random.default_rng(2)
    scores = responses.scores.copy()
    scores[::2, 4:7] = MISSING
    scores[rng.random(scores.shape) < 0.03] = MISSING
    return replace(responses, scores=scores, weights=rng.uniform(0.5, 2, len(scores)))


def plain_log_likelihood(found, group):
    """Person by person on a fine grid, with none of the estimation code."""
    responses, theta = found.sample.responses, np.linspace(-8, 8, 161)
    bank = replace(found, values=found.by_group[group]).bank()
    log_p = np.log(probabilities(bank, theta) + 1e-300)
    people = responses.group == group
    scores = responses.scores[people]
    each = (log_p[:, np.arange(responses.n_items), scores] * (scores != MISSING)).sum(axis=2)
    density = -0.5 * ((theta - found.mean[group]) / found.sd[group]) ** 2
    return responses.unit_weights[people] @ logsumexp(each.T + density - logsumexp(density), axis=1)


def test_log_likelihood_is_that_of_the_answered_items(untidy):
    found = shared_fit(untidy)

    assert found.log_likelihood == pytest.approx(sum(plain_log_likelihood(found, g) for g in range(3)), abs=0.05)


def test_gradient_and_observed_information_are_the_likelihood_s_derivatives(untidy):
    found = shared_fit(untidy)
    information = Information(found, "observed")
    matrix = information.matrix.rows()[1] - np.diag(information.prior[1].ravel())
    for seed in range(3):
        direction = np.random.default_rng(seed).normal(size=found.values.shape) * found.layout.active * 0.002
        # The group's distribution follows the items.
        of_mean, of_log_sd = -np.tensordot(direction, information.carried[1])

        def moved(sign, direction=direction, of_mean=of_mean, of_log_sd=of_log_sd):
            mean, sd = found.mean.copy(), found.sd.copy()
            mean[1] += sign * of_mean
            sd[1] *= np.exp(sign * of_log_sd)
            abilities = replace(found.abilities, mean=mean, sd=sd)
            return plain_log_likelihood(replace(found, values=found.values + sign * direction, abilities=abilities), 1)

        down, here, up = map(moved, (-1, 0, 1))
        assert np.vdot(information.gradient[1], direction) == pytest.approx((up - down) / 2, abs=1e-4)
        assert direction.ravel() @ matrix @ direction.ravel() == pytest.approx(2 * here - up - down, rel=0.005)


def test_maximum_likelihood_leaves_no_gradient(untidy):
    information = Information(shared_fit(replace(untidy, models=("2PL",) * 9 + ("GPCM",) * 3)), "observed")
    covariance = Projection(information, information.estimated()).shared_covariance
    step = covariance.times(information.gradient.sum(axis=0)[None, ..., None])

    assert np.abs(step).max() < 0.01


def test_projection_equals_the_inverse_of_the_whole_matrix(untidy):
    information = Information(shared_fit(untidy), "cross_product")
    anchors, estimated = np.arange(12)[:, None] >= 3, information.estimated()
    shared, private = (np.eye(estimated.size)[:, (estimated & items).ravel()] for items in (anchors, ~anchors))
    whole = [np.hstack([shared, *(private * (g == h) for h in range(3))]) for g in range(3)]
    covariance = np.linalg.pinv(sum(j.T @ h @ j for j, h in zip(whole, information.matrix.rows(), strict=True)))
    every_slot = ItemMatrix.of_blocks(np.tile(np.eye(estimated.shape[1]), (3, 12, 1, 1)))
    directions = private_slots(estimated & ~anchors, untidy.answered > 0)

    _, found = Projection(information, estimated & anchors, directions).estimates(every_slot)

    assert_allclose(np.einsum("giss->gis", found).reshape(3, -1), [np.diag(j @ covariance @ j.T) for j in whole], 1e-5)


def test_1pl_items_share_one_slope_beside_other_models(simulate):
    responses = simulate(3, partial_credit=3)

    slopes = shared_fit(replace(responses, models=("1PL",) * 8 + responses.models[8:])).bank().a

    assert np.ptp(slopes[:8]) < 1e-6 < np.ptp(slopes[8:])


def test_integer_weights_give_the_estimates_of_repeated_rows(simulate):
    responses = simulate(4, partial_credit=2)
    times = np.random.default_rng(5).integers(1, 4, len(responses.group))
    repeated = replace(responses, scores=responses.scores.repeat(times, 0), group=responses.group.repeat(times))

    weighted, expected = shared_fit(replace(responses, weights=times.astype(float))), shared_fit(repeated)

    assert_allclose(weighted.values, expected.values, atol=1e-3)
    assert_allclose(weighted.mean, expected.mean, atol=1e-3)


def test_an_item_that_everyone_gets_right_does_not_disturb_the_others(simulate):
    responses = simulate(6, sizes=(60, 40))
    scores = responses.scores.copy()
    scores[:, 0] = 1
    without = replace(responses, scores=scores[:, 1:], items=responses.items[1:], models=responses.models[1:])

    assert_allclose(shared_fit(replace(responses, scores=scores)).bank().b[1:], shared_fit(without).bank().b, atol=0.03)


def test_a_long_test_gets_a_finer_grid_and_does_not_underflow(simulate):
    long, short = (shared_fit(simulate(7, sizes=(150, 150), n_items=n)) for n in (300, 10))

    assert len(long.nodes) > 2 * len(short.nodes)
    assert long.log_likelihood == pytest.approx(sum(plain_log_likelihood(long, g) for g in range(2)), abs=0.5)
