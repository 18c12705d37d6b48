"""Halpin's (2024) redescending estimate of the value that most of some estimates share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from itemdif.data import Array

_GRID_POINTS = 201
_MOST_STEPS = 200
_TOLERANCE = 1e-7


class Centre(NamedTuple):
    value: float
    z: Array
    """Each estimate's residual over its standard error."""
    share: Array
    """Each estimate's weight in the efficient mean, whose variance stands for that of `value`."""


def bisquare_centre(estimates: Array, variances: Callable[[Array], Array], alpha: float) -> Centre:
    """`variances` gives those of the estimates at any (..., 1) common values. At least two estimates are needed.

    The bisquare is tuned so that an estimate has no weight just when its test rejects at `alpha`. The search starts at
    the median of three guesses: the median, least trimmed squares, and the least loss on a grid.
    """

    def closeness(value: Array) -> Array:
        """From 1 at the centre to 0 at the edge of significance."""
        variance = variances(value)
        return np.maximum(1 - (estimates - value) ** 2 / (_residual(variance) * ndtri(alpha / 2) ** 2), 0)

    grid = np.quantile(estimates, np.linspace(0, 1, _GRID_POINTS))
    least_loss = grid[(closeness(grid[:, None]) ** 3).sum(axis=1).argmax()]
    value = np.median([np.median(estimates), _least_trimmed_squares(estimates), least_loss], keepdims=True)
    for _ in range(_MOST_STEPS):
        weight = closeness(value) ** 2 / variances(value)
        if not weight.any():
            break
        step = weight @ (estimates - value) / weight.sum()
        value = value + step
        if abs(step) < _TOLERANCE:
            break
    variance = variances(value)
    z = (estimates - value) / np.sqrt(_residual(variance))
    return Centre(float(value[0]), z, 1 / variance / (1 / variance).sum())


def _residual(variance: Array) -> Array:
    """The variance of each estimate less their efficient mean."""
    return variance - 1 / (1 / variance).sum(axis=-1, keepdims=True)


def _least_trimmed_squares(values: Array) -> float:
    """The mean of the half of the values that lie closest together."""
    halves = np.lib.stride_tricks.sliding_window_view(np.sort(values), max(len(values) // 2, 2))
    return float(halves[halves.var(axis=1).argmin()].mean())
