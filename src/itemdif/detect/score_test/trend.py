"""The purified score test of a shift that grows with a covariate. docs/impact-and-covariates.md derives it.

The groups are the covariate's bins, each with its own distribution of ability. A trend is one contrast of their shifts.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from itemdif.data import Array, Responses
from itemdif.detect.score_test.efficient_scores import ScoreTests, Shifts
from itemdif.detect.score_test.gaps import Gap, Gaps
from itemdif.detect.score_test.link import NO_LINK, STANDS_OUT, judge_link
from itemdif.detect.score_test.purification import refit
from itemdif.detect.score_test.shapes import attenuation
from itemdif.errors import FitError
from itemdif.irt.fit import Fit
from itemdif.irt.information import Form
from itemdif.irt.sandwich import Sandwich, design_meat

_LEAST_INFORMATION = 1e-4
"""An item has no test if the freed trends leave it less than this share of its information."""
_TOLERANCE = 1e-3
_MOST_REFITS = 3


@dataclass(frozen=True, eq=False)
class Trends:
    """Arrays are (items,), and NaN where there is no test."""

    shift: Array
    """In log odds, from the lowest bin to the highest. It is positive where the highest scores lower."""
    se: Array
    df: float
    freed: Array
    rival: float
    """Where another link is plausible, how much lower it puts the highest bin's ability; else NaN."""
    positions: Array
    """(bins,) from 0 for the lowest bin to 1 for the highest."""
    fit: Fit

    @cached_property
    def attenuation(self) -> Array:
        """What guessing leaves of each shift, in the log odds of a right answer."""
        return attenuation(self.fit, np.outer(self.positions - 0.5, self.shift)).mean(axis=0)

    @property
    def p_value(self) -> Array:
        return self.p_value_of(self.shift)

    def p_value_of(self, shift: Array) -> Array:
        return 2 * stdtr(self.df, -np.abs(shift / self.se))


class _Quadratic(NamedTuple):
    """The likelihood of all the items' trends, with the items and the abilities projected out."""

    score: Array
    information: Array
    design_covariance: Array | None
    """Of the score, under weights or clusters."""


