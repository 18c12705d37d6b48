"""Each group's gradient and information, as if the group had every parameter to itself.

These local parameters are the active slots of all items, then those of the group's distribution of ability. Any
constraint across groups is linear in them, so `projection` derives every covariance from these matrices.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import numpy as np

from itemdif.data import Array
from itemdif.irt.abilities import NormalAbilities
from itemdif.irt.fit import Fit
from itemdif.irt.items import FIRST_INTERCEPT, GUESSING, SLOPE, gradient_and_information
from itemdif.irt.parameters import DEPARTURE_PRIOR_SD, LOWEST_GUESSING
from itemdif.irt.sample import REAL, Block

Form = Literal["observed", "fisher", "cross_product"]
"""`observed` is Louis's (1982). `fisher` takes the expectation of its complete-data part, which differs for 3PL and
graded items and is steadier away from a group's own maximum. `cross_product` sums the squares of people's gradients."""

_FIXED_SCALE = 1e3
"""A prior this many times as precise as the data holds a direction still."""


class Information:
    """Arrays have the shapes (groups, local) and (groups, local, local). Priors are part of every matrix."""

    def __init__(self, fit: Fit, form: Form) -> None:
        self.fit, self.responses = fit, fit.sample.responses
        self.item, self.slot = np.nonzero(fit.layout.active)
        self.of_items, self.of_abilities = slice(len(self.item)), slice(len(self.item), None)
        self.size = len(self.item) + len(fit.abilities.precision)
        self.gradient, complete = self._complete_data(form == "observed")
        if form == "cross_product":
            self.matrix = self.cross_product()
        else:
            self.matrix = complete - self._missing(_degree(form, fit.sample.longest))
        if form == "fisher":
            self._make_invariant(complete[:, self.of_items, self.of_items])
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
        """(local, parameters) the free parameters of the masked `items`. Any common slope is the last."""
        fit = self.fit
        chosen = items[self.item]
        if fit.layout.has_guessing:
            at_bound = fit.values[self.item, GUESSING] <= LOWEST_GUESSING * 1.01
            chosen &= ~(at_bound & (self.slot == fit.values.shape[1] - 1))
        common = chosen & (self.slot == SLOPE) & fit.layout.common_slope[self.item]
        identity = np.eye(self.size)[:, self.of_items]
        if fit.parameters.spec.loose_slopes or not common.any():
            return identity[:, chosen]
        return np.column_stack([identity[:, chosen & ~common], identity @ common])

    @cached_property
    def distributions(self) -> Array:
        """(groups, local, parameters) those of each group's abilities. A standard normal group has columns of 0."""
        columns = np.tile(np.eye(self.size)[:, self.of_abilities], (self.responses.n_groups, 1, 1))
        if isinstance(self.fit.abilities, NormalAbilities):
            columns[self.fit.parameters.spec.standard_group] = 0
        return columns

    def fixed_scale(self, shared: Array) -> Array:
        """The precision of a prior on the `shared` parameters that holds the origin and the unit of ability still.

        Flexible groups need it, as none of them is standard. Held by the items, the scale favours no group, and does
        not rest on one group's information however many there are.
        """
        moves = shared.T @ self.directions(self.fit.layout.rescalings(self.fit.shared_values)).sum(axis=2).T
        weighted = (np.einsum("gll->l", self.matrix) @ shared)[:, None] * moves
        return _FIXED_SCALE * weighted @ np.linalg.pinv(moves.T @ weighted, hermitian=True) @ weighted.T

    def move_slope_priors(self, shared: Array) -> Array:
        """Take the priors of shared slopes out of the groups' matrices, and give their precision on `shared`.

        Left in, they would pass for information about how a group's own slope differs.
        """
        is_shared_slope = np.zeros(self.prior.shape, bool)
        is_shared_slope[:, self.of_items] = (self.slot == SLOPE) & ~self.fit.parameters.reshaped[:, self.item]
        moved = self.prior * is_shared_slope
        self.prior = self.prior - moved
        np.einsum("gll->gl", self.matrix)[:] -= moved
        return (shared.T * moved.sum(axis=0)) @ shared

    def by_person(self) -> Iterator[tuple[Block, Array, Array, Array]]:
        """Each block, its posterior, the local parameters that it informs, and its (those, people) gradients."""
        for block, posterior, derivative in self._blocks():
            yield block, posterior, derivative.local, derivative.gradients(posterior / block.weights)

    def by_item(self, matrices: Array) -> Array:
        """(groups, items, slots, slots) each item's own block of (groups, local, local) `matrices`."""
        active = self.fit.layout.active
        row, column = np.nonzero(self.item[:, None] == self.item)
        result = np.zeros((len(matrices), *active.shape, active.shape[1]))
        result[:, self.item[row], self.slot[row], self.slot[column]] = matrices[:, row, column]
        return result

    def _blocks(self) -> Iterator[tuple[Block, Array, "_Derivative"]]:
        fit = self.fit
        probability = fit.by_pair(fit.curves.probability)
        for block, posterior, _ in fit.expectation.posteriors(fit.curves, fit.log_density):
            logit = fit.derivatives[fit.parameters.rows[block.group]]
            base = -(logit * probability[block.group, :, None]).sum(axis=2)
            of_density = fit.abilities.derivatives[block.group]
            yield block, posterior, _Derivative(block, self.item, self.slot, logit, base, of_density)

    def cross_product(self) -> Array:
        """The matrices of that form, without the priors."""
        result = np.zeros((self.responses.n_groups, self.size, self.size))
        for block, posterior, derivative in self._blocks():
            gradients = derivative.gradients(posterior / block.weights * np.sqrt(block.weights))
            result[block.group][_square(derivative.local, self.size)] += gradients @ gradients.T
        return result

    def _missing(self, degree: int) -> Array:
        """The information that is lost because abilities are unknown."""
        result = np.zeros((self.responses.n_groups, self.size, self.size))
        for block, posterior, derivative in self._blocks():
            terms = _orthonormal(posterior / block.weights, self.fit.nodes, degree)
            parts = (derivative.gradients(term * np.sqrt(block.weights)) for term in terms)
            result[block.group][_square(derivative.local, self.size)] += sum(part @ part.T for part in parts)
        return result

    def _complete_data(self, observed: bool) -> tuple[Array, Array]:
        """The gradient, which is also that of the marginal likelihood, and the information were abilities known."""
        fit, counts = self.fit, self.fit.counts
        gradient = np.zeros((self.responses.n_groups, self.size))
        result = np.zeros((*gradient.shape, self.size))
        row, column = np.nonzero(self.item[:, None] == self.item)
        n_items = self.responses.n_items
        for group, rows in enumerate(fit.parameters.rows):
            pairs = np.arange(group * n_items, (group + 1) * n_items)
            curves, scored, given = fit.curves.rows(pairs), counts.scored[pairs], counts.given[pairs]
            of_items, by_item = gradient_and_information(curves, fit.derivatives[rows], scored, given)
            if observed:
                residuals = scored - curves.probability * given[:, None]
                by_item -= fit.layout.curvature(fit.by_group[group], fit.nodes, residuals)
            gradient[group, self.of_items] = of_items[self.item, self.slot]
            result[group, row, column] = by_item[self.item[row], self.slot[row], self.slot[column]]
        gradient[:, self.of_abilities] = np.vecdot(fit.abilities.derivatives, counts.people[:, None])
        result[:, self.of_abilities, self.of_abilities] = fit.abilities.information(counts.people)
        return gradient, result

    def _make_invariant(self, complete: Array) -> None:
        """Make a move or a stretch of all a group's items equal to the matching change in its abilities.

        The expected information treats the two alike. Louis's does so only at a group's own maximum, and for the items
        it is a small difference of large sums. Left in, the error misplaces the link. So the items' common move is
        replaced by that of the abilities, and every contrast between items stays as it is.
        """
        fit = self.fit
        of_items = np.stack([fit.layout.rescalings(values)[:, self.item, self.slot].T for values in fit.by_group])
        unseen = np.concatenate([of_items, -fit.abilities.rescalings], axis=1)
        # How much of each common move there is in any change of the items.
        weighted = complete @ of_items
        amount = np.zeros(unseen.shape)
        amount[:, self.of_items] = weighted @ np.linalg.pinv(of_items.mT @ weighted, hermitian=True)
        error = self.matrix @ unseen
        half = (error - amount @ (unseen.mT @ error) / 2) @ amount.mT
        self.matrix -= half + half.mT
        self.gradient -= (amount @ (unseen.mT @ self.gradient[..., None]))[..., 0]

    def _prior(self) -> Array:
        """The priors' curvature. That of a shared row is split among the groups that use it."""
        parameters = self.fit.parameters
        rows, answers = parameters.rows, self.responses.answered + 1e-9
        share = answers / np.bincount(rows.ravel(), answers.ravel())[rows]
        by_slot = parameters.prior(self.fit.values)[2][rows] * share[..., None]
        if parameters.tied:
            precision = parameters.prior_weight[rows] / DEPARTURE_PRIOR_SD**2
            departs = np.zeros(by_slot.shape, bool)
            departs[..., FIRST_INTERCEPT] = parameters.own
            departs[parameters.reshaped, : self.fit.layout.intercepts.stop] = True
            by_slot += departs * precision[..., None]
        of_abilities = np.tile(self.fit.abilities.precision, (len(rows), 1))
        return np.concatenate([by_slot[:, self.item, self.slot], of_abilities], axis=1)


