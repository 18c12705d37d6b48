"""The figure that most studies need: estimates with error bars against one factor, in a grid of panels."""

import math
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from itemdif.report.figures import SHADE
from itemdif.report.study.document import Document
from itemdif.report.study.styles import Style

ERROR_BARS = "Bars are 95% Monte Carlo intervals."
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?")
_CHARACTERS_PER_INCH = 14
_NARROWEST_PANEL, _Y_LABEL_WIDTH, _LEGEND_KEY_WIDTH, _LINE_HEIGHT = 1.3, 0.6, 0.55, 0.17
"""In inches."""


def is_numeric(levels: Iterable[str]) -> bool:
    return all(_NUMBER.fullmatch(level) for level in levels)


def levels_of(column: pd.Series) -> list[str]:
    """Numbers in their own order, and other levels in the order of the study file."""
    levels = list(dict.fromkeys(column))
    return sorted(levels, key=float) if is_numeric(levels) else levels


def draw_panels(
    document: Document,
    name: str,
    caption: str,
    points: pd.DataFrame,
    styles: Mapping[str, Style],
    *,
    x_label: str,
    y_label: str,
    band: tuple[float, float] | None = None,
    limits: tuple[float | None, float | None] = (0, None),
    level_name: Callable[[str, str], str] = lambda panel, level: level,
) -> None:
    """Plot `points`, whose columns are row, panel, series, x (all text), value and se.

    Each row has its own legend, and its panels wrap to fit the document's width. With an empty `x_label`, every panel
    has its own levels and is named below them.
    """
    rows = [part for _, part in points.groupby("row", sort=False)]
    panels = list(dict.fromkeys(points["panel"]))
    levels = {panel: levels_of(points["x"] if x_label else points["x"][points["panel"] == panel]) for panel in panels}
    n_lines = math.ceil(len(panels) / max(int((document.width - _Y_LABEL_WIDTH) / _NARROWEST_PANEL), 1))
    n_columns = math.ceil(len(panels) / n_lines)
    panel_width = (document.width - _Y_LABEL_WIDTH) / n_columns
    titles = {panel: wrap(panel, int(_CHARACTERS_PER_INCH * panel_width)) for panel in panels}
    line_height = np.clip(0.8 * panel_width, 1.4, 2.4) + 0.45
    if any(_needs_slant(each, panel_width) and not is_numeric(each) for each in levels.values()):
        line_height += 0.4
    title_height = _LINE_HEIGHT * max(map(_n_lines, titles.values()))
    titled = [at == 0 or n_lines > 1 or not x_label for at in range(len(rows))]
    legends = [Legend({series: styles[series] for series in row["series"].unique()}, document.width) for row in rows]
    heights = n_lines * (line_height + np.where(titled, title_height, 0)) + [legend.height for legend in legends]
    if band:
        caption += f" The shaded band is {band[0]:g} to {band[1]:g}."

    with document.figure(name, f"{caption} {ERROR_BARS}", height=sum(heights)) as figure:
        parts = figure.subfigures(len(rows), 1, height_ratios=heights, squeeze=False)[:, 0]
        first = None
        for row, part, legend, has_titles in zip(rows, parts, legends, titled, strict=True):
            legend.draw(part)
            for k, panel in enumerate(panels):
                axes = part.add_subplot(n_lines, n_columns, k + 1, sharey=first)
                first = first or axes
                if band:
                    axes.axhspan(*band, color=SHADE, linewidth=0)
                names = [level_name(panel, level) for level in levels[panel]]
                _draw_panel(axes, row[row["panel"] == panel], levels[panel], names, legend.styles, panel_width)
                if x_label and panel != x_label and has_titles:
                    axes.set_title(titles[panel], y=1)  # A set height saves measuring the axes.
                axes.set_xlabel(wrap(x_label, int(_CHARACTERS_PER_INCH * panel_width)) or titles[panel])
                if k % n_columns:
                    axes.tick_params(labelleft=False)
                else:
                    axes.set_ylabel(wrap(y_label, 24))
        assert first
        low, high = first.set_ylim(*limits)
        first.set_ylim(low - 0.025 * (high - low))  # Room for a marker that sits on the limit.
        first.locator_params(axis="y", nbins=5)


