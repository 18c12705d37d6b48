"""Survey samples: clusters and weights."""

from collections.abc import Sequence

import numpy as np

from itemdif.data import Array
from itemdif.designs.parts.people import correlated_with


def clusters(sizes: Sequence[int], cluster_size: int) -> Array:
    """(persons,) cluster codes. Clusters nest in groups, and a group's last one takes the remainder."""
    return np.cumsum(np.concatenate([np.arange(n) % cluster_size == 0 for n in sizes])) - 1


def draw_clustered_normal(cluster: Array, icc: float, rng: np.random.Generator) -> Array:
    """(persons,) standard normal values with the share `icc` of their variance between clusters."""
    own = rng.standard_normal(len(cluster))
    if not icc:
        return own
    return np.sqrt(1 - icc) * own + np.sqrt(icc) * rng.standard_normal(cluster[-1] + 1)[cluster]


def draw_sample(
    cluster: Array, rng: np.random.Generator, *, icc: float = 0.0, weight_cv: float = 0.0, correlation: float = 0.0
) -> tuple[Array, Array | None]:
    """Standardized abilities, and lognormal weights under which they are standard normal.

    `correlation` is that of log weight with ability. With a `weight_cv` of 0 there are no weights.
    """
    standing = draw_clustered_normal(cluster, icc, rng)
    if not weight_cv:
        return standing, None
    spread = np.sqrt(np.log1p(weight_cv**2))
    weights = np.exp(spread * correlated_with(standing, draw_clustered_normal(cluster, icc, rng), correlation))
    # Sampling in proportion to 1 / weight moves a normal ability by its covariance with the log weight.
    return standing - spread * correlation, weights


def draw_cluster_effects(cluster: Array, n_items: int, sd: float, rng: np.random.Generator) -> Array:
    """(persons, items) to add to ability: how much easier each item is in the person's cluster."""
    local = cluster - cluster[0]
    return rng.normal(0, sd, (local[-1] + 1, n_items))[local]
