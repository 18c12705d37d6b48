"""How far the items agree on each group's place on the scale of ability."""

from typing import NamedTuple

import numpy as np

from itemdif.data import Array
from itemdif.detect.score_test.efficient_scores import Shifts

STANDS_OUT = 2.3
"""The |z| past which a pair disagrees with the link."""
_ON_A_LINK = 0.3
"""In logits. In a huge sample every item stands out, yet those within this of a link still agree on it."""
_NEAR_A_LINK = 0.5
"""Links that lie closer than this leave small verdicts in doubt, and are no reason to give none."""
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
        by_chance, per_logit = STANDS_OUT * shifts.se[group, tested], 1 / np.abs(slopes[tested])
        linked[group] = _has_link(place, np.maximum(by_chance, _NEAR_A_LINK) * per_logit)
        rival[group] = _best_rival(place, np.maximum(by_chance, _ON_A_LINK) * per_logit)
    if linked.sum() < 2:
        linked[:] = False
    return Link(linked, np.where(linked, rival, np.nan))


def _has_link(place: Array, reach: Array) -> bool:
    agrees = np.abs(place) <= reach
    _, for_rival, _ = _rivals(place, reach)
    return bool(agrees.mean() >= _LEAST_AGREEING and for_rival.max(initial=0) < agrees.sum())


def _best_rival(place: Array, reach: Array) -> float:
    links, for_rival, for_link = _rivals(place, reach)
    plausible = (for_rival >= _FEWEST_RIVALS) & (for_rival >= _PLAUSIBLE * for_link)
    if not plausible.any():
        return np.nan
    # Of equally strong rivals the farthest counts, so that the order of the items does not.
    return float(links[np.lexsort([np.abs(links), for_rival - for_link, plausible])[-1]])


def _rivals(place: Array, reach: Array) -> tuple[Array, Array, Array]:
    """The links that the disagreeing items propose, and how many items back only that link, and only the chosen one."""
    agrees = np.abs(place) <= reach
    # An item proposes the mean place of the disagreeing items around it.
    weights = (np.abs(place[~agrees, None] - place) <= reach) * ~agrees / reach**2
    links = weights @ place / weights.sum(axis=1)
    backs = np.abs(links[:, None] - place) <= reach
    return links, (backs & ~agrees).sum(axis=1), (~backs & agrees).sum(axis=1)
