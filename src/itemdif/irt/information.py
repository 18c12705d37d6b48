"""Each group's gradient and information, as if the group had every parameter to itself.

These local parameters are the active slots of all items, then the group's mean and log SD. Any constraint across
groups is linear in them, so `projection` derives every covariance from these matrices.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import numpy as np

from itemdif.data import Array
from itemdif.irt.fit import Fit
from itemdif.irt.items import Curves, gradient_and_information
from itemdif.irt.parameters import LOWEST_GUESSING, SHIFT_PRIOR_SD
from itemdif.irt.sample import REAL, Block

Form = Literal["observed", "fisher", "cross_product"]
"""`observed` is Louis's (1982). `fisher` takes the expectation of its complete-data part, which differs only for 3PL
items and is steadier away from a group's own maximum. `cross_product` sums the outer products of people's gradients."""

# Past this many multiplications for a group with many people to each parameter, the cross product gives the same
# matrix at a small part of the cost.
_COSTLY, _PEOPLE_PER_PARAMETER = 3e9, 8


class Information:
    """Arrays have the shapes (groups, local) and (groups, local, local). Priors are part of every matrix."""

    def __init__(self, fit: Fit, form: Form) -> None:
        self.fit, self.responses = fit, fit.sample.responses
        self.item, self.slot = np.nonzero(fit.layout.active)
        self.size = len(self.item) + 2
        n_groups = self.responses.n_groups
        self._item_derivatives = fit.layout.derivatives(
            fit.by_group.reshape(-1, fit.values.shape[1]), fit.curves, fit.nodes
        )
        self.gradient = np.zeros((n_groups, self.size))
        self.matrix = np.zeros((n_groups, self.size, self.size))
        louis = self._affordable() & (form != "cross_product")
        for block, posterior, local, derivative, gradients in self.by_person():
            self.gradient[block.group, local] += gradients @ block.weights
            scaled = gradients * np.sqrt(block.weights)
            part = scaled @ scaled.T
            if louis[block.group]:
                part -= _second_moment(block, posterior, derivative.dense())
            self.matrix[block.group][_square(local, self.size)] += part
        if louis.any():
            self.matrix += self._complete_data(form == "observed") * louis[:, None, None]
        if form == "fisher":
            self._make_invariant()
        self.prior = self._prior()
        np.einsum("gll->gl", self.matrix)[:] += self.prior

    def directions(self, by_slot: Array) -> Array:
        """(..., local, items) from (..., items, slots): a change to each item in turn, as a column."""
        columns = np.zeros((*by_slot.shape[:-2], self.size, self.responses.n_items))
        columns[..., np.arange(len(self.item)), self.item] = by_slot[..., self.item, self.slot]
        return columns

    def slots(self, slot: int) -> Array:
        """(local, items) the same slot of each item in turn."""
        by_slot = np.zeros(self.fit.layout.active.shape)
        by_slot[:, slot] = 1
        return self.directions(by_slot)

    def estimated(self, items: Array) -> Array:
        """(local, parameters) the free parameters of the masked `items`. The 1PL items have one slope among them."""
        fit = self.fit
        chosen = items[self.item]
        if fit.layout.has_guessing:
            at_bound = fit.values[self.item, -1] <= LOWEST_GUESSING * 1.01
            chosen &= ~(at_bound & (self.slot == fit.values.shape[1] - 1))
        common = chosen & (self.slot == 0) & fit.layout.common_slope[self.item]
        identity = np.eye(self.size)[:, :-2]
        columns = identity[:, chosen & ~common]
        return np.column_stack([columns, identity @ common]) if common.any() else columns

    @cached_property
    def distributions(self) -> Array:
        """(groups, local, 2) each focal group's mean and log SD. The reference's are fixed, so its columns are 0."""
        columns = np.zeros((self.responses.n_groups, self.size, 2))
        columns[1:, -2:] = np.eye(2)
        return columns

    def by_person(self) -> Iterator[tuple[Block, Array, Array, "_Derivative", Array]]:
        """Each block, its posterior, the local parameters that it informs, and its (those, people) gradients."""
        fit, n_items = self.fit, self.responses.n_items
        for block, posterior, _ in fit.expectation.posteriors(fit.curves, fit.log_density):
            rows = slice(block.group * n_items, (block.group + 1) * n_items)
            logit = self._item_derivatives[rows] if fit.layout.has_guessing else self._item_derivatives
            base = -(logit * fit.curves.probability[rows, None]).sum(axis=2)
            z = (fit.nodes - fit.mean[block.group]) / fit.sd[block.group]
            moments = np.stack([z / fit.sd[block.group], z**2 - 1])
            derivative = _Derivative(block, self.item, self.slot, logit, base, moments)
            yield block, posterior, derivative.local, derivative, derivative.gradients(posterior / block.weights)

    def _affordable(self) -> Array:
        cost = np.zeros(self.responses.n_groups)
        for block in self.fit.sample.blocks:
            cost[block.group] += block.design.size * len(block.design) * len(self.fit.nodes)
        return (cost < _COSTLY) | (self.responses.group_sizes < _PEOPLE_PER_PARAMETER * self.size)

    def _complete_data(self, observed: bool) -> Array:
        fit, counts = self.fit, self.fit.counts
        _, by_item = gradient_and_information(fit.curves, self._item_derivatives, counts.scored, counts.given)
        if observed and fit.layout.has_guessing:
            by_item -= _guessing_curvature(fit, fit.curves)
        by_item = by_item.reshape(*fit.parameters.rows.shape, *by_item.shape[1:])
        result = np.zeros_like(self.matrix)
        row, column = np.nonzero(self.item[:, None] == self.item)
        result[:, row, column] = by_item[:, self.item[row], self.slot[row], self.slot[column]]
        z = (fit.nodes - fit.mean[:, None]) / fit.sd[:, None]
        result[:, -2, -2] = counts.people.sum(axis=1) / fit.sd**2
        result[:, -2, -1] = result[:, -1, -2] = 2 * (counts.people * z).sum(axis=1) / fit.sd
        result[:, -1, -1] = 2 * (counts.people * z**2).sum(axis=1)
        return result

    def _make_invariant(self) -> None:
        """Write a move of a group's mean or SD as the equal move of its items.

        The expected information treats the two alike. Louis's does so only at a group's own maximum, and elsewhere
        the difference leaks into the overall scale, which the reference alone holds in place.
        """
        fit = self.fit
        mean = -fit.layout.harder * fit.by_group[..., :1]
        spread = -mean * fit.mean[:, None, None]
        spread[..., 0] = fit.by_group[..., 0]
        moves = np.stack([mean, spread], axis=-1)[:, self.item, self.slot]
        self.gradient[:, -2:] = (self.gradient[:, None, :-2] @ moves)[:, 0]
        self.matrix[:, :-2, -2:] = self.matrix[:, :-2, :-2] @ moves
        self.matrix[:, -2:, :-2] = self.matrix[:, :-2, -2:].swapaxes(1, 2)
        self.matrix[:, -2:, -2:] = self.matrix[:, -2:, :-2] @ moves

    def _prior(self) -> Array:
        """The priors' curvature. That of a shared row is split among the groups that use it."""
        parameters = self.fit.parameters
        rows = parameters.rows
        curvature = parameters.prior(self.fit.values)[2]
        share = (self.responses.answered + 1e-9) / np.bincount(rows.ravel(), self.responses.answered.ravel() + 1e-9)[
            rows
        ]
        by_slot = curvature[rows] * share[..., None]
        if parameters.tied:
            by_slot[..., 1] += parameters.own * parameters.prior_weight[rows] / SHIFT_PRIOR_SD**2
        return np.pad(by_slot[:, self.item, self.slot], ((0, 0), (0, 2)))


