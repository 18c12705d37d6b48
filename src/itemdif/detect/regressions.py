"""The regressions that `logistic` and `glr` share: logistic for 0/1 items, and proportional odds for the others."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from itemdif.data import Array, Responses
from itemdif.detect.matching import Tables
from itemdif.stats.logistic import NestedModels
from itemdif.stats.proportional_odds import ProportionalOdds

Models: TypeAlias = NestedModels | ProportionalOdds


def regression_statistics(
    responses: Responses, tables: Tables, statistics: Callable[[Models], Array], by_pair: bool, ordinal: bool = True
) -> Array:
    """(..., comparisons, items) `statistics` of each item's models. Its last axis is the models' tables.

    There is one comparison of all groups, or `by_pair` one of each focal group with the reference. Without `ordinal`,
    such items get NaN.
    """
    if by_pair:
        counts = tables.counts.take([(0, focal) for focal in range(1, responses.n_groups)], axis=2)
    else:
        counts = tables.counts[:, :, None]
    n_items, n_comparisons = counts.shape[1:3]
    found = statistics(NestedModels(counts[:2].reshape(2, -1, *counts.shape[3:]), tables.standard_score))
    values = found.reshape(*found.shape[:-1], n_items, n_comparisons).astype(float)
    for position in np.flatnonzero(responses.max_scores[tables.items] > 1):
        own = counts[:, position]
        can_fit = ordinal and own.any()
        values[..., position, :] = statistics(ProportionalOdds(own, tables.standard_score)) if can_fit else np.nan
    return values.mT
