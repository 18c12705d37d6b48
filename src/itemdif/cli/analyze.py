"""Test every item of a response file for DIF, and write a report for a fairness review."""

import argparse
from pathlib import Path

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
        table = Table("Item", "Group", "Size", "95% interval", "p", "Category", box=SIMPLE_HEAD, show_edge=False)
        for column in table.columns[2:5]:
            column.justify = "right"
        for row in flagged[:_ROWS]:
            interval = f"{signed(row['lower'])} to {signed(row['upper'])}" if row["against"] else ""
            size = size_text(row["magnitude"], result.settings.cut_points)
            numbers = [size, interval, p_text(row["p_value"], result.settings.alpha)]
            category = row["category"] + " (slope differs)" * (row["kind"] in ("nonuniform", "both"))
            cells = (row["item"], row["group"], *(number.replace("−", "-") for number in numbers), category)
            table.add_row(*cells, style=_COLOURS.get(row["category"]))
        table.columns = [column for column in table.columns if any(column.cells)]
        console.print()
        console.print(table)
        more = f"{len(flagged) - _ROWS} more are in the report. " if len(flagged) > _ROWS else ""
        sign = "A positive size means harder for that group." if result.items.magnitude.notna().any() else ""
        console.print(more + sign, style="dim")
    if result.reliability is not None:
        known = result.reliability.dropna(subset="mean").to_dict("records")
        values = ", ".join(f"{row['effect_size']} {row['mean']:.2f}" for row in known)
        console.print(f"Split-half reliability: {values or 'none could be computed'}.", soft_wrap=True)
    for warning in result.warnings:
        console.print(f"Warning: {warning}", style="yellow", soft_wrap=True)
    console.print(f"\nReport: {report}", soft_wrap=True)