class Legend:
    """Stands above its panels, in as many columns as fit."""

    def __init__(self, styles: Mapping[str, Style], width: float) -> None:
        self.styles = styles
        self._labels = [wrap(label, int(_CHARACTERS_PER_INCH * (width - _LEGEND_KEY_WIDTH))) for label in styles]
        widest = max(map(len, self._labels)) / (_CHARACTERS_PER_INCH + 2) + _LEGEND_KEY_WIDTH
        n_rows = math.ceil(len(styles) / max(int(width / widest), 1))
        self._n_columns = math.ceil(len(styles) / n_rows)
        self.height = _LINE_HEIGHT * (n_rows * max(map(_n_lines, self._labels)) + 0.5)

    def draw(self, figure: Any) -> None:
        keys = [Line2D([], [], **style) for style in self.styles.values()]
        figure.legend(keys, self._labels, loc="outside upper center", ncols=self._n_columns, columnspacing=1.2)


def wrap(text: str, width: int) -> str:
    return "\n".join(textwrap.fill(line, width, max_lines=3) for line in text.split("\n"))


def _n_lines(text: str) -> int:
    return len(text.splitlines())


def _draw_panel(
    axes: Any, points: pd.DataFrame, levels: list[str], names: list[str], styles: Mapping[str, Style], width: float
) -> None:
    """Numbers stand to scale and are joined by lines. Series are set slightly apart, so that their bars show."""
    numeric = is_numeric(levels)
    places = np.array(levels, float) if numeric else np.arange(len(levels), dtype=float)
    span = np.ptp(places) or 1
    nearest = np.diff(places).min(initial=span) or span
    spread = min(0.4 * nearest, 0.015 * span * len(styles)) if numeric and len(levels) > 1 else 0.6
    for label, part in points.groupby("series", sort=False):
        dodge = spread * ((list(styles).index(str(label)) + 0.5) / len(styles) - 0.5)
        style = styles[str(label)] if numeric else styles[str(label)] | {"linestyle": ""}
        _draw_series(axes, places[[levels.index(level) for level in part["x"]]] + dodge, part, style)
    margin = 0.08 * span if numeric and len(levels) > 1 else 0.5
    axes.set_xlim(places[0] - margin, places[-1] + margin)
    if numeric:
        _label_numbers(axes, places, names, (span + 2 * margin) / (_CHARACTERS_PER_INCH * width))
    else:
        _label_words(axes, [name.replace("_", " ") for name in names], width)


def _draw_series(axes: Any, x: Any, part: pd.DataFrame, style: Style) -> None:
    order = np.argsort(x)
    x, value, margin = x[order], part["value"].to_numpy(float)[order], 1.96 * part["se"].to_numpy(float)[order]
    # One broken line draws all the bars for a fraction of errorbar's cost.
    ends = np.column_stack([value - margin, value + margin, np.full(len(x), np.nan)])
    axes.plot(np.repeat(x, 3), ends.ravel(), color=style["color"], linewidth=0.8)
    axes.plot(x, value, **style)


def _label_numbers(axes: Any, places: Any, names: Sequence[str], character_width: float) -> None:
    """Every level has a tick, and a label if that clears the one before."""
    labels, taken = [], -math.inf
    for place, name in zip(places, names, strict=True):
        narrow = name.count(".") + name.count("-")
        reach = character_width * (len(name) - narrow / 2 + 0.5) / 2
        fits = place - reach >= taken
        labels.append(name if fits else "")
        if fits:
            taken = place + reach
    axes.set_xticks(places, labels)


def _room(n_levels: int, width: float) -> int:
    """In characters, under each level of a panel."""
    return int((_CHARACTERS_PER_INCH - 1) * width / n_levels)


def _needs_slant(names: Sequence[str], width: float) -> bool:
    return any(len(word) > _room(len(names), width) for name in names for word in name.replace("_", " ").split())


def _label_words(axes: Any, names: Sequence[str], width: float) -> None:
    room = _room(len(names), width)
    if not _needs_slant(names, width):
        axes.set_xticks(range(len(names)), [wrap(name, max(room, 5)) for name in names])
    else:
        axes.set_xticks(range(len(names)), [name[:24] for name in names], rotation=35, ha="right")
