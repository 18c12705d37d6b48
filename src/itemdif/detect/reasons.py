"""Why a classical detector has no result for an item, in words for its rows."""

from typing import Any

import numpy as np

from itemdif.data import MISSING, Array, Responses
from itemdif.detect.result import NOT_ADMINISTERED

PARTIAL_CREDIT = "this method does not apply to a partial credit item"
SURVEY = "this method cannot honour sampling weights or clusters"
UNMATCHED = "too few people of these groups share a booklet and a score and differ on this item"
ALIKE = "everyone answered this item alike"


def failures(
    responses: Responses, values: Array, studied: Array, *, otherwise: str = UNMATCHED, partial_credit: bool = False
) -> Any:
    """The reason for each NaN among `values`, which are (items,) over all groups or (focal groups, items).

    `partial_credit` says whether the method covers such items.
    """
    lost = np.isnan(values).reshape(-1, responses.n_items).any(axis=0) & studied
    if not lost.any():
        return otherwise
    reasons = np.full(values.shape, otherwise, object)
    for item in np.flatnonzero(lost):
        column = responses.scores[:, item]
        if np.count_nonzero(np.bincount(column[column != MISSING])) == 1:
            reasons[..., item] = ALIKE
    if not partial_credit:
        reasons[..., responses.max_scores > 1] = PARTIAL_CREDIT
    given = responses.answered > 0
    if values.ndim == 1:
        reasons[given.sum(axis=0) < 2] = f"{NOT_ADMINISTERED}: fewer than two groups were given this item"
    else:
        reasons[:, ~given[0]] = f"{NOT_ADMINISTERED} in the reference group"
        reasons[~given[1:]] = NOT_ADMINISTERED
    return reasons


def absent_groups(responses: Responses) -> Any:
    """(items,) a note on the groups that a test over all groups leaves out."""
    absent = responses.answered == 0
    if not absent.any():
        return ""
    names = np.array(responses.groups, object)
    return np.array([f"{NOT_ADMINISTERED} in {', '.join(names[gone])}" if gone.any() else "" for gone in absent.T])
