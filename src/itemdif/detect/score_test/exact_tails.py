"""Corrections for pairs that rest on few answers, where a score's or an estimate's z is far from normal."""

import numpy as np

from itemdif.data import Array
from itemdif.irt.fit import Fit
from itemdif.irt.items import variance_over_scores
from itemdif.stats.gram_schmidt import uncorrelated
from itemdif.stats.saddlepoint import normal_equivalent

_WORTH_CORRECTING = 1.0
"""A smaller |z| decides nothing, and the saddlepoint formula is unsteady near 0."""
_ENTRIES_AT_ONCE = 200_000


def with_exact_tails(z: Array, fit: Fit) -> Array:
    """`z` (groups, items, ways), with each score's replaced by the normal deviate that has the same tail.

    A pair's efficient score sets its own people, with weight 1 − h, against the other groups', with weight −h, where h
    is the pair's share of the item's information.
    """
    is_score = np.abs(z) > _WORTH_CORRECTING
    is_score[..., 0] &= ~fit.parameters.own
    given = fit.by_pair(fit.counts.given)
    everyone, result = given.sum(axis=0), z.copy()
    groups, items = np.nonzero(is_score.any(axis=2))
    at_once = max(_ENTRIES_AT_ONCE // fit.derivatives[0].size, 1)
    for start in range(0, len(groups), at_once):
        group, item = groups[start : start + at_once], items[start : start + at_once]
        rows = fit.parameters.rows[group, item]
        pair, way = np.nonzero(is_score[group, item])
        moves = _moves(fit, rows, given[group, item])[pair, way]
        group, item, probability = group[pair], item[pair], fit.curves.probability[rows[pair]]
        own_people = given[group, item]
        other_people = everyone[item] - own_people

        variance = variance_over_scores(probability, moves)
        ours, theirs = np.vecdot(own_people, variance), np.vecdot(other_people, variance)
        share = (ours / (ours + theirs + 1e-300))[:, None, None]
        terms = np.concatenate([(1 - share) * moves, -share * moves], axis=2)
        # Counts are sums of weights, and it is the number of people that makes a sum normal.
        people = np.concatenate([own_people, other_people], axis=1) / fit.sample.mean_weights[group, None]
        result[group, item, way] = normal_equivalent(z[group, item, way], terms, np.tile(probability, 2), people)
    return result


def likelihood_ratio_factor(fit: Fit) -> Array:
    """(groups, items) what turns the Wald SE of a fitted shift into one whose z is the likelihood ratio's.

    Wald's z fades as a shift grows extreme.
    """
    shifted = fit.parameters.own & ~fit.parameters.reshaped
    group, item = np.nonzero(shifted)
    rows = fit.parameters.rows[group, item]
    own, unshifted, given = fit.curves.rows(rows), fit.curves.rows(item), fit.by_pair(fit.counts.given)[shifted]
    divergence = (own.by_score * (own.logs - unshifted.logs)).sum(axis=1)
    deviance = 2 * np.vecdot(given, divergence)
    moves = np.einsum("rpsn,rp->rsn", fit.derivatives[rows], fit.layout.harder[item])
    quadratic = np.vecdot(given, variance_over_scores(own.probability, moves)) * fit.shifts[shifted] ** 2
    result = np.ones(shifted.shape)
    result[shifted] = np.sqrt((quadratic + 1e-6) / (np.maximum(deviance, 0) + 1e-6))
    return result


def _moves(fit: Fit, rows: Array, people: Array) -> Array:
    """(rows, ways, S, nodes) how each departure moves the log odds, once the ways before it are taken out."""
    derivatives, probability = fit.derivatives[rows], fit.curves.probability[rows]
    ways = fit.parameters.row_layout.departures[rows].mT @ derivatives.reshape(*derivatives.shape[:2], -1)
    moves = ways.reshape(*ways.shape[:2], *probability.shape[1:])
    centred = moves - (moves * probability[:, None]).sum(axis=2, keepdims=True)
    weighted = (centred * (probability * people[:, None])[:, None]).reshape(ways.shape)
    weights, _ = uncorrelated(weighted @ ways.mT, 1e-12)
    return (weights @ ways).reshape(moves.shape)
