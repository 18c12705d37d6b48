"""A mixture model for a block of a group's items that are shifted by about as much, where no single one need stand out.

A block that goes one way drags the link after it. It then hides itself, and the clean items seem to go the other way.
"""

from typing import NamedTuple

import numpy as np

from itemdif.data import Array
from itemdif.detect.score_test.efficient_scores import Shifts

_LINKS = np.linspace(-1.2, 1.2, 33)
"""How far the true link may lie from the current one, in SDs of ability."""
_SIZES = np.array([0.25, 0.4, 0.6, 0.9, 1.4])
"""Of a block's shifts in difficulty."""
_SPREAD = 0.15
"""The SD of a block's shifts, as a share of their mean."""
_SHARE = 0.2
"""Of the items that are in a block. A larger block is found too, but of two clusters the larger counts as clean."""
_PRIOR_ODDS = 0.5
"""That some group has a block."""
_SURE = 0.99
_MEMBER = 0.5
_OUTLIER_SHARE, _OUTLIER_SD = 0.02, 2.0
"""Any item may be far off for a reason of its own. Its density is flat, so that it has no pull on the link."""


class Mixture(NamedTuple):
    """Over a grid of links and of blocks, which are all harder, all easier, or half of each."""

    clean: Array
    """(links, items) the density of each item's place, were there no block."""
    with_block: Array
    """(blocks, links, items) the same with each block."""


def shifted_blocks(shifts: Shifts, slopes: Array) -> Array:
    """(groups, items) true for the items that are more likely in their group's block than not, if it surely has one."""
    blocks = np.zeros(shifts.estimate.shape, bool)
    # The grid's own coarseness counts as error.
    coarseness = (_LINKS[1] - _LINKS[0]) ** 2 / 12
    for group, known in enumerate(np.isfinite(shifts.estimate)):
        place, se = shifts.estimate[group, known] / slopes[known], shifts.se[group, known] / slopes[known]
        clean, with_block = mixture(place - _LINKS[:, None], se**2 + coarseness, _SIZES, _SHARE)
        log_likelihood, without = np.log(with_block).sum(axis=-1), np.log(clean).sum(axis=-1)
        total = np.logaddexp.reduce(log_likelihood, axis=None)
        log_odds = total - np.logaddexp.reduce(without) + np.log(_PRIOR_ODDS / len(blocks) / len(with_block))
        if log_odds > np.log(_SURE / (1 - _SURE)):
            is_clean = np.tensordot(np.exp(log_likelihood - total), (1 - _SHARE) * clean / with_block, axes=2)
            blocks[group, known] = 1 - is_clean > _MEMBER
    return blocks


def mixture(distance: Array, variance: Array, sizes: Array, share: float) -> Mixture:
    """`distance` (links, items) is from each link to each item's place, and `share` of the items are in the block."""
    clean = _density(distance, variance) + _OUTLIER_SHARE / np.sqrt(variance + _OUTLIER_SD**2)
    sizes = sizes[:, None, None]
    harder, easier = (_density(distance - sign * sizes, variance + (_SPREAD * sizes) ** 2) for sign in (1, -1))
    return Mixture(clean, (1 - share) * clean + share * np.concatenate([harder, easier, (harder + easier) / 2]))


def _density(distance: Array, variance: Array) -> Array:
    return np.exp(distance**2 * (-0.5 / variance)) / np.sqrt(variance)
