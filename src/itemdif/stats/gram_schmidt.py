"""Gram-Schmidt on many small covariance matrices at once."""

import numpy as np

from itemdif.data import Array


def uncorrelated(covariance: Array, least: Array | float) -> tuple[Array, Array]:
    """Row k of the (..., K, K) weights is variable k less its regression on those before it.

    Also gives the (..., K) variances that are left. One under `least` counts as 0, and nothing is regressed on it.
    """
    n_variables = covariance.shape[-1]
    weights = np.broadcast_to(np.eye(n_variables), covariance.shape).copy()
    variance = np.zeros(covariance.shape[:-1])
    for k in range(n_variables):
        with_each = np.vecdot(covariance, weights[..., k, None, :])
        left = np.vecdot(weights[..., k, :], with_each)
        variance[..., k] = np.where(left > least, left, 0)
        coefficients = with_each[..., k + 1 :] / np.where(left > least, left, np.inf)[..., None]
        weights[..., k + 1 :, :] -= coefficients[..., None] * weights[..., k, None, :]
    return weights, variance


def standardizing(covariance: Array, least: Array | float) -> Array:
    """The weights of `uncorrelated`, scaled to give variances of 1. A variable that has none left gets a row of 0."""
    weights, variance = uncorrelated(covariance, least)
    return weights / np.sqrt(np.where(variance > 0, variance, np.inf))[..., None]
