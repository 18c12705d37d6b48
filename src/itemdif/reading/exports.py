"""What survey and quiz platforms add to a table: rows of question texts, rows of averages, and marks out of a total."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from itemdif.reading.cells import Column, Piece, Table, numbers_of

Row: TypeAlias = tuple[int, Sequence[str]]
"""The number of a row in the file, and its cells."""

_QUALTRICS_ID = '{"ImportId"'
_SUMMARY = re.compile(r"(overall |group |column )?(averages?|means?|totals?|sums?):?", re.IGNORECASE)
_LAST_ROWS = 50
"""A label that stands once in this many rows is no answer, as "Average" may be."""
_OUT_OF = re.compile(r"(.*?) ?/ ?(\d+(?:[.,]\d+)?)")
"""Moodle's header `Q. 1 /2.00`, and Google Forms' cell `1.00 / 2`."""
_MOODLE_MARKS = re.compile(r".*/\d+[.,]\d+")
_FORMS_SCORE, _FORMS_FEEDBACK = " [Score]", " [Feedback]"


def extra_header_rows(below: Sequence[Row]) -> int:
    """How many of the rows below the header describe the columns, as Qualtrics' question texts and IDs do."""
    for at, (_, row) in enumerate(below[:2]):
        if row[0].startswith(_QUALTRICS_ID):
            return at + 1
    if len(below) < 10:
        return 0
    first = below[0][1]
    others = [row for _, row in below[1:] if len(row) == len(first)]
    descriptions = 0
    for at, cell in enumerate(first):
        answers = {row[at] for row in others}
        is_phrase = len(cell.split()) > 1 and np.isnan(numbers_of([cell])[0])
        if is_phrase and cell not in answers and len(answers) < len(others) / 2:
            descriptions += 1
    return int(descriptions > max(len(first) / 3, 2))


def without_summaries(rows: Iterable[Row], notes: list[str]) -> Iterator[Row]:
    """The rows, less any at the end that hold totals or averages, such as Moodle's "Overall average"."""
    last: list[Row] = []
    for row in rows:
        last.append(row)
        if len(last) == 2 * _LAST_ROWS:
            yield from last[:_LAST_ROWS]
            del last[:_LAST_ROWS]
    while last and (label := _summary_label(last)):
        notes.append(f'Row {last.pop()[0]}, "{label}", is no person and was left out.')
    yield from last


def _summary_label(rows: list[Row]) -> str | None:
    cells = [cell.strip() for cell in rows[-1][1]]
    texts = [at for at, cell in enumerate(cells) if any(map(str.isalpha, cell))]
    if len(texts) != 1 or not _SUMMARY.fullmatch(label := cells[texts[0]]):
        return None
    is_answer = any(row[texts[0]].strip() == label for _, row in rows[:-1])
    return None if is_answer else label


def with_marks(table: Table) -> Table:
    """The table with the full marks that its header or cells state.

    Google Forms gives each question three columns. Its score takes the question's name, and the other two go.
    """
    by_name = dict(zip(table.names, table.columns, strict=True))
    for column in table.columns:
        if _MOODLE_MARKS.fullmatch(column.name):
            column.full_marks = float(numbers_of([column.name.rpartition("/")[2]], decimal_comma=True)[0])
    for name in table.names:
        if name + _FORMS_SCORE in table.names and (marks := _forms_marks(name, by_name[name + _FORMS_SCORE])):
            del by_name[name + _FORMS_SCORE]
            by_name.pop(name + _FORMS_FEEDBACK, None)
            # A question that is worth nothing, such as the one that asks for the group, keeps its answers.
            if marks.full_marks:
                by_name[name] = marks
    return replace(table, columns=tuple(by_name.values()))


def _forms_marks(name: str, column: Column) -> Column | None:
    matches = [_OUT_OF.fullmatch(label) for label in column.labels]
    if not any(matches):
        return None
    marks = [match[1] if match else label for match, label in zip(matches, column.labels, strict=True)]
    full_marks = numbers_of([match[2] for match in matches if match], decimal_comma=True).max()
    return Column(name, [Piece.of(column.codes, marks)], full_marks=float(full_marks))
