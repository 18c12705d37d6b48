"""Score tests of a shift and of a slope for each item in each group, given a set of pairs that are free."""

from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtr

from itemdif.data import Array
from itemdif.irt.fit import Fit
from itemdif.irt.information import Form, Information
from itemdif.irt.projection import Influence, Projection
from itemdif.irt.sandwich import SurveyVariance, sampling_units
from itemdif.stats.saddlepoint import normal_equivalent

# The prior SD of a 1PL item's true slope about the common one. Small samples cannot estimate each slope.
_SLOPE_SPREAD = 0.35


class ScoreTests:
    """The likelihood as a quadratic about one fit, in which freeing a pair is only a projection.

    Results are (groups, items), and NaN where there is no test.
    """

    def __init__(self, current: Fit, form: Form) -> None:
        self.fit, self.information = current, Information(current, form)
        self.given = current.sample.responses.answered > 0
        n_items = self.given.shape[1]
        self.fitted_shift = current.values[:n_items, 1] - current.by_group[..., 1]
        self._harder = self.information.directions(current.layout.harder)
        self._curved = self.information.matrix @ self._harder
        self._own_information = (self._harder * self._curved).sum(axis=1)
        # Even under the 1PL each item's slope is projected out, or a misfit that all groups share would pass for DIF.
        self._shared = self.information.estimated(np.ones(n_items, bool), common_slope=False)
        deviations = self._shared.T @ self.information.slots(0)[:, current.layout.common_slope]
        deviations -= deviations.sum(axis=1, keepdims=True) / max(deviations.shape[1], 1)
        self._prior = deviations @ deviations.T / _SLOPE_SPREAD**2
        # The quadratic's gradient where no pair is shifted: from there, any pair can be freed or not.
        self._gradient = self.information.gradient + (self._curved @ self.fitted_shift[..., None])[..., 0]
        self._last: tuple[bytes, Projection, Array, Array] | None = None
        self._design_effect: Array | None = None

    def shifts(self, freed: Array) -> tuple[Array, Array]:
        """The shift of each pair in logits, were it free along with those in `freed`, and its SE."""
        return self._solve(freed)[1:]

    def final(self, freed: Array) -> tuple[Array, Array]:
        """z for the shift and z for the slope, each with a normal tail."""
        if self._design_effect is not None:
            self._last = self._design_effect = None
        projection, shift, se = self._solve(freed)
        steeper = self.information.slots(0)
        curved = self.information.matrix @ steeper
        # Turn the curve about the ability that leaves the pair's shift unmoved. A freed shift absorbs any turn.
        of_shift, of_slope, of_both = (
            projection.scores(*pair)[1]
            for pair in [
                (self._harder, self._curved),
                (steeper, curved),
                (self._harder + steeper, self._curved + curved),
            ]
        )
        fixed = np.isfinite(shift) & ~freed & (of_shift > 1e-4 * self._own_information)
        covariance = np.where(fixed, (of_both - of_shift - of_slope) / 2, (steeper * self._curved).sum(axis=1))
        pivot = -covariance / np.where(fixed, of_shift, np.maximum(self._own_information, 1e-12))
        turn = pivot[:, None]
        influence, variance = projection.scores(steeper + self._harder * turn, curved + self._curved * turn)
        known = np.isfinite(shift) & (variance > 1e-6 * self._own_information)
        slope = projection.values(influence, self._gradient) / self._spread(projection, influence, variance, known)

        lever = self.fit.nodes - pivot[..., None]
        location = self._exact_tail(self._student(shift / se), -np.ones_like(lever), ~self.fit.parameters.own)
        slope = self._exact_tail(self._student(slope), lever, self.given)
        return self._mirrored(location), self._mirrored(slope)

    def _solve(self, freed: Array) -> tuple[Projection, Array, Array]:
        if self._last is not None and self._last[0] == freed.tobytes():
            return self._last[1:]
        order = np.argsort(~freed, axis=1, kind="stable")[:, : freed.sum(axis=1).max()]
        columns = self._harder.T[order].swapaxes(1, 2) * np.take_along_axis(freed, order, axis=1)[:, None]
        private = np.concatenate([columns, self.information.distributions], axis=2)
        projection = Projection(self.information.matrix, self._shared, private, self._prior)

        influence, precision = projection.scores(self._harder, self._curved)
        known = self.given & (self.given.sum(axis=0) > 1) & (freed | (precision > 1e-4 * self._own_information))
        variance = 1 / np.where(known & ~freed, precision, np.inf)
        for part in influence:
            part *= variance[:, None]
        # A freed pair has no score left, but an estimate.
        estimates, theirs = projection.private_estimates(order.shape[1])
        group, column = np.nonzero(np.take_along_axis(freed, order, axis=1))
        variance[group, order[group, column]] = theirs[group, column]
        for part, estimate in zip(influence, estimates, strict=True):
            part[group, :, order[group, column]] = estimate[group, :, column]

        # A sandwich costs many projections, and freeing pairs hardly moves its ratio to the model's variance.
        # So the search keeps the first ratio, and only the final tests get a new one.
        se = np.sqrt(np.where(known & (variance > 0), variance, np.nan))
        if self.information.responses.is_survey:
            if self._design_effect is None:
                self._design_effect = self._spread(projection, influence, variance, known) / se
            se *= self._design_effect
        se *= self._bend
        shift = np.where(np.isfinite(se), projection.values(influence, self._gradient), np.nan)
        self._last = freed.tobytes(), projection, self._mirrored(shift), np.abs(self._mirrored(se))
        return self._last[1:]

    def _mirrored(self, values: Array) -> Array:
        """Where two groups alone were given an item, they have one test between them, seen from either side."""
        items = np.flatnonzero(self.given.sum(axis=0) == 2)
        one, other = np.argsort(~self.given[:, items], axis=0, kind="stable")[:2]
        values[one, items] = -values[other, items]
        return values

    @cached_property
    def _bend(self) -> Array:
        """What turns the Wald z of a fitted shift into a likelihood-ratio z. Wald's fades as a shift grows extreme."""
        current, own = self.fit, self.fit.parameters.own
        result = np.ones(own.shape)
        if own.any():
            rows, scores = np.flatnonzero(own), current.layout.scores
            unshifted = current.layout.curves(current.values[np.nonzero(own)[1]], current.nodes)
            probability, given = current.curves.probability[rows], current.counts.given[rows]
            divergence = (probability * (current.curves.logit[rows] - unshifted.logit)).sum(axis=1)
            deviance = 2 * (given * (divergence + current.curves.base[rows] - unshifted.base)).sum(axis=1)
            variance = scores**2 @ probability - (scores @ probability) ** 2
            if current.curves.unguessed is not None:
                variance *= current.curves.unguessed[rows, 0] ** 2
            quadratic = (given * variance).sum(axis=1) * self.fitted_shift[own] ** 2
            result[own] = np.sqrt((quadratic + 1e-6) / (deviance + 1e-6))
        return result

    @cached_property
    def _survey(self) -> SurveyVariance:
        return SurveyVariance(self.information)

    def _spread(self, projection: Projection, influence: Influence, variance: Array, known: Array) -> Array:
        if self.information.responses.is_survey:
            variance = self._survey.of(projection, influence)
        return np.sqrt(np.where(known & (variance > 0), variance, np.nan))

    def _student(self, t: Array) -> Array:
        """With clusters, a statistic is t with one df fewer than its group has clusters. Give the z of that tail."""
        if self.information.responses.cluster is None:
            return t
        units = sampling_units(self.information)
        df = np.maximum(np.where(len(units) == 2, units.min(), units) - 1, 1)[:, None]
        return -np.sign(t) * ndtri(np.maximum(stdtr(df, -np.abs(t)), 1e-300))

    def _exact_tail(self, z: Array, lever: Array, scores: Array) -> Array:
        """Correct `scores` for the few people who inform a hard item. `lever` is the move in the logit at each node.

        A pair's efficient score sets its own people, with weight 1 − h, against the other groups', with weight −h,
        where h is the pair's share of the item's information.
        """
        current = self.fit
        group, item = np.nonzero(scores & (np.abs(z) > 1))
        shape = (*z.shape, -1, len(current.nodes))
        move = lever[group, item, None] * current.layout.scores[:, None]
        if current.curves.unguessed is not None:
            move *= current.curves.unguessed.reshape(shape)[group, item]
        probability = current.curves.probability.reshape(shape)[group, item]
        given = current.counts.given.reshape(*z.shape, -1)
        people = np.stack([given[group, item], given.sum(axis=0)[item] - given[group, item]], axis=1)
        variance = (probability * move**2).sum(axis=1) - (probability * move).sum(axis=1) ** 2
        ours, theirs = np.vecdot(people, variance[:, None]).T
        share = (ours / (ours + theirs + 1e-300))[:, None, None]
        values = np.concatenate([(1 - share) * move, -share * move], axis=2)
        # Counts are sums of weights, and it is the number of people that makes a sum normal.
        counts = people.reshape(len(group), 2 * len(current.nodes)) / current.sample.mean_weights[group, None]
        result = z.copy()
        result[group, item] = normal_equivalent(z[group, item], values, np.tile(probability, 2), counts)
        return result
