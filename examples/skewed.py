"""A design in one function: two groups on a Rasch test, where the focal group's ability is not normal."""

import numpy as np

from itemdif.data import Condition, Responses, Truth


def skewed(condition: Condition, rng: np.random.Generator) -> tuple[Responses, Truth]:
    """Both groups have mean 0 and variance 1. The first two items are harder for the focal group by `shift`."""
    people, n_items = condition["people"], condition["n_items"]
    shape = 4 / condition["skewness"] ** 2
    theta = np.concatenate([rng.normal(size=people), (rng.gamma(shape, size=people) - shape) / np.sqrt(shape)])
    group = np.repeat([0, 1], people)

    b_shift = np.zeros((2, n_items))
    b_shift[1, :2] = condition["shift"]
    b = rng.normal(size=n_items) + b_shift
    scores = rng.logistic(size=(2 * people, n_items)) < theta[:, None] - b[group]

    items = tuple(f"item{number}" for number in range(1, n_items + 1))
    responses = Responses(scores.astype(np.int8), group, items, ("reference", "focal"), models=("1PL",) * n_items)
    return responses, Truth(b_shift, a_shift=np.zeros_like(b_shift))
