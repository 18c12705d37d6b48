"""How well evidence tells items with DIF from clean ones, whatever a method's own critical value.

Evidence is shaped (replications, items). Higher is stronger, and an item that was not tested has −∞. Results have a
value for each replication, so their spread gives the Monte Carlo error and two methods can be paired.
"""

import numpy as np
import pandas as pd

from itemdif.data import Array

UNTESTED = -np.inf
_ROUNDING = 1e-9


def shares(part: Array, whole: Array) -> Array:
    """NaN where the whole is 0."""
    result: Array = np.divide(part, whole, out=np.full(len(whole), np.nan), where=whole > 0)
    return result


def areas(evidence: Array, dif: Array, clean: Array) -> Array:
    """The chance that an item with DIF outranks a clean one of its data set. A tie counts half."""
    ranks = pd.DataFrame(np.where(dif | clean, evidence, np.nan)).rank(axis=1).to_numpy()
    n_dif = dif.sum(axis=1)
    wins = np.where(dif, ranks, 0).sum(axis=1) - n_dif * (n_dif + 1) / 2
    return shares(wins, n_dif * clean.sum(axis=1))


def size_adjusted_power(evidence: Array, dif: Array, clean: Array, size: float) -> Array:
    """Values whose mean is the power at the critical value that flags the share `size` of the clean items.

    Each is a replication's power, less what its own false flags cost all replications through the critical value:
    their excess times the slope of the ROC curve. So their spread includes that value's error, by the delta method.
    """
    if not (evidence[clean] > UNTESTED).any() or not dif.any():
        return np.full(len(evidence), np.nan)
    half_window = min(size, 1 - size) / 2
    below, at_size, above = _flag_chances(evidence, clean, [size - half_window, size, size + half_window])

    def rate(chances: Array, items: Array) -> Array:
        return shares((chances * items).sum(axis=1), items.sum(axis=1))

    power, false_flags = rate(at_size, dif), rate(at_size, clean)
    slope = np.nanmean(rate(above - below, dif)) / (2 * half_window)
    if np.nanmean(false_flags) < size - _ROUNDING:
        return power  # Every tested item is flagged, so no critical value was estimated.
    both = ~np.isnan(power) & ~np.isnan(false_flags)
    if both.any():
        # Each mean is over its own replications.
        weight = np.count_nonzero(~np.isnan(power)) / np.count_nonzero(~np.isnan(false_flags))
        power[both] -= slope * weight * (false_flags[both] - false_flags[both].mean())
    return power


def _flag_chances(evidence: Array, clean: Array, sizes: list[float]) -> list[Array]:
    """For each size, every item's chance of a flag. Items tied at the critical value share what is left of the size."""
    n_clean = clean.sum(axis=1)
    # A rate is a mean over replications, so each replication has the same weight.
    weights = np.repeat(1 / (n_clean[n_clean > 0] * np.count_nonzero(n_clean)), n_clean[n_clean > 0])
    values, position = np.unique(evidence[clean], return_inverse=True)
    values, mass = values[::-1], np.bincount(position, weights)[::-1]
    reached = np.cumsum(mass)
    chances = []
    for size in sizes:
        k = np.searchsorted(reached, size - _ROUNDING)
        tie_share = min((size - reached[k] + mass[k]) / mass[k], 1) if values[k] > UNTESTED else 0
        chances.append((evidence > values[k]) + tie_share * (evidence == values[k]))
    return chances
