"""Test every item of a response file for DIF, and write a report for a fairness review."""

import argparse
from pathlib import Path
from typing import Any

from rich.box import SIMPLE_HEAD
from rich.table import Table

from itemdif.api import Result, analyze
from itemdif.cli.file_options import add_file_options, add_options, plain_console, showing_progress
from itemdif.reading.layout import Layout
from itemdif.report import analysis_text as text
from itemdif.report.analysis_summary import impact_sentence
from itemdif.report.analysis_text import p_text, signed, size_text
from itemdif.review.findings import Findings
from itemdif.review.folder import OUTPUTS, check_folder
from itemdif.review.settings import Settings

_ROWS = 12
_SOMETIMES_WRITTEN = ("distractors.csv", "reliability.csv")
_COLOURS = {"large": "bold red", "moderate": "yellow"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder for the report and tables")
    add_file_options(parser)
    add_options(parser, "the analysis", [name for name in Settings.model_fields if name not in Layout.model_fields])


def run(args: argparse.Namespace) -> int:
    options = vars(args).copy()
    file, folder = options.pop("file"), options.pop("out")
    Settings(**options)  # A bad option is named before any fault of the folder.
    check_folder(folder, [name for name in OUTPUTS if name not in _SOMETIMES_WRITTEN])
    with showing_progress() as progress:
        result = analyze(file, progress=progress, **options)
        progress("Writing the report")
        report = result.write(folder)
    _show(result, report)
    return 0


def _show(result: Result, report: Path) -> None:
    console, parts = plain_console(), result.parts
    lines = [
        text.subtitle(parts).replace(" · ", ": ", 1).replace(" · ", ", ") + ".",
        *text.once_each(parts, lambda found: [f"IRT model: {text.model_text(found)}."]),
        *text.once_each(parts, lambda found: [*found.account.notes, *text.left_out(found.account)]),
    ]
    console.print("\n".join(lines), soft_wrap=True)
    console.print(f"\n{text.headline(result.items)}", style="bold", soft_wrap=True)
    is_sized = result.items["size"].notna().any()
    if flagged := result.ranked().query("flagged").to_dict("records"):
        console.print()
        console.print(_flagged_table(flagged[:_ROWS], result))
        more = f"{len(flagged) - _ROWS} more flags are in the report. " if len(flagged) > _ROWS else ""
        sign = "Sizes are in log odds. A positive shift means that the group scores lower." if is_sized else ""
        console.print(more + sign, style="dim")
    if is_sized:
        console.print("\n" + impact_sentence(parts).replace("−", "-"), soft_wrap=True)
    if result.reliability is not None:
        console.print("\n".join(text.once_each(parts, _split_half)), soft_wrap=True)
    for warning in result.warnings:
        console.print(f"Warning: {warning}", style="yellow", soft_wrap=True)
    console.print(f"\nReport: {report}", soft_wrap=True)


def _split_half(found: Findings) -> list[str]:
    known = found.tables["reliability"].dropna(subset="mean").to_dict("records")
    values = ", ".join(f"{row['effect_size']} {row['mean']:.2f}" for row in known)
    return [f"Split-half reliability: {values or 'none could be computed'}."]


def _flagged_table(rows: list[dict[Any, Any]], result: Result) -> Table:
    cut_points, alpha = result.settings.cut_points, result.settings.alpha
    several = result.items.variable.nunique() > 1
    table = Table("Item", "By", "Group", "Against", "Size", "Shift", "Interval", "p", "Category", box=SIMPLE_HEAD)
    table.show_edge = False
    for column in table.columns[4:8]:
        column.justify = "right"
    for row in rows:
        interval = f"{signed(row['log_odds_lower'])} to {signed(row['log_odds_upper'])}" if row["against"] else ""
        size, shift = size_text(row["size"], cut_points).lstrip("+"), size_text(row["log_odds"], cut_points)
        numbers = [number.replace("−", "-") for number in (size, shift, interval, p_text(row["p_value"], alpha))]
        category = row["category"]
        if row["kind"] in ("nonuniform", "both"):
            category += " (shape differs)"
        if row["depends_on_link"]:
            category += " (depends on the link)"
        names = row["item"], row["variable"] if several else "", row["group"], row["against"]
        table.add_row(*names, *numbers, category, style=_COLOURS.get(row["category"]))
    table.columns = [column for column in table.columns if any(column.cells)]
    return table
