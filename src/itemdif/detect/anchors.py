"""The items that are taken to be free of DIF."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from itemdif.data import Array
from itemdif.detect.score_test.alpha_shares import p_values
from itemdif.detect.score_test.purification import Purified
from itemdif.detect.wald_tests import wald2
from itemdif.errors import FitError
from itemdif.irt.fit import Fit

_FEWEST_ANCHORS, _LEAST_ANCHOR_SHARE = 3, 0.2
"""A shorter matching score is so unreliable that a difference in ability passes for DIF."""

CYCLED = "The search for anchors cycled, so the verdicts of borderline items are unsettled."


class Anchors(NamedTuple):
    """Score-matched methods match on `mask` plus the studied item. Both masks are (items,)."""

    mask: Array
    studied: Array
    note: str
    cycled: bool = False
    """Whether the search for them came back to an earlier set, and so never settled."""
    is_total_score: bool = False
    """Whether `mask` is only the whole test, which nobody takes to be free of DIF."""

    @property
    def trusted(self) -> Array:
        """(items,) true for the items that are taken to be free of DIF."""
        return self.mask & (not self.is_total_score)


def no_anchors(n_items: int) -> Anchors:
    everything = np.ones(n_items, bool)
    note = "No anchors: every item is tested, matched on the total score."
    return Anchors(everything, everything, note, is_total_score=True)


def total_score(n_items: int, reason: str) -> Anchors:
    """What is left where no anchors can be found."""
    note = f"No anchors could be chosen, as {reason}. People are matched on the total score."
    return no_anchors(n_items)._replace(note=note)


def declared_anchors(mask: Array) -> Anchors:
    if mask.all():
        raise FitError("every item is an anchor, so nothing is left to test")
    return Anchors(mask, ~mask, "The anchors were named in advance.")


def wald2_anchors(shared: Fit, alpha: float) -> Anchors:
    """The items that Wald-2 does not flag, or the second half of the test if it flags none."""
    chi2, df = wald2(shared, "cross_product").omnibus
    flagged = chdtrc(df[0], chi2[0]) <= alpha
    if flagged.all():
        raise FitError("Wald-2 flags every item, so the groups cannot be linked")
    if flagged.any():
        return Anchors(~flagged, flagged, "The anchors are the items that Wald-2 did not flag.")
    second_half = np.arange(len(flagged)) >= len(flagged) // 2
    return Anchors(second_half, ~second_half, "Wald-2 flagged no item, so the second half of the test is the anchor.")


def purified_anchors(purified: Purified, alpha: float) -> Anchors:
    """The items that the score test does not flag. Every item is still studied."""
    mask = ~(p_values(purified).item <= alpha)
    if mask.sum() < max(_FEWEST_ANCHORS, _LEAST_ANCHOR_SHARE * len(mask)):
        return total_score(len(mask), "the score test flags nearly every item")._replace(cycled=purified.cycled)
    note = "The anchors are the items that the score test does not flag."
    return Anchors(mask, np.ones(len(mask), bool), note, purified.cycled)
