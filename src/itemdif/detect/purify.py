"""Score tests of each item in each group, with the pairs that stand out set free. See docs/our-methods.md."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtr

from itemdif.data import Array
from itemdif.errors import FitError
from itemdif.irt.fit import Fit, fit
from itemdif.irt.information import Information
from itemdif.irt.parameters import FitSpec
from itemdif.irt.projection import Influence, Projection
from itemdif.irt.sandwich import Meat, Sandwich, design_meat, model_meat, sampling_units

STANDS_OUT = 2.3
"""The |z| past which a pair is freed."""
# Tests are linear about the fit. A freed shift this far from it, in SEs, bends the others' enough to need a refit.
_REFIT_Z, _MOST_REFITS = 5.0, 4
# In logits. In a huge sample every item stands out, yet those within this of the link still agree on it.
_SAME_LINK = 0.3


@dataclass(frozen=True, eq=False)
class Purified:
    """Arrays are (groups, items). A z is NaN where there is no test. With two groups, the rows mirror each other."""

    location: Array
    """z for a shift in difficulty; positive is harder for the group than for the others."""
    slope: Array
    """z for a steeper curve, given the shift."""
    shift_se: Array
    """Of the shift in difficulty, on the reference's standard scale."""
    freed: Array
    linked: Array
    """(groups,) false where too few items agree on the group's place on the scale."""
    cycled: bool


