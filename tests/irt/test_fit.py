from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from itemdif.data import MISSING
from itemdif.irt.fit import fit
from itemdif.irt.information import Information
from itemdif.irt.model import probabilities
from itemdif.irt.parameters import FitSpec
from itemdif.irt.projection import Projection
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
    for seed in range(3):
        direction = np.random.default_rng(seed).normal(size=information.size) * 0.002

        def moved(sign, direction=direction):
            values, mean, sd = found.values.copy(), found.mean.copy(), found.sd.copy()
            values[information.item, information.slot] += sign * direction[:-2]
            mean[1] += sign * direction[-2]
            sd[1] *= np.exp(sign * direction[-1])
            return plain_log_likelihood(
                replace(found, values=values, abilities=replace(found.abilities, mean=mean, sd=sd)), 1
            )

        down, here, up = map(moved, (-1, 0, 1))
        curvature = direction @ (information.matrix[1] - np.diag(information.prior[1])) @ direction
        assert information.gradient[1] @ direction == pytest.approx((up - down) / 2, abs=1e-4)
        assert curvature == pytest.approx(2 * here - up - down, rel=0.005)


def test_maximum_likelihood_leaves_no_gradient(untidy):
    information = Information(shared_fit(replace(untidy, models=("2PL",) * 9 + ("GPCM",) * 3)), "observed")
    projection = Projection(information.matrix, information.estimated(np.ones(12, bool)), information.distributions)

    assert np.abs(projection.step(information.gradient[..., None])).max() < 0.01


def test_projection_equals_the_inverse_of_the_whole_matrix(untidy):
    information = Information(shared_fit(untidy), "cross_product")
    anchors = np.arange(12) >= 3
    shared = information.estimated(anchors)
    private = np.concatenate([np.stack([information.estimated(~anchors)] * 3), information.distributions], axis=2)
    whole = [np.hstack([shared, *(private[g] * (g == h) for h in range(3))]) for g in range(3)]
    covariance = np.linalg.pinv(sum(j.T @ h @ j for j, h in zip(whole, information.matrix, strict=True)))
    slopes = information.slots(0)

    _, variance = Projection(information.matrix, shared, private).estimates(slopes)

    assert_allclose(variance, [np.diag(slopes.T @ j @ covariance @ j.T @ slopes) for j in whole], rtol=1e-5)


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
