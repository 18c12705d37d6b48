"""Finds the table in the rows of a text file or a sheet: under any title, around blank rows, above any footnote."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from itemdif.errors import InputError
from itemdif.reading.cells import Column, Piece, Table, listed, text_of
from itemdif.reading.exports import Row, extra_header_rows, with_marks, without_summaries

TOP = 60
"""How many rows are searched for the header."""

_CHUNK_CELLS = 1_000_000
_ID_NAME = re.compile(r".*id|id.*|student|person|subject|name")


def separator_of(lines: list[str]) -> str:
    """The separator that cuts the most lines into equally many cells. Decimal commas never fit the header."""

    def agreement(separator: str) -> int:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(widths.values(), default=0)

    best = max("\t;,|", key=agreement)
    return best if agreement(best) > 1 or agreement(" ") < 2 else " "


def text_rows(source: str, lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """The cells of each row. A quote that is never closed would swallow the rows below it, so it stops the run."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = lines_read = 0
    advice = "Close the quote or delete it."
    try:
        for number, row in enumerate(reader, 1):
            if reader.line_num > lines_read + 1 and any(_holds_rows(cell, separator, len(row)) for cell in row):
                raise InputError(f"Row {number} of {source} opens a quote that takes in the rows below it. {advice}")
            lines_read = reader.line_num
            yield row
    except csv.Error as error:
        raise InputError(f"Row {number + 1} of {source} may open a quote that never ends ({error}). {advice}") from None


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    """Whether a cell of several lines holds a row's worth of short cells, where a comment would hold sentences."""
    if len(cell.splitlines()) < 2:
        return False
    short = [piece for piece in cell.split(separator) if len(piece.split()) <= 2]
    return cell.count(separator) >= max(width - 1, 2) and len(short) > cell.count(separator) / 2


def table_of(source: str, cells: Iterable[Sequence[str]], decimal_comma: bool = False) -> Table:
    """The table in these rows of cells."""
    rows = ((number, row) for number, row in enumerate(cells, 1) if any(map(str.strip, row)))
    top = list(islice(rows, TOP))
    if not top:
        raise InputError(f"{source} is empty. It needs a header row and rows of values below it.")
    at = header_position(top)
    (header_number, header), below = top[at], top[at + 1 :]
    notes = []
    if _has_row_names(header, below):
        header = ["", *header]
        notes.append("Each row has one cell more than the header, so its first is read as a row name, as R writes it.")
    texts: Sequence[str] = ()
    if extra := extra_header_rows(below):
        texts = () if below[0][1][0].startswith("{") else below[0][1]
        notes.append(f"Row {below[0][0]} describes the columns, and the people start below row {below[extra - 1][0]}.")
    records = without_summaries(_records(source, (header_number, header), chain(below[extra:], rows)), notes)
    pieces: list[list[Piece]] = [[] for _ in header]
    numbers = [np.empty(0, np.int64)]
    while chunk := list(islice(records, max(_CHUNK_CELLS // len(header), 100))):
        numbers.append(np.array([number for number, _ in chunk]))
        for parts, column in zip(pieces, zip(*(row for _, row in chunk), strict=True), strict=True):
            index = {label: code for code, label in enumerate(dict.fromkeys(column))}
            parts.append(Piece.of(np.fromiter(map(index.__getitem__, column), np.int32, len(column)), list(index)))
    columns = [Column(text_of(name), parts, decimal_comma) for name, parts in zip(header, pieces, strict=True)]
    for described, text in zip(columns, texts, strict=False):
        described.text = text_of(text)
    return checked_table(source, columns, np.concatenate(numbers), notes)


def _has_row_names(header: Sequence[str], below: list[Row]) -> bool:
    """Whether the header lacks a name for a first column that names the rows."""
    rows = [row for _, row in below]
    if len(rows) < 2 or any(len(row) != len(header) + 1 for row in rows) or not any(row[-1].strip() for row in rows):
        return False
    first_differs, second_differs = (len({row[at] for row in rows}) == len(rows) for at in (0, 1))
    # If the first name is that of an ID and fits only the first column, the name that is lacking is another.
    return first_differs and (second_differs or not _ID_NAME.fullmatch(header[0].strip().lower()))


def header_position(top: list[Row]) -> int:
    """The first row that is about as full as the fullest. Titles and export details are sparser."""
    filled = [sum(map(bool, map(str.strip, row))) for _, row in top]
    usual = Counter(len(row) for _, row in top if len(row) > 1).most_common(1)
    width = usual[0][0] if usual else 1
    fullest = min(max(filled), width)
    full = [at for at, count in enumerate(filled) if count >= 0.75 * fullest]
    # A title with many commas in it is full too, but the row below it is the one that fits the table.
    fits = [at for at in full[:3] if len(top[at][1]) == width and not any(map(_is_digits, top[at][1]))]
    return fits[0] if fits and len(top[full[0]][1]) not in (width, width - 1) else full[0]


def checked_table(source: str, columns: list[Column], rows: np.ndarray, notes: Sequence[str] = ()) -> Table:
    """The table of these columns, less those with neither a name nor a value."""
    if not len(rows):
        raise InputError(f"{source} has a header but no rows of values below it.")
    kept = []
    for position, column in enumerate(columns, 1):
        if column.name or any(column.labels):
            column.name = column.name or f"column {position}"
            kept.append(column)
    repeated = [name for name, count in Counter(column.name for column in kept).items() if count > 1]
    if any(name in ("0", "1") for name in repeated):
        raise InputError(f"{source} seems to have no header. Add a first row that names every column.")
    if repeated:
        raise InputError(f"{source} has more than one column named {listed(repeated)}. Give each its own name.")
    return with_marks(Table(source, tuple(kept), rows, tuple(notes)))


def _is_digits(cell: str) -> bool:
    return cell.strip().isdigit()


def _is_remark(cell: str) -> bool:
    return cell.startswith("#") or ": " in cell or len(cell.split()) > 3


def _records(source: str, header: Row, rows: Iterator[Row]) -> Iterator[Row]:
    """The rows of values, each as wide as the header."""
    names = header[1]
    width = len(names)
    named = max(at for at, name in enumerate(names, 1) if name.strip())
    held: list[Row] = []
    for number, row in rows:
        if row == names:
            continue
        # A lone remark is a footnote if no values follow it.
        if width > 2 and not any(map(str.strip, row[1:])) and (len(row) == 1 or _is_remark(row[0])):
            if not row[0].startswith("#"):
                held.append((number, row))
            continue
        for at, cells in (*held, (number, row)):
            if len(cells) == width:
                yield at, cells
            elif len(cells) >= named and not any(map(str.strip, cells[width:])):
                yield at, [*cells[:width], *[""] * (width - len(cells))]
            else:
                mend = "Put quotes around any cell that holds the separator, and name every column."
                if len(cells) < width:
                    mend = "If the row was cut short, restore it; an empty cell still needs its separator."
                raise InputError(
                    f"Row {at} of {source} has {len(cells)} cells, but the header (row {header[0]}) has {width}. {mend}"
                )
        held.clear()
