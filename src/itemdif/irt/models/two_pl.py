"""The two-parameter logistic model."""

import numpy as np

from itemdif.data import Array
from itemdif.irt.models.interface import MARGINAL_FLATTENING, ItemModel, ItemParameters


class TwoParameter(ItemModel):
    name = "2PL"
    option = "2pl"
    description = "the two-parameter logistic model"

    def probabilities(self, log_odds: Array, guessing: Array) -> Array:
        odds = np.exp(log_odds)
        wrong = 1 / (1 + odds)
        return np.concatenate([wrong, odds * wrong], axis=1)

    def derivatives(self, log_odds: Array, guessing: Array) -> Array:
        return np.ones((1, 1, 1, 1))

    def first_guess(self, counts: Array) -> ItemParameters:
        intercepts = MARGINAL_FLATTENING * np.log(counts[:, 1:] / counts[:, :1])
        return ItemParameters(np.ones(len(counts)), intercepts, np.zeros(len(counts)))
