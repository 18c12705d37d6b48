"""The item parameters of one multi-group model: which are shared, their priors, and their M-step."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from itemdif.data import Array
from itemdif.irt.items import Layout
from itemdif.irt.sample import Sample

GUESSING_PRIOR = (-1.4, 0.5)
"""The mean and SD of logit c."""
SHIFT_PRIOR_SD = 4.0
"""Of a group's shift, in logits. It keeps the shift finite where a whole group answers alike."""
LOWEST_GUESSING, _HIGHEST_GUESSING = 1e-4, 0.6
STEEP = 5.0
"""Every slope has the penalty (a / STEEP)⁸ / 2. Real items do not feel it, and it stops a runaway in a small group."""
_STEEPEST = 12.0
# So wide that estimates do not move, yet an item with no finite maximum still has one.
_VAGUE_SD = 25.0
# Where c has its prior. A hard 3PL item tells a weak group almost nothing about its slope.
_GUESSING_SLOPE_SD = 3.0


@dataclass(frozen=True, eq=False)
class FitSpec:
    """The model to fit. By default all groups share all items, and the reference is N(0, 1)."""

    models: tuple[str, ...]
    guessing_prior: bool = True
    own: Array | None = None
    """(groups, items) true where a group has its own version of an item."""
    differs: Literal["all", "location"] = "all"
    """What is the group's own in that version."""
    fixed_groups: bool = False
    """Hold each group's mean and SD at the start's. Every focal group must then own every item."""


