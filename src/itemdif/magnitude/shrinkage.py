"""The posterior of one group's shifts under a hierarchical prior, which borrows strength from the other items.

An item is clean, or has a shift from a normal slab, or is a rare outlier. The slab's share, mean and SD, and the error
of the link that all items share, are integrated over a grid.
"""

from typing import NamedTuple

import numpy as np

from itemdif.data import Array

_MEANS = np.array([-2.2, -1.4, -0.9, -0.55, -0.25, 0, 0.25, 0.55, 0.9, 1.4, 2.2])
_SDS, _SD_PRIOR = np.array([0.12, 0.3, 0.55, 1.0, 1.8]), np.array([0.15, 0.3, 0.3, 0.15, 0.1])
_SHARES = np.array([0.03, 0.15, 0.4, 0.7, 1.0])
# Items outside declared anchors are often all suspect. Without anchors, the clean items must be the many.
_SHARE_PRIOR = {True: np.array([0.15, 0.1, 0.15, 0.15, 0.45]), False: np.array([0.4, 0.35, 0.2, 0.04, 0.01])}
_CLEAN_SD, _OUTLIER_SD, _OUTLIER_SHARE = 0.04, 2.0, 0.005
_LINKS = np.linspace(-4, 4, 11)

_SLAB_MEAN, _SLAB_SD = (grid.reshape(-1, 1, 1).astype(np.float32) for grid in np.meshgrid(_MEANS, _SDS))
_SLAB_PRIOR = np.outer(_SD_PRIOR, np.gradient(_MEANS) / (1 + (_MEANS / 0.7) ** 2) ** 2).ravel()


class Posterior(NamedTuple):
    """Each is (items,) or one number."""

    mean: Array
    sd: Array
    shifted: Array
    """The probability that the item is not clean."""
    link: float
    share: float
    slab_mean: float
    slab_sd: float


def posterior(location: Array, noise: Array, link_sd: float, anchored: bool) -> Posterior:
    """From each studied item's `location` with its error variance `noise`, all measured from one uncertain link.

    If `anchored`, other items set the link with the error `link_sd`. Otherwise these items set it, within a few of it.
    """
    link = _LINKS * link_sd * (0.75 if anchored else 1.25)
    log_link_prior = -0.5 * (link / (link_sd * (1 if anchored else 3))) ** 2
    shift, noise = (location - link[:, None]).astype(np.float32), noise.astype(np.float32)

    # Each kind of item gives its density, and that times the first two moments of the true shift.
    outlier = _OUTLIER_SHARE * _normal(shift, noise, 0.0, _OUTLIER_SD)
    clean = _normal(shift, noise, 0.0, _CLEAN_SD)
    slab = _normal(shift, noise, _SLAB_MEAN, _SLAB_SD)
    shares = _SHARES.astype(np.float32).reshape(-1, 1, 1, 1)
    density = shares * slab[0] + ((1 - shares) * clean[0] + outlier[0] + 1e-20)

    log_weight = np.log(density).sum(axis=-1, dtype=float) + log_link_prior
    log_weight += np.log(np.outer(_SHARE_PRIOR[anchored], _SLAB_PRIOR))[..., None]
    weight = np.exp(np.maximum(log_weight - log_weight.max(), -30))
    weight /= weight.sum()

    ratio = weight.astype(np.float32)[..., None] / density
    of_slab, of_any = (ratio * shares).sum(axis=0), ratio.sum(axis=(0, 1))
    from_clean = ((of_any - of_slab.sum(axis=0)) * clean).sum(axis=1)
    moments = from_clean + (of_slab * slab).sum(axis=(1, 2)) + (of_any * outlier).sum(axis=1)
    by_slab = weight.sum(axis=(0, 2))
    return Posterior(
        moments[1].astype(float),
        np.sqrt(np.maximum(moments[2] - moments[1] ** 2, 1e-6), dtype=float),
        1.0 - from_clean[0],
        float(weight.sum(axis=(0, 1)) @ link),
        float(weight.sum(axis=(1, 2)) @ _SHARES),
        float(by_slab @ _SLAB_MEAN.ravel()),
        float(by_slab @ _SLAB_SD.ravel()),
    )


def _normal(shift: Array, noise: Array, mean: Array | float, sd: Array | float) -> Array:
    variance = noise + sd**2
    density = np.exp(np.maximum(-0.5 * (shift - mean) ** 2 / variance, -40)) / np.sqrt(variance)
    centre = mean + sd**2 / variance * (shift - mean)
    return np.stack([density, density * centre, density * (centre**2 + sd**2 * noise / variance)])
