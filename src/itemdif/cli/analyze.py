"""Test every item of a response file for DIF, and write a report for a fairness review."""

import argparse
from pathlib import Path
from typing import Any

from rich.box import SIMPLE_HEAD
from rich.table import Table

from itemdif.api import Result, analyze, output_names
from itemdif.cli.file_options import add_file_options, add_options, plain_console, showing_progress
from itemdif.reading.layout import Layout
from itemdif.report.analysis_text import headline, left_out, model_text, p_text, people, signed, size_text
from itemdif.review.folder import check_folder
from itemdif.review.settings import Settings

_ROWS = 12
_COLOURS = {"large": "bold red", "moderate": "yellow"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder for the report and tables")
    add_file_options(parser)
    add_options(parser, "the analysis", [name for name in Settings.model_fields if name not in Layout.model_fields])


def run(args: argparse.Namespace) -> int:
    options = vars(args).copy()
    file, folder = options.pop("file"), options.pop("out")
    check_folder(folder, output_names(Settings(**options)))
    with showing_progress() as progress:
        result = analyze(file, progress=progress, **options)
        progress("Writing the report")
        report = result.write(folder)
    _show(result, report)
    return 0


def _show(result: Result, report: Path) -> None:
    console, responses = plain_console(), result.responses
    lines = [
        f"{result.account.source}: {people(len(responses.group))}, {len(result.items)} items, {responses.n_groups} "
        f"groups. IRT model: {model_text(result)}.",
        *result.account.notes,
        *left_out(result.account),
    ]
    console.print("\n".join(lines), soft_wrap=True)
    console.print(f"\n{headline(result)}", style="bold", soft_wrap=True)
    flagged = result.ranked().query("flagged").to_dict("records")
    if flagged:
        console.print()
        console.print(_flagged_table(flagged[:_ROWS], result))
        more = f"{len(flagged) - _ROWS} more are in the report. " if len(flagged) > _ROWS else ""
        sign = "" if result.gaps is None else "Sizes are in log odds. A positive shift means harder for that group."
        console.print(more + sign, style="dim")
    if result.reliability is not None:
        known = result.reliability.dropna(subset="mean").to_dict("records")
        values = ", ".join(f"{row['effect_size']} {row['mean']:.2f}" for row in known)
        console.print(f"Split-half reliability: {values or 'none could be computed'}.", soft_wrap=True)
    for warning in result.warnings:
        console.print(f"Warning: {warning}", style="yellow", soft_wrap=True)
    console.print(f"\nReport: {report}", soft_wrap=True)


def _flagged_table(rows: list[dict[Any, Any]], result: Result) -> Table:
    cut_points, alpha = result.settings.cut_points, result.settings.alpha
    table = Table("Item", "Group", "Against", "Size", "Shift", "Interval", "p", "Category", box=SIMPLE_HEAD)
    table.show_edge = False
    for column in table.columns[3:7]:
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
        table.add_row(
            row["item"], row["group"], row["against"], *numbers, category, style=_COLOURS.get(row["category"])
        )
    table.columns = [column for column in table.columns if any(column.cells)]
    return table
