"""The generalized partial credit model (Muraki, 1992). Threshold k sets the score k against k − 1."""

import numpy as np

from itemdif.data import Array
from itemdif.irt.models.interface import MARGINAL_FLATTENING, ItemModel, ItemParameters


class GeneralizedPartialCredit(ItemModel):
    name = "GPCM"
    option = "gpcm"
    description = "the generalized partial credit model (Muraki, 1992)"
    ordinal = True

    def probabilities(self, log_odds: Array, guessing: Array) -> Array:
        against_zero = np.concatenate([np.zeros_like(log_odds[:, :1]), np.cumsum(log_odds, axis=1)], axis=1)
        odds = np.exp(against_zero - against_zero.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def derivatives(self, log_odds: Array, guessing: Array) -> Array:
        # A threshold counts in its own score and in every higher one.
        top = log_odds.shape[1]
        return np.triu(np.ones((top, top)))[None, :, :, None]

    def first_guess(self, counts: Array) -> ItemParameters:
        intercepts = MARGINAL_FLATTENING * np.diff(np.log(counts), axis=1)
        return ItemParameters(np.ones(len(counts)), intercepts, np.zeros(len(counts)))
