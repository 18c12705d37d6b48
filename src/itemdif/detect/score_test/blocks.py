"""Finds a block of a group's items that are shifted by about as much, where no single one need stand out.

A block that goes one way drags the link after it. It then hides itself, and the clean items seem to go the other way.
"""

import numpy as np
from scipy.special import logsumexp

from itemdif.data import Array
from itemdif.detect.score_test.efficient_scores import Shifts

_LINKS = np.linspace(-1, 1, 41)
"""How far the true link may lie from the current one, in SDs of ability."""
_SIZES = np.array([0.2, 0.3, 0.45, 0.7, 1.0, 1.5])
"""Of a block's shifts in difficulty. They may all be up, all down, or half of each."""
_SPREAD = 0.25
"""The SD of a block's shifts, as a share of their mean."""
_SHARES = np.array([0.15, 0.25, 0.35])
"""Of the items that are in the block."""
_PRIOR_ODDS = 0.5
"""That some group has a block."""
_SURE = 0.99
_MEMBER = 0.7
_OUTLIER_SHARE, _OUTLIER_SD = 0.02, 2.0
"""Any item may be far off for a reason of its own."""


def shifted_blocks(shifts: Shifts, slopes: Array) -> Array:
    """(groups, items) true for the items that are more likely in their group's block than not, if it surely has one."""
    blocks = np.zeros(shifts.estimate.shape, bool)
    for group, known in enumerate(np.isfinite(shifts.estimate)):
        place, se = shifts.estimate[group, known] / slopes[known], shifts.se[group, known] / np.abs(slopes[known])
        log_odds, membership = _posterior(place, se)
        if log_odds + np.log(_PRIOR_ODDS / len(blocks)) > np.log(_SURE / (1 - _SURE)):
            blocks[group, known] = membership > _MEMBER
    return blocks


def _posterior(place: Array, se: Array) -> tuple[float, Array]:
    """The log Bayes factor for a block, and each item's probability of being in it, over a grid of links and blocks."""
    distance = place - _LINKS[:, None]
    # The grid's own coarseness counts as error.
    variance = se**2 + (_LINKS[1] - _LINKS[0]) ** 2 / 12
    clean = _density(distance, variance) + _OUTLIER_SHARE * _density(distance, variance + _OUTLIER_SD**2) + 1e-300
    sizes, shares = _SIZES[:, None, None], _SHARES[:, None, None, None]
    harder, easier = (_density(distance - sign * sizes, variance + (_SPREAD * sizes) ** 2) for sign in (1, -1))
    shifted = shares * np.concatenate([harder, easier, (harder + easier) / 2])
    either = (1 - shares) * clean + shifted
    with_block, without = np.log(either).sum(axis=-1), np.log(clean).sum(axis=-1)
    total = logsumexp(with_block)
    membership = np.tensordot(np.exp(with_block - total), shifted / either, axes=3)
    return float(total - np.log(with_block[..., 0].size) - logsumexp(without)), membership


def _density(distance: Array, variance: Array) -> Array:
    return np.exp(-0.5 * distance**2 / variance) / np.sqrt(variance)