def purified_trends(shared: Fit, anchors: Array | None) -> Trends:
    """From a shared fit with flexible groups that are bins. Declared `anchors` are never freed."""
    responses = shared.sample.responses
    positions, given = _positions(responses), responses.answered > 0
    compared = given.sum(axis=0) > 1
    candidates = compared if anchors is None else compared & ~anchors
    if not candidates.any():
        raise FitError("no studied item was given to more than one bin")
    most = candidates.sum() if anchors is not None else max(candidates.sum() // 2, 1)

    fit, fitted = shared, np.zeros(responses.n_items, bool)
    # The anchors alone set the first link.
    freed = fitted if anchors is None else candidates
    for refits in range(_MOST_REFITS + 1):
        quadratic = _quadratic(fit, positions)
        freed = _search(quadratic, freed, candidates, most)
        if refits == _MOST_REFITS or not (freed & ~fitted).any():
            break
        # The quadratic understates a trend that its fit lacks.
        fitted = freed | fitted
        own = given & fitted
        own[shared.sample.keepers, np.arange(responses.n_items)] = False
        fit = refit(fit, own, np.zeros_like(own), _TOLERANCE)

    shift, se = (np.where(compared, values, np.nan) for values in _estimates(quadratic, freed))
    link = judge_link(Shifts(np.stack([-shift, shift]), np.stack([se, se])), fit.slopes, anchors is not None)
    if not link.linked.all():
        raise FitError(NO_LINK)
    df = np.inf if responses.cluster is None else max(len(np.unique(responses.cluster)) - 1.0, 1)
    return Trends(shift, se, df, freed, float(link.rival[1]), positions, fit)


def trend_gaps(trends: Trends, alpha: float) -> Gaps:
    """Each bin against the lowest, along the fitted line. An interval excludes 0 just where the test flags."""
    fit, positions = trends.fit, trends.positions[:, None]
    answered = fit.sample.responses.answered
    half = stdtrit(trends.df, 1 - alpha / 2) * trends.se
    share = np.tile(trends.attenuation, (len(positions), 1))
    shift, lower, upper = (positions * share * (trends.shift + reach) for reach in (0, -half, half))
    size = np.abs(shift)
    least_size = np.maximum(lower, -upper)
    flagged = trends.p_value <= alpha

    # The line runs through the middle of the bins' fitted locations.
    slope = np.where(trends.freed | flagged, np.nan_to_num(trends.shift), 0)
    on_line = positions * slope
    on_line += np.average(fit.shifts - on_line, axis=0, weights=answered)
    values = fit.shared_values + fit.layout.harder * on_line[..., None]

    top = len(positions) - 1
    numbers = np.stack([shift, lower, upper, size, least_size])[:, top].T
    widest = tuple(Gap(top, 0, *row.tolist()) if np.isfinite(row).all() else None for row in numbers)
    shifted, same_slope, same_steps = flagged & (positions > 0), np.zeros(shift.shape), np.zeros(shift.shape, bool)
    return Gaps(shift, lower, upper, size, least_size, share, shifted, same_slope, same_steps, values, widest, fit)


def _positions(responses: Responses) -> Array:
    """By the bins' medians, on which a few wild values have no pull."""
    assert responses.covariate is not None
    medians = np.array([np.median(responses.covariate[responses.group == at]) for at in range(responses.n_groups)])
    return (medians - medians[0]) / (medians[-1] - medians[0])


def _quadratic(fit: Fit, positions: Array, form: Form = "fisher") -> _Quadratic:
    tests = ScoreTests(fit, form)
    information = tests.information
    projection, influence, scores = tests.shift_scores()
    contrast = positions - np.average(positions, weights=information.responses.group_sizes)

    within, loads = projection.score_terms(fit.layout.harder)
    through_items = np.tensordot(contrast, loads, axes=1)
    matrix = np.tensordot(contrast**2, within, axes=1)
    matrix -= through_items @ projection.shared_covariance.values @ through_items.T
    if form == "fisher" and (np.diag(matrix) < 0).any():
        # Gross misfit can leave Louis's information indefinite, which a cross product never is.
        return _quadratic(fit, positions, "cross_product")

    design = None
    if information.responses.is_survey:
        all_items = np.arange(information.responses.n_items)
        of_pairs = Sandwich(projection, design_meat(information)).covariance(influence, all_items[None])[0]
        design = np.einsum("g,gihj,h->ij", contrast, of_pairs, contrast)
    return _Quadratic(contrast @ scores, matrix, design)


def _estimates(quadratic: _Quadratic, freed: Array) -> Shifts:
    """Each item's trend, were it free along with the freed ones."""
    score, information, design = quadratic
    inverse = np.linalg.pinv(information[np.ix_(freed, freed)], hermitian=True)
    # Each row makes one item's estimate from the scores.
    weights = np.eye(len(score))
    weights[:, freed] -= information[:, freed] @ inverse
    left = np.vecdot(weights, information)
    weights /= np.where(~freed & (left > _LEAST_INFORMATION * np.diag(information)), left, np.nan)[:, None]
    weights[freed] = 0
    weights[np.ix_(freed, freed)] = inverse

    variance = np.vecdot(weights @ information, weights)
    if design is not None:
        variance = np.maximum(variance, np.vecdot(weights @ design, weights))
    se = np.sqrt(np.where(variance > 0, variance, np.nan))
    return Shifts(np.where(np.isfinite(se), weights @ score, np.nan), se)


def _search(quadratic: _Quadratic, freed: Array, candidates: Array, most: int) -> Array:
    """One item at a time: take back a trend that no longer stands out, or else free the one that stands out most."""
    freed, seen = freed.copy(), set()
    while freed.tobytes() not in seen:
        seen.add(freed.tobytes())
        shift, se = _estimates(quadratic, freed)
        evidence = np.where(candidates, np.nan_to_num(np.abs(shift / se)), 0)
        if (freed & (evidence <= STANDS_OUT)).any():
            freed[np.where(freed, evidence, np.inf).argmin()] = False
        elif freed.sum() < most and (~freed & (evidence > STANDS_OUT)).any():
            freed[np.where(freed, 0, evidence).argmax()] = True
    return freed
