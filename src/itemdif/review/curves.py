"""The groups' abilities, and the observed and fitted curves that show how a flagged item works in each group."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from itemdif.data import Array, ItemBank
from itemdif.detect.analysis import Analysis
from itemdif.errors import FitError
from itemdif.irt.curves import ObservedCurves, observed_curves
from itemdif.irt.fit import fit as fit_model
from itemdif.irt.model import probabilities
from itemdif.irt.parameters import FitSpec
from itemdif.review.verdicts import Departures, Verdict

_CURVES = 4
"""The most groups that get a curve of their own in one item's figure."""
_BINS = 8
_PEOPLE_IN_A_BIN = 15


@dataclass(frozen=True, eq=False)
class GroupCurve:
    """The mean score on one item against ability, over the range where the group has people."""

    theta: Array
    fitted: Array
    point_theta: Array
    point_score: Array
    """Observed means in bands of ability that hold equally many people."""


@dataclass(frozen=True, eq=False)
class Scale:
    """What the IRT model says of the test and the groups."""

    models: tuple[str, ...]
    bic: dict[str, float]
    """Empty where the user chose the model."""
    mean: Array
    sd: Array
    slopes: Array
    curves: dict[str, dict[int | None, GroupCurve]]
    """By flagged item, and then by group. None stands for all remaining groups together."""


def fitted_scale(analysis: Analysis, sized: bool, departures: Departures, found: list[Verdict]) -> Scale:
    shared, responses = analysis.shared_fit(), analysis.responses
    fit = shared
    if sized:
        # Items with DIF would pull the groups' abilities, and the curves would then show less than the sizes say.
        with suppress(FitError):
            own = ~analysis.shifts().links & (np.arange(responses.n_groups) > 0)[:, None]
            fit = fit_model(shared.sample, FitSpec(shared.layout.models, own=own, differs="location"), shared, 1e-2)
    bank, observed = fit.bank(), observed_curves(fit)
    curves = {}
    for item, verdict in enumerate(found):
        if not verdict.flagged:
            continue
        given = np.flatnonzero(responses.answered[:, item]).tolist()
        shown = given
        if len(given) > _CURVES + 1:
            named = departures.shifted[:, item] | departures.tilted[:, item]
            strongest = np.argsort(-np.nan_to_num(departures.strength[:, item]), kind="stable").tolist()
            leading = [responses.groups.index(verdict.group)] if verdict.group else []
            wanted = dict.fromkeys([0, *leading, *(group for group in strongest if named[group])])
            shown = [group for group in wanted if group in given][:_CURVES]
        parts: dict[int | None, list[int]] = {None: rest} if (rest := sorted({*given} - {*shown})) else {}
        parts |= {group: [group] for group in shown}
        curves[verdict.item] = {
            key: _group_curve(bank, observed, item, groups, responses.answered[groups, item].sum())
            for key, groups in parts.items()
        }
    return Scale(analysis.models(), analysis.bic() if analysis.chosen_by_bic else {}, fit.mean, fit.sd, bank.a, curves)


def _expected_score(bank: ItemBank, item: int, theta: Array, own: Array) -> Array:
    """(abilities,) the curve of an item with its `own` slope, difficulty and, under the 3PL, asymptote."""
    steps = None if bank.steps is None else bank.steps[[item]]
    c = own[2:] if len(own) == 3 else np.zeros(1)
    chances = probabilities(ItemBank(("",), (bank.models[item],), own[:1], own[1:2], c, steps), theta)[:, 0]
    return chances @ np.arange(chances.shape[1])


def _group_curve(bank: ItemBank, curves: ObservedCurves, item: int, groups: list[int], n: int) -> GroupCurve:
    """The curve of `groups` together, of whom `n` people answered, fitted to what they scored at each ability."""
    theta, people = curves.theta, curves.people[groups, item].sum(axis=0)
    earned = np.nan_to_num(curves.observed[groups, item] * curves.people[groups, item]).sum(axis=0)
    observed, share = earned / np.maximum(people, 1e-300), people / people.sum()

    def misfit(own: Array) -> Array:
        return np.sqrt(share) * (_expected_score(bank, item, theta, own) - observed)

    start = [bank.a[item], bank.b[item], bank.c[item]][: 3 if bank.models[item] == "3PL" else 2]
    bounds = np.array([[-np.inf, -np.inf, 0], [np.inf, np.inf, 1]])[:, : len(start)]
    own = least_squares(misfit, np.clip(start, *bounds), bounds=bounds, xtol=1e-4, ftol=1e-4, max_nfev=30).x

    edges = np.linspace(0, 1, int(np.clip(n // _PEOPLE_IN_A_BIN, 2, _BINS)) + 1)
    below = np.concatenate([[0], np.cumsum(share)])

    def band_means(values: Array) -> Array:
        return np.diff(np.interp(edges, below, np.concatenate([[0], np.cumsum(share * values)]))) / np.diff(edges)

    first, last = np.interp([0.01, 0.99], below[1:] - share / 2, theta)
    line = np.linspace(first, last, 21)
    return GroupCurve(line, _expected_score(bank, item, line, own), band_means(theta), band_means(observed))
