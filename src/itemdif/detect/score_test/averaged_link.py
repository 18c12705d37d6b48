"""Tests each shift against every link that the other items allow, and not only the one that purification settled on.

An item near the threshold is either freed or not, and moves the link by its whole weight. Where many are, the link
jumps with them, and its error is larger than the remaining items suggest.
"""

import numpy as np

from itemdif.data import Array
from itemdif.detect.score_test.blocks import mixture
from itemdif.detect.score_test.efficient_scores import Shifts

# Both are in SEs of a typical item's place. Blocks that lie farther out are no matter of doubt.
_SIZES = np.array([2.0, 3.0, 5.0])
_FARTHEST_LINK = 4.0
_N_LINKS = 21
_SHARE = 0.3
"""Of the items that are in a block."""
_PRIOR_ODDS = 3.0
"""That a group has a block, times the number of groups."""
_FEWEST_LINKING = 3
_LARGEST_WEIGHT = 0.5
"""Of one item in the link."""


def with_averaged_link(z: Array, shifts: Shifts, slopes: Array, freed: Array, usable: Array) -> Array:
    """(groups, items) the `z` of each shift. Pairs that are not `usable` keep theirs, and have no say in the link."""
    z = z.copy()
    for group, known in enumerate(usable & np.isfinite(z + shifts.se)):
        linking = ~freed[group, known]
        if linking.sum() < _FEWEST_LINKING:
            continue
        # With a negative slope `se` is negative, which gives z its sign back.
        place, se = shifts.estimate[group, known] / slopes[known], shifts.se[group, known] / slopes[known]
        distance, variance = _from_the_link(place, se**2, linking)
        link, link_variance = _link_from_the_others(distance, variance, _PRIOR_ODDS / len(z))
        # The place as z has it, which keeps the correction of its tail.
        moved = z[group, known] * se + distance - place - link
        z[group, known] = np.sign(se) * moved / np.sqrt(variance + link_variance)
    return z


def _from_the_link(place: Array, variance: Array, linking: Array) -> tuple[Array, Array]:
    """Each item's distance from the link of all `linking` items, and its variance were that link known.

    The arguments are those from the link of the *other* items, whose error they include.
    """
    weight = np.zeros(len(place))
    # An item's weight in the link and its variance depend on each other, and settle in a few rounds.
    for _ in range(3):
        precision = 1 / (variance * (1 - weight))
        weight = np.minimum(np.where(linking, precision, 1 / variance) / precision[linking].sum(), _LARGEST_WEIGHT)
    return place * (1 - weight * linking), variance * (1 - weight)


def _link_from_the_others(distance: Array, variance: Array, prior_odds: float) -> tuple[Array, Array]:
    """(items,) the posterior mean and variance of the link under the mixture model, given all items but that one."""
    typical_se, least_se = np.sqrt(np.median(variance)), np.sum(1 / variance) ** -0.5
    # The grid is finest near 0, where it must resolve the link of a long test.
    steps = np.linspace(-1, 1, _N_LINKS) * np.arcsinh(_FARTHEST_LINK * typical_se / least_se)
    links, widths = least_se * np.sinh(steps), np.cosh(steps)
    clean, with_block = mixture(distance - links[:, None], variance, _SIZES * typical_se, _SHARE)
    density = np.concatenate([clean[None], with_block])
    log_posterior = np.log(density).sum(axis=-1) + np.log(widths)
    log_posterior[1:] += np.log(prior_odds / len(with_block))
    posterior = np.exp(log_posterior - log_posterior.max())
    without_each = (posterior[..., None] / density).sum(axis=0)
    without_each /= without_each.sum(axis=0)
    mean = links @ without_each
    return mean, links**2 @ without_each - mean**2
