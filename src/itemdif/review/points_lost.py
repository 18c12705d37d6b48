"""The points that a group loses through DIF, and their interval. docs/impact-and-covariates.md gives the reasons."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, ndtr, softmax

from itemdif.data import Array
from itemdif.review.model import VerdictModel

# The tests that the interval allows for: these shares of the items are fair, harder and easier, by log odds of this
# mean and SD. Every combination is equally likely beforehand.
_SHARES = np.array([[0.7, 0.3, 0], [0.7, 0, 0.3], [0.7, 0.15, 0.15]])
_MEANS = np.array([0.35, 0.6, 1.0])
_SDS = np.array([0.2, 1.5])
_LINKS = np.linspace(-7, 7, 29)
"""The other places that the group may have on the scale of ability, in standard errors."""
_STEP = 0.01
"""In log odds, of a central difference."""
_TINY = 1e-12


class ItemShifts(NamedTuple):
    """(items,) one group against the reference, on every item that it was given, flagged or not."""

    shift: Array
    """In log odds."""
    variance: Array
    worth: Array
    """The points that one unit of `shift` costs."""
    slope: Array
    is_anchor: Array


def points_lost(model: VerdictModel) -> Array:
    """(groups,) what a group's people would score on the reference's curves, less what they score on their own."""
    gap = (model.item_curves[0] - model.item_curves) * _compared(model)[..., None]
    return np.vecdot(gap.sum(axis=1), model.density)


def item_shifts(model: VerdictModel, test_se: Array, anchors: Array) -> list[ItemShifts]:
    """For each focal group. `test_se` (groups, items) is the score test's, which knows the sample design."""
    fit, layout = model.fit, model.fit.layout
    given, scored = fit.by_pair(fit.counts.given), fit.by_pair(fit.counts.scored)
    answers = np.maximum(given.sum(axis=2), _TINY)

    def mean(curves: Array) -> Array:
        return np.vecdot(curves, given) / answers

    def moved(by: float) -> Array:
        return np.stack([model.expected_points(values + by * layout.harder, fit.nodes) for values in model.values])

    above_lowest = model.points[:, 1:] - model.points[:, :1]
    observed = model.points[:, 0] + np.vecdot(scored.sum(axis=3), above_lowest) / answers
    worth = np.maximum(mean(moved(-_STEP) - moved(_STEP)) / (2 * _STEP), _TINY)
    squares = np.stack(
        [np.einsum("js,jsn->jn", model.points**2, layout.probabilities(values, fit.nodes)) for values in model.values]
    )
    variance = np.maximum(mean(squares - model.item_curves**2), _TINY) / answers / worth**2
    variance *= _design_effect(variance, test_se)[:, None]

    # What the model left on the shared curve still shows in the residuals.
    was_given = model.responses.answered > 0
    residual = np.where(was_given, (mean(model.item_curves) - observed) / worth, 0)
    shift = mean(model.item_curves[0] - model.item_curves) / worth + residual - residual[0]
    variance += np.where(was_given[0], variance[0], _of_others(variance))
    return [
        ItemShifts(shift[at, own], variance[at, own], worth[at, own], fit.slopes[own], anchors[own])
        for at, own in enumerate(_compared(model))
        if at > 0
    ]


def interval(items: ItemShifts, alpha: float) -> tuple[float, float]:
    """The posterior limits of the points lost, where most items are fair and nothing says which.

    An interval from the flagged items alone would miss the small shifts, and the error that they put into the link.
    """
    shift, variance, worth, slope, is_anchor = items
    link_se = (slope**2 / variance).sum() ** -0.5
    # The axes are link, mean, SD, shares, direction (fair, harder or easier) and item.
    linked = (shift - link_se * _LINKS[:, None] * slope)[:, None, None, None, None]
    direction = np.array([[0], [1], [-1]])
    mean, spread = _MEANS[:, None, None, None, None] * direction, (_SDS[:, None, None, None] * direction) ** 2
    shares = np.where(is_anchor, direction == 0, _SHARES[..., None])

    with np.errstate(divide="ignore"):
        joint = np.log(shares) + _log_normal(linked - mean, variance + spread)
    weights, chance = softmax(logsumexp(joint, axis=-2).sum(axis=-1)), softmax(joint, axis=-2)

    trust = spread / (spread + variance)
    size = mean + trust * (linked - mean)
    expected = (chance * size).sum(axis=-2)
    unsure = (chance * (trust * variance + size**2)).sum(axis=-2) - expected**2
    centre, sd = expected @ worth, np.sqrt(np.maximum(unsure @ worth**2, _TINY))

    def quantile(level: float) -> float:
        lowest, highest = (centre - 10 * sd).min(), (centre + 10 * sd).max()
        return float(brentq(lambda limit: (weights * ndtr((limit - centre) / sd)).sum() - level, lowest, highest))

    return quantile(alpha / 2), quantile(1 - alpha / 2)


def _compared(model: VerdictModel) -> Array:
    """(groups, items) true where the group and some other were given the item.

    On an item that the reference was not given, it has the curve that the others share.
    """
    given = model.responses.answered > 0
    return given & (given.sum(axis=0) > 1)


def _design_effect(variance: Array, test_se: Array) -> Array:
    """(groups,) how much larger the score test's variances are than those for known abilities and slopes."""
    ratios = np.ma.masked_invalid(test_se**2 / (variance + _of_others(variance)))
    return np.maximum(np.ma.median(ratios, axis=1).filled(1), 1)


def _of_others(variance: Array) -> Array:
    """(groups, items) the variance of all the other groups' estimates, pooled."""
    return 1 / np.maximum((1 / variance).sum(axis=0) - 1 / variance, _TINY)


def _log_normal(deviation: Array, variance: Array) -> Array:
    return -0.5 * (deviation**2 / variance + np.log(variance))
