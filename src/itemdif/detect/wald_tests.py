"""Wald tests of equal item parameters across groups (Langer, 2008; Woods, Cai and Wang, 2013)."""

from typing import NamedTuple

import numpy as np

from itemdif.data import Array
from itemdif.irt.fit import Fit, fit
from itemdif.irt.information import Form, Information
from itemdif.irt.items import SLOPE
from itemdif.irt.parameters import FitSpec
from itemdif.irt.projection import Influence, Projection
from itemdif.irt.sandwich import Sandwich, design_meat

# For each group. Wald-2 has far more parameters among which to share the gain that is left.
_WALD1_TOLERANCE, _WALD2_TOLERANCE = 2e-5, 5e-4
_FEWEST_WITH_A_SCORE = 4.5


class Tests(NamedTuple):
    """χ² and df, each with a first axis of (slopes and intercepts together, slopes alone). NaN marks no test."""

    chi2: Array
    df: Array


class WaldTests(NamedTuple):
    omnibus: Tests
    """(2, items)"""
    contrasts: Tests
    """(2, focal groups, items) each against the reference."""


def wald2(shared: Fit, form: Form) -> WaldTests:
    """Every item is free in every group, and the groups keep the distributions of the `shared` fit."""
    return separate_calibrations(shared, form)[1]


def separate_calibrations(linked: Fit, form: Form = "observed") -> tuple[Fit, WaldTests]:
    """Each group's own fit of all items, on the scale that its mean and SD in `linked` set, and the tests."""
    every_item = np.ones(linked.parameters.n_items, bool)
    free = _free_fit(linked, every_item, fixed_groups=True)
    return free, _tests(free, every_item, form)


def wald1(shared: Fit, anchors: Array, form: Form) -> WaldTests:
    """The `anchors` link the groups, whose distributions are estimated along with the other items."""
    return _tests(_free_fit(shared, ~anchors, fixed_groups=False), ~anchors, form)


def crossed_wald1(shared: Fit, anchors: Array, form: Form) -> WaldTests:
    """Wald-1 of every item, the anchors too: each against the half of the anchors that it is not in.

    Anchors are dealt to the halves by difficulty, so that both span the scale whatever the order of the items.
    """
    by_difficulty = np.flatnonzero(anchors)[np.argsort(shared.bank().b[anchors], kind="stable")]
    first_half = np.zeros_like(anchors)
    first_half[by_difficulty[::2]] = True
    against_first, against_second = (wald1(shared, half, form) for half in (first_half, anchors & ~first_half))
    return WaldTests._make(
        Tests._make(np.where(first_half, second, first) for first, second in zip(*pair, strict=True))
        for pair in zip(against_first, against_second, strict=True)
    )


def _free_fit(start: Fit, studied: Array, fixed_groups: bool) -> Fit:
    n_groups = start.sample.responses.n_groups
    spec = FitSpec(start.layout.models, own=np.outer(np.arange(n_groups) > 0, studied), fixed_groups=fixed_groups)
    return fit(start.sample, spec, start, n_groups * (_WALD2_TOLERANCE if fixed_groups else _WALD1_TOLERANCE))


def _tests(free: Fit, studied: Array, form: Form) -> WaldTests:
    layout, responses = free.layout, free.sample.responses
    information = Information(free, form)
    tested = layout.active[:, : layout.top_score + 1].copy()
    tested[:, SLOPE] &= ~layout.common_slope

    items = np.flatnonzero(studied)
    covariance = _covariances(information, studied, free.parameters.spec.fixed_groups)
    estimates = free.by_group[:, items, : layout.top_score + 1].swapaxes(0, 1)
    present = (_estimable(free)[:, items] & tested[items]).swapaxes(0, 1)

    chi2 = np.full((2, responses.n_groups, responses.n_items), np.nan)
    df = np.zeros(chi2.shape)
    for kind, slots in enumerate([slice(None), slice(1)]):
        parts = estimates[..., slots], covariance[:, :, slots, :, slots], present[..., slots]
        chi2[kind][:, items], df[kind][:, items] = _equality(*parts)
    return WaldTests(Tests(chi2[:, 0], df[:, 0]), Tests(chi2[:, 1:], df[:, 1:]))


