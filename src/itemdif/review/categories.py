"""The category of an item, and of each of its focal groups, from the flag and the size in log odds."""

import numpy as np

from itemdif.data import Array
from itemdif.detect.score_test.gaps import Gap, Gaps

NEGLIGIBLE, INCONCLUSIVE, MODERATE, LARGE = "negligible", "inconclusive", "moderate", "large"
FOR_REVIEW = (LARGE, MODERATE)


def item_category(flagged: bool, gap: Gap | None, cut_points: tuple[float, float]) -> str:
    """Empty where there is no size."""
    if gap is None:
        return ""
    moderate, large = cut_points
    if not flagged:
        reaches_large = max(gap.upper, -gap.lower, gap.size) >= large
        return INCONCLUSIVE if reaches_large else NEGLIGIBLE
    if gap.size >= large and gap.least_size >= moderate:
        return LARGE
    return MODERATE if gap.size >= moderate else NEGLIGIBLE


def pair_categories(gaps: Gaps, item: int, category: str, cut_points: tuple[float, float]) -> Array:
    """(groups,) of each group against the reference. None is above the `category` of its item.

    It is empty where the pair has no size, or where a group that the test does not single out may yet differ greatly.
    """
    moderate, large = cut_points
    named = gaps.shifted[:, item] | gaps.reshaped[:, item]
    # A group that the test does not single out has the shared curve.
    shift = np.where(named, gaps.shift[:, item], 0)
    by_shape = np.where(gaps.reshaped[:, item], gaps.size[:, item], 0)
    size = np.maximum(np.abs(shift - shift[0]), np.abs(by_shape - by_shape[0]))

    result = np.full(len(size), NEGLIGIBLE, object)
    result[~named & (np.maximum(gaps.upper[:, item], -gaps.lower[:, item]) >= large)] = ""
    if category in FOR_REVIEW:
        result[size >= moderate] = MODERATE
        result[size >= large] = category
    result[np.isnan(gaps.size[:, item] + gaps.size[0, item])] = ""
    widest = gaps.widest[item]
    if widest is not None and 0 in (widest.group, widest.against):
        result[max(widest.group, widest.against)] = category
    return result
