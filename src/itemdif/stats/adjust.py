"""Adjustment of p-values for multiple tests."""

import numpy as np

from itemdif.data import Array


def holm(p_values: Array) -> Array:
    """Holm's (1979) step-down adjustment along the last axis. A NaN is no test: it stays and is not counted."""
    order = np.argsort(p_values, axis=-1)
    ranked = np.take_along_axis(p_values, order, axis=-1)
    remaining = (~np.isnan(ranked)).sum(axis=-1, keepdims=True) - np.arange(ranked.shape[-1])
    adjusted = np.empty_like(ranked)
    np.put_along_axis(adjusted, order, np.minimum(np.maximum.accumulate(ranked * remaining, axis=-1), 1), axis=-1)
    return adjusted


def benjamini_hochberg(p_values: Array) -> Array:
    """Benjamini and Hochberg's (1995) step-up adjustment along the last axis. A NaN stays and is not counted."""
    order = np.argsort(p_values, axis=-1)
    ranked = np.take_along_axis(p_values, order, axis=-1)
    n_tests = (~np.isnan(ranked)).sum(axis=-1, keepdims=True)
    scaled = ranked * n_tests / np.arange(1, ranked.shape[-1] + 1)
    smallest_from_here = np.fmin.accumulate(scaled[..., ::-1], axis=-1)[..., ::-1]
    adjusted = np.empty_like(ranked)
    np.put_along_axis(adjusted, order, smallest_from_here, axis=-1)
    return adjusted
