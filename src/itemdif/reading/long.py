"""Turns a table with a row for each answer into one with a row for each person."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from itemdif.data import Array
from itemdif.errors import InputError
from itemdif.reading.cells import Column, Piece, Table, is_blank
from itemdif.reading.groups import NONE, labels_of
from itemdif.reading.layout import MAX_CELLS, MAX_ITEMS, Layout, entries, no_such

_NO_ROW = "N/A"
"""The cell of an item for which a person has no row. It is not `empty`, so it stays apart from an answer left out."""


def widened(table: Table, layout: Layout, about_people: Iterable[Column]) -> Table:
    """The columns `about_people`, and then a column for each item in the order in which they first appear."""
    person_column, item_column, answer = _long_columns(table, layout)
    person, first_rows, _ = _numbered(table, person_column)
    item, _, names = _numbered(table, item_column)
    if len(names) > MAX_ITEMS or len(names) * len(first_rows) > MAX_CELLS:
        raise InputError(
            f'--long: column "{item_column.name}" names {len(names):,} items, for {len(first_rows):,} people. The '
            f"limits are {MAX_ITEMS:,} items and {MAX_CELLS:,} people times items. The order is PERSON,ITEM,ANSWER."
        )
    columns = [_by_person(table, column, person, person_column) for column in dict.fromkeys(about_people)]
    if taken := [column.name for column in columns if column.name in names]:
        raise InputError(f'--long: "{taken[0]}" is the name of both a column and an item. Rename one of them.')

    by_item = np.split(np.argsort(item, kind="stable"), np.cumsum(np.bincount(item))[:-1])
    for name, rows in zip(names, by_item, strict=True):
        codes, file_rows = np.full(len(first_rows), len(answer.labels)), table.rows[first_rows]
        codes[person[rows]], file_rows[person[rows]] = answer.codes[rows], table.rows[rows]
        if (differs := codes[person[rows]] != answer.codes[rows]).any():
            row = rows[np.argmax(differs)]
            raise InputError(
                f'--long: rows {table.rows[row]} and {file_rows[person[row]]} hold different answers to "{name}" from '
                f'person "{person_column.cell(row)}". Keep one attempt, or give each person an ID of their own.'
            )
        piece = _piece(codes, [*answer.labels, _NO_ROW])
        columns.append(replace(answer, name=name, pieces=[piece], text="", rows=file_rows))
    note = f"{len(table.rows):,} rows hold the answers of {len(first_rows):,} people to {len(names):,} items (--long)."
    return Table(table.source, tuple(columns), table.rows[first_rows], (*table.notes, note))


def _long_columns(table: Table, layout: Layout) -> list[Column]:
    names = entries(layout.long, table.names)
    columns = [column for column in map(table.find, names) if column]
    problems = [no_such("--long", "column", name, table.names) for name in names if not table.find(name)]
    if not problems and not len(columns) == len(set(columns)) == 3:
        problems.append("--long takes three columns: the person, the item and the answer, as in --long id,item,answer")
    if problems:
        raise InputError.listing(table.source, problems)
    return columns


def _numbered(table: Table, column: Column) -> tuple[Array, Array, list[str]]:
    """Each row's number 0, 1, ... by the first appearance of its label; then each number's first row and its label."""
    labels = labels_of(column)
    if (unnamed := labels.codes == NONE).any():
        raise InputError(f'--long: column "{column.name}" is empty {table.where(unnamed)}. Fill it in for every row.')
    _, first_rows = np.unique(labels.codes, return_index=True)
    order = np.argsort(first_rows)
    return np.argsort(order)[labels.codes], first_rows[order], [labels.names[at] for at in order]


def _by_person(table: Table, column: Column, person: Array, person_column: Column) -> Column:
    """A column that says one thing of each person, in all of their rows or in some."""
    filled = ~np.array([is_blank(label) for label in column.labels])[column.codes]
    source_row = np.empty(person.max() + 1, np.intp)
    source_row[person] = np.arange(len(person))
    source_row[person[filled]] = np.flatnonzero(filled)
    meaning = labels_of(column).codes
    if (differs := filled & (meaning != meaning[source_row][person])).any():
        row = int(np.argmax(differs))
        other = source_row[person[row]]
        raise InputError(
            f'--long: person "{person_column.cell(row)}" has "{column.cell(row)}" as "{column.name}" in row '
            f'{table.rows[row]}, and "{column.cell(other)}" in row {table.rows[other]}. If these are two people, give '
            "each an ID of their own."
        )
    return replace(column, pieces=[_piece(column.codes[source_row], column.labels)], rows=table.rows[source_row])


def _piece(codes: Array, labels: list[str]) -> Piece:
    used, positions = np.unique(codes, return_inverse=True)
    return Piece.of(positions, [labels[at] for at in used])
