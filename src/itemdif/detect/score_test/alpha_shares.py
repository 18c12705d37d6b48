"""One p-value for each item, from all its groups' tests. Each test gets a share of the item's alpha."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit, ndtr

from itemdif.data import Array
from itemdif.detect.score_test.purification import Purified

SLOPE_SHARE = 0.15
CURVE_SHARE = 0.15
"""Of an ordinal item's alpha tests its whole curve. What these two leave tests shifts, until other items steer it."""
_UNSTEERED = 0.3
"""The weight of those shares against the patterns' probabilities, so that a lone item is still found beside many."""

_DEPARTING = 0.25
"""Of a group's items depart, if it has a pattern."""
_TYPICAL_Z = 3.0
"""Of an item that departs in a known direction."""
_WIDER_VARIANCE = 3.0
"""Of the z of an item that departs in an unknown direction."""
_LARGEST_Z = 6.0
"""So that one huge departure does not take the alpha from groups with several plain ones."""
_SECOND_FINDING = 0.1
"""Beside a plainer departure, the steps are named only at this share of the alpha."""


class _Pattern(NamedTuple):
    """A way in which several of a group's items depart."""

    prior_odds: float
    """Against no pattern, times the number of groups."""
    shares: tuple[float, ...]
    """Of the tests that it calls for: harder, easier, steeper, flatter, any curve, and a curve like the others'."""


_PATTERNS = {
    "harder": _Pattern(0.8, (1, 0, 0, 0, 0, 0)),
    "easier": _Pattern(0.8, (0, 1, 0, 0, 0, 0)),
    "harder or easier": _Pattern(0.5, (0.5, 0.5, 0, 0, 0, 0)),
    "all scattered": _Pattern(0.6, (0.5, 0.5, 0, 0, 0, 0)),
    "steeper": _Pattern(0.2, (0, 0, 1, 0, 0, 0)),
    "flatter": _Pattern(0.2, (0, 0, 0, 1, 0, 0)),
    "steeper or flatter": _Pattern(0.02, (0, 0, 0.5, 0.5, 0, 0)),
    "other curves": _Pattern(0.4, (0, 0, 0, 0, 0.3, 0.7)),
}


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
    """Each group has four tests of an item: harder, easier, steeper and flatter. Two more test an ordinal curve."""
    z = purified.z
    shift, slope, steps = z[..., 0], z[..., 1], z[..., 2:]
    has_steps = np.isfinite(steps).sum(axis=-1) > 0
    given = purified.fit.sample.responses.answered > 0
    shares = _steered(z, np.stack([*np.isfinite([shift, shift, slope, slope]), has_steps, has_steps]))
    of_shift, of_slope, (of_curve, of_alike) = np.split(_with_mirrors(shares, given), 3)
    p_curve = np.fmin(_sidak(_tail(z), of_curve), _sidak(ndtr(-_like_the_others(z, has_steps)), of_alike))
    p_curve[~has_steps] = np.nan

    # The whole curve's p-value goes to the part that stands out most, and to the shift only if that is significant too.
    tails = np.stack([_tail(z[..., :1]), _tail(z[..., 1:2]), _tail(steps)])
    is_plainest = tails == np.fmin.reduce(tails, axis=0)
    from_curve = np.where(is_plainest, p_curve, np.nan)
    p_shift = np.fmin(one_sided_p_values(shift, of_shift), np.maximum(from_curve[0], tails[0]))
    p_slope = np.fmin(one_sided_p_values(slope, of_slope), from_curve[1])
    each_group = np.where(given.sum(axis=0) > 2, 1 / np.maximum(has_steps.sum(axis=0), 1), 1)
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
    none = np.zeros(len(for_shifts))
    by_test = np.stack([for_shifts / 2, for_shifts / 2, for_slopes / 2, for_slopes / 2, for_curves, none])
    return by_test[:, None] * tested / np.maximum(tested.sum(axis=1, keepdims=True), 1)


