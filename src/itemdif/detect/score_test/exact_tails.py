"""Corrections for pairs that rest on few answers, where a score's or an estimate's z is far from normal."""

import numpy as np

from itemdif.data import Array
from itemdif.irt.fit import Fit
from itemdif.irt.items import variance_over_scores
from itemdif.stats.gram_schmidt import uncorrelated
from itemdif.stats.saddlepoint import normal_equivalent

_WORTH_CORRECTING = 1.0
"""A smaller |z| decides nothing, and the saddlepoint formula is unsteady near 0."""


def with_exact_tails(z: Array, fit: Fit) -> Array:
    """`z` (groups, items, ways), with each score's replaced by the normal deviate that has the same tail.

    A pair's efficient score sets its own people, with weight 1 − h, against the other groups', with weight −h, where h
    is the pair's share of the item's information.
    """
    is_score = np.abs(z) > _WORTH_CORRECTING
    is_score[..., 0] &= ~fit.parameters.own
    group, item, way = np.nonzero(is_score)
    probability, given = fit.by_pair(fit.curves.probability)[group, item], fit.by_pair(fit.counts.given)
    own_people = given[group, item]
    other_people = given.sum(axis=0)[item] - own_people
    moves = _moves(fit, group, item, way, probability, own_people)

    variance = variance_over_scores(probability, moves)
    ours, theirs = np.vecdot(own_people, variance), np.vecdot(other_people, variance)
    share = (ours / (ours + theirs + 1e-300))[:, None, None]
    terms = np.concatenate([(1 - share) * moves, -share * moves], axis=2)
    # Counts are sums of weights, and it is the number of people that makes a sum normal.
    people = np.concatenate([own_people, other_people], axis=1) / fit.sample.mean_weights[group, None]
    result = z.copy()
    result[group, item, way] = normal_equivalent(z[group, item, way], terms, np.tile(probability, 2), people)
    return result


def likelihood_ratio_factor(fit: Fit) -> Array:
    """(groups, items) what turns the Wald SE of a fitted shift into one whose z is the likelihood ratio's.

    Wald's z fades as a shift grows extreme.
    """
    shifted = fit.parameters.own & ~fit.parameters.reshaped
    group, item = np.nonzero(shifted)
    pairs = np.flatnonzero(shifted)
    own, given = fit.curves.rows(pairs), fit.counts.given[pairs]
    unshifted = fit.layout.curves(fit.shared_values, fit.nodes).rows(item)
    divergence = (own.probability * (own.logit - unshifted.logit)).sum(axis=1) + own.base - unshifted.base
    deviance = 2 * np.vecdot(given, divergence)
    moves = np.einsum("rpsn,rp->rsn", fit.derivatives[fit.parameters.rows[group, item]], fit.layout.harder[item])
    quadratic = np.vecdot(given, variance_over_scores(own.probability, moves)) * fit.shifts[shifted] ** 2
    result = np.ones(shifted.shape)
    result[shifted] = np.sqrt((quadratic + 1e-6) / (np.maximum(deviance, 0) + 1e-6))
    return result


def _moves(fit: Fit, group: Array, item: Array, way: Array, probability: Array, people: Array) -> Array:
    """(tests, S, nodes) how each tested departure moves the log odds, once the ways before it are taken out."""
    derivatives = fit.derivatives[fit.parameters.rows[group, item]]
    flat = (len(group), derivatives.shape[1], probability.shape[1] * probability.shape[2])
    ways = fit.layout.departures[item].swapaxes(1, 2) @ derivatives.reshape(flat)
    moves = ways.reshape(*ways.shape[:2], *probability.shape[1:])
    centred = moves - (moves * probability[:, None]).sum(axis=2, keepdims=True)
    weighted = (centred * (probability * people[:, None])[:, None]).reshape(ways.shape)
    weights, _ = uncorrelated(weighted @ ways.swapaxes(1, 2), 1e-12)
    return np.einsum("rw,rwsn->rsn", weights[np.arange(len(way)), way], moves)
