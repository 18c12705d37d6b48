"""Test every item of a response file for DIF, and write a report for a fairness review."""

import argparse
from pathlib import Path

from rich.box import SIMPLE_HEAD
from rich.table import Table

from itemdif.api import Result, analyze, output_names
from itemdif.cli.file_options import Joined, add_file_options, plain_console, showing_progress
from itemdif.report.analysis_text import headline, left_out, model_text, p_text, people, signed, size_text
from itemdif.review.folder import check_folder
from itemdif.review.settings import METHODS, Settings

_ROWS = 12
_COLOURS = {"large": "bold red", "moderate": "yellow"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder for the report and tables")
    add_file_options(parser)
    add = parser.add_argument_group("the analysis").add_argument
    add(
        "--anchors",
        action=Joined,
        metavar="A,B,FIRST:LAST",
        help="items known to be fair; or auto (default), wald2, or none to match on the total score",
    )
    add("--methods", action=Joined, metavar="A,B", help=f"run only these, among {', '.join(METHODS)}")
    add("--model", metavar="NAME", help="of the 0/1 items: 1pl, 2pl, 3pl, or auto to choose by BIC (default)")
    add("--rmsd-cutoff", metavar="RULE", help="simulated (default), predicted, or a number")
    add("--magnitude-model", metavar="NAME", help="general (default) or paper")
    add("--cut-points", metavar="LOW,HIGH", help="the sizes from which DIF is moderate and large (default: 0.4,0.8)")
    add("--alpha", metavar="P", help="the chance of flagging a fair item (default: 0.05)")
    add("--adjust", metavar="RULE", help="none (default), or holm to hold alpha over the whole test")
    add("--split-half", action="store_true", help="add the split-half reliability of the effect sizes")
    add("--seed", type=int, metavar="N", help="of the simulated cutoffs and the splits (default: 0)")


def run(args: argparse.Namespace) -> int:
    options = vars(args).copy()
    file, folder = options.pop("file"), options.pop("out")
    check_folder(folder, output_names(Settings.checked(**options)))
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
