"""The response curves of an item bank, and draws from them."""

import numpy as np

from itemdif.data import Array, ItemBank
from itemdif.irt.items import ItemLayout

_PEOPLE_AT_ONCE = 2_000
"""So that the probabilities of a large sample stay in the processor's cache."""


def probabilities(bank: ItemBank, theta: Array) -> Array:
    """(abilities, items, top score + 1) the probability of each score.

    `theta` is (abilities,), or (abilities, items) where a person's standing differs by item.
    """
    return np.moveaxis(_by_item(bank, _layout(bank), theta), -1, 0)


def draw_scores(bank: ItemBank, theta: Array, rng: np.random.Generator) -> Array:
    """(persons, items) int8 scores of people with abilities `theta`, shaped as for `probabilities`."""
    layout = _layout(bank)
    scores = np.zeros((len(theta), len(bank.names)), np.int8)
    for start in range(0, len(theta), _PEOPLE_AT_ONCE):
        people = slice(start, start + _PEOPLE_AT_ONCE)
        chances = _by_item(bank, layout, theta[people])
        uniform = rng.random(scores[people].shape)
        at_least = np.zeros(uniform.shape)
        for score in range(layout.top_score, 0, -1):
            at_least += chances[:, score].T
            scores[people] += uniform < at_least
    return scores


def _layout(bank: ItemBank) -> ItemLayout:
    if bank.steps is None:
        return ItemLayout(bank.models, np.ones(len(bank.names), np.intp))
    return ItemLayout(bank.models, np.isfinite(bank.steps).sum(axis=1))


def _by_item(bank: ItemBank, layout: ItemLayout, theta: Array) -> Array:
    abilities = np.reshape(theta, (len(theta), -1)).T
    return layout.probabilities(layout.values_of(bank), abilities[0] if len(abilities) == 1 else abilities)
