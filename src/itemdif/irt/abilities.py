"""The groups' distributions of ability on a grid: normal, as in the papers, or of any smooth shape."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from itemdif.data import Array

_BUMP_CENTRES = np.arange(-3.5, 4.0)
"""In SDs from the group's mean. Each bump is one SD wide."""
BUMP_PRECISION = 0.25
"""Of the normal prior on a bump's height. It keeps a small group near the normal, and leaves a large one free."""
_MOMENT_PRECISION = 0.25
"""The same for the line and the parabola. It keeps them finite where a small group seems to have no spread."""
_CLOSE_FIT = 1e-5
"""A ridge for least squares on the terms, which are nearly collinear."""
_LARGEST_CHANGE = 1.0
"""The root mean square by which one step may move a log density."""


@dataclass(frozen=True, eq=False)
class NormalAbilities:
    """Each group's parameters are its mean and its log SD."""

    nodes: Array
    mean: Array
    sd: Array

    @cached_property
    def standardized(self) -> Array:
        """(groups, nodes)"""
        return (self.nodes - self.mean[:, None]) / self.sd[:, None]

    @cached_property
    def log_density(self) -> Array:
        """(groups, nodes) the log of weights that sum to 1."""
        exponent = -0.5 * self.standardized**2
        return exponent - np.log(np.exp(exponent).sum(axis=1, keepdims=True) + 1e-300)

    @cached_property
    def derivatives(self) -> Array:
        """(groups, parameters, nodes) of the log density."""
        z = self.standardized
        return np.stack([z / self.sd[:, None], z**2 - 1], axis=1)

    @property
    def precision(self) -> Array:
        """(parameters,) of their prior."""
        return np.zeros(2)

    @property
    def rescalings(self) -> Array:
        """(groups, parameters, 2) the changes that lower every ability by 1, and that stretch them about 0."""
        result = np.zeros((len(self.mean), 2, 2))
        result[:, 0, 0], result[:, 0, 1], result[:, 1, 1] = -1, self.mean, 1
        return result

    def information(self, people: Array) -> Array:
        """(groups, parameters, parameters) were there known to be (groups, nodes) `people` at each ability."""
        z = self.standardized
        result = np.empty((len(z), 2, 2))
        result[:, 0, 0] = people.sum(axis=1) / self.sd**2
        result[:, 0, 1] = result[:, 1, 0] = 2 * (people * z).sum(axis=1) / self.sd
        result[:, 1, 1] = 2 * (people * z**2).sum(axis=1)
        return result


@dataclass(frozen=True, eq=False)
class FlexibleAbilities:
    """A normal density times the exponential of a line, a parabola and eight Gaussian bumps.

    That can be skewed, two-humped or piled at one end. Every group's terms are free, so no group sets the scale: it
    stays about where the normal fit left it. The members mean what they do for `NormalAbilities`.
    """

    normal: NormalAbilities
    terms: Array
    """(groups, parameters, nodes)"""
    heights: Array
    """(groups, parameters) the coefficient of each term."""

    @classmethod
    def around(cls, normal: NormalAbilities) -> "FlexibleAbilities":
        z = normal.standardized[:, None]
        terms = np.concatenate([z, z**2 / 2, np.exp(-0.5 * (z - _BUMP_CENTRES[:, None]) ** 2)], axis=1)
        return cls(normal, terms, np.zeros(terms.shape[:2]))

    @property
    def nodes(self) -> Array:
        return self.normal.nodes

    @cached_property
    def log_density(self) -> Array:
        exponent = self.normal.log_density + (self.heights[:, None] @ self.terms)[:, 0]
        exponent -= exponent.max(axis=1, keepdims=True)
        return exponent - np.log(np.exp(exponent).sum(axis=1, keepdims=True))

    @cached_property
    def density(self) -> Array:
        return np.exp(self.log_density)

    @cached_property
    def mean(self) -> Array:
        return self.density @ self.nodes

    @cached_property
    def sd(self) -> Array:
        return np.sqrt(np.vecdot(self.density, (self.nodes - self.mean[:, None]) ** 2))

    @cached_property
    def derivatives(self) -> Array:
        return self.terms - self.terms @ self.density[..., None]

    @property
    def precision(self) -> Array:
        return np.concatenate([np.full(2, _MOMENT_PRECISION), np.full(len(_BUMP_CENTRES), BUMP_PRECISION)])

    @property
    def rescalings(self) -> Array:
        """As nearly as the terms can follow them."""
        z = self.normal.standardized[:, None]
        term_slopes = np.concatenate([np.ones_like(z), z, (_BUMP_CENTRES[:, None] - z) * self.terms[:, 2:]], axis=1)
        slope = (self.heights[:, None] @ term_slopes - z)[:, 0] / self.normal.sd[:, None]
        wanted = np.stack([slope, -slope * self.nodes], axis=2)
        gram = self.information(self.density) + _CLOSE_FIT * np.eye(self.terms.shape[1])
        return np.linalg.solve(gram, (self.derivatives * self.density[:, None]) @ wanted)

    @property
    def log_prior(self) -> float:
        return float(-0.5 * (self.precision * self.heights**2).sum())

    def information(self, people: Array) -> Array:
        """Taken over the people and not over the density, so that Louis's information stays a sum of squares."""
        return (self.derivatives * people[:, None]) @ self.derivatives.swapaxes(1, 2)

    def with_heights(self, heights: Array) -> "FlexibleAbilities":
        return replace(self, heights=heights)

    def step(self, people: Array) -> tuple[Array, Array]:
        """One Newton step of the heights towards the `people` at each node, and the gradient behind it."""
        gradient = (self.derivatives @ people[..., None])[..., 0] - self.precision * self.heights
        total = people.sum(axis=1, keepdims=True)
        # Where people lie far out in a thin tail, the density's own curvature alone would overshoot.
        weights = np.maximum(self.density * total, people)
        step = np.linalg.solve(self.information(weights) + np.diag(self.precision), gradient[..., None])[..., 0]
        change = np.sqrt(np.vecdot(weights / total, (step[:, None] @ self.derivatives)[:, 0] ** 2))
        return step / np.maximum(change / _LARGEST_CHANGE, 1)[:, None], gradient
