"""One p-value for each item, from all its groups' tests. Each test gets a share of the item's alpha."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit, ndtr, ndtri

from itemdif.data import Array
from itemdif.detect.score_test.purification import Purified

SLOPE_SHARE = 0.1
CURVE_SHARE = 0.1
"""Of an ordinal item's alpha tests its whole curve. What these two leave tests shifts, until other items steer it."""
FIXED_SHARE = 0.15
"""Of the alpha is never steered, so that a lone item is still found beside a group that has many."""
# The patterns that steer the rest: this share of a group's items departs in one way, by one of these sizes in logits.
_DEPARTING_SHARE, _SIZES = 0.15, np.array([0.25, 0.5, 1.0, 2.0])
_PRIOR_ODDS = 0.5
_NO_PATTERN = 0.1
"""The weight of the unsteered shares, against the patterns' probabilities. Weak evidence then moves little."""
_LARGEST_LOG_RATIO = 20
"""So that one huge shift does not take the alpha from groups with several plain ones."""
_SECOND_FINDING = 0.1
"""Beside a plainer departure, the steps are named only at this share of the alpha."""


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
    """Each group has five tests of an item: harder, easier, steeper, flatter and, if it is ordinal, the whole curve."""
    z = purified.z
    shift, slope, steps = z[..., 0], z[..., 1], z[..., 2:]
    # A shift or a slope has its own tests, so it is the other items' steps that speak for the whole curve.
    of_steps = -ndtri(np.clip(_tail(steps), 1e-300, 1 - 1e-9))
    shares = _steered(np.stack([shift, -shift, slope, -slope, of_steps]), purified.shifts.se)
    given = purified.fit.sample.responses.answered > 0
    of_shift, of_slope, (of_curve,) = np.split(_with_mirrors(shares, given), [2, 4])
    p_curve = np.where(np.isfinite(of_steps), _sidak(_tail(z), of_curve), np.nan)

    # The whole curve's p-value goes to the part that stands out most, if that part is significant by itself.
    tails = np.stack([_tail(z[..., :1]), _tail(z[..., 1:2]), _tail(steps)])
    is_plainest = tails == np.fmin.reduce(tails, axis=0)
    from_curve = np.where(is_plainest, np.maximum(p_curve, tails), np.nan)
    p_shift = np.fmin(one_sided_p_values(shift, of_shift), from_curve[0])
    p_slope = np.fmin(one_sided_p_values(slope, of_slope), from_curve[1])
    each_group = np.where(given.sum(axis=0) > 2, 1 / np.maximum(np.isfinite(of_steps).sum(axis=0), 1), 1)
    as_second = np.maximum(p_curve, _sidak(tails[2], _SECOND_FINDING * each_group))
    return PValues(p_shift, p_slope, np.fmin(as_second, from_curve[2]), *_chi2(steps), of_shift)


def one_sided_p_values(z: Array, shares: Array) -> Array:
    """`shares` are those of the test for a positive z, and for a negative one."""
    return _sidak(ndtr(-np.abs(z)), np.where(z > 0, shares[0], shares[1]))


def _chi2(z: Array) -> tuple[Array, Array]:
    """The sum of squares over the last axis, and its degrees of freedom. NaN where there is none."""
    df = np.isfinite(z).sum(axis=-1)
    return np.where(df > 0, np.nansum(z**2, axis=-1), np.nan), df


def _tail(z: Array) -> Array:
    chi2, df = _chi2(z)
    return chdtrc(df, chi2)


def _unsteered(tested: Array) -> Array:
    """(tests, groups, items) shares that are even over groups and directions."""
    for_slopes, for_curves = SLOPE_SHARE * tested[2].any(axis=0), CURVE_SHARE * tested[4].any(axis=0)
    for_shifts = 1 - for_slopes - for_curves
    by_test = np.stack([for_shifts / 2, for_shifts / 2, for_slopes / 2, for_slopes / 2, for_curves])
    return by_test[:, None] * tested / np.maximum(tested.sum(axis=1, keepdims=True), 1)


def _steered(z: Array, se: Array) -> Array:
    """(tests, groups, items) shares that sum to 1 for each item, from the *other* items' one-sided `z` alone.

    They follow the posterior probability that the group has several items that depart in that way.
    """
    tested = np.isfinite(z)
    unsteered = _unsteered(tested)
    mean = np.nan_to_num(_SIZES / se[..., None])
    log_ratio = np.logaddexp.reduce(mean * np.nan_to_num(z)[..., None] - mean**2 / 2, axis=-1) - np.log(len(_SIZES))
    log_ratio = np.minimum(log_ratio, _LARGEST_LOG_RATIO)
    evidence = np.logaddexp(np.log1p(-_DEPARTING_SHARE), np.log(_DEPARTING_SHARE) + log_ratio) * tested
    log_odds = evidence.sum(axis=2, keepdims=True) - evidence + np.log(_PRIOR_ODDS / (2 * z.shape[1]))
    weights = expit(log_odds) * tested + _NO_PATTERN * unsteered
    steered = weights / np.maximum(weights.sum(axis=(0, 1)), 1e-300)
    return FIXED_SHARE * unsteered + (1 - FIXED_SHARE) * steered


def _with_mirrors(shares: Array, given: Array) -> Array:
    """Where two groups alone were given an item, harder for one is easier for the other, so the two shares add up."""
    opposite = shares[[1, 0, 3, 2, 4]]
    of_the_other = opposite.sum(axis=1, keepdims=True) - opposite
    return shares + of_the_other * (given & (given.sum(axis=0) == 2))


def _sidak(tail: Array, share: Array) -> Array:
    """Šidák's correction, for a test that gets `share` of the alpha."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return -np.expm1(np.log1p(-tail) / share)
