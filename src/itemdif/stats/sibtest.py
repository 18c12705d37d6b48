"""SIBTEST (Shealy and Stout, 1993), its ordinal form (Chang, Mazzeo and Roussos, 1996) and its crossing form.

The crossing test is Chalmers's (2018). Cells are kept, and the crossing is placed, by the rules of R's mirt.
"""

from typing import NamedTuple

import numpy as np

from itemdif.data import Array

_FEWEST_IN_A_CELL = 6
_LEAST_SHARE_FOR_THE_LINE = 0.01
_NO_VARIANCE = 1e-9


class Sibtest(NamedTuple):
    """Arrays shaped (items, focal groups). NaN marks no test."""

    beta: Array
    """The reference's mean score less the focal group's, at equal true scores."""
    chi2: Array
    crossing_beta: Array
    crossing_chi2: Array
    crossing_df: Array


def sibtest(counts: Array, reliability: Array, chance: Array) -> Sibtest:
    """`counts` is (categories, items, groups, forms, scores), by the score on the other anchors.

    `reliability` (items, groups, forms) is that score's, and scores under `chance` (items, forms) are left out.
    """
    score, category = np.arange(counts.shape[-1]), np.arange(len(counts))
    people = counts.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.tensordot(category, counts, 1) / people
        variance = (np.tensordot(category**2, counts, 1) - people * mean**2) / (people - 1)
        centre = (people @ score / people.sum(axis=-1))[..., None]
        true_score = centre + reliability[..., None] * (score - centre)

        both = people[:, :1] + people[:, 1:]
        lower, higher = _neighbours(both > 0)
        usable = (people >= _FEWEST_IN_A_CELL) & (variance > _NO_VARIANCE) & (reliability[..., None] > 0)
        kept = usable[:, :1] & usable[:, 1:] & (lower >= 0) & (higher < len(score))
        kept &= score >= chance[:, None, :, None]

        # Equal observed scores are unequal true scores when the groups differ, so each mean moves to their middle.
        middle = (true_score[:, :1] + true_score[:, 1:]) / 2
        reference = _mean_at(middle, mean[:, :1], true_score[:, :1], lower, higher)
        focal = _mean_at(middle, mean[:, 1:], true_score[:, 1:], lower, higher)
        kept &= np.isfinite(reference - focal)
        gap = np.where(kept, reference - focal, 0)
        weight = both * kept / (both * kept).sum(axis=(2, 3), keepdims=True)
        error = np.where(kept, (variance / people)[:, :1] + (variance / people)[:, 1:], 0)

        above = _above_the_crossing(gap, people)
        sides = np.stack([~above, above])
        betas = (sides * weight * gap).sum(axis=(3, 4))
        variances = (sides * weight**2 * error).sum(axis=(3, 4))
        beta = betas.sum(axis=0)
        crossing_chi2 = np.where(variances > 0, betas**2 / variances, 0).sum(axis=0)
        return Sibtest(
            beta,
            beta**2 / variances.sum(axis=0),
            np.abs(betas[0] - betas[1]),
            np.where(np.isnan(beta), np.nan, crossing_chi2),
            (variances > 0).sum(axis=0),
        )


def _neighbours(occupied: Array) -> tuple[Array, Array]:
    """The nearest occupied score below each score, or −1, and above it, or the number of scores."""
    n_scores = occupied.shape[-1]
    score = np.arange(n_scores)
    lower, higher = np.full(occupied.shape, -1), np.full(occupied.shape, n_scores)
    lower[..., 1:] = np.maximum.accumulate(np.where(occupied, score, -1), axis=-1)[..., :-1]
    higher[..., :-1] = np.minimum.accumulate(np.where(occupied, score, n_scores)[..., ::-1], axis=-1)[..., -2::-1]
    return lower, higher


def _mean_at(target: Array, mean: Array, true_score: Array, lower: Array, higher: Array) -> Array:
    """A group's mean in each cell, moved to the true score `target` along the line through the neighbouring cells.

    As in mirt, a neighbour in which the group has nobody counts as a mean of 0.
    """
    ends = np.clip([lower, higher], 0, mean.shape[-1] - 1)
    low, high = np.take_along_axis(np.nan_to_num(mean)[None], ends, axis=-1)
    low_true_score, high_true_score = np.take_along_axis(true_score[None], ends, axis=-1)
    return mean + (high - low) / (high_true_score - low_true_score) * (target - true_score)


def _above_the_crossing(gap: Array, people: Array) -> Array:
    """The scores past the point at which a weighted line through a form's gaps is zero (Li and Stout, 1996)."""
    score = np.arange(gap.shape[-1])
    reference, focal = people[:, :1], people[:, 1:]
    larger = np.maximum(reference, focal)
    is_common = larger > _LEAST_SHARE_FOR_THE_LINE * (reference + focal).sum(axis=-1, keepdims=True)
    weight = larger * (is_common & (reference > 0) & (focal > 0))
    weight = weight / weight.sum(axis=-1, keepdims=True)
    centre = weight @ score
    centred = score - centre[..., None]
    slope = np.vecdot(weight * centred, gap) / np.vecdot(weight, centred**2)
    crossing = centre - np.vecdot(weight, gap) / slope
    # To one significant digit, as in mirt.
    unit = 10 ** np.floor(np.log10(np.abs(crossing)))
    return score > (np.round(crossing / unit) * unit)[..., None]