class _Derivative:
    """How the terms of one block's design change with the local parameters that the block informs."""

    def __init__(self, block: Block, item: Array, slot: Array, logit: Array, base: Array, density: Array) -> None:
        n_items, steps = len(base), logit.shape[2]
        self.design, self.density = block.design, density.astype(REAL)
        base_term = np.full(n_items, -1)
        base_term[block.partial] = len(block.item) + np.arange(len(block.partial))
        base_term[block.always] = len(block.design) - 1
        informed = np.flatnonzero(base_term[item] >= 0)
        self.local = np.concatenate([informed, len(item) + np.arange(len(density))])
        item, slot = item[informed], slot[informed]
        score_term = np.full((steps, n_items), -1)
        score_term[block.step, block.item] = np.arange(len(block.item))
        # A parameter touches one term for each score of its item, and one for the item's having been given.
        self.layers = [(base_term[item], base[item, slot].astype(REAL))]
        for step, term in enumerate(score_term[:, item]):
            self.layers.append((term, logit[item, slot, step].astype(REAL) * (term >= 0)[:, None]))

    def gradients(self, posterior: Array) -> Array:
        result = np.zeros((len(self.local), posterior.shape[1]), REAL)
        n_of_items = len(self.local) - len(self.density)
        result[n_of_items:] = self.density @ posterior
        for term, values in self.layers:
            part = values @ posterior
            if term.min(initial=len(self.design)) < len(self.design) - 1:
                part *= self.design[term]
            result[:n_of_items] += part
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


def _square(local: Array, size: int) -> tuple[Array, ...] | slice:
    return slice(None) if len(local) == size else np.ix_(local, local)
