"""The RMSD between pseudo-observed and fitted curves, and its distribution when no item has DIF."""

import numpy as np

from itemdif.data import MISSING, Array
from itemdif.errors import FitError
from itemdif.irt.fit import Fit, fit
from itemdif.irt.information import Information
from itemdif.irt.model import draw_scores
from itemdif.irt.projection import Projection
from itemdif.irt.sample import REAL, Sample

DRAWS = 199
# Past this many answers the large-sample form is accurate, and refits are slow.
_MOST_ANSWERS_TO_REFIT = 150_000


def category_rmsd(shared: Fit) -> Array:
    """(groups, items, top score + 1) for each score, weighted by the group's fitted normal density."""
    counts, shape = shared.counts, (*shared.parameters.rows.shape, -1, len(shared.nodes))
    residual = counts.scored / np.maximum(counts.given[:, None], 1e-300) - shared.curves.probability
    return np.sqrt(_mean_squares(residual.reshape(shape), np.exp(shared.log_density)[:, None, :, None]))


def item_rmsd(shared: Fit) -> Array:
    """(groups, items) the root mean square over an item's scores; NaN where the group was not given the item."""
    responses = shared.sample.responses
    squares = (category_rmsd(shared) ** 2).sum(axis=2) / (responses.max_scores + 1)
    return np.where(responses.answered > 0, np.sqrt(squares), np.nan)


def null_rmsd(shared: Fit, rng: np.random.Generator) -> Array:
    """(draws, groups, items) RMSDs under the fitted model."""
    responses = shared.sample.responses
    if responses.is_survey or responses.answered.sum() > _MOST_ANSWERS_TO_REFIT:
        return _large_sample(shared, rng)
    return _refitted(shared, rng)


def _mean_squares(residual: Array, density: Array) -> Array:
    """From the residuals of the scores above 0, (..., S, nodes). That of 0 is minus their sum."""
    every = np.concatenate([residual.sum(axis=-2, keepdims=True), residual], axis=-2)
    return (every**2 @ density)[..., 0]


def _refitted(shared: Fit, rng: np.random.Generator) -> Array:
    """A parametric bootstrap. The same people, in their groups and booklets, answer anew."""
    responses, bank = shared.sample.responses, shared.bank()
    draws = []
    for _ in range(DRAWS):
        theta = rng.normal(shared.mean[responses.group], shared.sd[responses.group])
        scores = np.where(responses.scores == MISSING, responses.scores, draw_scores(bank, theta, rng))
        redrawn = responses.with_scores(scores)
        try:
            draws.append(item_rmsd(fit(Sample(redrawn), shared.parameters.spec, shared, tolerance=0.1)))
        except FitError:
            continue
    if len(draws) < 0.95 * DRAWS:
        raise FitError(f"{DRAWS - len(draws)} of the {DRAWS} fits that simulate the RMSD cutoffs failed")
    return np.array(draws)


def _large_sample(shared: Fit, rng: np.random.Generator) -> Array:
    """A multiplier bootstrap: each person's, or cluster's, part of the residual curves takes a random sign.

    One scoring step stands in for the refit. By the information identity, a step changes a sum over people as if each
    person's multiplier had fallen by their gradient times that step.
    """
    responses, sample = shared.sample.responses, shared.sample
    n_groups, n_items = responses.answered.shape
    unit = np.arange(len(responses.group)) if responses.cluster is None else responses.cluster
    signs = rng.integers(2, size=(unit.max() + 1, DRAWS), dtype=np.int8) * np.int8(2) - np.int8(1)

    information = Information(shared, "fisher")
    gradients = np.zeros((n_groups, information.size, DRAWS))
    for block, _, local, each in information.by_person():
        gradients[block.group, local] += (each * block.weights) @ signs[unit[block.people]].astype(REAL)
    estimated = information.estimated(np.ones(n_items, bool))
    step = Projection(information.matrix, estimated, information.distributions).step(gradients)

    shape = (n_groups, n_items, shared.layout.top_score, -1)
    probability = shared.curves.probability.reshape(shape)
    given = np.maximum(shared.counts.given, 1e-300).reshape(n_groups, n_items, 1, -1)
    result = np.empty((DRAWS, n_groups, n_items))
    remaining = np.bincount([block.group for block in sample.blocks])
    sums = np.zeros((*probability.shape[1:], DRAWS))
    for block, posterior, local, each in information.by_person():
        g = block.group
        multipliers = signs[unit[block.people]] - each.T @ step[g, local].astype(REAL)
        terms = np.stack([block.design * node @ multipliers for node in posterior], axis=1)
        sums[block.item, block.step] += terms[: len(block.item)]
        sums[block.partial] -= probability[g, block.partial, ..., None] * terms[len(block.item) : -1, None]
        sums[block.always] -= probability[g, block.always, ..., None] * terms[-1]
        remaining[g] -= 1
        if not remaining[g]:
            squares = _mean_squares(np.moveaxis(sums, -1, 0) / given[g], np.exp(shared.log_density[g])[:, None])
            result[:, g] = np.sqrt(squares.sum(axis=2) / (responses.max_scores + 1))
            sums[:] = 0
    return np.where(responses.answered > 0, result, np.nan)