class _Derivative:
    """How the terms of one block's design change with the local parameters that the block informs."""

    def __init__(self, block: Block, item: Array, slot: Array, logit: Array, base: Array, moments: Array) -> None:
        n_items, steps = len(base), logit.shape[2]
        self.design, self.moments = block.design, moments.astype(REAL)
        base_term = np.full(n_items, -1)
        base_term[block.partial] = len(block.item) + np.arange(len(block.partial))
        base_term[block.always] = len(block.design) - 1
        informed = np.flatnonzero(base_term[item] >= 0)
        self.local = np.concatenate([informed, [len(item), len(item) + 1]])
        item, slot = item[informed], slot[informed]
        score_term = np.full((steps, n_items), -1)
        score_term[block.step, block.item] = np.arange(len(block.item))
        # A parameter touches one term for each score of its item, and one for the item's having been given.
        self.layers = [(base_term[item], base[item, slot].astype(REAL))]
        for step, term in enumerate(score_term[:, item]):
            self.layers.append((term, logit[item % len(logit), slot, step].astype(REAL) * (term >= 0)[:, None]))

    def gradients(self, posterior: Array) -> Array:
        result = np.empty((len(self.local), posterior.shape[1]), REAL)
        result[-2:] = self.moments @ posterior
        for layer, (term, values) in enumerate(self.layers):
            part = values @ posterior
            if term.min(initial=len(self.design)) < len(self.design) - 1:
                part *= self.design[term]
            result[:-2] = result[:-2] + part if layer else part
        return result

    def dense(self) -> Array:
        """(nodes, terms, local)"""
        result = np.zeros((self.moments.shape[1], len(self.design), len(self.local)), REAL)
        result[:, -1, -2:] = self.moments.T
        for term, values in self.layers:
            result[:, term, np.arange(len(term))] += values.T
        return result


def _second_moment(block: Block, posterior: Array, derivative: Array) -> Array:
    """The sum over people of the posterior mean of their complete-data gradient's outer product."""
    design = block.design
    pairs = np.empty((len(posterior), len(design), len(design)), REAL)
    # The design holds only 0 and 1, so a row of it selects people, and most rows select few.
    people, weights = np.ascontiguousarray(design.T), np.ascontiguousarray(posterior.T)
    for term, row in enumerate(design > 0):
        chosen = np.flatnonzero(row)
        pairs[:, term] = weights.take(chosen, axis=0).T @ people.take(chosen, axis=0)
    flat = derivative.reshape(-1, derivative.shape[2])
    return flat.T @ (pairs @ derivative).reshape(flat.shape)


def _guessing_curvature(fit: Fit, curves: Curves) -> Array:
    """Residuals times the second derivatives of a 3PL item's log odds, which the other models lack."""
    assert curves.unguessed is not None
    share, c = curves.unguessed[:, 0], np.maximum(fit.by_group[..., -1].reshape(-1, 1), LOWEST_GUESSING)
    residual = fit.counts.scored[:, 0] - fit.counts.given * curves.probability[:, 0]
    residual = residual * np.tile(fit.layout.guesses, len(fit.mean))[:, None]
    linear = np.stack([fit.nodes, np.ones(len(fit.nodes))])
    bend = residual * share * (1 - share)
    result = np.zeros((len(share), *2 * [fit.values.shape[1]]))
    result[:, :2, :2] = (bend[:, None] * linear) @ linear.T
    result[:, :2, -1] = result[:, -1, :2] = -(bend / c) @ linear.T
    result[:, -1, -1] = (residual * ((1 - c) ** -2 - ((1 - share) / c) ** 2)).sum(axis=1)
    return result


def _square(local: Array, size: int) -> tuple[Array, ...] | slice:
    return slice(None) if len(local) == size else np.ix_(local, local)
