"""Design-based variances (Binder, 1983) for weighted and clustered samples."""

from dataclasses import dataclass

import numpy as np

from itemdif.data import Array
from itemdif.irt.information import Information
from itemdif.irt.projection import Influence, Projection


@dataclass(frozen=True, eq=False)
class Meat:
    """The sampling covariance of the groups' gradients."""

    within: Array
    """(groups, local, local)"""
    spanning: list[tuple[Array, Array]] | None = None
    """Where clusters span groups: each group's cluster codes and their (clusters, local) gradients."""


def sampling_units(information: Information) -> Array:
    """(groups,) the number of independent units: clusters, or else people."""
    responses = information.responses
    if responses.cluster is None:
        return responses.group_sizes
    return np.array([len(np.unique(responses.cluster[responses.group == g])) for g in range(responses.n_groups)])


def design_meat(information: Information) -> Meat:
    """From the spread of the sampling units' weighted gradients about their group's mean."""
    responses, size = information.responses, information.size
    mean = information.gradient / information.fit.sample.group_weights[:, None]
    units = sampling_units(information)
    inflation = units / np.maximum(units - 1, 1)
    within = np.zeros_like(information.matrix)
    spanning = None
    if responses.cluster is None:
        first, squares = np.zeros_like(mean), np.bincount(responses.group, responses.unit_weights**2)
        for block, _, local, gradients in information.by_person():
            weighted = gradients * block.weights
            within[block.group][np.ix_(local, local)] += weighted @ weighted.T
            first[block.group, local] += weighted @ block.weights
        cross = (first - 0.5 * squares[:, None] * mean)[:, :, None] * mean[:, None]
        within -= cross + cross.swapaxes(1, 2)
        within *= inflation[:, None, None]
    else:
        codes = [np.unique(responses.cluster[responses.group == g]) for g in range(responses.n_groups)]
        totals = [np.zeros((len(code), size)) for code in codes]
        for block, _, local, gradients in information.by_person():
            centred = np.tile(-mean[block.group], (len(block.people), 1))
            centred[:, local] += gradients.T
            unit = np.searchsorted(codes[block.group], responses.cluster[block.people])
            np.add.at(totals[block.group], unit, centred * block.weights[:, None])
        for g, total in enumerate(totals):
            total *= np.sqrt(inflation[g])
            within[g] = total.T @ total
        if units.sum() > len(np.unique(responses.cluster)):
            spanning = list(zip(codes, totals, strict=True))
    np.einsum("gll->gl", within)[:] += information.prior * _weighting(information)[:, None]
    return Meat(within, spanning)


def _model_meat(information: Information) -> Meat:
    """What the model expects under unequal weights alone (Kish, 1965)."""
    return Meat(information.matrix * _weighting(information)[:, None, None])


def _weighting(information: Information) -> Array:
    responses = information.responses
    return np.bincount(responses.group, responses.unit_weights**2) / information.fit.sample.group_weights


class SurveyVariance:
    """The larger of the design's variance and the model's under the same weights.

    An item that few people get right has a design-based variance near 0 just when its score is extreme.
    """

    def __init__(self, information: Information) -> None:
        self._meats = design_meat(information), _model_meat(information)

    def of(self, projection: Projection, influence: Influence) -> Array:
        """(groups, statistics)"""
        return np.maximum(*(Sandwich(projection, meat).variance(influence) for meat in self._meats))


class Sandwich:
    """Variances of statistics under one projection."""

    def __init__(self, projection: Projection, meat: Meat) -> None:
        self.meat = meat
        efficient = projection.efficient
        if meat.spanning is None:
            self._with_shared = meat.within @ efficient
        else:
            pooled = np.zeros((max(codes.max() for codes, _ in meat.spanning) + 1, efficient.shape[2]))
            for g, (codes, totals) in enumerate(meat.spanning):
                pooled[codes] += totals @ efficient[g]
            self._with_shared = np.stack([totals.T @ pooled[codes] for codes, totals in meat.spanning])
        self._of_shared = np.tensordot(efficient, self._with_shared, axes=([0, 1], [0, 1]))

    def variance(self, influence: Influence) -> Array:
        """(groups, statistics)"""
        own, shared = influence
        variance = (own * (self.meat.within @ own + 2 * self._with_shared @ shared)).sum(axis=1)
        return variance + (shared * (self._of_shared @ shared)).sum(axis=1)

    def covariance(self, influence: Influence) -> Array:
        """Of all groups' statistics with each other, group by group."""
        own, shared = influence
        n_groups, _, each = own.shape
        loads = np.concatenate(list(shared), axis=1)
        mixed = np.concatenate(list(own.swapaxes(1, 2) @ self._with_shared)) @ loads
        result = mixed + mixed.T + loads.T @ self._of_shared @ loads
        blocks = result.reshape(n_groups, each, n_groups, each)
        if self.meat.spanning is not None:
            by_cluster = np.zeros((max(codes.max() for codes, _ in self.meat.spanning) + 1, n_groups, each))
            for g, (codes, totals) in enumerate(self.meat.spanning):
                by_cluster[codes, g] = totals @ own[g]
            blocks += np.tensordot(by_cluster, by_cluster, axes=(0, 0)) * (1 - np.eye(n_groups))[:, None, :, None]
        np.einsum("gagb->gab", blocks)[:] += own.swapaxes(1, 2) @ self.meat.within @ own
        return result
