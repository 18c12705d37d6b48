"""From an item's cells to scores. A code that is not plainly a score is never given a meaning here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from itemdif.data import MISSING, Array
from itemdif.reading.cells import Column, is_blank, key_of, numbers_of, text_of
from itemdif.reading.layout import MAX_SCORE, Layout, entries

_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "y": 1.0, "n": 0.0}

EMPTY = "empty"
"""The code that stands for an empty cell."""

USUAL_TOP = 5
"""Codes from 6 to 9 are the customary ones for missing answers. They are scores only on a scale that leads to them."""

_NO_ANSWER_CODES = frozenset({6, 7, 8, 9, 66, 77, 88, 96, 97, 98, 99})
_MOST_MARKS = 100

_RATING_CODES = 4
"""Items that share this many codes in a row are on a rating scale. Fewer may be partial credit."""


@dataclass(frozen=True, eq=False)
class Cells:
    """A column read as an item. The arrays have an entry for each of its labels."""

    column: Column
    value: Array
    """The number in the cell, or the rank of its word. NaN for other text, and all that is blank or a declared code."""
    omitted: Array
    absent: Array
    """Blank, or declared not administered."""
    ranks: tuple[float, ...] = ()
    """The points of each rank, where `value` is the rank of a level or of a word such as yes."""

    @classmethod
    def of(cls, column: Column, layout: Layout) -> "Cells":
        labels = column.labels
        value = numbers_of(labels, decimal_comma=True)
        omitted = _among(column, value, entries(layout.omitted))
        missing = _among(column, value, entries(layout.missing))
        blank = np.array([is_blank(text) for text in labels])
        rank, ranks = _ranks(column, value, entries(layout.levels))
        if ranks:
            value, blank = rank, blank & np.isnan(rank)
        absent = ~omitted & (missing | blank)
        return cls(column, np.where(omitted | absent, np.nan, value), omitted, absent, ranks)

    @cached_property
    def values(self) -> set[float]:
        return set(self.value[~np.isnan(self.value)].tolist())

    @property
    def answered(self) -> Array:
        return ~(self.omitted | self.absent)


def _among(column: Column, value: Array, codes: list[str]) -> Array:
    """Which labels are among these codes, by their number, their spelling or their value label."""
    if not codes:
        return np.zeros(len(column.labels), bool)
    # A cell of one period or of nothing has an empty key, and the two must stay apart.
    keys = {"" if key_of(code) == EMPTY else key_of(code) or code for code in codes}
    spelled = [(key_of(text) or text) in keys for text in column.labels]
    labelled = [text in column.meanings and key_of(column.meanings[text]) in keys for text in column.labels]
    return np.isin(value, numbers_of(codes)) | spelled | labelled


def _ranks(column: Column, value: Array, levels: list[str]) -> tuple[Array, tuple[float, ...]]:
    """Each label's rank and each rank's points, in a column of --levels or of words such as yes and no."""
    rank = np.full(len(value), np.nan)
    for at, level in enumerate(levels):
        rank[_among(column, value, [level])] = at
    filled = np.array([not is_blank(text) for text in column.labels])
    if (filled & ~np.isnan(rank)).any():
        points = numbers_of(levels)
        is_rising = bool((np.diff(points) > 0).all())
        return rank, tuple(points.tolist() if is_rising else map(float, range(len(levels))))
    words = np.array([_WORDS.get(key_of(label), np.nan) for label in column.labels])
    if np.isnan(words).all():
        return rank, ()
    return np.where(np.isin(value, (0, 1)), value, words), (0.0, 1.0)


@dataclass(frozen=True)
class Coding:
    """The codes that the items of a test share."""

    lowest: int = 0
    """The code of a wrong answer, or the low end of a rating scale."""
    highest: int | None = None
    """The high end of a rating scale, such as 1 to 7. None for any other test."""

    @classmethod
    def of(cls, columns: Sequence[Cells]) -> "Coding":
        numeric = [cells.values for cells in columns if cells.values and not cells.ranks]
        shared = _shared_codes(numeric)
        if len(shared) >= _RATING_CODES and sum(len(values) > 2 for values in numeric) > len(numeric) / 2:
            low, high = shared[0], shared[-1]
            # A scale that runs below 0 is centred on it, though few may choose one of its ends. A lone -1 is a code.
            is_centred = low < -1 and high > 1 and abs(low + high) <= 1
            if is_centred:
                return cls(-max(-low, high), max(-low, high))
            if high >= _RATING_CODES - 1:
                return cls(int(low >= 1), high)
        from_zero = sum({0, 1} <= values for values in numeric)
        from_one = sum({1, 2} <= values and 0 not in values for values in numeric)
        return cls(int(from_one > from_zero))


def _shared_codes(columns: list[set[float]]) -> list[int]:
    """The longest run of whole numbers that a third of the columns use. It may skip 0, as -2, -1, 1, 2 does."""
    uses = Counter(value for values in columns for value in values)
    runs: list[list[int]] = [[]]
    for code in range(-MAX_SCORE // 2, MAX_SCORE + 1):
        if uses[code] >= max(len(columns) / 3, 1):
            runs[-1].append(code)
        elif code != 0 or runs[-1][-2:] != [-2, -1]:
            runs.append([])
    return max(runs, key=len)


@dataclass(frozen=True, eq=False)
class Scored:
    """A column as an item's scores."""

    cells: Cells
    score: Array
    """For each label: 0, 1, ... or MISSING, which strays get too."""
    stray: Array
    """For each label: neither a score, nor blank, nor a declared code."""
    points: tuple[float, ...]
    """What each score is in the file's own units, such as 1 to 5."""
    key: str | None = None
    is_reversed: bool = False

    @classmethod
    def of(cls, cells: Cells, coding: Coding, max_score: int | None) -> "Scored":
        codes = list(map(float, range(len(cells.ranks)))) or _score_codes(cells, coding, max_score)
        valid = np.isin(cells.value, codes) & [label not in cells.column.undefined for label in cells.column.labels]
        score = np.where(valid, np.searchsorted(codes, cells.value), np.where(cells.omitted, 0, MISSING))
        is_rating = coding.highest is not None and score.max() > 1
        points = cells.ranks or tuple(codes if is_rating else codes[: max(score.max() + 1, 2)])
        return cls(cells, score.astype(np.int8), cells.answered & ~valid, points)

    def reversed(self) -> "Scored":
        """The item with its scale turned round. An answer left out still gets the lowest score."""
        turned = np.where(self.cells.answered & ~self.stray, len(self.points) - 1 - self.score, self.score)
        points = tuple(self.points[0] + self.points[-1] - point for point in self.points[::-1])
        return replace(self, score=turned.astype(np.int8), points=points, is_reversed=not self.is_reversed)

    @property
    def name(self) -> str:
        return self.cells.column.name

    @property
    def top(self) -> int:
        return int(self.score.max())

    def code_of(self, score: int) -> str:
        """How the file writes a score."""
        labels = np.flatnonzero((self.score == score) & self.cells.answered)
        return self.cells.column.labels[labels[0]] if len(labels) else text_of(self.points[score])

    def scores(self, rows: Array | slice = slice(None)) -> Array:
        return self.score[self.cells.column.codes[rows]]


