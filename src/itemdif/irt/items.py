"""Items in the form that estimation uses.

A row of parameters is (a, d_1, ..., d_S, c): score k has the log odds k·a·θ + d_k against 0, and `c` is the lower
asymptote of a 0/1 item. The `c` slot exists only where some item guesses. Slots that an item lacks are inactive.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from itemdif.data import Array

ABSENT = -200.0
"""The intercept of a score that an item does not have."""


class Curves(NamedTuple):
    """Rows of parameters evaluated at the nodes."""

    logit: Array
    """(rows, S, nodes) the log odds of each score against 0."""
    base: Array
    """(rows, nodes) the log probability of 0."""
    probability: Array
    """(rows, S, nodes) of the scores above 0."""
    unguessed: Array | None
    """(rows, 1, nodes) the share of right answers that are not owed to the asymptote."""


@dataclass(frozen=True, eq=False)
class Layout:
    """Which slots each item uses."""

    models: tuple[str, ...]
    max_scores: Array

    @cached_property
    def steps(self) -> int:
        return int(self.max_scores.max())

    @cached_property
    def guesses(self) -> Array:
        return np.array(self.models) == "3PL"

    @cached_property
    def has_guessing(self) -> bool:
        return bool(self.guesses.any())

    @cached_property
    def common_slope(self) -> Array:
        return np.array(self.models) == "1PL"

    @cached_property
    def scores(self) -> Array:
        return np.arange(1.0, self.steps + 1)

    @cached_property
    def active(self) -> Array:
        """(items, slots)"""
        slots = [np.ones(len(self.models), bool), self.scores <= self.max_scores[:, None]]
        return np.column_stack([*slots, self.guesses] if self.has_guessing else slots)

    @cached_property
    def harder(self) -> Array:
        """(items, slots) the change in the parameters that makes an item harder by one logit a step."""
        direction = np.zeros(self.active.shape)
        direction[:, 1 : self.steps + 1] = -self.scores
        return direction * self.active

    def curves(self, parameters: Array, nodes: Array) -> Curves:
        logit = parameters[:, :1, None] * (self.scores[:, None] * nodes) + parameters[:, 1 : self.steps + 1, None]
        odds = np.exp(np.clip(logit, -300, 300, out=logit))
        total = 1 + odds.sum(axis=1)
        if not self.has_guessing:
            return Curves(logit, -np.log(total), odds / total[:, None], None)
        c = parameters[:, -1:]
        unguessed = odds[:, :1].copy()
        odds[:, 0] += c
        unguessed /= odds[:, :1]
        logit[:, 0] = np.log(odds[:, 0] / (1 - c))
        return Curves(logit, np.log((1 - c) / total), odds / total[:, None], unguessed)

    def derivatives(self, parameters: Array, curves: Curves, nodes: Array) -> Array:
        """(rows, slots, S, nodes) of the log odds. Without guessing, one row serves all."""
        rows = 1 if curves.unguessed is None else len(parameters)
        result = np.zeros((rows, self.active.shape[1], self.steps, len(nodes)))
        result[:, 0] = self.scores[:, None] * nodes
        result[:, 1 : self.steps + 1] = np.eye(self.steps)[:, :, None]
        if curves.unguessed is not None:
            c = parameters[:, -1:]
            result[:, :2, 0] *= curves.unguessed
            result[:, -1, 0] = (1 - curves.unguessed[:, 0]) / np.maximum(c, 1e-300) + (c > 0) / (1 - c)
        return result


def gradient_and_information(curves: Curves, derivatives: Array, scored: Array, given: Array) -> tuple[Array, Array]:
    """(rows, slots) and (rows, slots, slots) of the complete-data log-likelihood, with Fisher's expected information.

    `scored` (rows, S, nodes) and `given` (rows, nodes) are the expected numbers of people at each node.
    """
    rows, steps, _ = scored.shape
    expected = curves.probability * given[:, None]
    flat = derivatives.reshape(*derivatives.shape[:2], -1)
    gradient = (flat @ (scored - expected).reshape(rows, -1, 1))[..., 0]
    if steps == 1:
        weighted = flat * (expected * (1 - curves.probability))
    else:
        mean = (derivatives * curves.probability[:, None]).sum(axis=2, keepdims=True)
        weighted = ((derivatives - mean) * expected[:, None]).reshape(rows, flat.shape[1], -1)
    return gradient, weighted @ flat.swapaxes(1, 2)
