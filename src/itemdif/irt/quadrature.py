"""An evenly spaced grid of abilities, as coarse as the data allow."""

import numpy as np

from itemdif.data import Array
from itemdif.irt.items import Layout

# The trapezoid rule's relative error on a normal posterior is 2·exp(−2π² (sd / spacing)²): 2e-5 at this ratio.
_SPACING_PER_SD = 1.3
_WIDEST_SPACING = 0.5
_REACH = 4.6
_MOST_NODES = 161


def choose_nodes(layout: Layout, parameters: Array, mean: Array, sd: Array, longest: int) -> Array:
    """Nodes that span every group and resolve the narrowest posterior of a person with `longest` answers."""
    low, high = (mean - _REACH * sd).min(), (mean + _REACH * sd).max()
    curves = layout.curves(parameters, np.linspace(low, high, 25))
    variance = layout.scores**2 @ curves.probability - (layout.scores @ curves.probability) ** 2
    # A slope that runs away in a small sample is no reason for a finer grid.
    slopes = np.minimum(parameters[:, :1] ** 2, 25)
    if curves.unguessed is not None:
        slopes = slopes * curves.unguessed[:, 0] ** 2
    information = (slopes * variance).mean(axis=0).max() * longest
    spacing = min(_SPACING_PER_SD / np.sqrt(information + sd.min() ** -2), _WIDEST_SPACING)
    return np.linspace(low, high, min(int((high - low) / spacing) + 2, _MOST_NODES))


def suffices(nodes: Array, wanted: Array) -> bool:
    """Whether a fit on `nodes` needs no refit on `wanted`."""
    margin = 0.06 * (wanted[-1] - wanted[0])
    fine = nodes[1] - nodes[0] <= 1.12 * (wanted[1] - wanted[0])
    return bool(fine and nodes[0] <= wanted[0] + margin and nodes[-1] >= wanted[-1] - margin)


def log_density(nodes: Array, mean: Array, sd: Array) -> Array:
    """(groups, nodes) the log of each group's normal weights, which sum to 1."""
    exponent = -0.5 * ((nodes - mean[:, None]) / sd[:, None]) ** 2
    return exponent - np.log(np.exp(exponent).sum(axis=1, keepdims=True) + 1e-300)
