"""The graded response model (Samejima, 1969). Threshold k sets the scores from k up against those below k."""

import numpy as np

from itemdif.data import Array
from itemdif.irt.models.interface import MARGINAL_FLATTENING, ItemModel, ItemParameters

_NO_WIDTH = 1e-12
"""Stands for the distance between two thresholds that coincide, so that no derivative is infinite."""


class Graded(ItemModel):
    name = "GRM"
    option = "graded"
    description = "the graded response model (Samejima, 1969)"
    ordinal = True
    ordered = True

    def probabilities(self, log_odds: Array, guessing: Array) -> Array:
        # As a product. The difference of two cumulative curves would lose all its digits in the tails.
        above, below = _cumulative(log_odds)
        between = above[:, :-1] * below[:, 1:] * _widths(log_odds)
        return np.concatenate([below[:, :1], between, above[:, -1:]], axis=1)

    def derivatives(self, log_odds: Array, guessing: Array) -> Array:
        above, below = _cumulative(log_odds)
        of_width = 1 / _widths(log_odds) - 1
        n_items, top, n_abilities = log_odds.shape
        scores, middle = np.arange(top), np.arange(top - 1)
        result = np.zeros((n_items, top, top, n_abilities))
        # A score moves with the threshold below it and the one above it, and P(0) with the first.
        result[:, scores, scores] = below
        result[:, middle, middle] += of_width
        result[:, middle + 1, middle] = -above[:, 1:] - of_width
        result[:, 0] += above[:, :1]
        return result

    def first_guess(self, counts: Array) -> ItemParameters:
        below = np.cumsum(counts, axis=1)[:, :-1]
        intercepts = MARGINAL_FLATTENING * np.log(counts.sum(axis=1, keepdims=True) / below - 1)
        return ItemParameters(np.ones(len(counts)), intercepts, np.zeros(len(counts)))


def _cumulative(log_odds: Array) -> tuple[Array, Array]:
    """The probabilities of scoring above and below each threshold."""
    odds = np.exp(log_odds)
    below = 1 / (1 + odds)
    return odds * below, below


def _widths(log_odds: Array) -> Array:
    """1 − exp(−distance) between each threshold and the next."""
    return np.maximum(-np.expm1(np.diff(log_odds, axis=1)), _NO_WIDTH)
