"""Reads a table from a file of any format, or from a DataFrame. Each format's library loads only when needed."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from itemdif.errors import InputError
from itemdif.reading.cells import Column, Piece, Table, key_of, listed, numbers_of, position_of, text_of
from itemdif.reading.packed import unpacked
from itemdif.reading.rows import TOP, checked_table, separator_of, table_of, text_rows

if TYPE_CHECKING:
    import pandas as pd

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_STATISTICAL = {
    ".sav": ("an SPSS", "read_sav", ("encoding", "user_missing")),
    ".zsav": ("an SPSS", "read_sav", ("encoding", "user_missing")),
    ".por": ("an SPSS", "read_por", ()),
    ".dta": ("a Stata", "read_dta", ("encoding", "user_missing")),
    ".sas7bdat": ("a SAS", "read_sas7bdat", ("encoding", "user_missing")),
    ".xpt": ("a SAS", "read_xport", ("encoding",)),
}
"""Whose file it is, pyreadstat's function for it, and the options that this takes."""
TABLE_SUFFIXES = (".csv", ".tsv", *_WORKBOOKS, *_PARQUET, *_STATISTICAL)
_UNREAD = (".rds", ".rdata", ".rda", ".json", ".feather", ".pdf", ".docx", ".zip", ".tar", ".7z", ".rar", ".numbers")
_FORMATS = "CSV, Excel, SPSS, Stata, SAS or Parquet"

_QUICK_LOOK_BYTES, _QUICK_LOOK_ROWS = 2_000_000, 2_000
_CHUNK_CELLS = 20_000_000


@dataclass(frozen=True)
class _File:
    path: Path
    name: str
    """The user's name for it, which an unpacked copy lacks."""
    encoding: str | None
    sheet: str | None
    holding: str | None


