"""Values as a study file gives them: a number, a list, or a distribution such as {"normal": [0, 1]}."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from scipy import special

from itemdif.data import Array

Distribution: TypeAlias = Mapping[str, Sequence[float]]
"""One family with its two parameters, and optionally `within: [low, high]`, which truncates it."""
Values: TypeAlias = float | Sequence[float] | Distribution
Range: TypeAlias = tuple[float, float]

FAMILIES = {"normal": "[mean, sd]", "lognormal": "[mean, sd] of the log", "uniform": "[low, high]", "beta": "[α, β]"}
UNBOUNDED = (-np.inf, np.inf)


def draw_values(
    values: Values, shape: int | tuple[int, ...], rng: np.random.Generator, limits: Range = UNBOUNDED
) -> Array:
    """A new array. A number or a list is repeated, and a distribution is truncated to `limits`."""
    if not isinstance(values, Mapping):
        return np.broadcast_to(values, shape).astype(float)
    low, high = probability_range(values, limits)
    return _quantile(values, rng.uniform(low, high, shape))


def probability_range(distribution: Distribution, limits: Range = UNBOUNDED) -> Range:
    """The untruncated distribution function at both ends of what `within` and `limits` leave."""
    low, high = distribution.get("within", UNBOUNDED)
    return _probability_below(distribution, max(low, limits[0])), _probability_below(distribution, min(high, limits[1]))


def _family(distribution: Distribution) -> tuple[str, float, float]:
    (name,) = distribution.keys() - {"within"}
    first, second = distribution[name]
    return name, first, second


def _probability_below(distribution: Distribution, value: float) -> float:
    name, first, second = _family(distribution)
    if name == "normal":
        return float(special.ndtr((value - first) / second))
    if name == "lognormal":
        return float(special.ndtr((np.log(value) - first) / second)) if value > 0 else 0.0
    if name == "uniform":
        return float(np.clip((value - first) / (second - first), 0, 1))
    return float(special.betainc(first, second, np.clip(value, 0, 1)))


def _quantile(distribution: Distribution, probability: Array) -> Array:
    name, first, second = _family(distribution)
    if name == "normal":
        return first + second * special.ndtri(probability)
    if name == "lognormal":
        return np.exp(first + second * special.ndtri(probability))
    if name == "uniform":
        return first + (second - first) * probability
    return special.betaincinv(first, second, probability)
