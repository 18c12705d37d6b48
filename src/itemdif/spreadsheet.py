"""CSV files that are safe to open in a spreadsheet, and that read back as they were written."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

# Apostrophes before the sign are part of the pattern, so that text that starts with one survives the round trip.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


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


def _cell(value: Any) -> Any:
    if pd.api.types.is_bool(value):
        return "true" if value else "false"
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def _text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
