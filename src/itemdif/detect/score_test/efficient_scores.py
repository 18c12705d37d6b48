"""Score tests of each item in each group, given a set of (group, item) pairs whose shifts are free."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr

from itemdif.data import Array
from itemdif.detect.score_test.exact_tails import likelihood_ratio_factor, with_exact_tails
from itemdif.detect.score_test.shapes import fitted_shapes, uncorrelated
from itemdif.irt.fit import Fit
from itemdif.irt.information import Form, Information
from itemdif.irt.projection import Influence, Projection
from itemdif.irt.sandwich import SurveyVariance, sampling_units

_LEAST_INFORMATION = 1e-4
"""A pair has no test if the other parameters leave it less than this share of its information."""


class Shifts(NamedTuple):
    """The shift of each pair in logits, were it free along with the freed ones. Arrays are (groups, items)."""

    estimate: Array
    se: Array


class _Solution(NamedTuple):
    freed: Array
    projection: Projection
    influence: Influence
    variance: Array
    """Under the model, whatever the sample design."""
    shifts: Shifts


class ScoreTests:
    """The likelihood as a quadratic about one fit, in which freeing a pair is only a projection.

    Results are NaN where there is no test. The fit's reshaped pairs keep their own slopes and steps throughout.
    """

    def __init__(self, fit: Fit, form: Form = "fisher") -> None:
        self.fit, self.information = fit, Information(fit, form)
        responses = fit.sample.responses
        self.given = responses.answered > 0
        self.shapes = fitted_shapes(fit)
        self._shared = self.information.estimated(np.ones(responses.n_items, bool))
        self._prior = self.information.move_slope_priors(self._shared) + self.information.fixed_scale(self._shared)
        self._harder = self.information.directions(fit.layout.harder)
        self._curved = self.information.matrix @ self._harder
        self._own_information = (self._harder * self._curved).sum(axis=1)
        self._shape_columns = self._columns_of_shapes()
        # The quadratic's gradient where no pair is shifted: from there, any pair can be freed or not.
        self._gradient = self.information.gradient + (self._curved @ self.shapes.shift[..., None])[..., 0]
        self._last: _Solution | None = None
        self._design_effect: Array | None = None

    def shifts(self, freed: Array) -> Shifts:
        return self._solve(freed).shifts

    def wald_se(self, freed: Array) -> Array:
        """The SE at the estimate. That of `shifts` is the one that tests a shift of 0."""
        return np.abs(self._mirrored(self.shifts(freed).se / self._likelihood_ratio_factor))

    def z_values(self, freed: Array) -> Array:
        """(groups, items, ways) z for a shift, for a slope, and for each later step, each with a normal tail."""
        # A sandwich costs many projections, and freeing pairs hardly moves its ratio to the model's variance.
        # So a search keeps its first ratio, and only these last tests get a new one.
        if self._design_effect is not None:
            self._last = self._design_effect = None
        solution = self._solve(freed)
        z = self._shape_z(solution)
        z[..., 0] = solution.shifts.estimate / solution.shifts.se
        return self._mirrored(with_exact_tails(self._from_student(z), self.fit))

    def covariance(self, freed: Array, item: int, one: int, other: int) -> float:
        """Of the shifts of two freed groups on one item. They share the error of the item's shared curve."""
        solution = self._solve(freed)
        loads = solution.influence.shared[[one, other], :, item]
        inflation = self.wald_se(freed)[[one, other], item] / np.sqrt(solution.variance[[one, other], item])
        return float(loads[0] @ solution.projection.schur @ loads[1] * inflation.prod())

    def shift_scores(self) -> tuple[Projection, Influence, Array]:
        """Where no shift is free: the projection, and the influence and (groups, items) value of each shift's score."""
        projection = self._projection(np.zeros(self.given.shape, bool))
        influence, _ = projection.scores(self._harder, self._curved)
        return projection, influence, projection.values(influence, self._gradient)

    def shape_variances(self, freed: Array) -> Array:
        """(groups, items, ways less the shift) of the estimates in `shapes.sizes`."""
        projection, reshaped = self._solve(freed).projection, self.fit.parameters.reshaped
        result = np.zeros(self.shapes.sizes.shape)
        n_ways = self.shapes.sizes.shape[2]
        influence, variance = projection.private_estimates(self._shape_columns.shape[2])
        if self.information.responses.is_survey and reshaped.any():
            variance = self._survey.of(projection, influence)
        group, item, place = _listed(reshaped)
        result[group, item] = variance.reshape(len(result), -1, n_ways)[group, place]
        return np.where(self.shapes.sizes != 0, np.abs(result), 0)

    @cached_property
    def df(self) -> Array:
        """(groups,) with clusters, a statistic is t with one df fewer than its group has clusters."""
        if self.information.responses.cluster is None:
            return np.full(len(self.given), np.inf)
        units = sampling_units(self.information)
        if len(units) == 2:
            units = np.full(2, units.min())
        return np.maximum(units - 1.0, 1)

    def _solve(self, freed: Array) -> _Solution:
        if self._last is not None and np.array_equal(self._last.freed, freed):
            return self._last
        projection = self._projection(freed)
        influence, variance = self._estimates(projection, freed)
        se = np.sqrt(variance)
        if self.information.responses.is_survey:
            if self._design_effect is None:
                self._design_effect = np.sqrt(self._survey.of(projection, influence)) / se
            se = se * self._design_effect
        se = se * self._likelihood_ratio_factor
        estimate = np.where(np.isfinite(se), projection.values(influence, self._gradient), np.nan)
        shifts = Shifts(self._mirrored(estimate), np.abs(self._mirrored(se)))
        self._last = _Solution(freed.copy(), projection, influence, variance, shifts)
        return self._last

    def _projection(self, freed: Array) -> Projection:
        """A group's private parameters are its own shapes, then its freed shifts, then its distribution."""
        group, item, place = _listed(freed)
        columns = np.zeros((len(freed), self.information.size, freed.sum(axis=1).max()))
        columns[group, :, place] = self._harder[:, item].T
        private = np.concatenate([self._shape_columns, columns, self.information.distributions], axis=2)
        return Projection(self.information.matrix, self._shared, private, self._prior)

    def _estimates(self, projection: Projection, freed: Array) -> tuple[Influence, Array]:
        """The influence and the variance of each pair's shift."""
        # A pair that is not free has an efficient score, and one scoring step makes that an estimate.
        influence, precision = projection.scores(self._harder, self._curved)
        compared = self.given & (self.given.sum(axis=0) > 1)
        scored = compared & ~freed & (precision > _LEAST_INFORMATION * self._own_information)
        variance = 1 / np.where(scored, precision, np.inf)
        for part in influence:
            part *= variance[:, None]

        group, item, place = _listed(freed)
        place = place + self._shape_columns.shape[2]
        of_freed, their_variance = projection.private_estimates(place.max(initial=0) + 1)
        variance[group, item] = their_variance[group, place]
        for part, estimates in zip(influence, of_freed, strict=True):
            part[group, :, item] = estimates[group, :, place]
        return influence, np.where(variance > 0, variance, np.nan)

    def _shape_z(self, solution: _Solution) -> Array:
        """(groups, items, ways) z for each way of departing, given the ways before it."""
        projection, ways = solution.projection, self.fit.layout.departures
        n_items, _, n_ways = ways.shape
        directions = self.information.directions(ways.transpose(2, 0, 1)).transpose(1, 2, 0)
        influence, covariance = projection.joint_scores(directions)
        weights, variance = uncorrelated(covariance, _LEAST_INFORMATION * self._own_information)
        scores = projection.values(influence, self._gradient).reshape(-1, n_items, n_ways)
        known = (variance > 0) & np.isfinite(solution.shifts.estimate)[..., None]
        if not self.information.responses.is_survey:
            variance *= self._surprise(weights @ ways.mT)
        else:
            for way in range(1, n_ways):
                parts = (part.reshape(*part.shape[:2], n_items, n_ways) for part in influence)
                combined = Influence(*(np.vecdot(part, weights[:, None, :, way]) for part in parts))
                variance[..., way] = self._survey.of(projection, combined)
        return np.vecdot(weights, scores[:, :, None]) / np.sqrt(np.where(known & (variance > 0), variance, np.nan))

    def _surprise(self, directions: Array) -> Array:
        """(groups, items, ways) a factor of at least 1 for the variance along (groups, items, ways, slots) directions.

        A few unlikely answers make a curve look flat, and at the same time lower Louis's information about its shape.
        They raise the squares of people's gradients, so where those are larger, the mean of the two counts.
        """
        information = self.information
        by_louis, by_squares = (
            np.vecdot(directions @ information.by_item(matrices), directions)
            for matrices in (information.matrix, information.cross_product())
        )
        return (1 + np.maximum(by_squares / np.where(by_louis > 0, by_louis, np.inf), 1)) / 2

    def _columns_of_shapes(self) -> Array:
        """(groups, local, parameters) the directions in which each group's reshaped items are its own."""
        information, reshaped = self.information, self.fit.parameters.reshaped
        n_ways = self.shapes.sizes.shape[2]
        columns = np.zeros((len(reshaped), information.size, reshaped.sum(axis=1).max(), n_ways))
        for directions, group, item, place in zip(self.shapes.directions, *_listed(reshaped), strict=True):
            local = np.flatnonzero(information.item == item)
            columns[group, local, place] = directions[information.slot[local]]
        return columns.reshape(len(reshaped), information.size, -1)

    def _mirrored(self, values: Array) -> Array:
        """Where two groups alone were given an item, they have one test between them, seen from either side."""
        items = np.flatnonzero(self.given.sum(axis=0) == 2)
        keeper = self.fit.sample.keepers[items]
        other = (self.given[:, items] & (np.arange(len(self.given))[:, None] != keeper)).argmax(axis=0)
        values[keeper, items] = -values[other, items]
        return values

    @cached_property
    def _likelihood_ratio_factor(self) -> Array:
        return likelihood_ratio_factor(self.fit)

    @cached_property
    def _survey(self) -> SurveyVariance:
        return SurveyVariance(self.information)

    def _from_student(self, t: Array) -> Array:
        """The z that has the same tail."""
        if self.information.responses.cluster is None:
            return t
        return -np.sign(t) * ndtri(np.maximum(stdtr(self.df[:, None, None], -np.abs(t)), 1e-300))


def _listed(pairs: Array) -> tuple[Array, Array, Array]:
    """The group and the item of each pair in a mask, and its place among its group's."""
    group, item = np.nonzero(pairs)
    return group, item, np.cumsum(pairs, axis=1)[group, item] - 1
