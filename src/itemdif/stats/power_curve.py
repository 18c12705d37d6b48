"""A smooth power curve through simulated points, and the signal at which it reaches a target."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.special import ndtr, ndtri

from itemdif.data import Array
from itemdif.stats.montecarlo import Estimate


@dataclass(frozen=True)
class PowerCurve:
    """Power rises from `floor` as a normal ogive in the log of the signal.

    One z test would be an ogive in the signal itself. Items differ in their information, which draws out the top.
    """

    floor: float
    target: float
    signal: Estimate
    """Where power reaches `target`."""
    slope: float

    def power(self, signal: Array) -> Array:
        return _ogive(np.log(signal / self.signal.value) * self.slope, self.floor, self.target)


def fit_power_curve(signal: Array, power: Array, errors: Array, floor: float, target: float) -> PowerCurve | None:
    """The least-squares curve, or None unless it passes `target` between the weakest and the strongest signal."""
    if len(np.unique(signal)) < 3 or not power.min() < target <= power.max():
        return None
    log_signal = np.log(signal)
    fit = least_squares(
        lambda p: _ogive((log_signal - p[0]) * p[1], floor, target) - power,
        [log_signal[np.abs(power - target).argmin()], 2],
        bounds=([-np.inf, 0.1], [np.inf, 10]),
    )
    if not log_signal.min() <= fit.x[0] <= log_signal.max():
        return None
    # A sandwich error, since the points' own errors are known and far from equal.
    log_error = float(np.linalg.norm(np.linalg.pinv(fit.jac)[0] * errors))
    crossing = math.exp(fit.x[0])
    return PowerCurve(floor, target, Estimate(crossing, crossing * log_error), float(fit.x[1]))


def _ogive(distance: Array, floor: float, target: float) -> Array:
    return floor + (1 - floor) * ndtr(distance + ndtri((target - floor) / (1 - floor)))
