"""Inference under constraints across groups, without ever forming the model's whole information matrix.

Group g's local parameters move by `shared @ s + private[g] @ p_g`. The information of (s, p_0, p_1, ...) is then
arrow-shaped, so eliminating each p_g leaves one small matrix, and the cost grows linearly with the groups.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from itemdif.data import Array
from itemdif.errors import FitError


class Influence(NamedTuple):
    """Statistics that are linear in the groups' gradients u: for each group g, `own[g].T @ u[g] + shared[g].T @ r`.

    r is the efficient gradient of the shared parameters, summed over all groups.
    """

    own: Array
    """(groups, local, statistics)"""
    shared: Array
    """(groups, shared parameters, statistics)"""


class Projection:
    """A column of zeros in `private` (groups, local, private parameters) is padding.

    `prior` is a further precision of the shared parameters.
    """

    def __init__(self, information: Array, shared: Array, private: Array, prior: Array | float = 0.0) -> None:
        self.information, self.shared, self.private = information, shared, private
        self._coupling = _transpose(private) @ information
        self._private_covariance = _inverse(self._coupling @ private)
        self._shared_coupling = self._coupling @ shared
        self._carried = self._private_covariance @ self._shared_coupling
        flat = (private.shape[0] * private.shape[2], shared.shape[1])
        schur = shared.T @ information.sum(axis=0) @ shared + prior
        schur -= self._shared_coupling.reshape(flat).T @ self._carried.reshape(flat)
        self.schur, self.shared_covariance = schur, _inverse(schur)

    @property
    def efficient(self) -> Array:
        """(groups, local, shared parameters) what each group's gradient adds to r."""
        return self.shared - self.private @ self._carried

    def estimates(self, functions: Array, of_shared: Array | None = None) -> tuple[Influence, Array]:
        """The influence and variance of the estimates of linear `functions` (groups, local, statistics).

        `of_shared` adds a function of the shared parameters alone, written in the same local terms.
        """
        reach = _transpose(self.private) @ functions
        solved = self._private_covariance @ reach
        load = self.shared.T @ (functions if of_shared is None else functions + of_shared)
        load = load - _transpose(self._carried) @ reach
        shared = self.shared_covariance @ load
        return Influence(self.private @ solved, shared), (reach * solved).sum(axis=1) + (load * shared).sum(axis=1)

    def private_estimates(self, count: int) -> tuple[Influence, Array]:
        """As `estimates`, for the first `count` private parameters of each group."""
        load = -_transpose(self._carried[:, :count])
        shared = self.shared_covariance @ load
        variance = np.einsum("gkk->gk", self._private_covariance)[:, :count] + (load * shared).sum(axis=1)
        return Influence(self.private @ self._private_covariance[..., :count], shared), variance

    def scores(self, directions: Array, curved: Array) -> tuple[Influence, Array]:
        """The influence and variance of the efficient score for a move of one group along each of `directions`.

        `curved` is `information @ directions`, which callers keep between projections.
        """
        influence, terms = self._scores(directions, curved)
        return influence, reduce(np.add, [(left * right).sum(axis=-2) for left, right in terms])

    def joint_scores(self, directions: Array) -> tuple[Influence, Array]:
        """As `scores`, for (local, sets, size) `directions`, with each set's (groups, sets, size, size) covariance.

        The influence has the sets one after another.
        """
        flat = directions.reshape(len(directions), -1)
        influence, terms = self._scores(flat, self.information @ flat)

        def by_set(values: Array) -> Array:
            return np.moveaxis(values.reshape(*values.shape[:-1], *directions.shape[1:]), -3, -2)

        return influence, reduce(np.add, [_transpose(by_set(left)) @ by_set(right) for left, right in terms])

    def _scores(self, directions: Array, curved: Array) -> tuple[Influence, list[tuple[Array, Array]]]:
        """The influence, and pairs of arrays whose inner products add up to the covariance."""
        reach = self._coupling @ directions
        solved = self._private_covariance @ reach
        load = self.shared.T @ curved - _transpose(self._shared_coupling) @ solved
        shared = -self.shared_covariance @ load
        influence = Influence(directions - self.private @ solved, shared)
        return influence, [(directions, curved), (-reach, solved), (load, shared)]

    def values(self, influence: Influence, gradient: Array) -> Array:
        """(groups, statistics) at `gradient`. For estimates, it is one scoring step from where the fit stands."""
        carried = (gradient[:, None] @ self.private @ self._carried).sum(axis=(0, 1))
        return (gradient[:, None] @ influence.own)[:, 0] + (
            gradient.sum(axis=0) @ self.shared - carried
        ) @ influence.shared

    def step(self, gradients: Array) -> Array:
        """The scoring step in the local parameters for each of `gradients` (groups, local, draws)."""
        reach = _transpose(self.private) @ gradients
        pooled = self.shared.T @ gradients.sum(axis=0) - (_transpose(self._carried) @ reach).sum(axis=0)
        shared = self.shared_covariance @ pooled
        return self.shared @ shared + self.private @ (self._private_covariance @ reach - self._carried @ shared)


def _transpose(matrices: Array) -> Array:
    return matrices.swapaxes(-1, -2)


def _inverse(matrices: Array) -> Array:
    padded = matrices.copy()
    diagonal = np.einsum("...ii->...i", padded)
    diagonal += (diagonal == 0) + 1e-10 * np.abs(diagonal)
    try:
        return np.linalg.inv(padded)
    except np.linalg.LinAlgError:
        raise FitError("the information matrix is singular") from None