def _score_codes(cells: Cells, coding: Coding, max_score: int | None) -> list[float]:
    """The codes that are scores in a column of numbers, from the lowest up."""
    if marks := _marks(cells, coding, max_score):
        return marks
    top = max_score
    if top is None:
        top = coding.lowest + 2
        while top < USUAL_TOP and {top, top + 1} <= cells.values:
            top += 1
        top = max(top, coding.highest or top)
    return list(map(float, range(coding.lowest, min(top, coding.lowest + MAX_SCORE) + 1)))


def _marks(cells: Cells, coding: Coding, max_score: int | None) -> list[float]:
    """The marks of an item that does not count in ones, if it is one: 0 or 5; 0, 2 or 4; 0, 0.5 or 1."""
    if full_marks := cells.column.full_marks:
        marks = sorted({0.0, full_marks, *(value for value in cells.values if 0 <= value <= full_marks)})
        return marks if len(marks) <= MAX_SCORE + 1 else []
    used = sorted(value for value in cells.values if 0 < value <= (max_score or _MOST_MARKS))
    if coding != Coding() or 0 not in cells.values or not used or used[0] == 1 or used[0] in _NO_ANSWER_CODES:
        return []
    marks = [0.0]
    while (following := used[0] * len(marks)) in used:
        marks.append(following)
    is_explained = all(value in marks or value in _NO_ANSWER_CODES for value in used)
    return marks if is_explained and len(marks) <= MAX_SCORE + 1 else []
