"""The likelihood ratio between a fit and a refit in which other items are free."""

import numpy as np

from itemdif.data import Array
from itemdif.errors import FitError
from itemdif.irt.cycles import NormalCycle
from itemdif.irt.fit import Fit
from itemdif.irt.parameters import DEPARTURE_PRIOR_SD, FitSpec, Parameters
from itemdif.stats.fixed_point import Cycle, ascend

_RELATIVE_TOLERANCE = 5e-3
"""A refit stops when one more cycle promises under this share of its χ². That promise is then counted."""
_LEAST_TOLERANCE_FACTOR = 0.004
_SMALL_CHI2 = 0.1


def likelihood_ratio(baseline: Fit, spec: FitSpec) -> float:
    """Twice the gain from `baseline` to the maximum under `spec`, which differs in the groups' own items.

    Both are on the baseline's grid. The priors of the shared parameters count on both sides, and those of the groups'
    departures on neither.
    """
    parameters = Parameters(baseline.sample, spec)
    cycle = NormalCycle(baseline.sample, parameters, baseline.nodes)
    values = baseline.by_group[parameters.group, parameters.item]
    log_prior = baseline.parameters.prior(baseline.values)[0]
    at_baseline = baseline.log_likelihood + log_prior + _departure_penalty(baseline.parameters, baseline.values)
    chi2 = 0.0

    def with_relative_gain(point: Array) -> Cycle:
        nonlocal chi2
        found = cycle(point)
        # The last step is taken on its promise, which spares an E-step.
        chi2 = 2 * (found.objective - at_baseline) + found.gain
        return found._replace(gain=found.gain / max(abs(chi2), _SMALL_CHI2))

    # With few anchors EM creeps, and a cycle promises only a small part of what is left.
    anchor_share = 1 - baseline.parameters.own.any(axis=0).mean()
    tolerance = _RELATIVE_TOLERANCE * max(anchor_share**3, _LEAST_TOLERANCE_FACTOR)
    try:
        point, _ = ascend(with_relative_gain, cycle.pack(values, baseline.mean, baseline.sd), tolerance)
    except np.linalg.LinAlgError:
        raise FitError("the data do not determine the IRT model") from None
    return chi2 + 2 * _departure_penalty(parameters, cycle.unpack(point)[0])


def _departure_penalty(parameters: Parameters, values: Array) -> float:
    if not parameters.tied:
        return 0.0
    weights = parameters.prior_weight[parameters.n_items :]
    return float(0.5 * weights @ ((parameters.departures(values) / DEPARTURE_PRIOR_SD) ** 2).sum(axis=1))
