"""A design in one function, from the package's parts: a Rasch test, where the focal group's ability is skewed."""

import numpy as np

from itemdif.data import Condition, Responses, Truth
from itemdif.designs.parts.dif import Dif
from itemdif.designs.parts.items import draw_answers, draw_bank
from itemdif.designs.parts.people import draw_abilities


def skewed(condition: Condition, rng: np.random.Generator) -> tuple[Responses, Truth]:
    """Both groups have mean 0 and variance 1. The first two items are harder for the focal group by `shift`."""
    bank = draw_bank(["1PL"] * condition["n_items"], rng, a=1, b={"normal": [0, 1]})
    dif = Dif(bank, n_groups=2)
    dif.b[1, :2] = condition["shift"]

    people = condition["people"]
    reference = draw_abilities("normal", people, rng)
    focal = draw_abilities("skewed", people, rng, gamma_shape=4 / condition["skewness"] ** 2)
    scores = np.concatenate([draw_answers(dif.bank_of(0), reference, rng), draw_answers(dif.bank_of(1), focal, rng)])

    group = np.repeat([0, 1], people)
    return Responses(scores, group, bank.names, ("reference", "focal"), models=bank.models), dif.truth()
