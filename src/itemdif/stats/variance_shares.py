"""η²: the share of the variance among a grid's conditions that goes with each factor, and with each pair of them."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from itemdif.data import Array
from itemdif.stats.montecarlo import Estimate

_SWEEPS = 200
_NEGLIGIBLE = 1e-12


def variance_shares(
    values: Array, errors: Array, factors: Mapping[str, Array]
) -> Iterator[tuple[tuple[str, ...], Estimate]]:
    """The η² of each term. `factors` give each condition's level as a whole number from 0.

    A pair's share is what its combinations explain beyond the sum of its two factors. The conditions' errors are
    independent, and carry over by the delta method. Nothing is given for values that do not vary.
    """
    centred = values - values.mean()
    total = centred @ centred
    if total < _NEGLIGIBLE:
        return

    def share(explained: Array) -> Estimate:
        eta_squared = float(explained @ explained / total)
        gradient = 2 * (explained - eta_squared * centred) / total
        return Estimate(eta_squared, float(np.linalg.norm(gradient * errors)))

    varying = {name: levels for name, levels in factors.items() if levels.min() < levels.max()}
    for name, levels in varying.items():
        yield (name,), share(_level_means(centred, levels))
    for (name, levels), (other_name, other_levels) in combinations(varying.items(), 2):
        combination = np.unique(levels * (other_levels.max() + 1) + other_levels, return_inverse=True)[1]
        interaction = _level_means(centred, combination) - _additive_fit(centred, levels, other_levels)
        yield (name, other_name), share(interaction)


def noise_share(values: Array, errors: Array) -> float:
    """The share of the variance that Monte Carlo error alone is expected to give."""
    return float(np.minimum(np.mean(errors**2) / values.var(ddof=1), 1))


def _level_means(values: Array, levels: Array) -> Array:
    means: Array = np.bincount(levels, values)[levels] / np.bincount(levels)[levels]
    return means


def _additive_fit(values: Array, levels: Array, other_levels: Array) -> Array:
    """Least squares by backfitting. One sweep is enough unless the grid leaves out some combinations."""
    residual = values
    for _ in range(_SWEEPS):
        step = _level_means(residual, levels)
        step += _level_means(residual - step, other_levels)
        residual = residual - step
        if np.abs(step).max() < _NEGLIGIBLE:
            break
    fitted: Array = values - residual
    return fitted
