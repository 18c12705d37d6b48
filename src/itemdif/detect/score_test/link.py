"""How far the items agree on each group's place on the scale of ability."""

from typing import NamedTuple

import numpy as np

from itemdif.data import Array
from itemdif.detect.score_test.efficient_scores import Shifts

STANDS_OUT = 2.3
"""The |z| past which a pair disagrees with the link."""
_SAME_LINK = 0.3
"""In logits. In a huge sample every item stands out, yet those within this of a link still agree on it."""
_LEAST_AGREEING = 1 / 3
_PLAUSIBLE = 0.5
"""Of the items that tell two links apart, a rival needs this many for each one that backs the chosen link."""
_FEWEST_RIVALS = 2

NO_LINK = "too few items agree on the difference between the groups, so they cannot be linked"


class Link(NamedTuple):
    linked: Array
    """(groups,) false where too few items agree on the group's place."""
    rival: Array
    """(groups,) where another link is plausible, how much lower it puts the group's ability; else NaN."""


def judge_link(shifts: Shifts, slopes: Array, anchored: bool) -> Link:
    """A group is linked if a third of its items agree with the link, and no other link has as many behind it."""
    n_groups = len(shifts.estimate)
    linked, rival = np.ones(n_groups, bool), np.full(n_groups, np.nan)
    if anchored:
        return Link(linked, rival)
    for group, tested in enumerate(np.isfinite(shifts.estimate)):
        # Each item would have the group this much lower in ability, give or take its reach.
        place = shifts.estimate[group, tested] / slopes[tested]
        reach = np.maximum(STANDS_OUT * shifts.se[group, tested], _SAME_LINK) / np.abs(slopes[tested])
        linked[group], rival[group] = _judge_group(place, reach)
    if linked.sum() < 2:
        linked[:] = False
    return Link(linked, np.where(linked, rival, np.nan))


def _judge_group(place: Array, reach: Array) -> tuple[bool, float]:
    agrees = np.abs(place) <= reach
    if agrees.all():
        return True, np.nan
    # Each item that disagrees proposes a link of its own.
    backs = np.abs(place[~agrees, None] - place) <= reach
    for_rival, for_link = (backs & ~agrees).sum(axis=1), (~backs & agrees).sum(axis=1)
    linked = agrees.mean() >= _LEAST_AGREEING and for_rival.max() < agrees.sum()
    plausible = (for_rival >= _FEWEST_RIVALS) & (for_rival >= _PLAUSIBLE * for_link)
    if not plausible.any():
        return linked, np.nan
    # Of equally strong rivals the farthest counts, so that the order of the items does not.
    best = np.lexsort([np.abs(place[~agrees]), for_rival - for_link, plausible])[-1]
    backers = backs[best] & ~agrees
    return linked, float(np.average(place[backers], weights=reach[backers] ** -2))
