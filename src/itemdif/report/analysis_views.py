"""Lays out the figures and tables of an analysis report.

They are HTML and small SVGs, not pictures: hundreds of items then break across printed pages, names stay text in any
script, and the page stays small.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from itemdif.data import Array
from itemdif.report.analysis_text import p_text, signed, size_text
from itemdif.review.curves import GroupCurve
from itemdif.review.evidence import Evidence
from itemdif.review.findings import Findings

HEAT_COLUMNS = 40
"""The most groups in one panel of the heat map."""
NUMBERED_COLUMNS = 12
"""Up to this many groups, each cell of the heat map shows its number."""
_CLASS_COLUMNS = 4
_Z_95 = 1.96


@dataclass(frozen=True)
class Ruler:
    """The axis of the ranked plot, from 0 to 100."""

    reach: float

    @classmethod
    def of(cls, findings: Findings) -> "Ruler":
        """Wide enough for the flagged items, yet never so wide that one wild estimate flattens the rest."""
        flagged, high = findings.items[findings.items.flagged], findings.settings.cut_points[1]
        widest = np.nanmax(np.abs(flagged[["log_odds_lower", "log_odds_upper"]].to_numpy(float)), initial=0)
        return cls(float(np.clip(1.05 * widest, 1.5 * high, 3 * high)))

    @classmethod
    def spanning(cls, values: Array) -> "Ruler":
        return cls(1.1 * float(np.abs(values).max()))

    def __call__(self, value: float) -> str:
        return f"{50 + 50 * np.clip(value / self.reach, -0.98, 0.98):.1f}%"


class Cell(NamedTuple):
    text: str
    style: str = ""


def heat_map(findings: Findings, order: list[int]) -> list[dict[str, Any]]:
    """Panels of groups, each with a row of cells for every item in `order`."""
    responses, gaps, named = findings.responses, findings.gaps, findings.departures.named
    if gaps is None:
        return []
    low, high = findings.settings.cut_points
    # Among thousands of cells, chance alone would colour hundreds.
    level = np.digitize(np.abs(gaps.shift), [low / 2, low, high]) * (gaps.lower * gaps.upper > 0)
    numbered = responses.n_groups <= NUMBERED_COLUMNS

    def cell(group: int, item: int) -> Cell:
        shift, mark = gaps.shift[group, item], "●" if named[group, item] else ""
        if not responses.answered[group, item]:
            return Cell("", "absent")
        if np.isnan(shift):
            return Cell(mark, "none")
        shade = f"{'h' if shift > 0 else 'e'}{level[group, item]}" if level[group, item] else ""
        return Cell(f"{size_text(shift, (low, high))} {mark}".strip() if numbered else mark, shade)

    panels = np.array_split(
        np.arange(responses.n_groups == 2, responses.n_groups), -(-responses.n_groups // HEAT_COLUMNS)
    )
    # Few groups make a narrow table, so several stand side by side.
    across = int(np.clip(min(14 // (responses.n_groups + 2), len(order) // 4), 1, 3))
    parts = np.array_split(order, across)
    return [
        {
            "groups": [responses.groups[group] for group in panel],
            "rows": [(responses.items[item], [cell(group, item) for group in panel]) for item in part],
        }
        for panel in panels
        for part in parts
    ]


def relative_shifts(findings: Findings) -> list[dict[str, Any]]:
    """For each group that cannot be linked, its items in the order of their shifts, about the middle one."""
    purified, responses = findings.purified, findings.responses
    if purified is None:
        return []
    unlinked = np.flatnonzero(~purified.link.linked).tolist()
    panels = []
    for group in unlinked[1:] if responses.n_groups == 2 else unlinked:
        known = np.flatnonzero(np.isfinite(purified.shifts.estimate[group]))
        if not len(known):
            continue
        shift, reach = purified.shifts.estimate[group, known], _Z_95 * purified.shifts.se[group, known]
        shift = shift - np.median(shift)
        rows = [(responses.items[known[at]], shift[at], reach[at]) for at in np.argsort(-shift, kind="stable")]
        panels.append({"group": responses.groups[group], "ruler": Ruler.spanning(shift), "rows": rows})
    return panels


def curve_plot(findings: Findings, name: str) -> dict[str, Any] | None:
    """The lines and points of one flagged item, in a box 260 wide and 130 high."""
    if findings.scale is None:
        return None
    responses, curves = findings.responses, findings.scale.curves[name]
    item = responses.items.index(name)
    # Other steps can leave the mean score as it is, so they are shown threshold by threshold.
    by_threshold = bool(findings.departures.other_steps[:, item].any())
    top = 1 if by_threshold else int(responses.max_scores[item])
    left = np.floor(min(curve.theta[0] for curve in curves.values()))
    right = np.ceil(max(curve.theta[-1] for curve in curves.values()))

    def points(theta: Array, score: Array) -> list[tuple[str, str]]:
        xs, ys = 260 * (theta - left) / (right - left), 130 * (1 - score / top)
        return [(f"{x:.1f}", f"{y:.1f}") for x, y in zip(xs, ys, strict=True)]

    def drawn(curve: GroupCurve) -> dict[str, Any]:
        lines = curve.at_least[: responses.max_scores[item]] if by_threshold else [curve.fitted]
        observed = curve.point_at_least if by_threshold else [curve.point_score]
        return {
            "lines": [" ".join(map(",".join, points(curve.theta, line))) for line in lines],
            "points": [point for scores in observed for point in points(curve.point_theta, scores)],
        }

    y_label = "Share right" if top == 1 else "Mean score"
    own = [group for group in curves if group]
    # While every group has a colour of its own, it keeps it from item to item.
    colour = {group: group if responses.n_groups <= 5 else at for at, group in enumerate(own, 1)}
    ticks = np.arange(left, right + 1, 1 + (right - left) // 9)
    return {
        "lines": [
            {
                "name": "all other groups" if group is None else responses.groups[group],
                "style": "rest" if group is None else f"g{colour.get(group, 0)}",
                **drawn(curve),
            }
            for group, curve in curves.items()
        ],
        "x_ticks": [(x, signed(tick, 0).lstrip("+")) for tick, (x, _) in zip(ticks, points(ticks, ticks), strict=True)],
        "y_ticks": [(130 - 65 * step, f"{top * step / 2:g}") for step in range(3)],
        "y_label": "Share at or above each score" if by_threshold else y_label,
    }


def side_by_side(findings: Findings, order: list[int]) -> dict[str, Any]:
    """A column for each method that ran, holding the value that decides its flag."""
    alpha, columns = findings.settings.alpha, []
    for found in findings.evidence.values():
        detector = found.detector
        if not found.ran or (detector.estimator and detector.name != findings.deciding):
            continue
        views = {f"{detector.label} {test}": found.of_test(test, by_group=False) for test in detector.shown_tests}
        for title, mask in (views or {detector.label: found.speaking}).items():
            columns.append(_column(title, found, mask, alpha))
        if detector.classes and found.classes is not None:
            columns += _class_columns(detector.classes.label, found.classes, findings.responses.groups[1:])
    rows = [(findings.responses.items[item], [cells[item] for _, _, cells in columns]) for item in order]
    totals = [sum(cell.style == "flag" for cell in cells) for _, _, cells in columns]
    return {"columns": [(title, unit) for title, unit, _ in columns], "rows": rows, "totals": totals}


def _column(title: str, found: Evidence, rows: Array, alpha: float) -> tuple[str, str, list[Cell]]:
    flagged = found.by_item(found.flagged, rows) == 1
    anchor = found.by_item(found.rows.status == "anchor", rows) == 1
    p_value = found.by_item(found.p_adjusted, rows, np.fmin)
    if np.isnan(p_value).all():
        size = found.by_item(np.fmax(found.rows.statistic, np.abs(found.rows.effect)), rows)
        unit, texts = "largest", ["" if np.isnan(value) else f"{value:.3f}".removeprefix("0") for value in size]
    else:
        unit, texts = "p", [p_text(value, alpha) for value in p_value]
    cells = [
        Cell(text, "flag" if flag else "") if text else Cell("anchor" if is_anchor else "–", "quiet")
        for text, flag, is_anchor in zip(texts, flagged, anchor, strict=True)
    ]
    return title, unit, cells


def _class_columns(label: str, classes: Array, groups: tuple[str, ...]) -> list[tuple[str, str, list[Cell]]]:
    """A column for each focal group or, if they are many, one that counts the groups in classes B and C."""
    if len(groups) <= _CLASS_COLUMNS:
        styles = {"": "quiet", "A": ""}
        return [
            (f"{label} class", group, [Cell(str(name) or "–", styles.get(name, "flag")) for name in of_group])
            for group, of_group in zip(groups, classes, strict=True)
        ]
    cells = []
    for of_item in classes.T:
        tally = Counter(of_item.tolist())
        if tally[""] == len(groups):
            cells.append(Cell("–", "quiet"))
        else:
            cells.append(Cell(f"{tally['B']} / {tally['C']}", "flag" if tally["B"] + tally["C"] else ""))
    return [(f"{label} groups", "B / C", cells)]


def group_rows(findings: Findings) -> list[dict[str, Any]]:
    responses, departures, scale = findings.responses, findings.departures, findings.scale
    weights = responses.unit_weights
    effective = np.bincount(responses.group, weights) ** 2 / np.bincount(responses.group, weights**2)
    harder, easier = (departures.harder > 0).sum(axis=1), (departures.harder < 0).sum(axis=1)
    if responses.n_groups == 2:
        harder[0], easier[0] = easier[1], harder[1]
    return [
        {
            "name": name,
            "people": int(responses.group_sizes[group]),
            "effective": round(effective[group]),
            "given": int((responses.answered[group] > 0).sum()),
            "mean": "" if scale is None else signed(scale.mean[group]),
            "sd": "" if scale is None else f"{scale.sd[group]:.2f}",
            "harder": int(harder[group]),
            "easier": int(easier[group]),
        }
        for group, name in enumerate(responses.groups)
    ]
