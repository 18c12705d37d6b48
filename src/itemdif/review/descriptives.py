"""The tables that every review has: item statistics and parameters, reliability, and the fit of the models."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from itemdif.data import MISSING, Array, Responses
from itemdif.detect.analysis import Analysis
from itemdif.detect.misfit import item_rmsd
from itemdif.irt.standard_errors import item_estimates
from itemdif.review.model import VerdictModel

_NOTHING = 1e-9


class _GroupPoints(NamedTuple):
    """The (people, items) arrays are 0 where there is no answer."""

    means: Array
    centred: Array
    weights: Array


def item_statistics(responses: Responses, points: Array, model: VerdictModel | None) -> pd.DataFrame:
    """A row for each group and item. The parameters are those of the group's own curve, on the reference's scale."""
    misfit = None if model is None else item_rmsd(model.fit)
    tables = []
    for group, name in enumerate(responses.groups):
        found = _group_points(responses, points, group)
        table = pd.DataFrame({"item": responses.items, "group": name, "n": responses.answered[group]})
        table = table.assign(mean=found.means, item_rest=_item_rest(found))
        if model is None or misfit is None:
            table = table.assign(model="", rmsd=np.nan, a=np.nan, b=np.nan, c=np.nan)
        else:
            bank, given = model.bank(group), responses.answered[group] > 0
            estimates = {name: np.where(given, values, np.nan) for name, values in item_estimates(bank).items()}
            table = table.assign(model=bank.models, rmsd=misfit[group], **estimates)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def group_statistics(responses: Responses, points: Array, model: VerdictModel | None) -> pd.DataFrame:
    """A row for each group: its ability on the reference's scale, and the reliability of its scores."""
    alphas = [_alpha(_group_points(responses, points, group)) for group in range(responses.n_groups)]
    table = pd.DataFrame({"group": responses.groups, "n": responses.group_sizes, "alpha": alphas})
    if model is None:
        return table.assign(irt_reliability=np.nan, trait_mean=np.nan, trait_sd=np.nan)
    sds = model.fit.sd / model.fit.sd[0]
    return table.assign(
        irt_reliability=_irt_reliability(model), trait_mean=model.standard(model.fit.mean), trait_sd=sds
    )


def model_fit(analysis: Analysis, model: VerdictModel | None) -> pd.DataFrame:
    """A row for each model that BIC chose among; none where the user chose."""
    bics = {} if model is None else analysis.bic()
    return pd.DataFrame({"model": pd.Series(list(bics), dtype=str), "bic": pd.Series(list(bics.values()), dtype=float)})


def _group_points(responses: Responses, points: Array, group: int) -> _GroupPoints:
    people = responses.group == group
    scores, weights = responses.scores[people], responses.unit_weights[people]
    answered = scores != MISSING
    earned = points[np.arange(responses.n_items), scores] * answered
    means = _ratio(weights @ earned, weights @ answered)
    return _GroupPoints(means, np.where(answered, earned - means, 0), answered * weights[:, None])


def _item_rest(found: _GroupPoints) -> Array:
    """(items,) each one's correlation with the sum of the others, in which an unanswered one counts as its mean."""
    _, centred, weights = found
    rest, answers = centred.sum(axis=1, keepdims=True) - centred, weights.sum(axis=0)
    rest -= np.nan_to_num(_ratio((weights * rest).sum(axis=0), answers))
    spread = np.sqrt((weights * centred**2).sum(axis=0) * (weights * rest**2).sum(axis=0))
    return _ratio((weights * centred * rest).sum(axis=0), spread)


def _alpha(found: _GroupPoints) -> float:
    """Cronbach's, from the people who answered each pair of items. NaN if some pair was never given together."""
    given = np.isfinite(found.means)
    centred, weights = found.centred[:, given], found.weights[:, given]
    covariance = _ratio((centred * weights).T @ centred, weights.T @ (weights > 0))
    n_items = given.sum()
    return float(_ratio(n_items * (covariance.sum() - covariance.trace()), (n_items - 1) * covariance.sum()))


def _irt_reliability(model: VerdictModel) -> Array:
    """(groups,) the share of the variance of ability that lies between people's posterior means."""
    nodes, between = model.fit.nodes, np.zeros(model.responses.n_groups)
    means = model.density @ nodes
    for block, posterior in model.posteriors():
        between[block.group] += block.weights @ (nodes @ posterior - means[block.group]) ** 2
    return between / model.responses.group_sizes / (model.density @ nodes**2 - means**2)


def _ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > _NOTHING, bottom, np.nan)
