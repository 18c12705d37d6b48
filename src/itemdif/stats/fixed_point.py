"""Anderson acceleration (Walker and Ni, 2011) of an ascent map, such as a cycle of EM."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from itemdif.data import Array
from itemdif.errors import FitError

MEMORY = 8
MAX_CYCLES = 600
# Rounding, and rescaling under a prior, move the objective by about this much without harm.
_SLACK, _RELATIVE_SLACK = 2e-3, 3e-7


class Cycle(NamedTuple):
    """What one application of the map found at a point."""

    image: Array
    objective: float
    gain: float
    """Twice the rise in the objective that the step to `image` promises. Flat directions add nothing to it."""
    precision: Array
    """The curvature along each coordinate, which puts them on one scale."""


def ascend(cycle: Callable[[Array], Cycle], start: Array, tolerance: float) -> tuple[Array, int]:
    """The point at which `cycle` promises a gain under `tolerance`, and the number of cycles that it took."""
    current = cycle(start)
    point = start
    residuals, images = np.zeros((2, MEMORY, len(start)))
    known, length = 0, 1.0
    for cycles in range(1, MAX_CYCLES):
        if current.gain < tolerance:
            return current.image, cycles
        residual = current.image - point
        trial = point + length * residual
        if known:
            weighted = residuals[:known] * current.precision
            gram = weighted @ residuals[:known].T
            gram.flat[:: len(gram) + 1] *= 1 + 1e-8
            gram.flat[:: len(gram) + 1] += 1e-30
            trial -= np.linalg.solve(gram, weighted @ residual) @ images[:known]
        found = cycle(trial)
        floor = current.objective - _SLACK - _RELATIVE_SLACK * abs(current.objective)
        if found.objective >= floor or (length < 0.1 and np.isfinite(found.objective)):
            residuals[known % MEMORY] = found.image - trial - residual
            images[known % MEMORY] = found.image - current.image
            point, current, known, length = trial, found, known + 1, 1.0
        elif known:
            known = 0
        else:
            length /= 2
    raise FitError(f"the IRT model did not converge in {MAX_CYCLES} cycles")