def _steered(z: Array, tested: Array) -> Array:
    """(tests, groups, items) shares that sum to 1 for each item, from the *other* items' `z` alone.

    They follow the posterior probability of each group's pattern.
    """
    prior_odds = np.array([pattern.prior_odds for pattern in _PATTERNS.values()]) / len(z)
    called_for = np.array([pattern.shares for pattern in _PATTERNS.values()])
    ratios = _likelihood_ratios(z)
    applies = np.tensordot(called_for, tested, axes=1) > 0
    evidence = np.log([ratios[name] for name in _PATTERNS]) * applies
    from_the_others = evidence.sum(axis=2, keepdims=True) - evidence
    log_odds = np.where(applies, from_the_others + np.log(prior_odds)[:, None, None], -np.inf)
    probability = np.exp(log_odds - np.logaddexp.reduce(log_odds, axis=0, initial=0))
    weights = np.tensordot(called_for.T, probability, axes=1) * tested + _UNSTEERED * _unsteered(tested)
    return weights / np.maximum(weights.sum(axis=(0, 1)), 1e-300)


def _likelihood_ratios(z: Array) -> dict[str, Array]:
    """(groups, items) how much likelier each pair's z's are under each pattern than under none."""
    shift, slope = np.clip(np.nan_to_num([z[..., 0], z[..., 1]]), -_LARGEST_Z, _LARGEST_Z)
    harder, easier, steeper, flatter = np.exp(_TYPICAL_Z * np.stack([shift, -shift, slope, -slope]) - _TYPICAL_Z**2 / 2)
    any_shift = _ratio_for_any_direction(z[..., :1])
    if_departing = {
        "harder": harder,
        "easier": easier,
        "harder or easier": (harder + easier) / 2,
        # Another slope also makes an item harder or easier, unless the curves cross amid the group.
        "steeper": steeper * any_shift,
        "flatter": flatter * any_shift,
        "steeper or flatter": (steeper + flatter) / 2 * any_shift,
        "other curves": _ratio_for_any_direction(z),
    }
    ratios = {name: 1 - _DEPARTING + _DEPARTING * ratio for name, ratio in if_departing.items()}
    return ratios | {"all scattered": any_shift}


def _ratio_for_any_direction(z: Array) -> Array:
    """The likelihood ratio for all z's on the last axis having a wider variance than 1."""
    log_ratios = (np.minimum(z**2, _LARGEST_Z**2) * (1 - 1 / _WIDER_VARIANCE) - np.log(_WIDER_VARIANCE)) / 2
    return np.exp(np.minimum(np.nansum(log_ratios, axis=-1), _LARGEST_Z**2))


def _like_the_others(z: Array, has_steps: Array) -> Array:
    """(groups, items) the z of each ordinal item along the mean departure of the group's *other* ordinal items.

    Each of those counts by its probability of departing. One direction takes one degree of freedom, not one a step.
    """
    departs = expit(np.log(_ratio_for_any_direction(z) * _DEPARTING / (1 - _DEPARTING))) * has_steps
    known = np.nan_to_num(z)
    weighted = departs[..., None] * known
    direction = (weighted.sum(axis=1, keepdims=True) - weighted) * np.isfinite(z)
    return np.vecdot(direction, known) / np.maximum(np.linalg.norm(direction, axis=-1), 1e-300)


def _with_mirrors(shares: Array, given: Array) -> Array:
    """Where two groups alone were given an item, harder for one is easier for the other, so the two shares add up."""
    opposite = shares[[1, 0, 3, 2, 4, 5]]
    of_the_other = opposite.sum(axis=1, keepdims=True) - opposite
    return shares + of_the_other * (given & (given.sum(axis=0) == 2))


def _sidak(tail: Array, share: Array) -> Array:
    """Šidák's correction, for a test that gets `share` of the alpha."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return -np.expm1(np.log1p(-tail) / share)
