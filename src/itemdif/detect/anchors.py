"""The items that are taken to be free of DIF."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from itemdif.data import Array
from itemdif.detect.purify import Purified
from itemdif.detect.wald_tests import wald2
from itemdif.errors import FitError
from itemdif.irt.fit import Fit

CYCLED = "The search for anchors cycled, so the verdicts of borderline items are unsettled."


class Anchors(NamedTuple):
    """Score-matched methods match on `mask` plus the studied item. Both masks are (items,)."""

    mask: Array
    studied: Array
    note: str
    cycled: bool = False
    """Whether the search for them came back to an earlier set, and so never settled."""


def no_anchors(n_items: int) -> Anchors:
    everything = np.ones(n_items, bool)
    return Anchors(everything, everything, "No anchors: every item is tested, matched on the total score.")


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


def purified_anchors(purified: Purified) -> Anchors:
    """The items in which no group stands out. With many groups few such items remain, so the calmest third is kept."""
    departure = np.nan_to_num(np.abs(purified.location)).max(axis=0)
    mask = ~purified.freed.any(axis=0) | (departure <= np.quantile(departure, 1 / 3, method="higher"))
    note = "The anchors are the items that stood out least in the purified score tests."
    if purified.cycled:
        note += " The search cycled, and stopped at the first set that came back."
    return Anchors(mask, np.ones(len(mask), bool), note, purified.cycled)
