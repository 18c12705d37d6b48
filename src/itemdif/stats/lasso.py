"""The exact path of the lasso on a quadratic log-likelihood, u·δ − δ'Vδ / 2 (Efron et al., 2004)."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from itemdif.data import Array

_RIDGE = 1e-6
"""V is singular: shifting every item of a group is the same as shifting its mean."""
_ROUNDING = 1e-9
_LEAST_PENALTY = 1e-3
_PAST_ANY_SELECTION = 1.0
"""A coefficient that enters at this penalty adds about 1 to χ², far less than BIC asks for."""


class Selection(NamedTuple):
    entry: Array
    """The penalty at which each coefficient first leaves zero, on the scale of a z."""
    penalty: float
    """BIC selects the coefficients that enter above this."""
    estimates: Array
    """Those of the selected model, without a penalty."""


def select_by_bic(score: Array, information: Array, family: Array, n_people: int) -> Selection:
    """Each coefficient is penalized in units of its standard error. The path runs until every `family` has entered."""
    scale = np.sqrt(information.diagonal())
    z, correlation = score / scale, information / np.outer(scale, scale) + _RIDGE * np.eye(len(score))
    entry = entry_penalties(z, correlation, family)

    # The models along the path are nested, so one factorization gives the χ² of each.
    order = np.argsort(-entry, kind="stable")[: (entry > _PAST_ANY_SELECTION).sum()]
    gains = solve_triangular(np.linalg.cholesky(correlation[np.ix_(order, order)]), z[order], lower=True) ** 2
    n_selected = int(np.concatenate([[0], np.cumsum(gains - np.log(n_people))]).argmax())
    selected = order[:n_selected]
    estimates = np.zeros(len(score))
    estimates[selected] = np.linalg.solve(correlation[np.ix_(selected, selected)], z[selected]) / scale[selected]
    return Selection(entry, float(np.delete(entry, selected).max(initial=0)), estimates)


def entry_penalties(z: Array, correlation: Array, family: Array) -> Array:
    """A coefficient that is still zero where the path ends gets its remaining gradient, which is under the penalty."""
    entry, coefficients, gradient = np.zeros(len(z)), np.zeros(len(z)), z.copy()
    penalty = np.abs(z).max()
    active = np.abs(z) == penalty
    while penalty > _LEAST_PENALTY:
        entry[active & (entry == 0)] = penalty
        if penalty < _PAST_ANY_SELECTION and np.isin(family, family[entry > 0]).all():
            break
        direction = np.zeros(len(z))
        direction[active] = np.linalg.solve(correlation[np.ix_(active, active)], np.sign(gradient[active]))
        rate = correlation @ direction
        # How far the penalty falls until each idle coefficient's gradient reaches it, or an active one returns to zero.
        with np.errstate(divide="ignore", invalid="ignore"):
            joins = np.stack([(penalty - gradient) / (1 - rate), (penalty + gradient) / (1 + rate)])
            distances = np.where(active, -coefficients / direction, joins)
        distances = np.where(distances > _ROUNDING, distances, np.inf).min(axis=0)
        fall = min(distances.min(), penalty)
        coefficients += fall * direction
        gradient -= fall * rate
        penalty -= fall
        active ^= distances <= fall + _ROUNDING
        coefficients[~active] = 0
    return np.where(entry > 0, entry, np.abs(gradient))
