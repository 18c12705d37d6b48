"""The groups' abilities, and the observed and fitted curves that show how a flagged item works in each group."""

from dataclasses import dataclass

import numpy as np

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.score_test.gaps import Gaps
from itemdif.irt.fit import Fit
from itemdif.review.departures import Departures
from itemdif.review.verdicts import Verdict

_CURVES = 4
"""The most groups that get a curve of their own in one item's figure."""
_BANDS = 8
_PEOPLE_IN_A_BAND = 15
_POINTS_ON_A_LINE = 21
_SHOWN_RANGE = (0.01, 0.99)
"""Of a group's people."""


@dataclass(frozen=True, eq=False)
class GroupCurve:
    """One item against ability, in the reference's SDs, over the range where the group has people."""

    theta: Array
    at_least: Array
    """(thresholds, theta) the fitted chance of each score above 0, or a higher one."""
    point_theta: Array
    point_at_least: Array
    """The same as observed, in bands of ability that hold equally many people."""

    @property
    def fitted(self) -> Array:
        """The mean score."""
        return self.at_least.sum(axis=0)

    @property
    def point_score(self) -> Array:
        return self.point_at_least.sum(axis=0)


@dataclass(frozen=True, eq=False)
class Scale:
    """What the IRT model says of the test and the groups, on the scale where the reference has mean 0 and SD 1."""

    models: tuple[str, ...]
    bic: dict[str, float]
    """Empty where the user chose the model."""
    mean: Array
    sd: Array
    slopes: Array
    curves: dict[str, dict[int | None, GroupCurve]]
    """By flagged item, and then by group. None stands for all remaining groups together."""


def fitted_scale(analysis: Analysis, gaps: Gaps | None, departures: Departures, found: list[Verdict]) -> Scale:
    """From the fit that gave the sizes. Without one, all groups have the shared curve."""
    fit = analysis.shared_fit() if gaps is None else gaps.fit
    values = fit.by_group if gaps is None else gaps.values
    curves = {}
    for item, verdict in enumerate(found):
        if verdict.flagged:
            parts = _groups_shown(analysis, departures, item, verdict)
            curves[verdict.item] = {key: _group_curve(fit, values, item, groups) for key, groups in parts.items()}
    origin, unit = fit.mean[0], fit.sd[0]
    return Scale(
        analysis.models(), analysis.bic(), (fit.mean - origin) / unit, fit.sd / unit, fit.slopes * unit, curves
    )


def _groups_shown(
    analysis: Analysis, departures: Departures, item: int, verdict: Verdict
) -> dict[int | None, list[int]]:
    responses = analysis.responses
    shown = given = np.flatnonzero(responses.answered[:, item]).tolist()
    if len(given) > _CURVES + 1:
        pair = [responses.groups.index(name) for name in (verdict.group, verdict.against) if name]
        strongest = np.argsort(-departures.strength[:, item], kind="stable").tolist()
        named = [group for group in strongest if departures.named[group, item]]
        shown = list(dict.fromkeys([*pair, *named]))[:_CURVES]
    rest = sorted(set(given) - set(shown))
    parts: dict[int | None, list[int]] = {None: rest} if rest else {}
    return parts | {group: [group] for group in shown}


def _group_curve(fit: Fit, values: Array, item: int, groups: list[int]) -> GroupCurve:
    """Of `groups` together. Its line is the mean of their fitted curves."""
    responses = fit.sample.responses
    top, answers = responses.max_scores[item], responses.answered[groups, item]
    people = fit.by_pair(fit.counts.given)[groups, item].sum(axis=0)
    scored = fit.by_pair(fit.counts.scored)[groups, item, :top].sum(axis=0)
    below = np.concatenate([[0], np.cumsum(people)]) / people.sum()
    edges = np.linspace(0, 1, int(np.clip(answers.sum() // _PEOPLE_IN_A_BAND, 2, _BANDS)) + 1)

    def band_means(sums: Array) -> Array:
        running = np.concatenate([[0], np.cumsum(sums)]) / people.sum()
        return np.diff(np.interp(edges, below, running)) / np.diff(edges)

    first, last = np.interp(_SHOWN_RANGE, (below[:-1] + below[1:]) / 2, fit.nodes)
    line = np.linspace(first, last, _POINTS_ON_A_LINE)
    chances = fit.layout.repeated(np.full(len(groups), item)).probabilities(values[groups, item], line)
    fitted = np.average(chances[:, 1:], axis=0, weights=answers)
    observed = np.array([band_means(of_score) for of_score in scored])
    origin, unit = fit.mean[0], fit.sd[0]
    bands = band_means(people * fit.nodes)
    return GroupCurve((line - origin) / unit, _at_least(fitted), (bands - origin) / unit, _at_least(observed))


def _at_least(chances: Array) -> Array:
    return np.cumsum(chances[::-1], axis=0)[::-1]
