"""Reads a table from text, a workbook, SPSS, Parquet or a DataFrame. Each format's library loads only when needed."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from itemdif.errors import InputError
from itemdif.reading.cells import Column, Piece, Table, key_of, listed, numbers_of, position_of, text_of
from itemdif.reading.rows import TOP, checked_table, separator_of, table_of

if TYPE_CHECKING:
    import pandas as pd

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNREAD = (".dta", ".sas7bdat", ".rds", ".rdata", ".rda", ".json", ".zip", ".gz", ".feather", ".pdf", ".docx")
_FORMATS = "CSV, TSV, Excel, SPSS .sav or Parquet"


def read_table(
    path: str | Path,
    encoding: str | None = None,
    sheet: str | None = None,
    *,
    holding: str | None = None,
    first_rows: int | None = None,
) -> Table:
    """The table in a file, as people save it. The file's extension gives its format; any other is read as text.

    Among several sheets, take `sheet`, or else the only one with a column named `holding`.
    `first_rows` reads only about that many rows, for a quick look at a large file.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")
    if suffix in _UNREAD:
        raise InputError(f"{path.name} is a {suffix} file, which itemdif does not read. Save it as {_FORMATS}.")
    try:
        if suffix in _WORKBOOKS:
            return _workbook(path, sheet, holding, first_rows)
        if suffix in (".sav", ".zsav"):
            return _spss(path, encoding, first_rows)
        if suffix in (".parquet", ".pq"):
            return _parquet(path, first_rows)
        return _text(path, encoding, first_rows)
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror or error}.") from None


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


def _text(path: Path, encoding: str | None, first_rows: int | None) -> Table:
    not_text = InputError(
        f"{path.name} is not {encoding or 'UTF-8'} text. Name its encoding, such as --encoding cp1252 (Excel on "
        "Western Windows), --encoding utf-16 (Excel's Unicode text) or --encoding shift_jis, or save it as CSV UTF-8."
    )
    try:
        with open(path, encoding=encoding or "utf-8-sig", newline="") as file:
            top = list(islice(file, TOP))
            if sum(line.count("\0") for line in top) > sum(map(len, top)) / 4:
                raise not_text
            separator = separator_of(top)
            rows = csv.reader(chain(top, file), delimiter=separator, skipinitialspace=True)
            return table_of(path.name, islice(rows, first_rows), decimal_comma=separator == ";")
    except UnicodeError:
        raise not_text from None
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise InputError(f'--encoding "{encoding}" is unknown. Usual ones are utf-8, cp1252 and utf-16.') from None
    except csv.Error as error:
        raise InputError(f"{path.name} is not a table ({error}). Look for a quote that is never closed.") from None


def _workbook(path: Path, sheet: str | None, holding: str | None, first_rows: int | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    def cells(name: str, most: int | None) -> Iterable[list[str]]:
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False, nrows=most)
        return ([cell if isinstance(cell, str) else text_of(cell) for cell in row] for row in rows)

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if sheet is not None:
                if (at := position_of(sheet, names)) is None:
                    raise InputError(f'{path.name} has no sheet "{sheet}". Its sheets are {listed(names)}.')
                names = [names[at]]
            if len(names) > 1:
                tops = {name: [row for row in cells(name, TOP) if any(row)] for name in names}
                names = [name for name in names if tops[name]] or names[:1]
                # A codebook names the column too, but in a row that is narrow beside the header of the data.
                width = {name: _header_width(tops[name], holding) for name in names}
                names = [name for name in names if width[name] >= max(width.values()) / 2]
            if len(names) > 1:
                raise InputError(f"{path.name} has tables in the sheets {listed(names)}. Choose one with --sheet.")
            return table_of(path.name, cells(names[0], first_rows))
    except CalamineError as error:
        raise InputError(f"{path.name} cannot be read as a workbook ({error}). Save it again, or as CSV.") from None


def _header_width(rows: list[list[str]], holding: str | None) -> int:
    wanted = key_of(holding or "")
    return max((sum(map(bool, row)) for row in rows if wanted and wanted in map(key_of, row)), default=0)


def _spss(path: Path, encoding: str | None, first_rows: int | None) -> Table:
    import pyreadstat

    # User-missing codes are kept: only the user knows whether 9 is a wrong answer or an item never given.
    options: dict[str, Any] = {"user_missing": True, "encoding": encoding, "disable_datetime_conversion": True}
    try:
        _, about = pyreadstat.read_sav(path, metadataonly=True, **options)
        names = about.column_names
        step = first_rows or max(20_000_000 // max(len(names), 1), 1)
        columns = [Column(text_of(name), []) for name in names]
        count = 0
        while True:
            frame: Any = pyreadstat.read_sav(path, row_offset=count, row_limit=step, **options)[0]
            for column, name in zip(columns, frame.columns, strict=False):
                column.pieces.append(_piece(frame[name]))
            count += len(frame)
            if first_rows or len(frame) < step or count == about.number_rows:
                break
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"{path.name} cannot be read as an SPSS file ({error}). If it is in another encoding, name it with "
            "--encoding; otherwise save it again."
        ) from None
    for column, name in zip(columns, names, strict=True):
        meanings = about.variable_value_labels.get(name, {})
        column.meanings = {text_of(code): text_of(meaning) for code, meaning in meanings.items()}
        column.undefined = frozenset(_undefined(column, about.missing_ranges.get(name, [])))
    return checked_table(path.name, columns, np.arange(1, count + 1))


def _undefined(column: Column, ranges: list[Any]) -> Iterator[str]:
    for span in ranges:
        if isinstance(span["lo"], str):
            yield text_of(span["lo"])
        else:
            numbers = zip(column.labels, numbers_of(column.labels), strict=True)
            yield from (label for label, number in numbers if span["lo"] <= number <= span["hi"])


def _parquet(path: Path, first_rows: int | None) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            columns = [Column(text_of(name), []) for name in file.schema_arrow.names]
            count = 0
            for batch in islice(file.iter_batches(first_rows or 50_000), 1 if first_rows else None):
                for column, values in zip(columns, batch.columns, strict=True):
                    column.pieces.append(_piece(values.to_pandas()))
                count += len(batch)
    except pyarrow.ArrowException as error:
        raise InputError(f"{path.name} cannot be read as a Parquet file ({error}). Save it again.") from None
    return checked_table(path.name, columns, np.arange(1, count + 1))