def read_table(
    path: str | Path,
    encoding: str | None = None,
    sheet: str | None = None,
    *,
    holding: str | None = None,
    quick_look: Callable[[Table], object] | None = None,
) -> Table:
    """The table in a file, as people save it. The file's extension gives its format; any other is read as text.

    Among several sheets, take `sheet`, or else the only visible one with a column named `holding`.
    `quick_look` gets the first rows of a large file, so that a mistyped option need not wait for all of them.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")
    try:
        with unpacked(path, TABLE_SUFFIXES) as plain:
            file = _File(plain, path.name, encoding, sheet, holding)
            if quick_look and plain.stat().st_size > _QUICK_LOOK_BYTES:
                quick_look(_read(file, _QUICK_LOOK_ROWS))
            return _read(file, None)
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror or error}.") from None


def _read(file: _File, first_rows: int | None) -> Table:
    suffix = file.path.suffix.lower()
    if suffix in _UNREAD:
        raise InputError(f"{file.name} is a {suffix} file, which itemdif does not read. Save it as {_FORMATS}.")
    if suffix in _WORKBOOKS:
        return _workbook(file, first_rows)
    if suffix in _STATISTICAL:
        return _statistical(file, first_rows)
    if suffix in _PARQUET:
        return _parquet(file, first_rows)
    return _text(file, first_rows)


def frame_table(frame: "pd.DataFrame") -> Table:
    """The table in a DataFrame. A named index counts as columns."""
    levels = [frame.index.get_level_values(name) for name in frame.index.names if name and name not in frame.columns]
    named = chain(((level.name, level) for level in levels), frame.items())
    columns = [Column(text_of(name), [_piece(values)]) for name, values in named]
    return checked_table("The DataFrame", columns, np.arange(1, len(frame) + 1))


def _piece(values: Any) -> Piece:
    try:
        codes, distinct = values.factorize()
    except (TypeError, NotImplementedError):  # lists and the like
        codes, distinct = values.map(str).factorize()
    labels = [text_of(value) for value in distinct]
    blank = codes < 0
    return Piece.of(np.where(blank, len(labels), codes), [*labels, ""] if blank.any() else labels)


def _text(file: _File, first_rows: int | None) -> Table:
    not_text = InputError(
        f"{file.name} is not {file.encoding or 'UTF-8'} text. Name its encoding, such as --encoding cp1252 (Excel on "
        "Western Windows) or --encoding shift_jis, or save it as CSV UTF-8."
    )
    with open(file.path, "rb") as raw:
        unicode_form = json.detect_encoding(raw.read(4))  # UTF-8, 16 or 32, by any byte-order mark
    try:
        with open(file.path, encoding=file.encoding or unicode_form, newline="") as lines:
            top = list(islice(lines, TOP))
            if sum(line.count("\0") for line in top) > sum(map(len, top)) / 4:
                raise not_text
            separator = separator_of(top)
            rows = text_rows(file.name, chain(top, lines), separator)
            return table_of(file.name, islice(rows, first_rows), decimal_comma=separator == ";")
    except UnicodeError:
        raise not_text from None
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise InputError(f'--encoding "{file.encoding}" is unknown. Usual ones are utf-8, cp1252 and utf-16.') from None
    except csv.Error as error:
        raise InputError(f"{file.name} is not a table ({error}). Look for a quote that is never closed.") from None


def _workbook(file: _File, first_rows: int | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(file.path) as book:
            sheet = _chosen_sheet(book, file)
            table = table_of(file.name, _sheet_rows(book, sheet, first_rows))
            if len(book.sheet_names) == 1:
                return table
            return replace(table, notes=(f'The sheet "{sheet}" was read (--sheet sets it).', *table.notes))
    except CalamineError as error:
        raise InputError(f"{file.name} cannot be read as a workbook ({error}). Save it again, or as CSV.") from None


def _sheet_rows(book: Any, sheet: str, most: int | None) -> Iterable[list[str]]:
    from python_calamine import CellError

    cells = book.get_sheet_by_name(sheet, load_merged_cells=False)
    for row in cells.to_python(skip_empty_area=False, nrows=most, preserve_errors=True):
        # An error such as #VALUE! is a cell like any other, and not an empty one.
        yield [cell.value if isinstance(cell, CellError) else text_of(cell) for cell in row]


def _chosen_sheet(book: Any, file: _File) -> str:
    from python_calamine import SheetVisibleEnum

    names: list[str] = book.sheet_names
    if file.sheet is not None:
        if (at := position_of(file.sheet, names)) is None:
            raise InputError(f'{file.name} has no sheet "{file.sheet}". Its sheets are {listed(names)}.')
        return names[at]
    names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible] or names
    if len(names) > 1:
        tops = {name: [row for row in _sheet_rows(book, name, TOP) if any(row)] for name in names}
        names = [name for name in names if tops[name]] or names[:1]
        # A codebook names the column too, but in a row that is narrow beside the header of the data.
        width = {name: _header_width(tops[name], file.holding) for name in names}
        names = [name for name in names if width[name] >= max(width.values()) / 2]
    if len(names) > 1:
        raise InputError(f"{file.name} has tables in the sheets {listed(names)}. Choose one with --sheet.")
    return names[0]


def _header_width(rows: list[list[str]], holding: str | None) -> int:
    wanted = key_of(holding or "")
    return max((sum(map(bool, row)) for row in rows if wanted and wanted in map(key_of, row)), default=0)


def _statistical(file: _File, first_rows: int | None) -> Table:
    import pyreadstat

    whose, function, takes = _STATISTICAL[file.path.suffix.lower()]
    # User-missing codes are kept: only the user knows whether 9 is a wrong answer or an item never given.
    wanted = {"user_missing": True, "encoding": file.encoding}
    options = {name: wanted[name] for name in takes} | {"disable_datetime_conversion": True}
    read = partial(getattr(pyreadstat, function), file.path, **options)
    try:
        _, about = read(metadataonly=True)
        names = about.column_names
        step = first_rows or max(_CHUNK_CELLS // max(len(names), 1), 1)
        columns = [Column(text_of(name), []) for name in names]
        undefined: dict[str, set[str]] = {name: set() for name in names}
        count = 0
        while True:
            frame, seen = read(row_offset=count, row_limit=step)
            for column, name in zip(columns, frame.columns, strict=False):
                column.pieces.append(_piece(frame[name]))
                undefined[name].update(seen.missing_user_values.get(name, ()))
            count += len(frame)
            if first_rows or len(frame) < step or count == about.number_rows:
                break
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"{file.name} cannot be read as {whose} file ({error}). If it is in another encoding, name it with "
            "--encoding; otherwise save it again."
        ) from None
    for column, name in zip(columns, names, strict=True):
        meanings = about.variable_value_labels.get(name, {})
        column.meanings = {text_of(code): text_of(meaning) for code, meaning in meanings.items()}
        column.undefined = frozenset([*undefined[name], *_undefined(column, about.missing_ranges.get(name, []))])
        column.text = text_of(about.column_names_to_labels.get(name))
    return checked_table(file.name, columns, np.arange(1, count + 1))


def _undefined(column: Column, ranges: list[Any]) -> Iterator[str]:
    for span in ranges:
        if isinstance(span["lo"], str):
            yield text_of(span["lo"])
        else:
            numbers = zip(column.labels, numbers_of(column.labels), strict=True)
            yield from (label for label, number in numbers if span["lo"] <= number <= span["hi"])


def _parquet(file: _File, first_rows: int | None) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(file.path) as parquet:
            columns = [Column(text_of(name), []) for name in parquet.schema_arrow.names]
            count = 0
            for batch in islice(parquet.iter_batches(first_rows or 50_000), 1 if first_rows else None):
                for column, values in zip(columns, batch.columns, strict=True):
                    column.pieces.append(_piece(values.to_pandas()))
                count += len(batch)
    except pyarrow.ArrowException as error:
        raise InputError(f"{file.name} cannot be read as a Parquet file ({error}). Save it again.") from None
    return checked_table(file.name, columns, np.arange(1, count + 1))
