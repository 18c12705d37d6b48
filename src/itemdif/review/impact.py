"""What the DIF does to total scores: impact.csv, and the groups' test characteristic curves."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from itemdif.data import Array
from itemdif.errors import FitError
from itemdif.reading.parts import Part
from itemdif.review import totals
from itemdif.review.model import VerdictModel, points_table
from itemdif.review.points_lost import interval, item_shifts, points_lost
from itemdif.review.settings import Settings
from itemdif.review.verdicts import Grounds

_SHOWN_RANGE = (0.01, 0.99)
"""Of all the people."""
_POINTS_ON_A_LINE = 31


class TotalCurves(NamedTuple):
    """The test characteristic curves."""

    theta: Array
    """In the reference's SDs."""
    expected: Array
    """(groups, theta) the total score."""


def impact_table(
    part: Part, grounds: Grounds, model: VerdictModel | None, to_review: Array, settings: Settings
) -> pd.DataFrame:
    """A row for each group. `to_review` is a mask of items."""
    responses, points = part.responses, points_table(part.responses, part.points)
    lost, lower, upper = _points_with_limits(grounds, model, settings.alpha)
    with_all = part.fixed_points + totals.total_scores(responses, points, model, np.ones(responses.n_items, bool))
    without = totals.total_scores(responses, points, model, ~to_review) if to_review.any() else with_all
    rates = rates_without = np.full(responses.n_groups, np.nan)
    if settings.cut_score is not None and settings.cut_score <= part.total_range[1]:
        rates = totals.pass_rates(responses, with_all, settings.cut_score)
        rates_without = totals.equated_pass_rates(responses, without, rates)
    columns = {
        "group": responses.groups,
        "points": lost,
        "lower": lower,
        "upper": upper,
        "gap": totals.gaps_in_sds(responses, with_all),
        "gap_without": totals.gaps_in_sds(responses, without),
        "pass_rate": rates,
        "pass_rate_without": rates_without,
        "items_to_review": to_review.sum(),
        "n": responses.group_sizes,
        "mean": totals.group_means(responses, with_all),
        "sd": totals.group_sds(responses, with_all),
    }
    return pd.DataFrame(columns)


def total_curves(model: VerdictModel) -> TotalCurves:
    people = model.fit.counts.people.sum(axis=0)
    below = (np.cumsum(people) - people / 2) / people.sum()
    lowest, highest = np.interp(_SHOWN_RANGE, below, model.fit.nodes)
    theta = np.linspace(lowest, highest, _POINTS_ON_A_LINE)
    return TotalCurves(model.standard(theta), model.expected_totals(theta))


def _points_with_limits(grounds: Grounds, model: VerdictModel | None, alpha: float) -> Array:
    """(estimate and limits, groups), with NaN for a group that has no link with the reference."""
    analysis = grounds.analysis
    result = np.full((3, analysis.responses.n_groups), np.nan)
    if model is None or grounds.gaps is None:
        return result
    linked: Array = np.asarray(np.isfinite(grounds.gaps.shift).any(axis=1))
    if not linked[0]:
        return result
    test_se = np.full(grounds.gaps.shift.shape, np.nan)
    with suppress(FitError):
        test_se = analysis.purified().shifts.se
    result[:, 0], lost = 0, points_lost(model)
    for group, items in enumerate(item_shifts(model, test_se, ~analysis.undeclared), 1):
        if linked[group] and len(items.shift):
            lower, upper = interval(items, alpha)
            result[:, group] = lost[group], min(lower, lost[group]), max(upper, lost[group])
    return result
