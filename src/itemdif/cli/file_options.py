"""What `analyze` and `plan` share: the options that describe a response file, and the display of progress."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from itemdif.api import example_path

_QUIET_SECONDS = 5
"""A log gets a line for each step only once the work has taken this long."""


def add_file_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=lambda name: example_path() if name == "example" and not Path(name).is_file() else name,
        metavar="FILE",
        help="CSV, TSV, Excel, SPSS .sav or Parquet, with a row for each person; or `example`, with --group language",
    )
    add = parser.add_argument_group("the file").add_argument
    add("--group", required=True, metavar="COLUMN", help="the column that holds each person's group")
    add("--reference", metavar="LABEL", help="the group that others are set against (default: the largest)")
    for option, metavar, meaning in (
        ("--groups", "A,B", "compare only these groups"),
        ("--exclude-groups", "A,B", "leave these groups out"),
        ("--items", "A,B,FIRST:LAST", "the item columns (default: those that plainly are items)"),
        ("--exclude", "A,B", "columns that are not items"),
        ("--omitted", "CODE,...", "codes for an answer left out, which is scored wrong; `empty` is an empty cell"),
        ("--missing", "CODE,...", "codes for an item not administered, like an empty cell"),
    ):
        add(option, action=Joined, metavar=metavar, help=meaning)
    add("--max-score", type=int, metavar="N", help="the highest code that is a score, where the file leaves it unclear")
    add("--weights", metavar="COLUMN", help="sampling weights")
    add("--cluster", metavar="COLUMN", help="sampling units, such as schools")
    add("--booklet", metavar="COLUMN", help="test forms (default: found from the pattern of empty cells)")
    add("--encoding", metavar="NAME", help="of a text file that is not UTF-8, such as cp1252")
    add("--sheet", metavar="NAME", help="of a workbook with several tables")


class Joined(argparse.Action):
    """A list option adds to its earlier uses, where argparse would keep only the last."""

    def __call__(self, parser: object, namespace: argparse.Namespace, value: object, option: object = None) -> None:
        earlier = getattr(namespace, self.dest)
        setattr(namespace, self.dest, value if earlier is None else f"{earlier},{value}")


def plain_console(stderr: bool = False) -> Console:
    """A console that prints users' names as they are, and never fails on a letter that the terminal lacks."""
    stream = sys.stderr if stderr else sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="backslashreplace" if stderr else "replace")
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=None if stream.isatty() else 200)


@contextmanager
def showing_progress() -> Iterator[Callable[[str], None]]:
    """A spinner with the current step in a terminal, and lines in a log."""
    console, start = plain_console(stderr=True), time.monotonic()
    columns = (SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn())
    if console.is_terminal:
        with Progress(*columns, console=console, transient=True) as display:
            task = display.add_task("")
            yield lambda step: display.update(task, description=step)
        return

    def log(step: str) -> None:
        if (seconds := time.monotonic() - start) > _QUIET_SECONDS:
            console.print(f"[{seconds:4.0f} s] {step}")

    yield log
