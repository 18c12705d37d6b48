"""Pseudo-observed item curves: what the people at each ability scored, by their posteriors."""

from typing import NamedTuple

import numpy as np

from itemdif.data import Array
from itemdif.irt.fit import Fit


class ObservedCurves(NamedTuple):
    """All but `theta` are (groups, items, nodes)."""

    theta: Array
    expected: Array
    observed: Array
    """The mean score; NaN where a group was not given the item."""
    people: Array


def observed_curves(fit: Fit) -> ObservedCurves:
    shape = (*fit.parameters.rows.shape, -1)
    with np.errstate(invalid="ignore"):
        observed = fit.layout.scores @ fit.counts.scored / fit.counts.given
    expected = fit.layout.scores @ fit.curves.probability
    return ObservedCurves(fit.nodes, expected.reshape(shape), observed.reshape(shape), fit.counts.given.reshape(shape))
