"""Each method keeps one colour and marker in all of a report's figures. Its variants differ in line and fill."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from itemdif.report.figures import ACCENT, COLORS
from itemdif.study.results.study import Study

Style = dict[str, Any]
_MARKERS = "os^v<>*Xph8P"
_OUR_MARKERS = "Dd"
_LINES = ("-", "--", ":", "-.")
_FILLS = ("full", "none", "left", "right", "top", "bottom")


def series_styles(series: Sequence[str], ours: Iterable[str] = ()) -> dict[str, Style]:
    """A colour and a marker for each series. Ours are diamonds, and the first of them has the accent colour."""
    accented = [name for name in series if name in set(ours)]
    others = [name for name in series if name not in accented[:1]]
    styles = {
        name: {"color": COLORS[k % len(COLORS)], "marker": _MARKERS[k % len(_MARKERS)]} for k, name in enumerate(others)
    }
    styles |= {name: {"color": ACCENT} for name in accented[:1]}
    return styles | {name: styles[name] | {"marker": mark} for name, mark in zip(accented, _OUR_MARKERS, strict=False)}


def method_styles(study: Study) -> dict[str, Style]:
    return series_styles(list(study.methods), [name for name, method in study.methods.items() if method.ours])


def styles_of(study: Study, rows: pd.DataFrame) -> dict[str, Style]:
    """For each `series` of the rows. Methods that are no detectors, such as magnitude models, go by their order."""
    methods = list(dict.fromkeys(rows["method"]))
    by_method = method_styles(study) if set(methods) <= set(study.methods) else series_styles(methods)
    styles = {}
    for method, series in rows.groupby("method", sort=False)["series"]:
        for k, name in enumerate(series.unique()):
            variant = {"linestyle": _LINES[k % len(_LINES)], "fillstyle": _FILLS[k % len(_FILLS)]}
            styles[name] = by_method[str(method)] | variant
    return styles
