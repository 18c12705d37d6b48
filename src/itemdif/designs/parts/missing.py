"""Answers that are not there: omitted, not reached, or outside a person's booklet or adaptive form."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from itemdif.data import MISSING, Array, ItemBank
from itemdif.irt.model import probabilities

Mechanism: TypeAlias = Literal["random", "low_ability", "not_reached"]

# The α + β of the people's shares of items not reached. At 2, most people finish or nearly do, and a few stop early.
_PACE_CONCENTRATION = 2.0
_ROUTING_ABILITIES = np.linspace(-5, 5, 21)
_SMALLEST_PROBABILITY = 1e-300


def draw_missing(mechanism: Mechanism, share: float, ability: Array, n_items: int, rng: np.random.Generator) -> Array:
    """(persons, items) true for an expected `share` of the answers.

    Under `low_ability` the chance falls evenly with a person's rank, from twice the share to 0. Under `not_reached`
    each person leaves out the last items, at a pace of their own that is unrelated to ability.
    """
    n_people = len(ability)
    if not share:
        return np.zeros((n_people, n_items), bool)
    if mechanism == "not_reached":
        own_share = rng.beta(_PACE_CONCENTRATION * share, _PACE_CONCENTRATION * (1 - share), n_people)
        reached = 1 + rng.binomial(n_items - 1, 1 - np.minimum(own_share * n_items / (n_items - 1), 1))
        return np.arange(n_items) >= reached[:, None]
    chance = np.full(n_people, share)
    if mechanism == "low_ability":
        rank = (ability.argsort().argsort() + 0.5) / n_people
        chance = 2 * share * (1 - rank)
    return rng.random((n_people, n_items)) < chance[:, None]


def rotating_booklets(n_booklets: int, n_items: int) -> Array:
    """(booklets, items) the items are dealt into as many blocks as booklets, and each holds two neighbouring blocks."""
    block = np.arange(n_items) % n_booklets
    return (block - np.arange(n_booklets)[:, None]) % n_booklets < 2


def deal_booklets(shares: Array, n_people: int, rng: np.random.Generator) -> Array:
    """(persons,) a booklet for each, in the stated proportions as nearly as whole people allow."""
    edges = np.round(np.cumsum(shares) / shares.sum() * n_people).astype(int)
    return rng.permutation(np.repeat(np.arange(len(shares)), np.diff(edges, prepend=0)))


def adaptive_forms(bank: ItemBank, scores: Array, stages: Sequence[int]) -> tuple[Array, Array]:
    """(forms, items) what each path through a multistage test holds, and (persons,) the path that each took.

    `stages` counts each stage's modules, such as [1, 3]. People are routed by their posterior mean ability under
    `bank`, given the answers on their path so far, in about equal numbers to each module. Routing thus reads only
    answers that are kept, and the rest are missing at random.
    """
    log_probability = np.log(np.maximum(probabilities(bank, _ROUTING_ABILITIES), _SMALLEST_PROBABILITY))
    log_posterior = np.tile(-(_ROUTING_ABILITIES**2) / 2, (len(scores), 1))
    all_modules = _modules(bank.b, stages)
    routes = []
    for modules in all_modules:
        posterior = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True))
        estimate = posterior @ _ROUTING_ABILITIES / posterior.sum(axis=1)
        cuts = np.quantile(estimate, np.arange(1, len(modules)) / len(modules))
        routes.append(np.searchsorted(cuts, estimate))
        for number, module in enumerate(modules):
            for j in module:
                people = (routes[-1] == number) & (scores[:, j] != MISSING)
                log_posterior[people] += log_probability[:, j, scores[people, j]].T

    paths, path_of = np.unique(np.column_stack(routes), axis=0, return_inverse=True)
    forms = np.zeros((len(paths), len(bank.names)), bool)
    for form, path in zip(forms, paths, strict=True):
        for modules, number in zip(all_modules, path, strict=True):
            form[modules[number]] = True
    return forms, path_of.ravel()


def _modules(difficulty: Array, stages: Sequence[int]) -> list[list[Array]]:
    """The items of each stage's modules, from the easiest module up. Every stage spans the range of difficulty."""
    easiest_first = np.argsort(difficulty, kind="stable")
    stage_of = np.resize(np.repeat(np.arange(len(stages)), stages), len(difficulty))
    return [np.array_split(easiest_first[stage_of == stage], n_modules) for stage, n_modules in enumerate(stages)]
