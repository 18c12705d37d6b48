"""CSV files and workbooks that are safe to open in a spreadsheet, and that read back as they were written."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

# Apostrophes before the sign are part of the pattern, so that text that starts with one survives the round trip.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_NO_DATE = datetime(1980, 1, 1)
"""In place of the time of writing, so that the same tables give the same bytes."""
_NARROWEST, _WIDEST, _TO_FILL_IN = 9, 60, 28
"""Of a column, in letters."""


def write_csv(frame: pd.DataFrame, path: Path, digits: int = 10) -> None:
    """Write `frame` without its index: true and false, empty cells for missing values, `digits` significant digits.

    Text that a spreadsheet would run gets a leading apostrophe. A file with text beyond ASCII gets the byte order mark
    without which Excel garbles it.
    """
    safe = frame.apply(lambda column: column if column.dtype.kind in "fiu" else column.map(_cell, na_action="ignore"))
    text = safe.rename(columns=_cell).to_csv(index=False, float_format=f"%.{digits}g", lineterminator="\n")
    path.write_text(text, "ascii" if text.isascii() else "utf-8-sig", newline="")


def read_csv(path: Path, text: Iterable[str] = ()) -> pd.DataFrame:
    """Read what `write_csv` wrote. The columns `text` stay text, even 007 or NA, and are "" where empty."""
    return pd.read_csv(path, converters=dict.fromkeys(text, _text), keep_default_na=False, na_values=[""]).fillna(
        dict.fromkeys(text, "")
    )


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    """A sheet for each table. Text stays text, whether it looks like a formula, a number or a link."""
    import xlsxwriter  # Every study imports this module, and none writes a workbook.

    with xlsxwriter.Workbook(path, {"in_memory": True}) as book:
        book.set_properties({"created": _NO_DATE})
        heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#EEF1F4"})
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        number = book.add_format({"num_format": "0.000", "valign": "top"})
        plain = book.add_format({"valign": "top"})
        for title, frame in sheets.items():
            sheet = book.add_worksheet(title)
            for at, (name, column) in enumerate(frame.items()):
                style = {"f": number, "O": text}.get(column.dtype.kind, plain)
                sheet.set_column(at, at, _width(column), style)
                sheet.write_string(0, at, str(name), heading)
                for row, value in enumerate(column.tolist(), 1):
                    _write_value(sheet, row, at, value, style)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(frame), frame.shape[1] - 1)
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)


def _width(column: pd.Series) -> int:
    longest = 0
    if column.dtype.kind == "O" and len(column):
        longest = max(len(str(value)) for value in column.unique()) or _TO_FILL_IN
    return min(max(longest + 2, len(str(column.name)) + 4, _NARROWEST), _WIDEST)


def _write_value(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    if not isinstance(value, str):
        if math.isfinite(value):
            sheet.write(row, column, value, style)
    elif value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter takes such a text for its own markup, unless it comes in pieces.
        sheet.write_rich_string(row, column, value[0], value[1], value[2:], style)
    elif value:
        sheet.write_string(row, column, value, style)


def _cell(value: Any) -> Any:
    if pd.api.types.is_bool(value):
        return "true" if value else "false"
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def _text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
