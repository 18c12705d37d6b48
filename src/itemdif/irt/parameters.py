"""The item parameters of one multi-group model: which are shared, their priors, and their M-step."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from itemdif.data import Array
from itemdif.irt.items import FIRST_INTERCEPT, GUESSING, SLOPE, ItemLayout
from itemdif.irt.sample import Expectation, Sample

GUESSING_PRIOR = (-1.4, 0.5)
"""The mean and SD of logit c."""
DEPARTURE_PRIOR_SD = 4.0
"""Of a group's departure from an item's curve, in logits. It keeps it finite where a whole group answers alike."""
SLOPE_SPREAD = 0.3
"""The prior SD of a 1PL item's slope as a share of the common one, where a fit lets it stray."""
LOWEST_GUESSING, _HIGHEST_GUESSING = 1e-4, 0.6
STEEP = 5.0
"""Every slope has the penalty (a / STEEP)⁸ / 2. Real items do not feel it, and it stops a runaway in a small group."""
_STEEPEST = 12.0
_USUAL_SLOPE = 1.5
_FLATTEST_COMMON_SLOPE = 0.2
# So wide that estimates do not move, yet an item with no finite maximum still has one.
_VAGUE_SD = 25.0
# Where c has its prior. A hard 3PL item tells a weak group almost nothing about its slope.
_GUESSING_SLOPE_SD = 3.0
# Far from the maximum a scoring step overshoots, so these are the most that one step may change.
_SLOPE_STEP, _INTERCEPT_STEP, _DEPARTURE_STEP, _GUESSING_RISE, _GUESSING_FALL = 1.0, 2.0, 1.5, 0.1, 4.0


@dataclass(frozen=True, eq=False)
class FitSpec:
    """The model to fit. By default all groups share all items, and the reference is N(0, 1)."""

    models: tuple[str, ...]
    guessing_prior: bool = True
    own: Array | None = None
    """(groups, items) true where a group has its own version of an item."""
    differs: Literal["all", "location"] = "all"
    """What is the group's own in that version."""
    reshaped: Array | None = None
    """(groups, items) the own locations that come with an own slope and own steps. The asymptote stays shared."""
    fixed_groups: bool = False
    """Hold each group's mean and SD at the start's. Every focal group must then own every item."""
    standard_group: int = 0
    """The group that is N(0, 1)."""
    loose_slopes: bool = False
    """Let the slopes of 1PL items stray from their common value, under a prior."""


