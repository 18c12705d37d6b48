"""From a user's file to `Responses`, with every check."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse.csgraph import connected_components

from itemdif.data import Array, Responses
from itemdif.errors import InputError
from itemdif.reading.account import Account, close_gaps, group_order, set_aside
from itemdif.reading.cells import Column, Table, is_blank, listed, text_of
from itemdif.reading.groups import NONE, chosen_groups, doubtful_na, labels_of, merged_notes, too_many_groups
from itemdif.reading.items import ItemChoice, choose_items
from itemdif.reading.layout import (
    MAX_BYTES,
    MAX_CELLS,
    MIN_ITEMS,
    Layout,
    entries,
    no_such,
    option_text,
)
from itemdif.reading.table import frame_table, read_table

if TYPE_CHECKING:
    import pandas as pd

_QUICK_LOOK_BYTES = 2_000_000
_WEIGHT_NAME = re.compile(r"weight|wgt|^w_|^wt$", re.IGNORECASE)


def read_responses(data: "str | Path | pd.DataFrame", layout: Layout) -> tuple[Responses, Account]:
    """The responses that can be analyzed. Raises InputError with all the problems found."""
    table = _table(data, layout)
    roles = _roles(table, layout)
    problems: list[str] = []
    labels = labels_of(roles["--group"])
    if len(labels.names) < 2:
        holds = f'only "{labels.names[0]}"' if labels.names else "no labels"
        raise InputError(f'--group: column "{roles["--group"].name}" holds {holds}. DIF compares two or more groups.')
    choice = choose_items(table, layout, {column.name for column in roles.values()}, labels.codes, problems)
    if not problems and len(choice.items) < MIN_ITEMS:
        problems.append(_too_few_items(choice))
    if len(choice.items) * len(table.rows) > MAX_CELLS:
        problems.append(f"People times items may not pass {MAX_CELLS:,}. Take a sample, or choose with --items.")
    wanted, reference = chosen_groups(labels, layout, problems)
    problems += doubtful_na(labels, wanted, layout, table, [item.cells.column for item in choice.items])
    compared = (labels.codes != NONE) & wanted[labels.codes]
    weights = _weights(table, roles["--weights"], compared, problems) if "--weights" in roles else None
    cluster, booklet = (
        _units(table, option, roles[option], compared, problems) if option in roles else None
        for option in ("--cluster", "--booklet")
    )
    if problems:
        raise InputError.listing(table.source, problems)

    account = Account(table.source, len(table.rows), tuple(item.name for item in choice.items), choice.left_out)
    account.variable = roles["--group"].name
    account.notes += merged_notes(labels) + _coding_notes(choice, layout)
    scores = np.empty((len(table.rows), len(choice.items)), np.int8)
    for at, item in enumerate(choice.items):
        scores[:, at] = item.scores()
    people, items = set_aside(scores, labels, wanted, weights, cluster, account)
    order = group_order(labels, people, reference, account)
    position = np.zeros(len(labels.names), np.intp)
    position[order] = np.arange(len(order))
    names = tuple(name for name, keep in zip(account.items, items, strict=True) if keep)
    account.weak_items = [name for name in choice.weak if name in names]
    responses = Responses(
        close_gaps(np.ascontiguousarray(scores[people][:, items]), names, account),
        position[labels.codes[people]],
        names,
        tuple(labels.names[at] for at in order),
        weights=None if weights is None else weights[people],
        cluster=None if cluster is None else np.unique(cluster[people], return_inverse=True)[1],
        booklet=None if booklet is None else np.unique(booklet[people], return_inverse=True)[1],
    )
    _check_linked(responses, layout)
    return responses, account


def _table(data: "str | Path | pd.DataFrame", layout: Layout) -> Table:
    if hasattr(data, "columns") and hasattr(data, "index"):
        return frame_table(data)  # type: ignore[arg-type]
    if not isinstance(data, str | Path):
        raise InputError(f"The responses must be a pandas DataFrame or the path of a file, not {type(data).__name__}.")
    path, group = Path(data), layout.group[0]
    size = path.stat().st_size if path.is_file() else 0
    if size > MAX_BYTES:
        raise InputError(
            f"{path.name} is {size / 2**30:.1f} GB, and the limit is {MAX_BYTES // 2**30} GB. "
            "Save only the columns that are needed, or save it as Parquet."
        )
    if size > _QUICK_LOOK_BYTES:
        # A mistyped column or an ID given as the group should not cost the time of the whole file.
        _roles(read_table(path, layout.encoding, layout.sheet, holding=group, first_rows=2_000), layout)
    return read_table(path, layout.encoding, layout.sheet, holding=group)


def _roles(table: Table, layout: Layout) -> dict[str, Column]:
    """The columns that options name, by option."""
    roles: dict[str, Column] = {}
    problems = []
    for option in ("--group", "--weights", "--cluster", "--booklet"):
        name = layout.group[0] if option == "--group" else getattr(layout, option[2:])
        if name is None:
            continue
        if (column := table.find(text_of(name))) is None:
            problems.append(no_such(option, "column", name, table.names))
            continue
        # Comparing the forms of a test is a fair use, so only the group and the booklet may be one column.
        twins = [other for other in roles if roles[other] is column and (other, option) != ("--group", "--booklet")]
        if twins:
            problems.append(f'{twins[0]} and {option} both name "{column.name}". Each needs its own column.')
        roles[option] = column
    if "--group" in roles:
        problems += too_many_groups(roles["--group"], layout)
    if problems:
        raise InputError.listing(table.source, problems)
    return roles


def _too_few_items(choice: ItemChoice) -> str:
    others = "".join(f'\n    "{name}": {why}' for name, why in list(choice.left_out.items())[:5])
    return (
        f"An analysis needs at least {MIN_ITEMS} items, and {len(choice.items)} were found. The file needs a row for "
        "each person and a column for each item, already scored as 0, 1, 2 and so on."
        + (f" Left out were:{others}" if others else "")
    )


def _weights(table: Table, column: Column, compared: Array, problems: list[str]) -> Array:
    weights = column.numbers()
    bad = compared & ~(weights >= 0)
    if bad.any():
        cell = column.labels[column.codes[np.argmax(bad)]]
        holds = f'"{cell}"' if cell else "nothing"
        doubt = " A comma before three digits could mark decimals or thousands: use a point." if "," in cell else ""
        problems.append(
            f'--weights: column "{column.name}" has no usable weight {table.where(bad)}, which holds {holds}. '
            f"Give everyone a positive number, or 0 to leave them out.{doubt}"
        )
    return weights


def _units(table: Table, option: str, column: Column, compared: Array, problems: list[str]) -> Array:
    codes = labels_of(column).codes
    blank = compared & np.array([is_blank(text) for text in column.labels])[column.codes]
    if (bad := blank | (compared & (codes == NONE))).any():
        problems.append(f'{option}: column "{column.name}" is empty {table.where(bad)}. Fill it in for everyone.')
    return codes


def _coding_notes(choice: ItemChoice, layout: Layout) -> list[str]:
    notes = []
    if choice.lowest:
        higher = ", and so on" if any(item.top > 1 for item in choice.items) else ""
        notes.append(f"The items are coded 1/2: 1 is scored 0 (wrong) and 2 is scored 1 (right){higher}.")
    for option, codes, meaning in (
        ("omitted", entries(layout.omitted), "scored wrong"),
        ("missing", entries(layout.missing), "not administered"),
    ):
        count = 0
        for item in choice.items:
            cells = item.cells
            declared = (
                cells.omitted
                if option == "omitted"
                else cells.absent & [not is_blank(text) for text in cells.column.labels]
            )
            count += int(cells.column.counts[declared].sum())
        if codes and (count or not all(map(is_blank, codes))):
            notes.append(f"{count:,} cells coded {listed(codes)} are {meaning} (--{option}).")
    if layout.weights is None and (unused := [name for name in choice.left_out if _WEIGHT_NAME.search(name)]):
        notes.append(f"The analysis is unweighted. To use the weights, add {option_text('--weights', unused[:1])}")
    return notes


def _check_linked(responses: Responses, layout: Layout) -> None:
    given = (responses.answered > 0).astype(np.int32)
    _, part = connected_components(given @ given.T, directed=False)
    if apart := [name for name, number in zip(responses.groups, part, strict=True) if number != part[0]]:
        without = option_text("--exclude-groups", [*entries(layout.exclude_groups), *apart])
        advice = f"To compare the others, add {without}" if (part == part[0]).sum() > 1 else "They need common items."
        raise InputError(
            f'The groups cannot be linked: {listed(apart)} took no item in common with "{responses.groups[0]}" or '
            f"any group linked to it. {advice}"
        )
