"""Anderson acceleration (Walker and Ni, 2011) of an ascent map, such as a cycle of EM."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from itemdif.data import Array
from itemdif.errors import FitError

MEMORY = 8
MAX_CYCLES = 600
# Rounding, and rescaling under a prior, move the objective by about this much without harm.
_SLACK, _RELATIVE_SLACK = 2e-3, 2e-7
# Past steps are nearly collinear.
_RIDGE = 1e-3


class Cycle(NamedTuple):
    """What one application of the map found at a point."""

    image: Array
    objective: float
    gradient: Array
    """The step to `image` times the curvature that the map assumed."""
    gain: float
    """Twice the rise in the objective that the step promises. Flat directions add nothing to it."""


def ascend(cycle: Callable[[Array], Cycle], start: Array, tolerance: float) -> tuple[Array, int]:
    """The point at which `cycle` promises a gain under `tolerance`, and the number of cycles that it took."""
    point, current = start, cycle(start)
    steps, gradients, images = np.zeros((3, MEMORY, len(start)))
    known, length = 0, 1.0
    for cycles in range(1, MAX_CYCLES):
        if current.gain < tolerance:
            return current.image, cycles
        step = current.image - point
        trial = point + length * step
        if known:
            gram = gradients[:known] @ steps[:known].T
            gram.flat[:: len(gram) + 1] += _RIDGE * np.abs(gram.diagonal()) + 1e-30
            jump = -np.linalg.solve(gram, gradients[:known] @ step) @ images[:known]
            # Where the objective is not concave, the nearest fixed point is a saddle that lies downhill.
            trial += jump if (step + jump) @ current.gradient > 0 else -jump
        found = cycle(trial)
        floor = current.objective - _SLACK - _RELATIVE_SLACK * abs(current.objective)
        if found.objective >= floor or (length < 0.1 and np.isfinite(found.objective)):
            newest = known % MEMORY
            steps[newest], gradients[newest] = found.image - trial - step, found.gradient - current.gradient
            images[newest] = found.image - current.image
            point, current, known, length = trial, found, known + 1, 1.0
        elif known:
            known = 0
        else:
            length /= 2
    raise FitError(f"the IRT model did not converge in {MAX_CYCLES} cycles")