def purify(shared: Fit, anchors: Array | None) -> Purified:
    """Declared `anchors` are never freed, and the search then starts from all other items free."""
    responses = shared.sample.responses
    given = responses.answered > 0
    candidates = given & (given.sum(axis=0) > 1)
    # Where two groups alone were given an item, a shift in one is a shift in the other.
    candidates[given.argmax(axis=0), np.arange(responses.n_items)] &= given.sum(axis=0) > 2
    most = np.maximum(candidates.sum(axis=1) // 2, 1)
    freed = np.zeros_like(candidates)
    if anchors is not None:
        candidates = candidates & ~anchors
        freed, most = _leaving_one(candidates, given, np.zeros(given.shape)), candidates.sum(axis=1)

    current = shared
    for refits in range(_MOST_REFITS + 1):
        tests = _ScoreTests(current)
        freed, cycled = _search(tests, freed, candidates, most)
        shift, se = tests.shifts(freed)
        stale = np.abs(shift - tests.fitted_shift) > _REFIT_Z * se
        if refits == _MOST_REFITS or not (stale & freed).any():
            break
        current = fit(shared.sample, FitSpec(shared.layout.models, own=freed, differs="location"), current, 1e-3)

    location, slope, se = tests.final(freed)
    linked = np.ones(responses.n_groups, bool) if anchors is not None else _linked(shift, se, current.values[:, 0])
    if not linked[1:].any():
        raise FitError("too few items agree on the difference in ability, so the groups cannot be linked")
    location[~linked] = slope[~linked] = np.nan
    return Purified(location, slope, se / np.abs(current.values[: responses.n_items, 0]), freed, linked, cycled)


def _search(tests: "_ScoreTests", freed: Array, candidates: Array, most: Array) -> tuple[Array, bool]:
    """Free the pairs that stand out, a few more each round, and take back those that no longer do."""
    seen = {freed.tobytes()}
    for round_ in range(1, 60):
        shift, se = tests.shifts(freed)
        size = np.where(candidates, np.nan_to_num(np.abs(shift / se)), 0)
        # One group's DIF pulls the shared curve away from the others, so an item frees its worst groups first.
        new = np.where(freed, 0, size)
        size[~freed & (max(1, len(size) * round_ // 16) <= _rank(new.T).T)] = 0
        allowed = np.minimum(freed.sum(axis=1) + round_ * max(1, freed.shape[1] // 25), most)
        chosen = _leaving_one((size > STANDS_OUT) & (_rank(size) < allowed[:, None]), tests.given, size)
        if (chosen == freed).all():
            return freed, False
        if chosen.tobytes() in seen:
            break
        seen.add(chosen.tobytes())
        freed = chosen
    return freed, True


def _rank(values: Array) -> Array:
    """Along each row, 0 for the largest."""
    return np.argsort(np.argsort(-values, axis=1, kind="stable"), axis=1)


def _leaving_one(freed: Array, given: Array, size: Array) -> Array:
    """Some group must keep each shared item: the one that stands out least."""
    orphans = np.flatnonzero((freed == given).all(axis=0))
    freed = freed.copy()
    freed[np.where(given, size, np.inf).argmin(axis=0)[orphans], orphans] = False
    return freed


def _linked(shift: Array, se: Array, slopes: Array) -> Array:
    """A group is linked if a third of its items agree with the link, and no other link has as many behind it."""
    result = np.ones(len(shift), bool)
    slopes = np.abs(slopes[: shift.shape[1]])
    for g, tested in enumerate(np.isfinite(shift)):
        reach = np.maximum(STANDS_OUT * se[g, tested], _SAME_LINK) / slopes[tested]
        place = shift[g, tested] / slopes[tested]
        agree = np.abs(place) <= reach
        others = place[~agree]
        rivals = (np.abs(others[:, None] - others) <= reach[~agree]).sum(axis=1).max(initial=0)
        result[g] = agree.sum() >= len(agree) / 3 and (rivals < agree.sum() or rivals == 0)
    return result


class _ScoreTests:
    """The likelihood as a quadratic about one fit, in which freeing a pair is only a projection."""

    def __init__(self, current: Fit) -> None:
        self.fit, self.information = current, Information(current, "fisher")
        self.given = current.sample.responses.answered > 0
        self.harder = self.information.directions(current.layout.harder)
        self._curved = self.information.matrix @ self.harder
        self._own_information = (self.harder * self._curved).sum(axis=1)
        self._shared = self.information.estimated(np.ones(self.given.shape[1], bool))
        self.fitted_shift = current.values[: self.given.shape[1], 1] - current.by_group[..., 1]
        # The quadratic's gradient where no pair is shifted: from there, any pair can be freed or not.
        self._gradient = self.information.gradient + (self._curved @ self.fitted_shift[..., None])[..., 0]
        self._last: tuple[bytes, Projection, Array, Array] | None = None

    def shifts(self, freed: Array) -> tuple[Array, Array]:
        """The shift of each pair in logits, were it free along with those in `freed`, and its SE."""
        return self._solve(freed)[1:]

    def final(self, freed: Array) -> tuple[Array, Array, Array]:
        """z for the shift, z for the slope, and the shift's SE."""
        projection, shift, se = self._solve(freed)
        steeper = self.information.directions(np.eye(self.fit.values.shape[1])[np.zeros(freed.shape[1], int)])
        # Turn the curve about the point that leaves the pair's shift unmoved.
        pivot = (steeper * self._curved).sum(axis=1) / np.maximum(self._own_information, 1e-12)
        steeper = steeper - self.harder * pivot[:, None]
        influence, variance = projection.scores(steeper, self.information.matrix @ steeper)
        known = np.isfinite(shift) & (variance > 1e-9 * self._own_information)
        spread = self._spread(projection, influence, variance, known)
        slope = projection.values(influence, self._gradient) / spread
        return self._normal(shift / se), self._normal(slope), se

    def _solve(self, freed: Array) -> tuple[Projection, Array, Array]:
        if self._last is not None and self._last[0] == freed.tobytes():
            return self._last[1:]
        order = np.argsort(~freed, axis=1, kind="stable")[:, : freed.sum(axis=1).max()]
        columns = self.harder.T[order].swapaxes(1, 2) * np.take_along_axis(freed, order, axis=1)[:, None]
        private = np.concatenate([columns, self.information.distributions], axis=2)
        projection = Projection(self.information.matrix, self._shared, private)

        influence, precision = projection.scores(self.harder, self._curved)
        known = self.given & (self.given.sum(axis=0) > 1) & (freed | (precision > 1e-6 * self._own_information))
        scale = 1 / np.where(known & ~freed, precision, np.inf)
        influence, variance = Influence(*(part * scale[:, None] for part in influence)), scale
        if freed.any():
            # A pair's shift is its first intercept's distance from the shared one.
            first = self.information.directions(np.eye(self.fit.values.shape[1])[np.ones(freed.shape[1], int)])
            estimates, theirs = projection.estimates(-first * freed[:, None], first * freed[:, None])
            influence = Influence(influence.own + estimates.own, influence.shared + estimates.shared)
            variance = variance + theirs
        se = self._spread(projection, influence, variance, known)
        shift = np.where(np.isfinite(se), projection.values(influence, self._gradient), np.nan)

        # The last group that keeps an item is where the others' shifts are measured from. It mirrors a lone other.
        pairs = np.flatnonzero(self.given.sum(axis=0) == 2)
        one, other = np.argsort(~self.given[:, pairs], axis=0, kind="stable")[:2]
        shift[one, pairs], se[one, pairs] = -shift[other, pairs], se[other, pairs]
        self._last = freed.tobytes(), projection, shift, se
        return self._last[1:]

    @cached_property
    def _meats(self) -> tuple[Meat, Meat]:
        return design_meat(self.information), model_meat(self.information)

    def _spread(self, projection: Projection, influence: Influence, variance: Array, known: Array) -> Array:
        if self.information.responses.is_survey:
            # An item that few people get right has a sandwich variance near 0 just when its score is extreme.
            variance = np.maximum(*(Sandwich(projection, meat).variance(influence) for meat in self._meats))
        return np.sqrt(np.where(known & (variance > 0), variance, np.nan))

    def _normal(self, t: Array) -> Array:
        """With clusters, a statistic is t with one df fewer than its group has clusters. Give the z of that tail."""
        if self.information.responses.cluster is None:
            return t
        units = sampling_units(self.information)
        df = np.maximum(np.where(len(units) == 2, units.min(), units) - 1, 1)[:, None]
        return -np.sign(t) * ndtri(np.maximum(stdtr(df, -np.abs(t)), 1e-300))
