"""Estimates over replications, with their Monte Carlo errors.

The items of one data set share people, fits and anchors, so replications are the only independent units.
"""

import math
from typing import NamedTuple

import numpy as np

from itemdif.data import Array


class Estimate(NamedTuple):
    value: float
    se: float
    """NaN with fewer than two replications."""

    def root(self) -> "Estimate":
        """The square root, by the delta method: RMSE from a mean squared error."""
        value = math.sqrt(self.value)
        return Estimate(value, self.se / (2 * value) if value else self.se)


def pooled_mean(totals: Array, counts: Array) -> Estimate:
    """The mean over items, from each replication's total and number of items, with the error of a ratio estimator."""
    totals, counts = totals[counts > 0], counts[counts > 0]
    n = len(counts)
    if not n:
        return Estimate(math.nan, math.nan)
    mean = float(totals.sum() / counts.sum())
    variance = np.square(totals - mean * counts).sum() * n / (n - 1) if n > 1 else math.nan
    return Estimate(mean, math.sqrt(variance) / float(counts.sum()))


def mean_of_cells(values: Array, errors: Array) -> Estimate:
    """The plain mean of independent estimates, such as one rate in several conditions. NaN values are left out."""
    known = ~np.isnan(values)
    if not known.any():
        return Estimate(math.nan, math.nan)
    return Estimate(float(values[known].mean()), math.sqrt(np.square(errors[known]).sum()) / int(known.sum()))


def spread(values: Array) -> tuple[float, float, float]:
    """The mean of one value for each replication, their SD, and the mean's error. NaN values are left out."""
    known = values[~np.isnan(values)]
    if len(known) < 2:
        return float(known[0]) if len(known) else math.nan, math.nan, math.nan
    sd = float(known.std(ddof=1))
    return float(known.mean()), sd, sd / math.sqrt(len(known))


def mean_of(values: Array) -> Estimate:
    mean, _, se = spread(values)
    return Estimate(mean, se)


def means_of(values: Array) -> tuple[Array, Array, Array]:
    """`mean_of` many at once, along the last axis: the means, their errors, and how many values are in each."""
    known = ~np.isnan(values)
    n = known.sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = values.sum(axis=-1, where=known) / n
        squares = np.square(values - means[..., None]).sum(axis=-1, where=known)
        return means, np.sqrt(squares / (n * (n - 1))), n


def replications_needed(sd: float, error: float) -> int:
    """For a mean with this Monte Carlo error, where one replication's value has this SD."""
    return max(math.ceil((sd / error) ** 2), 2)
