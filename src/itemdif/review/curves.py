"""The observed and fitted curves that show how a flagged item works in each group."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from itemdif.data import Array, ItemBank
from itemdif.irt.curves import ObservedCurves
from itemdif.irt.model import probabilities

_BINS = 8
_PEOPLE_IN_A_BIN = 15


@dataclass(frozen=True, eq=False)
class GroupCurve:
    """The mean score on one item against ability, over the range where the group has people."""

    theta: Array
    fitted: Array
    point_theta: Array
    point_score: Array
    """Observed means in bands of ability that hold equally many people."""


def expected_score(bank: ItemBank, item: int, theta: Array, shift: float = 0.0, stretch: float = 1.0) -> Array:
    """(abilities,) the shared curve of an item, made harder by `shift` and steeper by the factor `stretch`."""
    one = slice(item, item + 1)
    steps = None if bank.steps is None else bank.steps[one]
    single = ItemBank(bank.names[one], bank.models[one], bank.a[one] * stretch, bank.b[one] + shift, bank.c[one], steps)
    chances = probabilities(single, theta)[:, 0]
    return chances @ np.arange(chances.shape[1])


def group_curve(bank: ItemBank, curves: ObservedCurves, item: int, groups: list[int], n: int) -> GroupCurve:
    """The curve of `groups` together, of whom `n` people answered: the item's own slope and difficulty there."""
    theta, people = curves.theta, curves.people[groups, item].sum(axis=0)
    earned = np.nan_to_num(curves.observed[groups, item] * curves.people[groups, item]).sum(axis=0)
    observed, share = earned / np.maximum(people, 1e-300), people / people.sum()

    def misfit(change: Array) -> Array:
        return np.sqrt(share) * (expected_score(bank, item, theta, change[0], change[1]) - observed)

    shift, stretch = least_squares(misfit, [0.0, 1.0], xtol=1e-4, ftol=1e-4, max_nfev=30).x

    edges = np.linspace(0, 1, int(np.clip(n // _PEOPLE_IN_A_BIN, 2, _BINS)) + 1)
    below = np.concatenate([[0], np.cumsum(share)])

    def band_means(values: Array) -> Array:
        return np.diff(np.interp(edges, below, np.concatenate([[0], np.cumsum(share * values)]))) / np.diff(edges)

    first, last = np.interp([0.01, 0.99], below[1:] - share / 2, theta)
    line = np.linspace(first, last, 21)
    return GroupCurve(line, expected_score(bank, item, line, shift, stretch), band_means(theta), band_means(observed))
