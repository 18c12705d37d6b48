"""Response curves of the 1PL, 2PL, 3PL and generalized partial credit models, and draws from them."""

import numpy as np

from itemdif.data import Array, ItemBank

MODELS = ("1PL", "2PL", "3PL", "GPCM")


def probabilities(bank: ItemBank, theta: Array) -> Array:
    """(abilities, items, top score + 1) the probability of each score.

    `theta` is (abilities,), or (abilities, items) where a person's standing differs by item.
    """
    distance = np.reshape(theta, (len(theta), -1)) - bank.b
    if bank.steps is None:
        right = _right(bank, distance)
        return np.stack([1 - right, right], axis=-1)
    logits = np.cumsum(bank.a[..., None] * (distance[..., None] - bank.steps), axis=-1)
    logits = np.concatenate([np.zeros_like(logits[..., :1]), np.nan_to_num(logits, nan=-np.inf)], axis=-1)
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    result = (1 - bank.c[..., None]) * odds / odds.sum(axis=-1, keepdims=True)
    result[..., 1] += bank.c
    return result


def draw_scores(bank: ItemBank, theta: Array, rng: np.random.Generator) -> Array:
    """(persons, items) int8 scores of people with abilities `theta`, shaped as for `probabilities`."""
    uniform = rng.random((len(theta), len(bank.names)))
    if bank.steps is None:
        return (uniform < _right(bank, np.reshape(theta, (len(theta), -1)) - bank.b)).view(np.int8)
    at_least = np.cumsum(probabilities(bank, theta)[..., :0:-1], axis=-1)
    return (uniform[..., None] < at_least).sum(axis=-1, dtype=np.int8)


def _right(bank: ItemBank, distance: Array) -> Array:
    with np.errstate(over="ignore"):
        return bank.c + (1 - bank.c) / (1 + np.exp(-bank.a * distance))
