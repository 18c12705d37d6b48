"""One p-value for each item, from all its groups' tests. Each test gets a share of the item's alpha."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr, softmax

from itemdif.data import Array
from itemdif.detect.score_test.purification import Purified

SLOPE_SHARE = 0.1
STEP_SHARE = 0.1
"""Of an ordinal item's alpha. What slopes and steps leave tests shifts."""
EVEN_SHARE = 0.2
"""Of the alpha for shifts, spread evenly, so that a lone item with DIF is still found in any group."""
# The alternative that steers the rest: this share of a group's items is shifted one way, by one of these sizes.
_SHIFTED_SHARE, _SIZES = 0.15, np.array([0.25, 0.5, 1.0, 2.0])
_PRIOR_ODDS = 0.5
_LARGEST_LOG_RATIO = 20
"""So that one huge shift does not take the alpha from groups with several plain ones."""


class PValues(NamedTuple):
    """Arrays are (groups, items). A p-value is already divided by its share, so it is compared with the whole alpha."""

    shift: Array
    slope: Array
    steps: Array
    steps_chi2: Array
    steps_df: Array
    shift_shares: Array
    """(harder and easier, groups, items) of the one-sided tests of a shift."""

    @property
    def shape(self) -> Array:
        """The smaller of those of the slope and the steps."""
        return np.fmin(self.slope, self.steps)

    @property
    def item(self) -> Array:
        """(items,)"""
        return np.fmin.reduce(np.fmin(self.shift, self.shape), axis=0)


def p_values(purified: Purified) -> PValues:
    shift, slope, steps = purified.z[..., 0], purified.z[..., 1], purified.z[..., 2:]
    # Two groups give one test, seen from either side.
    repeats = np.where((purified.fit.sample.responses.answered > 0).sum(axis=0) == 2, 2, 1)

    def evenly(tested: Array) -> Array:
        return repeats / np.maximum(tested.sum(axis=0), 1)

    p_slope = _sidak(ndtr(-np.abs(slope)), SLOPE_SHARE * evenly(np.isfinite(slope)) / 2)
    df = np.isfinite(steps).sum(axis=2)
    chi2 = np.where(df > 0, np.nansum(steps**2, axis=2), np.nan)
    p_steps = _sidak(chdtrc(df, chi2), STEP_SHARE * evenly(df > 0))

    for_shifts = 1 - SLOPE_SHARE - STEP_SHARE * (df > 0).any(axis=0)
    steered = _steered(shift, purified.shift_se) * repeats
    shares = for_shifts * (EVEN_SHARE * evenly(np.isfinite(shift)) / 2 + (1 - EVEN_SHARE) * steered)
    return PValues(shift_p_values(shift, shares), p_slope, p_steps, chi2, df, shares)


def shift_p_values(z: Array, shares: Array) -> Array:
    return _sidak(ndtr(-np.abs(z)), np.where(z > 0, shares[0], shares[1]))


def _steered(z: Array, se: Array) -> Array:
    """(harder and easier, groups, items) shares that sum to 1 for each item, from the *other* items alone.

    Each is in proportion to the posterior probability that the group has items shifted in that direction.
    """
    tested = np.isfinite(z)
    signed = np.nan_to_num(np.stack([z, -z]))[..., None]
    mean = np.nan_to_num(_SIZES / se[..., None])
    log_ratio = np.logaddexp.reduce(mean * signed - mean**2 / 2, axis=-1) - np.log(len(_SIZES))
    log_ratio = np.minimum(log_ratio, _LARGEST_LOG_RATIO)
    evidence = np.logaddexp(np.log1p(-_SHIFTED_SHARE), np.log(_SHIFTED_SHARE) + log_ratio) * tested
    log_odds = evidence.sum(axis=2, keepdims=True) - evidence + np.log(_PRIOR_ODDS / (2 * len(z)))
    return softmax(np.where(tested, -np.logaddexp(0, -log_odds), -1e9), axis=(0, 1))


def _sidak(tail: Array, share: Array) -> Array:
    """Šidák's correction, for a test that gets `share` of the alpha."""
    with np.errstate(divide="ignore"):
        return -np.expm1(np.log1p(-tail) / share)
