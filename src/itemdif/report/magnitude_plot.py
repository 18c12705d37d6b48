"""The M-DIF paper's plot of a test: each item's estimated shift and interval, against the cut points."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from itemdif.data import Array
from itemdif.magnitude.applied import CUT_POINTS, categories
from itemdif.report.figures import ACCENT, COLORS, INK, SHADE


def draw_magnitudes(
    axes: Axes,
    names: Sequence[str],
    estimate: Array,
    lower: Array,
    upper: Array,
    cut_points: tuple[float, float] = CUT_POINTS,
    truth: Array | None = None,
) -> None:
    """One row for each item, the first at the top. `truth` marks the true shifts of a simulated test."""
    estimate, lower, upper = (np.asarray(values, float) for values in (estimate, lower, upper))
    row = np.arange(len(names))
    axes.axvspan(-cut_points[0], cut_points[0], color=SHADE, linewidth=0)
    axes.axvline(0, color=INK, linewidth=0.6)
    for cut in cut_points:
        for side in (-cut, cut):
            axes.axvline(side, color="#888888", linewidth=0.6, linestyle="--")
    category = categories(estimate, cut_points)
    for name, color, marker in (("negligible", COLORS[0], "o"), ("moderate", COLORS[1], "s"), ("large", ACCENT, "D")):
        shown = category == name
        axes.hlines(row[shown], lower[shown], upper[shown], color=color)
        axes.plot(estimate[shown], row[shown], marker, color=color, label=name)
    if truth is not None:
        axes.plot(truth, row, "x", color=INK, label="true shift")
    reach = 1.05 * np.nanmax(np.abs([*lower, *upper, *(() if truth is None else truth), 1.2 * cut_points[1]]))
    axes.set(xlim=(-reach, reach), ylim=(len(names) - 0.4, -0.6), yticks=row, yticklabels=list(names))
    axes.set_xlabel("Shift in difficulty, with its 95% interval (positive: harder for the focal group)")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