class Parameters:
    """Rows of parameters: one for each item, then one for each (group, item) pair that has its own."""

    def __init__(self, sample: Sample, spec: FitSpec) -> None:
        responses = sample.responses
        self.spec, self.n_items = spec, responses.n_items
        self.layout = layout = Layout(spec.models, responses.max_scores)
        self.own = np.zeros(responses.answered.shape, bool) if spec.own is None else spec.own & (responses.answered > 0)
        group, item = np.nonzero(self.own)
        self.item = np.concatenate([np.arange(self.n_items), item])
        self.group = np.concatenate([np.zeros(self.n_items, int), group])
        self.rows = np.tile(np.arange(self.n_items), (responses.n_groups, 1))
        self.rows[self.own] = np.arange(self.n_items, len(self.item))
        self.active, self.harder = layout.active[self.item], layout.harder[self.item]
        self.tied = spec.differs == "location" and len(item) > 0
        self._both_active = self.active[:, :, None] & self.active[:, None]

        # A prior counts as it would if the people who inform its row had a mean weight of 1.
        users = responses.answered * ~self.own
        shared_weight = (sample.mean_weights @ users + 1e-9) / (users.sum(axis=0) + 1e-9)
        self.prior_weight = np.concatenate([shared_weight, sample.mean_weights[group]])
        strength = self.prior_weight * (np.arange(len(self.item)) < self.n_items if self.tied else 1)
        self._guessing_strength = strength * layout.guesses[self.item] * spec.guessing_prior
        self._precision = strength[:, None] * self.active / _VAGUE_SD**2
        self._precision[:, 0] += self._guessing_strength / _GUESSING_SLOPE_SD**2
        self._strength = strength
        self._centre = np.zeros(self.active.shape[1])
        self._centre[0] = 1.5
        self._shift_precision = self.prior_weight[self.n_items :] / SHIFT_PRIOR_SD**2

    def shifts(self, values: Array) -> Array:
        """How many logits harder each own row is than its item's shared row."""
        return values[self.item[self.n_items :], 1] - values[self.n_items :, 1]

    def bounded(self, values: Array) -> Array:
        values = values.copy()
        values[:, 0] = np.clip(values[:, 0], -_STEEPEST, _STEEPEST)
        if self.layout.has_guessing:
            values[:, -1] = np.clip(values[:, -1], LOWEST_GUESSING, _HIGHEST_GUESSING) * self.active[:, -1]
        return values

    def prior(self, values: Array) -> tuple[float, Array, Array]:
        """The log prior, and (rows, slots) its gradient and curvature, less those of the shifts."""
        gradient = self._precision * (self._centre - values)
        log_prior = 0.5 * np.vdot(gradient, values - self._centre)
        curvature = self._precision.copy()
        wall = self._strength * (values[:, 0] / STEEP) ** 6 / STEEP**2
        gradient[:, 0] -= 4 * wall * values[:, 0]
        curvature[:, 0] += 28 * wall
        log_prior -= 0.5 * wall @ values[:, 0] ** 2
        if self.layout.has_guessing and self.spec.guessing_prior:
            c = np.maximum(values[:, -1], LOWEST_GUESSING)
            z = (np.log(c / (1 - c)) - GUESSING_PRIOR[0]) / GUESSING_PRIOR[1]
            slope = 1 / (GUESSING_PRIOR[1] * c * (1 - c))
            gradient[:, -1] -= self._guessing_strength * z * slope
            curvature[:, -1] += self._guessing_strength * slope**2
            log_prior -= 0.5 * self._guessing_strength @ z**2
        if self.tied:
            log_prior -= 0.5 * self._shift_precision @ self.shifts(values) ** 2
        return float(log_prior), gradient, curvature

    def step(self, values: Array, gradient: Array, information: Array) -> Array:
        """One scoring step for all rows. The arguments include the priors."""
        gradient = gradient * self.active
        information = np.where(self._both_active, information, np.eye(values.shape[1]))
        if not self.tied:
            step = self._solve(values, gradient, information)
            return step * _damping(step, self.layout)

        # Eliminate each shift, solve for the shared row, and substitute back.
        n = self.n_items
        item, direction = self.item[n:], self.harder[n:]
        coupling = (information[n:] @ direction[:, :, None])[..., 0]
        curvature = (coupling * direction).sum(axis=1) + self._shift_precision
        pull = (gradient[n:] * direction).sum(axis=1) - self._shift_precision * self.shifts(values)
        ratio = coupling / curvature[:, None]
        pooled_gradient, pooled = gradient[:n].copy(), information[:n].copy()
        np.add.at(pooled_gradient, item, gradient[n:] - ratio * pull[:, None])
        np.add.at(pooled, item, information[n:] - ratio[:, :, None] * coupling[:, None])
        step = self._solve(values[:n], pooled_gradient, pooled)
        step *= _damping(step, self.layout)
        shift = np.clip(pull / curvature - (ratio * step[item]).sum(axis=1), -1.5, 1.5)
        return np.concatenate([step, step[item] + direction * shift[:, None]])

    def _solve(self, values: Array, gradient: Array, information: Array) -> Array:
        inverse = np.linalg.inv(information)
        step = (inverse @ gradient[:, :, None])[..., 0]

        def hold(slot: int, wanted: Array) -> None:
            step[:] += inverse[:, slot] * ((wanted - step[:, slot]) / inverse[:, slot, slot])[:, None]

        if self.layout.has_guessing:
            c = values[:, -1]
            lowest, highest = np.maximum(c / 4, LOWEST_GUESSING), np.minimum(c + 0.1, _HIGHEST_GUESSING)
            hold(-1, (np.clip(c + step[:, -1], lowest, highest) - c) * self.active[: len(c), -1])
        wanted = np.clip(values[:, 0] + step[:, 0], -_STEEPEST, _STEEPEST) - values[:, 0]
        if self.layout.common_slope.any():
            common = self.layout.common_slope[self.item[: len(values)]]
            # Groups whose distributions are fixed are separate models, each with a slope of its own.
            family = self.group[: len(values)] * self.spec.fixed_groups
            weight = common / inverse[:, 0, 0]
            pooled = np.bincount(family, weight * (values[:, 0] + wanted)) / (np.bincount(family, weight) + 1e-300)
            wanted = np.where(common, pooled[family] - values[:, 0], wanted)
        hold(0, wanted)
        return step


def _damping(step: Array, layout: Layout) -> Array:
    """Far from the maximum a scoring step overshoots, so no slope moves by more than 1, and no intercept by 2."""
    largest = np.maximum(np.abs(step[:, 0]), np.abs(step[:, 1 : layout.steps + 1] / layout.scores).max(axis=1) / 2)
    return 1 / np.maximum(largest, 1)[:, None]
