"""Each person's gradient, as if the person's group had every parameter to itself."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from itemdif.data import Array
from itemdif.irt.fit import Fit
from itemdif.irt.sample import REAL, Block


class Local:
    """A group's local parameters: the active slots of all items, then those of its distribution of ability."""

    def __init__(self, fit: Fit) -> None:
        self.active = fit.layout.active
        self.item, self.slot = np.nonzero(self.active)
        self.of_items, self.of_abilities = slice(len(self.item)), slice(len(self.item), None)
        self.size = len(self.item) + len(fit.abilities.precision)
        self._in_block = self.active[:, :, None] & self.active[:, None]
        self._rows, self._columns = np.nonzero(self.item[:, None] == self.item)

    def by_slot(self, vectors: Array) -> Array:
        """(groups, items, slots, n) from (groups, the items' local parameters, n)."""
        result = np.zeros((len(vectors), *self.active.shape, vectors.shape[2]), vectors.dtype)
        result[:, self.active] = vectors
        return result

    def blocks(self, matrices: Array) -> Array:
        """(groups, items, slots, slots) each item's own block of (groups, local, local) `matrices`."""
        result = np.zeros((len(matrices), *self._in_block.shape))
        result[:, self._in_block] = matrices[:, self._rows, self._columns]
        return result

    def add_blocks(self, matrices: Array, blocks: Array) -> None:
        matrices[:, self._rows, self._columns] += blocks[:, self._in_block]


class BlockGradients:
    """Those of one block of people, for the local parameters that the block informs."""

    def __init__(self, block: Block, posterior: Array, local: Local, logit: Array, base: Array, density: Array) -> None:
        """`logit` (items, slots, S, nodes), `base` (items, slots, nodes) and `density` are derivatives."""
        self.block, self._posterior, self._density = block, posterior / block.weights, density
        n_items, steps = len(base), logit.shape[2]
        base_term = np.full(n_items, -1)
        base_term[block.partial] = len(block.item) + np.arange(len(block.partial))
        base_term[block.always] = len(block.design) - 1
        informed = np.flatnonzero(base_term[local.item] >= 0)
        self.informed = np.concatenate([informed, len(local.item) + np.arange(len(density))])
        item, slot = local.item[informed], local.slot[informed]
        self._item, self._slot = item, slot
        score_term = np.full((steps, n_items), -1)
        score_term[block.step, block.item] = np.arange(len(block.item))
        # A parameter touches one term for its item's having been given, and one for each of the item's scores.
        self._base = np.concatenate([base[item, slot], density])
        self._given = block.design[base_term[item]] if len(block.partial) else None
        self._scores = [
            (logit[item, slot, step] * (term >= 0)[:, None], block.design[term])
            for step, term in enumerate(score_term[:, item])
        ]

    def of_people(self) -> Array:
        """(informed, people) without their weights."""
        return self._expected(self._posterior)

    def missing(self, nodes: Array, degree: int) -> Array:
        """(informed, informed) the information that is lost because abilities are unknown.

        It is the posterior covariance of the complete-data gradient. That is the sum of the squares of the gradient's
        coefficients on each person's orthonormal polynomials, at a cost far below that of a sum over nodes.
        """
        terms = _orthonormal(self._posterior, nodes, degree, np.sqrt(self.block.weights))
        n_people = len(self.block.people)
        coefficients = np.empty((len(self.informed), degree * n_people), REAL)
        for start, term in zip(range(0, degree * n_people, n_people), terms, strict=True):
            coefficients[:, start : start + n_people] = self._expected(term)
        return coefficients @ coefficients.T

    def squares(self) -> Array:
        """(informed, informed) the weighted sum of the squares of people's gradients."""
        gradients = self._expected(self._posterior * np.sqrt(self.block.weights))
        return gradients @ gradients.T

    def add_squares_by_item(self, blocks: Array) -> None:
        """Add each item's own block of `squares` to these (items, slots, slots)."""
        gradients = self._expected(self._posterior * np.sqrt(self.block.weights))
        by_slot = np.zeros((*blocks.shape[:2], gradients.shape[1]), REAL)
        by_slot[self._item, self._slot] = gradients[: len(self._item)]
        blocks += np.vecdot(by_slot[:, :, None], by_slot[:, None])

    def add_to(self, matrix: Array, part: Array) -> None:
        """Add an (informed, informed) `part` to a (local, local) `matrix`."""
        if len(part) == len(matrix):
            matrix += part
        else:
            matrix[np.ix_(self.informed, self.informed)] += part

    def _expected(self, weights: Array) -> Array:
        """The complete-data gradients, summed with (nodes, people) `weights`."""
        result = self._base @ weights
        of_items = result[: len(result) - len(self._density)]
        if self._given is not None:
            of_items *= self._given
        for derivative, scored in self._scores:
            part = derivative @ weights
            part *= scored
            of_items += part
        return result


def gradients_by_group(fit: Fit, local: Local) -> Iterator[Iterator[BlockGradients]]:
    """For each group in turn, its blocks."""
    for group, blocks in groupby(fit.posteriors(), lambda found: found[0].group):
        rows = fit.parameters.rows[group]
        logit = fit.derivatives[rows]
        base = -np.einsum("ipsn,isn->ipn", logit, fit.curves.probability[rows])
        derivatives = [part.astype(REAL) for part in (logit, base, fit.abilities.derivatives[group])]
        yield (BlockGradients(block, posterior, local, *derivatives) for block, posterior in blocks)


def _orthonormal(posterior: Array, nodes: Array, degree: int, scale: Array) -> Iterator[Array]:
    """Each person's posterior times `scale` and each orthonormal polynomial, from the first degree up (Stieltjes)."""
    theta = nodes.astype(REAL)
    term, ones = posterior, np.ones_like(theta)
    previous: Array = np.zeros(1, REAL)
    current, norm = previous + 1, previous
    for _ in range(degree):
        following = theta[:, None] - theta @ (term * current)
        following *= current
        following -= norm * previous
        term = posterior * following
        norm = np.sqrt(ones @ (term * following) + 1e-12)
        previous, current = current, following / norm
        term /= norm
        yield term * scale
