"""The direct IRT estimate of the shift in difficulty, with its interval. Nothing in it is trained or shrunk."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from itemdif.data import Array
from itemdif.detect.shifts import Shifts

LEVEL = 0.95


class Interval(NamedTuple):
    estimate: Array
    lower: Array
    upper: Array


def direct_magnitudes(shifts: Shifts) -> Interval:
    """(focal groups, items). Positive is harder for the group, even where scores fall as ability rises."""
    estimate = shifts.estimate[1:] * np.sign(shifts.fit.slopes)
    half = stdtrit(shifts.df[1:, None], (1 + LEVEL) / 2) * shifts.se[1:]
    return Interval(estimate, estimate - half, estimate + half)
