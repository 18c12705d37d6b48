"""The three-parameter logistic model: P(right) = c + (1 − c) / (1 + exp(−a(θ − b)))."""

import numpy as np

from itemdif.data import Array
from itemdif.irt.models.interface import MARGINAL_FLATTENING, ItemModel, ItemParameters

_USUAL_GUESSING = 0.17
_USUAL_SLOPE = 1.3
_MOST_GUESSED = 0.6
"""At the start, guessing explains at most this share of an item's right answers."""


class ThreeParameter(ItemModel):
    name = "3PL"
    option = "3pl"
    description = "the three-parameter logistic model"
    guesses = True

    def probabilities(self, log_odds: Array, guessing: Array) -> Array:
        odds, c = np.exp(log_odds), guessing[:, None]
        total = 1 + odds
        return np.concatenate([(1 - c) / total, (odds + c) / total], axis=1)

    def derivatives(self, log_odds: Array, guessing: Array) -> Array:
        odds, c = np.exp(log_odds), guessing[:, None]
        inverse = 1 / (odds + c)
        return np.concatenate([odds * inverse, inverse + 1 / (1 - c)], axis=1)[:, :, None]

    def first_guess(self, counts: Array) -> ItemParameters:
        odds = counts[:, 1] / counts[:, 0]
        c = np.minimum(_USUAL_GUESSING, _MOST_GUESSED * odds / (1 + odds))
        intercepts = MARGINAL_FLATTENING * np.log(odds * (1 - c) - c)
        return ItemParameters(np.full(len(c), _USUAL_SLOPE), intercepts[:, None], c)
