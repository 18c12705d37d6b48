"""A group's fitted curve as a shift from the shared one, plus a change of shape that averages to nothing."""

from typing import NamedTuple

import numpy as np

from itemdif.data import Array
from itemdif.irt.fit import Fit
from itemdif.irt.items import SLOPE
from itemdif.stats.gram_schmidt import standardizing

_SMALL_SHIFT = 1e-4


class Shapes(NamedTuple):
    """The gap between two curves is taken in log odds, at each threshold and ability."""

    shift: Array
    """(groups, items) the mean of the gap, positive where the group scores lower."""
    sizes: Array
    """(groups, items, ways less the shift). Their squares add up to the variance of the gap about its mean."""
    directions: Array
    """(reshaped pairs, slots, ways less the shift) the change in the item's parameters for each unit of `sizes`."""


def fitted_shapes(fit: Fit) -> Shapes:
    layout, reshaped = fit.layout, fit.parameters.reshaped
    group, item = np.nonzero(reshaped)
    ways = layout.departures[item]
    # How each way of departing moves each threshold's log odds at each node.
    moves = ways[:, SLOPE, :, None, None] * fit.nodes + ways[:, layout.intercepts].swapaxes(1, 2)[..., None]
    weighted = moves * _overlap(fit, group, item)[:, None]
    combinations = standardizing(np.einsum("rwsn,rvsn->rwv", weighted, moves), 1e-9)

    slope, intercepts, _ = layout.named(fit.by_group[group, item] - fit.shared_values[item])
    gap = slope[:, None, None] * fit.nodes + intercepts[..., None]
    coordinates = np.vecdot(combinations, np.einsum("rwsn,rsn->rw", weighted, gap)[:, None])
    shift, sizes = fit.shifts, np.zeros((*reshaped.shape, layout.top_score))
    shift[reshaped], sizes[reshaped] = coordinates[:, 0], coordinates[:, 1:]
    return Shapes(shift, sizes, ways @ combinations[:, 1:].swapaxes(1, 2))


def attenuation(fit: Fit, shift: Array) -> Array:
    """(groups, items) the gap in the log odds of a right answer, as a share of the gap at the item's threshold.

    It is 1 but for items with guessing. Near its asymptote, such an item can shift far while few answers change.
    """
    result = np.ones(shift.shape)
    group, item = np.nonzero(np.isfinite(shift) & fit.layout.guesses)
    if not len(item):
        return result
    layout, shared = fit.layout.repeated(item), fit.shared_values[item]
    # The share has a limit as a shift tends to 0, which a small one stands for.
    unfitted = np.where(fit.parameters.own, 0, shift + np.copysign(_SMALL_SHIFT, shift))[group, item]
    own = fit.by_group[group, item] + fit.layout.harder[item] * unfitted[:, None]
    slope, intercepts, _ = layout.named(own - shared)
    at_threshold = slope[:, None] * fit.nodes + intercepts
    in_logs = layout.curves(own, fit.nodes).logs - layout.curves(shared, fit.nodes).logs
    in_answers = in_logs[:, 1] - in_logs[:, 0]
    weights = _overlap(fit, group, item)[:, 0]
    whole = np.vecdot(weights, np.abs(at_threshold))
    result[group, item] = np.vecdot(weights, np.abs(in_answers)) / np.maximum(whole, 1e-300)
    return result


def _overlap(fit: Fit, group: Array, item: Array) -> Array:
    """(pairs, thresholds, nodes) weights that sum to 1: how well the group can be compared with the others there.

    So a gap counts where both sides have people whose answers could go either way, and not where a curve is guessed at.
    """
    items, place = np.unique(item, return_inverse=True)
    at_least = np.cumsum(fit.curves.probability[:, ::-1], axis=1)[:, ::-1]
    per_answer = np.maximum(at_least * (1 - at_least), 0)[fit.parameters.rows[:, items]]
    information = per_answer * fit.by_pair(fit.counts.given)[:, items, None]
    ours, everyone = information[group, place], information.sum(axis=0)[place]
    weights = ours * np.maximum(everyone - ours, 0) / np.maximum(everyone, 1e-300)
    return weights / np.maximum(weights.sum(axis=(1, 2), keepdims=True), 1e-300)
