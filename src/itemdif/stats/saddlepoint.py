"""The tail of a sum of discrete terms, where a few rare outcomes make the normal approximation fail."""

import numpy as np

from itemdif.data import Array

_STEPS = 6


def normal_equivalent(z: Array, values: Array, probabilities: Array, counts: Array) -> Array:
    """The normal deviate with the same tail as each standardized sum `z` (sums,): Barndorff-Nielsen's (1986) r*.

    A sum has `counts` (sums, kinds) independent terms of each kind. A term is 0, or else one of `values`
    (sums, outcomes, kinds) with `probabilities`. The formula is unsteady near z = 0, where it is not needed.
    """

    def cumulants(tilt: Array) -> tuple[Array, Array, Array]:
        tilted = probabilities * np.exp(np.minimum(tilt[:, None, None] * values, 50))
        total = nothing + tilted.sum(axis=1)
        tilted *= values
        mean = tilted.sum(axis=1) / total
        variance = (tilted * values).sum(axis=1) / total - mean**2
        return np.vecdot(counts, np.log(total)), np.vecdot(counts, mean), np.maximum(np.vecdot(counts, variance), 1e-12)

    nothing = np.maximum(1 - probabilities.sum(axis=1), 1e-15)
    _, centre, variance = cumulants(np.zeros(len(z)))
    target = centre + z * np.sqrt(variance)
    # A sum past the edge of what is possible has no saddlepoint, so the search keeps to a bracket.
    normal_tilt = z / np.sqrt(variance)
    near, far, tilt = np.zeros(len(z)), 3 * normal_tilt, normal_tilt
    for _ in range(_STEPS):
        _, mean, variance = cumulants(tilt)
        beyond = (mean - target) * z > 0
        near, far = np.where(beyond, near, tilt), np.where(beyond, tilt, far)
        newton = tilt + (target - mean) / variance
        tilt = np.where((newton - near) * (far - newton) >= 0, newton, (near + far) / 2)
    log_mgf, _, variance = cumulants(tilt)
    root = np.sqrt(np.maximum(2 * (tilt * target - log_mgf), 0.25))
    correction = np.log(np.abs(tilt) * np.sqrt(variance) / root) / root
    return np.sign(z) * np.maximum(root + np.clip(correction, -0.5, 0.5), 0)