class Parameters:
    """Rows of parameters: one for each item, then one for each (group, item) pair that has its own.

    An own row is either apart from its item's shared row, or `tied` to it by a departure that has a prior.
    """

    def __init__(self, sample: Sample, spec: FitSpec) -> None:
        responses = sample.responses
        self.spec, self.n_items = spec, responses.n_items
        self.layout = ItemLayout(spec.models, responses.max_scores)
        self.own = np.zeros(responses.answered.shape, bool) if spec.own is None else spec.own & (responses.answered > 0)
        group, item = np.nonzero(self.own)
        self.item = np.concatenate([np.arange(self.n_items), item])
        self.group = np.concatenate([np.full(self.n_items, spec.standard_group), group])
        self.rows = np.tile(np.arange(self.n_items), (responses.n_groups, 1))
        self.rows[self.own] = np.arange(self.n_items, len(self.item))
        self.expectation = Expectation(sample, self.rows, len(self.item))
        self.row_layout = self.layout.repeated(self.item) if len(item) else self.layout
        self.active, self.harder = self.row_layout.active, self.row_layout.harder
        self.tied = spec.differs == "location" and len(item) > 0
        self.reshaped = np.zeros_like(self.own) if spec.reshaped is None else spec.reshaped & self.own
        self._both_active = self.active[:, :, None] & self.active[:, None]

        # A prior counts as it would if the people who inform its row had a mean weight of 1.
        users = responses.answered * ~self.own
        shared_weight = (sample.mean_weights @ users + 1e-9) / (users.sum(axis=0) + 1e-9)
        self.prior_weight = np.concatenate([shared_weight, sample.mean_weights[group]])
        self._strength = self.prior_weight.copy()
        if self.tied:
            self._strength[self.n_items :] = 0
            self._directions = self._departure_directions()
        self._departure_precision = self.prior_weight[self.n_items :, None] / DEPARTURE_PRIOR_SD**2
        self._guessing_strength = self._strength * self.row_layout.guesses * spec.guessing_prior
        self._precision = self._strength[:, None] * self.active / _VAGUE_SD**2
        self._precision[:, SLOPE] += self._guessing_strength / _GUESSING_SLOPE_SD**2
        self._centre = np.zeros(self.active.shape[1])
        self._centre[SLOPE] = _USUAL_SLOPE

    def shifts(self, values: Array) -> Array:
        """How many logits harder each own row is than its item's shared row, at the first threshold."""
        return values[self.item[self.n_items :], FIRST_INTERCEPT] - values[self.n_items :, FIRST_INTERCEPT]

    def departures(self, values: Array) -> Array:
        """(own rows, ways) how far each tied row lies from its shared row, along `ItemLayout.departures`."""
        n_ways = self._directions.shape[2]
        shift = self.shifts(values)
        unshifted = values[self.n_items :] - self.harder[self.n_items :] * shift[:, None]
        difference = unshifted - values[self.item[self.n_items :]]
        return np.column_stack([shift, (difference[:, None] @ self._directions[:, :, 1:n_ways])[:, 0]])

    def bounded(self, values: Array) -> Array:
        values = values.copy()
        values[:, SLOPE] = values[:, SLOPE].clip(-_STEEPEST, _STEEPEST)
        if self.layout.has_guessing:
            guessing = values[:, GUESSING].clip(LOWEST_GUESSING, _HIGHEST_GUESSING)
            values[:, GUESSING] = guessing * self.active[:, GUESSING]
        self.row_layout.put_in_order(values)
        return values

    def prior(self, values: Array) -> tuple[float, Array, Array]:
        """The log prior, and (rows, slots) its gradient and curvature, less those of the departures."""
        gradient = self._precision * (self._centre - values)
        log_prior = 0.5 * np.vdot(gradient, values - self._centre)
        curvature = self._precision.copy()
        parts = [(SLOPE, self._steepness_prior(values[:, SLOPE]))]
        if self.layout.has_guessing and self.spec.guessing_prior:
            parts.append((GUESSING, self._guessing_prior(values[:, GUESSING])))
        if self.spec.loose_slopes and self.layout.common_slope.any():
            parts.append((SLOPE, self._loose_slope_prior(values[:, SLOPE])))
        for slot, (its_log, its_gradient, its_curvature) in parts:
            log_prior += its_log
            gradient[:, slot] += its_gradient
            curvature[:, slot] += its_curvature
        if self.tied:
            log_prior -= 0.5 * (self._departure_precision * self.departures(values) ** 2).sum()
        return float(log_prior), gradient, curvature

    def step(self, values: Array, gradient: Array, information: Array) -> Array:
        """One scoring step for all rows. The arguments include the priors."""
        gradient = gradient * self.active
        information = np.where(self._both_active, information, np.eye(values.shape[1]))
        if self.tied:
            return self._tied_step(values, gradient, information)
        return self._damped(self._solve(values, gradient, information))

    def _departure_directions(self) -> Array:
        """(own rows, slots, ways). A column of zeros is a way in which that row does not depart."""
        directions = self.row_layout.departures[self.n_items :]
        if not self.reshaped.any():
            return directions[:, :, :1]
        directions = directions.copy()
        directions[~self.reshaped[self.own], :, 1:] = 0
        return directions

    def _steepness_prior(self, slope: Array) -> tuple[float, Array, Array]:
        wall = self._strength * (slope / STEEP) ** 6 / STEEP**2
        return -0.5 * wall @ slope**2, -4 * wall * slope, 28 * wall

    def _guessing_prior(self, guessing: Array) -> tuple[float, Array, Array]:
        c, strength = np.maximum(guessing, LOWEST_GUESSING), self._guessing_strength
        z = (np.log(c / (1 - c)) - GUESSING_PRIOR[0]) / GUESSING_PRIOR[1]
        rate = 1 / (GUESSING_PRIOR[1] * c * (1 - c))
        return -0.5 * strength @ z**2, -strength * z * rate, strength * rate**2

    def _loose_slope_prior(self, slope: Array) -> tuple[float, Array, Array]:
        """On each slope's ratio to their mean, so that it has no say in the scale of ability."""
        loose = self.row_layout.common_slope & (self._strength > 0)
        common = max(slope[loose].mean(), _FLATTEST_COMMON_SLOPE)
        excess = (slope / common - 1) * loose
        pull = self._strength * excess / SLOPE_SPREAD**2
        through_mean = pull @ (1 + excess) / loose.sum() if common > _FLATTEST_COMMON_SLOPE else 0.0
        curvature = self._strength * loose / (SLOPE_SPREAD * common) ** 2
        return float(-0.5 * pull @ excess), (through_mean * loose - pull) / common, curvature

    def _tied_step(self, values: Array, gradient: Array, information: Array) -> Array:
        """Eliminate each departure, solve for the shared rows, and substitute back."""
        n, directions = self.n_items, self._directions
        item, across = self.item[n:], directions.swapaxes(1, 2)
        coupling = across @ information[n:]
        curvature = coupling @ directions + self._departure_precision[:, :, None] * np.eye(directions.shape[2])
        pull = across @ gradient[n:, :, None] - (self._departure_precision * self.departures(values))[:, :, None]
        inverse = np.linalg.inv(curvature)
        carried = coupling.swapaxes(1, 2) @ inverse

        pooled_gradient, pooled = gradient[:n].copy(), information[:n].copy()
        np.add.at(pooled_gradient, item, gradient[n:] - (carried @ pull)[..., 0])
        np.add.at(pooled, item, information[n:] - carried @ coupling)
        step = self._damped(self._solve(values[:n], pooled_gradient, pooled))

        departure = inverse @ (pull - coupling @ step[item, :, None])
        departure /= np.maximum(np.abs(departure).max(axis=1, keepdims=True) / _DEPARTURE_STEP, 1)
        return np.concatenate([step, step[item] + (directions @ departure)[..., 0]])

    def _solve(self, values: Array, gradient: Array, information: Array) -> Array:
        """The Newton step of the first rows, with slopes and asymptotes held to their bounds."""
        inverse = np.linalg.inv(information)
        step = (inverse @ gradient[:, :, None])[..., 0]

        def hold(slot: int, wanted: Array) -> None:
            step[:] += inverse[:, slot] * ((wanted - step[:, slot]) / inverse[:, slot, slot])[:, None]

        if self.layout.has_guessing:
            c = values[:, GUESSING]
            lowest = np.maximum(c / _GUESSING_FALL, LOWEST_GUESSING)
            highest = np.minimum(c + _GUESSING_RISE, _HIGHEST_GUESSING)
            hold(GUESSING, ((c + step[:, GUESSING]).clip(lowest, highest) - c) * self.active[: len(c), GUESSING])
        slope = values[:, SLOPE]
        wanted = (slope + step[:, SLOPE]).clip(-_STEEPEST, _STEEPEST) - slope
        if self.layout.common_slope.any() and not self.spec.loose_slopes:
            common = self.row_layout.common_slope[: len(values)]
            # Groups whose distributions are fixed are separate models, each with a slope of its own.
            family = self.group[: len(values)] * self.spec.fixed_groups
            weight = common / inverse[:, SLOPE, SLOPE]
            pooled = np.bincount(family, weight * (slope + wanted)) / (np.bincount(family, weight) + 1e-300)
            wanted = np.where(common, pooled[family] - slope, wanted)
        hold(SLOPE, wanted)
        return step

    def _damped(self, step: Array) -> Array:
        of_slope = np.abs(step[:, SLOPE]) / _SLOPE_STEP
        of_intercepts = np.abs(step[:, self.layout.intercepts]).max(axis=1) / _INTERCEPT_STEP
        return step * (1 / np.maximum(np.maximum(of_slope, of_intercepts), 1)[:, None])
