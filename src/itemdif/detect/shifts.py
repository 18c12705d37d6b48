"""The direct IRT estimate of the size of DIF."""

from typing import NamedTuple

import numpy as np

from itemdif.data import Array
from itemdif.irt.fit import Fit, fit
from itemdif.irt.information import Information
from itemdif.irt.items import FIRST_INTERCEPT, SLOPE
from itemdif.irt.parameters import FitSpec
from itemdif.irt.projection import Projection
from itemdif.irt.sandwich import SurveyVariance, sampling_units

_TOLERANCE = 1e-4


class Shifts(NamedTuple):
    """Arrays are (groups, items), on the reference's standard scale. Positive is harder for the group.

    The reference's row is 0. NaN marks an item that the group or the reference was not given, or a group with no link.
    """

    estimate: Array
    se: Array
    location: Array
    """As `estimate`, but all of a group's items are measured from one link, in which the linking items take part."""
    noise: Array
    """The part of the squared `se` that is the item's own, and not the link's."""
    links: Array
    """The items that link each group with the reference."""
    df: Array
    """(groups,) of the t distribution that goes with `se`."""
    fit: Fit
    """The model in which each focal group has its own location for every item."""


def linked_shifts(shared: Fit, links: Array, loose_slopes: bool) -> Shifts:
    """Each item's location in each group, less the precision-weighted mean of the *other* linking items' locations.

    Slopes, asymptotes and the distances between steps stay shared. No item links itself, so an anchor's estimate is as
    honest as any other's.
    """
    responses = shared.sample.responses
    n_groups, n_items = links.shape
    own = np.outer(np.arange(n_groups) > 0, np.ones(n_items, bool))
    spec = FitSpec(shared.layout.models, own=own, differs="location", loose_slopes=loose_slopes)
    free = fit(shared.sample, spec, shared, _TOLERANCE)
    slope = free.slopes
    location = free.shifts / slope

    information = Information(free, "fisher")
    harder = information.directions(free.layout.harder)
    # The group's mean stays fixed: with every location free, it would only repeat them.
    private = np.concatenate([harder * free.parameters.own[:, None], information.distributions[..., 1:]], axis=2)
    projection = Projection(information.matrix, information.estimated(np.ones(n_items, bool)), private)
    by_slot = np.zeros(free.by_group.shape)
    by_slot[..., FIRST_INTERCEPT] = -1 / slope
    of_shared = -information.directions(by_slot[0])
    by_slot[..., SLOPE] = -location / slope
    functions = information.directions(by_slot)

    compared = (responses.answered > 0) & (responses.answered[0] > 0)
    links = links & compared
    each = slope**2 * _pair_information(information, harder)
    precision = links * each
    others = precision[:, :, None] * (1 - np.eye(n_items))
    total = others.sum(axis=1, keepdims=True)
    contrast = np.eye(n_items) - others / np.maximum(total, 1e-300)
    # A lone anchor has no other to be measured against.
    known = compared & (total[:, 0] > 0)

    influence, variance = projection.estimates(functions @ contrast, of_shared @ contrast)
    df = np.full(n_groups, np.inf)
    if responses.is_survey:
        variance = SurveyVariance(information).of(projection, influence)
        units = sampling_units(information)
        df = np.maximum(np.minimum(units, units[0]) - 1.0, 1)
    known &= variance > 0
    estimate = np.where(known, (location[:, None] @ contrast)[:, 0], np.nan)
    se = np.sqrt(np.where(known, variance, np.nan))
    noise = se**2 * total[:, 0] / (total[:, 0] + each)
    estimate[0] = se[0] = 0
    link = np.vecdot(precision, location) / np.maximum(precision.sum(axis=1), 1e-300)
    # A lone anchor has no estimate, but it still has a place and a precision as the link.
    lone = links & (total[:, 0] == 0)
    noise[lone] = 1 / each[lone]
    return Shifts(estimate, se, location - link[:, None], noise, links, df, free)


def _pair_information(information: Information, harder: Array) -> Array:
    """(groups, items) about the difference between a group's location and the reference's, in logits."""
    own = np.maximum((harder * (information.matrix @ harder)).sum(axis=1), 1e-6)
    own /= information.fit.sample.mean_weights[:, None]
    return own * own[0] / (own + own[0])
