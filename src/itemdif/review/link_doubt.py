"""Which verdicts would change if a group were linked on another plausible set of items."""

import numpy as np

from itemdif.data import Array
from itemdif.detect.score_test.alpha_shares import one_sided_p_values, p_values
from itemdif.detect.score_test.gaps import Gaps
from itemdif.detect.score_test.purification import Purified
from itemdif.detect.score_test.trend import Trends


def depends_on_link(purified: Purified, gaps: Gaps, alpha: float, moderate: float) -> Array:
    """(items,) true where a rival link would change the flag, the listing for review, or who is disadvantaged.

    One group is moved at a time. A link moves no slope or step, so an item that is flagged for those stays flagged.
    """
    found, (shift, se) = p_values(purified), purified.shifts
    standing = _standing(shift * gaps.attenuation, found.shift, alpha, moderate)
    by_shape = (found.shape <= alpha).any(axis=0)
    has_third_group = (purified.fit.sample.responses.answered > 0).sum(axis=0) > 2
    changes = np.zeros(shift.shape[1], bool)
    for group in np.flatnonzero(np.isfinite(purified.link.rival)):
        moved = purified.link.rival[group] * purified.fit.slopes
        # The other items would steer the alpha towards the items that then depart, as they do now.
        shares = np.tile(found.shift_shares[:, group].max(axis=0), (2, 1))
        p_value = one_sided_p_values(purified.z[group, :, 0] - moved / se[group], shares)
        now = standing[group]
        then = _standing((shift[group] - moved) * gaps.attenuation[group], p_value, alpha, moderate)
        elsewhere = np.abs(np.delete(standing, group, axis=0)).max(axis=0) * has_third_group
        elsewhere = np.maximum(elsewhere, by_shape)
        changes |= np.maximum(np.abs(now), elsewhere) != np.maximum(np.abs(then), elsewhere)
        changes |= now * then < 0
    return changes


def trend_depends_on_link(trends: Trends, alpha: float, moderate: float) -> Array:
    """The same for the trends along a covariate."""
    moved = trends.shift - np.nan_to_num(trends.rival) * trends.fit.slopes
    now = _standing(trends.shift * trends.attenuation, trends.p_value, alpha, moderate)
    then = _standing(moved * trends.attenuation, trends.p_value_of(moved), alpha, moderate)
    return now != then


def _standing(shift: Array, p_value: Array, alpha: float, moderate: float) -> Array:
    """0 where a pair is not flagged, ±1 where it is, and ±2 where it is also at least moderate."""
    return np.where(p_value <= alpha, np.sign(shift) * (1 + (np.abs(shift) >= moderate)), 0)