def _estimable(free: Fit) -> Array:
    """(groups, items, slope and intercepts) false where a group was not given the item, or a threshold rests on few.

    The distance between thresholds has an SE that shrinks with it, so a score that is rare by chance would seem DIF.
    """
    responses, counts = free.sample.responses, free.counts
    above_zero = free.by_pair(counts.scored).sum(axis=3)
    zero = free.by_pair(counts.given).sum(axis=2) - above_zero.sum(axis=2)
    common = np.concatenate([zero[..., None], above_zero], axis=2) >= _FEWEST_WITH_A_SCORE
    thresholds = (common[..., :-1] & common[..., 1:]) | (responses.max_scores == 1)[:, None]
    return np.insert(thresholds, SLOPE, True, axis=2) & (responses.answered > 0)[..., None]


def _covariances(information: Information, studied: Array, fixed_groups: bool) -> Array:
    """(studied items, groups, slots, groups, slots) of each item's slopes and intercepts."""
    layout, n_groups = information.fit.layout, information.responses.n_groups
    slots = layout.top_score + 1
    private, shared = information.estimated(studied), information.estimated(~studied)
    if layout.common_slope[studied].any() and not fixed_groups:
        private = private[:, :-1]
        anchored = shared[:, :-1] if layout.common_slope[~studied].any() else shared
        shared = np.column_stack([anchored, information.estimated(layout.common_slope)[:, -1]])
    private = np.broadcast_to(private, (n_groups, *private.shape))
    if not fixed_groups:
        private = np.concatenate([private, information.distributions], axis=2)
    projection = Projection(information.matrix, shared, private)

    picks = [information.slots(slot) for slot in range(slots)]
    functions = np.stack(picks, axis=2)[:, studied].reshape(information.size, -1)
    own, through = (part.reshape(n_groups, -1, studied.sum(), slots) for part in projection.estimates(functions)[0])
    if information.responses.is_survey:
        sandwich = Sandwich(projection, design_meat(information))
        each = [sandwich.covariance(Influence(own[:, :, i], through[:, :, i])) for i in range(own.shape[2])]
        return np.reshape(each, (-1, n_groups, slots, n_groups, slots))
    loads = through.transpose(2, 0, 3, 1).reshape(own.shape[2], n_groups * slots, len(projection.schur))
    result = (loads @ projection.schur @ loads.swapaxes(1, 2)).reshape(-1, n_groups, slots, n_groups, slots)
    by_item = functions.reshape(information.size, -1, slots).transpose(1, 2, 0)
    np.einsum("igagb->igab", result)[:] += by_item[:, None] @ own.transpose(2, 0, 1, 3)
    return result


def _equality(estimates: Array, covariance: Array, present: Array) -> tuple[Array, Array]:
    """χ² and df, (groups, items): the omnibus test, then each focal group against the reference.

    `estimates` and `present` are (items, groups, slots). The omnibus test of an item that the reference was not given
    compares the other groups.
    """
    n_items, n_groups, slots = estimates.shape
    items, first = np.arange(n_items), present.any(axis=2).argmax(axis=1)
    used = present & present[items, first][:, None] & (np.arange(n_groups) != first[:, None])[:, :, None]
    difference = (estimates - estimates[items, first][:, None]) * used
    spread = covariance - covariance[items, first][:, None]
    spread = spread - spread[items, :, :, first][:, :, :, None]
    identity = np.eye(n_groups * slots).reshape(n_groups, slots, n_groups, slots)
    spread = np.where(used[:, :, :, None, None] & used[:, None, None], spread, identity)

    chi2 = _quadratic(difference, np.einsum("igagb->igab", spread))
    chi2[first > 0] = np.nan
    chi2[:, 0] = _quadratic(difference.reshape(n_items, -1), spread.reshape(n_items, n_groups * slots, -1))
    df = used.sum(axis=2)
    df[:, 0] = df.sum(axis=1)
    return np.where(df > 0, chi2, np.nan).T, df.T


def _quadratic(vectors: Array, covariances: Array) -> Array:
    """NaN where a covariance is not positive definite, so that no χ² is ever negative."""
    try:
        roots = np.linalg.cholesky(covariances)
    except np.linalg.LinAlgError:
        if vectors.ndim == 1:
            return np.array(np.nan)
        return np.array([_quadratic(*pair) for pair in zip(vectors, covariances, strict=True)])
    return (np.linalg.solve(roots, vectors[..., None]) ** 2).sum(axis=(-2, -1))
