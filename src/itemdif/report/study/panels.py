"""The figure that most studies need: estimates with error bars against one factor, in a grid of panels."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from itemdif.report.figures import ACCENT, COLORS, SHADE
from itemdif.report.study.document import Document

ERROR_BARS = "Bars are 95% Monte Carlo intervals."
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?")
_MARKERS = "os^vPX<>"


def is_numeric(levels: Iterable[str]) -> bool:
    return all(_NUMBER.fullmatch(level) for level in levels)


def levels_of(column: pd.Series) -> list[str]:
    """Numbers in their own order, and other levels in the order of the study file."""
    levels = list(dict.fromkeys(column))
    return sorted(levels, key=float) if is_numeric(levels) else levels


def series_styles(series: Sequence[str], ours: Iterable[str] = ()) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each series. Ours are diamonds, and the first of them has the accent colour."""
    accented = [name for name in series if name in set(ours)]
    others = [name for name in series if name not in accented[:1]]
    styles = {name: {"color": COLORS[k % 8], "marker": _MARKERS[(k + k // 8) % 8]} for k, name in enumerate(others)}
    styles |= {name: {"color": ACCENT} for name in accented[:1]}
    return styles | {name: styles[name] | {"marker": "D"} for name in accented}


def draw_panels(
    document: Document,
    name: str,
    caption: str,
    points: pd.DataFrame,
    styles: Mapping[str, Mapping[str, Any]],
    *,
    x_label: str,
    y_label: str,
    band: tuple[float, float] | None = None,
    limits: tuple[float | None, float | None] = (0, None),
) -> None:
    """Plot `points`, whose columns are row, panel, series, x (all text), value and se.

    Each row has its own legend. With an empty `x_label`, every panel has its own levels and is named below them.
    """
    rows, panels = list(dict.fromkeys(points["row"])), list(dict.fromkeys(points["panel"]))
    levels = {panel: levels_of(points["x"] if x_label else points["x"][points["panel"] == panel]) for panel in panels}
    most = max(map(len, levels.values()))
    width = min(max(2.1, 4.4 / len(panels), 0.4 * most), 9.6 / len(panels))
    if band:
        caption += f" The shaded band is {band[0]:g} to {band[1]:g}."
    with document.figure(name, f"{caption} {ERROR_BARS}", 2.4 + width * len(panels), 0.9 + 2 * len(rows)) as figure:
        grid = figure.subplots(len(rows), len(panels), sharex="col", sharey=True, squeeze=False)
        for row, line in zip(rows, grid, strict=True):
            in_row = points[points["row"] == row]
            series = list(dict.fromkeys(in_row["series"]))
            handles = {}
            for panel, axes in zip(panels, line, strict=True):
                if band:
                    axes.axhspan(*band, color=SHADE, linewidth=0)
                for label, part in in_row[in_row["panel"] == panel].groupby("series", sort=False):
                    dodge = (series.index(str(label)) - (len(series) - 1) / 2) * min(0.08, 0.6 / len(series))
                    handles[label] = _draw_series(axes, part, levels[panel], dodge, styles[str(label)])
            line[0].set_ylabel(y_label)
            labels = [textwrap.fill(label, 26, max_lines=3) for label in series]
            line[-1].legend([handles[label] for label in series], labels, loc="center left", bbox_to_anchor=(1, 0.5))
        for panel, top, bottom in zip(panels, grid[0], grid[-1], strict=True):
            if x_label:
                top.set_title(wrap(panel, int(13 * width)), y=1)  # A set height saves measuring the axes.
            bottom.set_xlabel(x_label or wrap(panel, int(13 * width)))
            _set_levels(bottom, levels[panel], width)
        low, high = grid[0, 0].set_ylim(*limits)
        grid[0, 0].set_ylim(low - 0.025 * (high - low))  # Room for a marker that sits on the limit.
        grid[0, 0].locator_params(axis="y", nbins=5)


def wrap(text: str, width: int) -> str:
    return "\n".join(textwrap.fill(line, width, max_lines=3) for line in text.split("\n"))


def _draw_series(axes: Any, part: pd.DataFrame, levels: list[str], dodge: float, style: Mapping[str, Any]) -> Any:
    position = np.array([levels.index(level) for level in part["x"]])
    order = np.argsort(position)
    x, value, margin = position[order] + dodge, part["value"].to_numpy()[order], 1.96 * part["se"].to_numpy()[order]
    # One broken line draws all the bars for a fraction of errorbar's cost.
    ends = np.column_stack([value - margin, value + margin, np.full(len(x), np.nan)])
    axes.plot(np.repeat(x, 3), ends.ravel(), color=style["color"], linewidth=0.8)
    return axes.plot(x, value, linestyle="-" if is_numeric(levels) else "", **style)[0]


def _set_levels(axes: Any, levels: list[str], width: float) -> None:
    room = int(12 * width / len(levels))
    names = [level if is_numeric([level]) else level.replace("_", " ") for level in levels]
    if all(len(word) <= room for name in names for word in name.split()):
        axes.set_xticks(range(len(levels)), [wrap(name, max(room, 5)) for name in names])
    else:
        axes.set_xticks(range(len(levels)), [name[:24] for name in names], rotation=35, ha="right")
    axes.set_xlim(-0.5, len(levels) - 0.5)
