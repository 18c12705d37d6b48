"""The purified score test, itemdif's own detector. It is derived in docs/our-methods.md."""

from typing import Any

import numpy as np
from scipy.special import ndtr, softmax

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.anchors import CYCLED
from itemdif.detect.detector import detector
from itemdif.detect.result import DetectorResult
from itemdif.detect.rule import Rule

SLOPE_SHARE = 0.1
"""Of each item's alpha. The rest tests shifts in difficulty."""
EVEN_SHARE = 0.2
"""Of the alpha for shifts, spread evenly, so that a lone item with DIF is still found in any group."""
# The alternative that steers the rest: this share of a group's items is shifted one way, by one of these sizes.
_SHIFTED_SHARE, _SIZES = 0.15, np.array([0.25, 0.5, 1.0, 2.0])
_PRIOR_ODDS = 0.5


def _warnings(analysis: Analysis) -> list[str]:
    purified, warnings = analysis.purified(), []
    unlinked = [name for name, linked in zip(analysis.responses.groups, purified.linked, strict=True) if not linked]
    if unlinked:
        warnings.append(
            f"These groups cannot be linked to the others, and were not tested: {', '.join(unlinked)}. "
            "Too few of their items work as they do elsewhere."
        )
    if purified.cycled:
        warnings.append(CYCLED)
    return warnings


@detector(
    label="Score test",
    description="itemdif's purified score test, which compares each group with the others in difficulty and in slope",
    tests=("any",),
    group_tests=("uniform", "nonuniform"),
    against_reference=False,
    harder_sign=1,
    adjusts_over_groups=True,
    survey=True,
    rule=Rule("any"),
    rank=10,
    warnings=_warnings,
    by_default=True,
)
def score(analysis: Analysis) -> DetectorResult:
    """One verdict for each item (test `any`), and each group's evidence for a shift (`uniform`) and for a slope.

    A group's p-value is already divided by its share of the item's alpha, so the item's p-value is the smallest of
    them. `effect` is the z: positive where the item is harder, or steeper, for that group than for the others.
    """
    responses, purified = analysis.responses, analysis.purified()
    studied = analysis.undeclared
    location, slope = purified.location, purified.slope
    # Two groups give one test, seen from either side.
    repeats = np.where((responses.answered > 0).sum(axis=0) == 2, 2, 1)

    shares = _shares(location, purified.shift_se) * repeats
    p_location = _adjusted(ndtr(-np.abs(location)), (1 - SLOPE_SHARE) * np.where(location > 0, shares[0], shares[1]))
    even = repeats / np.maximum(2 * np.isfinite(slope).sum(axis=0), 1)
    p_slope = _adjusted(ndtr(-np.abs(slope)), SLOPE_SHARE * even)

    p_values, z = np.concatenate([p_location, p_slope]), np.concatenate([location, slope])
    best = np.lexsort([-np.nan_to_num(np.abs(z)), np.nan_to_num(p_values, nan=2)], axis=0)[:1]
    p_item, z_item = np.take_along_axis(p_values, best, 0)[0], np.take_along_axis(z, best, 0)[0]

    failure = np.where(purified.linked[:, None], "the data allow no test", "this group cannot be linked to the others")
    by_group: dict[str, Any] = {"df": 1, "studied": studied, "failure": failure}
    return DetectorResult.join(
        [
            DetectorResult.of("any", statistic=z_item**2, p_value=p_item, studied=studied),
            DetectorResult.of("uniform", statistic=location**2, effect=location, p_value=p_location, **by_group),
            DetectorResult.of("nonuniform", statistic=slope**2, effect=slope, p_value=p_slope, **by_group),
        ]
    )


def _shares(z: Array, se: Array) -> Array:
    """(harder and easier, groups, items) the shares of each item's alpha, from the *other* items alone."""
    tested = np.isfinite(z)
    signed = np.nan_to_num(np.stack([z, -z]))[..., None]
    mean = np.nan_to_num(_SIZES / se[..., None])
    log_ratio = np.logaddexp.reduce(mean * signed - mean**2 / 2, axis=-1) - np.log(len(_SIZES))
    # Capped, so that one huge shift does not take the alpha from groups with several plain ones.
    evidence = np.logaddexp(np.log1p(-_SHIFTED_SHARE), np.log(_SHIFTED_SHARE) + np.minimum(log_ratio, 20)) * tested
    log_odds = evidence.sum(axis=2, keepdims=True) - evidence + np.log(_PRIOR_ODDS / (2 * len(z)))
    steered = softmax(np.where(tested, -np.logaddexp(0, -log_odds), -1e9), axis=(0, 1))
    return EVEN_SHARE / np.maximum(2 * tested.sum(axis=0), 1) + (1 - EVEN_SHARE) * steered


def _adjusted(tail: Array, share: Array) -> Array:
    """Šidák's correction, for a one-sided test that gets `share` of the alpha."""
    return -np.expm1(np.log1p(-tail) / share)
