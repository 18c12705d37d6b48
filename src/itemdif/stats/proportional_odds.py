"""Proportional-odds regressions (McCullagh, 1980) of one ordinal item on the matching score, fitted to counts.

The three nested models are those of logistic.py. Each test form has its own thresholds and slope, and a group moves
all the thresholds, and the slope, by the same amounts on every form.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, xlogy

from itemdif.data import Array
from itemdif.stats.logistic import SAME, added_coefficients, compared_counts

_DAMPING = 1e-9
"""Keeps a Newton step finite for a coefficient that no cell informs. It does not move the maximum."""
_MOST_STEPS = 200
_TOLERANCE = 1e-7
"""A fit stops when a step promises less than this in χ²."""
_ROUNDING = 1e-9
_LEAST_PROBABILITY = 1e-150


class _Fit(NamedTuple):
    coefficients: Array
    """(tables, coefficients)"""
    log_likelihood: Array
    information: Array


class ProportionalOdds:
    """The methods are those of `NestedModels`. A category that nobody chose on a form is left out there."""

    def __init__(self, counts: Array, score: Array) -> None:
        """`counts` is (categories, tables, groups, forms, scores), and `score` is (forms, scores)."""
        used = counts.any(axis=(0, 1, 2, 4))
        counts, score = compared_counts(counts[:, :, :, used]), score[used]
        n_categories, self._n_tables, n_groups, n_forms, _ = counts.shape
        self._people = counts.sum(axis=0)
        self._by_category = counts.sum(axis=(2, 3, 4))

        # The coefficients: each form's thresholds, each form's slope, each group's shift, and each group's slope.
        first_slope = n_forms * n_categories
        first_shift = first_slope + n_forms
        focal = np.arange(n_groups) > 0
        self._first_model = np.concatenate([np.zeros(first_shift), np.where(focal, 1, 3), np.where(focal, 2, 3)])
        """The smallest model that estimates each coefficient. None estimates the reference's own."""

        # A cell's category lies between the threshold that it passed and the next one, which it missed.
        category, self._table, group, form, stratum = np.nonzero(counts)
        self._weight = counts[category, self._table, group, form, stratum]
        on_form = counts.sum(axis=(2, 4))
        rank = np.cumsum(on_form > 0, axis=0) - 1
        own_rank = rank[category, self._table, form]
        self._is_lowest, self._is_highest = own_rank == 0, own_rank == rank[-1, self._table, form]
        passed = form * n_categories + own_rank
        missed = np.where(self._is_highest, passed, passed + 1)
        terms = [passed, missed, first_slope + form, first_shift + group, first_shift + n_groups + group]
        self._terms = np.column_stack(terms)
        x, one, zero = score[form, stratum], np.ones(len(form)), np.zeros(len(form))
        self._of_passed = np.column_stack([one, zero, x, one, x])
        self._of_missed = np.column_stack([zero, one, x, one, x])

        below = (np.cumsum(on_form, axis=0) - on_form)[category, self._table, form]
        at_least = on_form.sum(axis=0)[self._table, form] - below
        self._start = np.zeros((self._n_tables, len(self._first_model)))
        self._start[self._table, passed] = np.log(at_least / np.where(self._is_lowest, at_least, below))
        self._fits: dict[int, _Fit] = {}

    def df(self, smaller: int, larger: int) -> Array:
        return added_coefficients(self._people, smaller, larger)

    def likelihood_ratio(self, smaller: int, larger: int) -> Array:
        chi2 = -2 * (self._fit(smaller).log_likelihood - self._fit(larger).log_likelihood)
        return self._where_defined(chi2, smaller, larger)

    def wald(self, smaller: int, larger: int) -> Array:
        coefficients, _, information = self._fit(larger)
        estimated = self._first_model <= larger
        added = self._first_model[estimated] > smaller
        covariance = np.linalg.inv(_damped(information, estimated))[:, added][:, :, added]
        tested = coefficients[:, estimated][:, added]
        chi2 = np.vecdot(tested, np.linalg.solve(covariance, tested[..., None])[..., 0])
        return self._where_defined(chi2, smaller, larger)

    def nagelkerke_gain(self, chi2: Array) -> Array:
        people = self._by_category.sum(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            empty = xlogy(self._by_category, self._by_category / people).sum(axis=0) / people
            unexplained = np.exp(2 * (empty - self._fit(SAME).log_likelihood / people))
            return unexplained * np.expm1(-chi2 / people) / np.expm1(2 * empty)

    def _where_defined(self, chi2: Array, smaller: int, larger: int) -> Array:
        varies = np.count_nonzero(self._by_category, axis=0) > 1
        return np.where((self.df(smaller, larger) > 0) & varies, np.maximum(chi2, 0), np.nan)

    def _fit(self, model: int) -> _Fit:
        if model not in self._fits:
            start = self._start if model == SAME else self._fit(SAME).coefficients
            self._fits[model] = self._maximize(start, self._first_model <= model)
        return self._fits[model]

    def _maximize(self, coefficients: Array, estimated: Array) -> _Fit:
        """Newton's method with step halving. The likelihood is concave."""
        value, gradient, information = self._evaluate(coefficients)
        length = np.ones(self._n_tables)
        for _ in range(_MOST_STEPS):
            step = np.zeros_like(coefficients)
            step[:, estimated] = np.linalg.solve(_damped(information, estimated), gradient[:, estimated, None])[..., 0]
            unfinished = np.vecdot(step, gradient) > _TOLERANCE
            if not unfinished.any():
                break
            trial = coefficients + step * (length * unfinished)[:, None]
            new_value, new_gradient, new_information = self._evaluate(trial)
            better = new_value > value - _ROUNDING
            coefficients = np.where(better[:, None], trial, coefficients)
            value[better], gradient[better] = new_value[better], new_gradient[better]
            information[better] = new_information[better]
            length = np.where(better, 1, length / 2)
        return _Fit(coefficients, np.where(unfinished, np.nan, value), information)

    def _evaluate(self, coefficients: Array) -> tuple[Array, Array, Array]:
        """Each table's log-likelihood, gradient and information."""
        own = coefficients[self._table[:, None], self._terms]
        passed = np.where(self._is_lowest, np.inf, np.vecdot(own, self._of_passed))
        missed = np.where(self._is_highest, -np.inf, np.vecdot(own, self._of_missed))
        above_passed, below_passed = expit(passed), expit(-passed)
        above_missed, below_missed = expit(missed), expit(-missed)
        # As a product, which keeps its digits in the tails. Thresholds that have crossed get the floor.
        width = -np.expm1(np.minimum(missed - passed, 0))
        probability = np.maximum(above_passed * below_missed * width, _LEAST_PROBABILITY)
        rise, fall = above_passed * below_passed / probability, above_missed * below_missed / probability
        gradient = rise[:, None] * self._of_passed - fall[:, None] * self._of_missed
        information = (
            _outer(gradient)
            - (rise * (below_passed - above_passed))[:, None, None] * _outer(self._of_passed)
            + (fall * (below_missed - above_missed))[:, None, None] * _outer(self._of_missed)
        )

        n_tables, size = coefficients.shape
        row = self._table[:, None] * size + self._terms
        entry = row[:, :, None] * size + self._terms[:, None]
        return (
            self._sum(self._table, np.log(probability), (n_tables,)),
            self._sum(row, gradient, (n_tables, size)),
            self._sum(entry, information, (n_tables, size, size)),
        )

    def _sum(self, position: Array, by_cell: Array, shape: tuple[int, ...]) -> Array:
        """Add the cells' values, each for its number of people, at flat positions in `shape`."""
        weighted = (by_cell.T * self._weight).T
        return np.bincount(position.ravel(), weighted.ravel(), np.prod(shape)).astype(float).reshape(shape)


def _outer(rows: Array) -> Array:
    return rows[:, :, None] * rows[:, None]


def _damped(information: Array, estimated: Array) -> Array:
    block = information[:, estimated][:, :, estimated]
    return block + _DAMPING * np.eye(block.shape[1]) * (1 + 1e-3 * block)
