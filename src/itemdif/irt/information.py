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


class Information:
    """Arrays have the shapes (groups, local) and (groups, local, local). Priors are part of every matrix."""

    def __init__(self, fit: Fit, form: Form) -> None:
        self.fit, self.responses = fit, fit.sample.responses
        self.item, self.slot = np.nonzero(fit.layout.active)
        self.size = len(self.item) + 2
        self._item_derivatives = fit.layout.derivatives(
            fit.by_group.reshape(-1, fit.values.shape[1]), fit.curves, fit.nodes
        )
        self.gradient, complete = self._complete_data(form == "observed")
        self.matrix = np.zeros_like(complete) if form == "cross_product" else complete.copy()
        for block, posterior, derivative in self._blocks():
            unweighted, root = posterior / block.weights, np.sqrt(block.weights)
            if form == "cross_product":
                sign, terms = 1, iter([unweighted])
            else:
                sign, terms = -1, _orthonormal(unweighted, fit.nodes, _degree(form, fit.sample.longest))
            parts = (derivative.gradients(term * root) for term in terms)
            self.matrix[block.group][_square(derivative.local, self.size)] += sign * sum(p @ p.T for p in parts)
        if form == "fisher":
            self._make_invariant(complete[:, :-2, :-2])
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

    def estimated(self, items: Array, common_slope: bool = True) -> Array:
        """(local, parameters) the free parameters of the masked `items`. The 1PL items have one slope among them."""
        fit = self.fit
        chosen = items[self.item]
        if fit.layout.has_guessing:
            at_bound = fit.values[self.item, -1] <= LOWEST_GUESSING * 1.01
            chosen &= ~(at_bound & (self.slot == fit.values.shape[1] - 1))
        common = chosen & (self.slot == 0) & fit.layout.common_slope[self.item] & common_slope
        identity = np.eye(self.size)[:, :-2]
        columns = identity[:, chosen & ~common]
        return np.column_stack([columns, identity @ common]) if common.any() else columns

    @cached_property
    def distributions(self) -> Array:
        """(groups, local, 2) each focal group's mean and log SD. The reference's are fixed, so its columns are 0."""
        columns = np.zeros((self.responses.n_groups, self.size, 2))
        columns[1:, -2:] = np.eye(2)
        return columns

    def by_person(self) -> Iterator[tuple[Block, Array, Array, Array]]:
        """Each block, its posterior, the local parameters that it informs, and its (those, people) gradients."""
        for block, posterior, derivative in self._blocks():
            yield block, posterior, derivative.local, derivative.gradients(posterior / block.weights)

    def _blocks(self) -> Iterator[tuple[Block, Array, "_Derivative"]]:
        fit, n_items = self.fit, self.responses.n_items
        for block, posterior, _ in fit.expectation.posteriors(fit.curves, fit.log_density):
            rows = slice(block.group * n_items, (block.group + 1) * n_items)
            logit = self._item_derivatives[rows] if fit.layout.has_guessing else self._item_derivatives
            base = -(logit * fit.curves.probability[rows, None]).sum(axis=2)
            z = (fit.nodes - fit.mean[block.group]) / fit.sd[block.group]
            moments = np.stack([z / fit.sd[block.group], z**2 - 1])
            yield block, posterior, _Derivative(block, self.item, self.slot, logit, base, moments)

    def _complete_data(self, observed: bool) -> tuple[Array, Array]:
        """The gradient, which is also that of the marginal likelihood, and the information were abilities known."""
        fit, counts = self.fit, self.fit.counts
        slopes, by_item = gradient_and_information(fit.curves, self._item_derivatives, counts.scored, counts.given)
        if observed and fit.layout.has_guessing:
            by_item -= _guessing_curvature(fit, fit.curves)
        by_item = by_item.reshape(*fit.parameters.rows.shape, *by_item.shape[1:])
        result = np.zeros((len(by_item), self.size, self.size))
        row, column = np.nonzero(self.item[:, None] == self.item)
        result[:, row, column] = by_item[:, self.item[row], self.slot[row], self.slot[column]]
        z = (fit.nodes - fit.mean[:, None]) / fit.sd[:, None]
        result[:, -2, -2] = counts.people.sum(axis=1) / fit.sd**2
        result[:, -2, -1] = result[:, -1, -2] = 2 * (counts.people * z).sum(axis=1) / fit.sd
        result[:, -1, -1] = 2 * (counts.people * z**2).sum(axis=1)
        of_items = slopes.reshape(by_item.shape[:3])[:, self.item, self.slot]
        moments = np.vecdot(counts.people, z) / fit.sd, np.vecdot(counts.people, z**2 - 1)
        return np.column_stack([of_items, *moments]), result

    def _make_invariant(self, complete: Array) -> None:
        """Make a move of a group's mean or SD equal to the matching move of its items.

        The expected information treats the two alike. Louis's does so only at a group's own maximum, and elsewhere
        the difference leaks into the overall scale, which the reference alone holds in place. The difference has a
        mean of 0 under the model and grows with misfit, so it is taken out of the items' part.
        """
        fit = self.fit
        mean = -fit.layout.harder * fit.by_group[..., :1]
        spread = -mean * fit.mean[:, None, None]
        spread[..., 0] = fit.by_group[..., 0]
        moves = np.stack([mean, spread], axis=-1)[:, self.item, self.slot]
        gap = self.matrix[:, :-2, -2:] - self.matrix[:, :-2, :-2] @ moves
        pulled = complete @ moves
        dual = pulled @ np.linalg.pinv(moves.swapaxes(1, 2) @ pulled, hermitian=True)
        half = (gap - dual @ (moves.swapaxes(1, 2) @ gap) / 2) @ dual.swapaxes(1, 2)
        self.matrix[:, :-2, :-2] += half + half.swapaxes(1, 2)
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
        result = np.zeros((len(self.local), posterior.shape[1]), REAL)
        result[-2:] = self.moments @ posterior
        for term, values in self.layers:
            part = values @ posterior
            if term.min(initial=len(self.design)) < len(self.design) - 1:
                part *= self.design[term]
            result[:-2] += part
        return result


def _degree(form: Form, answers: int) -> int:
    """Two terms give the SE of a shift within 0.5%. A weak item's slope in one group needs more, on a short test."""
    return 2 if form == "fisher" else int(np.clip(120 // answers, 3, 10))


def _orthonormal(posterior: Array, nodes: Array, degree: int) -> Iterator[Array]:
    """Each person's posterior times each of its orthonormal polynomials, from the first degree up (Stieltjes).

    The information lost to the unknown ability is the posterior covariance of the complete-data gradient. That is the
    sum of the squares of its coefficients on these polynomials, at a cost far below that of a sum over nodes.
    """
    theta = nodes.astype(REAL)[:, None]
    root = np.sqrt(posterior)
    previous, current, norm = root, root, np.zeros(1, REAL)
    for _ in range(degree):
        following = (theta - theta[:, 0] @ current**2) * current - norm * previous
        norm = np.sqrt((following**2).sum(axis=0) + 1e-12)
        previous, current = current, following / norm
        yield current * root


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
