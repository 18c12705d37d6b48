"""From an item's cells to scores. A code that is not plainly a score is never given a meaning here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itemdif.data import MISSING, Array
from itemdif.reading.cells import Column, Table, is_blank, key_of, listed, numbers_of
from itemdif.reading.layout import MAX_SCORE, Layout, entries, option_text

_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "y": 1.0, "n": 0.0}

EMPTY = "empty"
"""The code that stands for an empty cell."""

_USUAL_TOP = 5
"""Codes from 6 up are the customary ones for missing answers, so they are scores only under --max-score."""


@dataclass(frozen=True, eq=False)
class Cells:
    """A column read as an item. The arrays have an entry for each of its labels."""

    column: Column
    value: Array
    """The number in the cell. NaN for text, and for all that is blank or a declared code."""
    omitted: Array
    absent: Array
    """Blank, or declared not administered."""
    is_words: bool

    @classmethod
    def of(cls, column: Column, layout: Layout) -> "Cells":
        labels = column.labels
        value = numbers_of(labels, decimal_comma=True)
        words = np.array([_WORDS.get(key_of(label), np.nan) for label in labels])
        omitted = _declared(labels, value, entries(layout.omitted))
        absent = ~omitted & (_declared(labels, value, entries(layout.missing)) | [is_blank(text) for text in labels])
        value = np.where(omitted | absent, np.nan, np.where(np.isnan(words), value, words))
        return cls(column, value, omitted, absent, bool((~np.isnan(words) & ~np.isnan(value)).any()))

    @cached_property
    def values(self) -> set[float]:
        return set(self.value[~np.isnan(self.value)].tolist())


def _declared(labels: Sequence[str], value: Array, codes: list[str]) -> Array:
    # A cell of one period or of nothing has an empty key, and the two must stay apart.
    keys = {"" if key_of(code) == EMPTY else key_of(code) or code for code in codes}
    return np.isin(value, numbers_of(codes)) | np.array([(key_of(text) or text) in keys for text in labels], bool)


def lowest_code(columns: Sequence[Cells]) -> int:
    """0, or 1 where most columns are coded 1/2 and so on."""
    from_zero = sum({0, 1} <= cells.values for cells in columns)
    from_one = sum({1, 2} <= cells.values and 0 not in cells.values for cells in columns)
    return int(from_one > from_zero)


@dataclass(frozen=True, eq=False)
class Scored:
    """A column scored from the test's lowest code up."""

    cells: Cells
    score: Array
    """For each label: 0, 1, ... or MISSING, which strays get too."""
    stray: Array
    """For each label: neither a score, nor blank, nor a declared code."""

    @classmethod
    def of(cls, cells: Cells, lowest: int, max_score: int | None) -> "Scored":
        lowest = 0 if cells.is_words else lowest
        top = max_score
        if top is None:
            top = lowest + 2
            while top < _USUAL_TOP and {top, top + 1} <= cells.values:
                top += 1
        valid = np.isin(cells.value, np.arange(lowest, min(top, MAX_SCORE) + 1))
        valid &= [label not in cells.column.undefined for label in cells.column.labels]
        score = np.where(valid, cells.value - lowest, np.where(cells.omitted, 0, MISSING)).astype(np.int8)
        return cls(cells, score, ~(valid | cells.omitted | cells.absent))

    @property
    def name(self) -> str:
        return self.cells.column.name

    @property
    def top(self) -> int:
        return int(self.score.max())

    def scores(self, rows: Array | slice = slice(None)) -> Array:
        return self.score[self.cells.column.codes[rows]]


def stray_problems(items: Sequence[Scored], table: Table, layout: Layout, lowest: int) -> list[str]:
    """One problem for the stray codes of all items, and one for each row that is plainly not a person."""
    strays: dict[str, list[Scored]] = {}
    cells_in_row = np.zeros(len(table.rows), np.int32)
    for item in items:
        if item.stray.any():
            cells_in_row += item.stray[item.cells.column.codes]
            for at in np.flatnonzero(item.stray):
                strays.setdefault(item.cells.column.labels[at], []).append(item)
    if not strays:
        return []
    rows = np.flatnonzero(cells_in_row)
    if len(rows) <= 3 and (cells_in_row[rows] > max(len(items) / 2, 1)).all() and len(table.rows) > 20:
        found = f"{listed(strays, 3)} in its item columns"
        advice = "If it is a second header, a key or a total, delete it. If these are codes, add --omitted or --missing"
        return [f"Row {table.rows[row]} holds {found}. {advice} with them." for row in rows]

    lines = []
    for code, holders in list(strays.items())[:5]:
        column = holders[0].cells.column
        where = table.where(column.codes == column.labels.index(code))
        meaning = f' (labelled "{column.meanings[code]}")' if code in column.meanings else ""
        others = f", and so do {len(holders) - 1} more columns" if len(holders) > 1 else ""
        lines.append(f'Column "{column.name}" holds "{code}"{meaning} {where}{others}.')
    if len(strays) > 5:
        lines.append(f"There are {len(strays) - 5:,} more such codes.")
    lines.append(f"Scores must be whole numbers from {lowest} up, or empty.")
    numbers = numbers_of(list(strays), decimal_comma=True)
    if (numbers % 1 > 0).any():
        lines.append("Multiply partial scores until they are whole: 0, 0.5, 1 becomes 0, 1, 2.")
    elif len(strays) <= 8:
        lines += code_advice(sorted(strays), layout)
    else:
        lines.append("Score the answers first, or leave these columns out with --exclude.")
    highest = max((max(item.cells.values, default=0) for item in items), default=0)
    used = set().union(*(item.cells.values for item in items))
    if np.isin(numbers, np.arange(lowest, MAX_SCORE + 1)).all() and used >= set(range(lowest, int(highest))):
        lines.append(f"If these are scores, add --max-score {highest:.0f}")
    return ["\n    ".join(lines)]


def code_advice(codes: list[str], layout: Layout) -> list[str]:
    omitted = option_text("--omitted", [*entries(layout.omitted), *codes])
    missing = option_text("--missing", [*entries(layout.missing), *codes])
    return [
        f"For an answer left out, to be scored wrong, add {omitted}",
        f"For an item that was not administered, add {missing}",
    ]
