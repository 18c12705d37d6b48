"""From a user's file to `Responses`, with every check, and an account of all that was set aside."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse.csgraph import connected_components

from itemdif.data import MISSING, Array, Responses
from itemdif.errors import InputError
from itemdif.reading.cells import Column, Table, is_blank, key_of, listed, text_of
from itemdif.reading.groups import NONE, Labels, chosen_groups, doubtful_na, labels_of, merged_notes, too_many_groups
from itemdif.reading.items import ItemChoice, choose_items
from itemdif.reading.layout import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_SCORE,
    MIN_CLUSTERS,
    MIN_GROUP_SIZE,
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


@dataclass
class Account:
    """What became of a file's columns, items, groups and people. Each mapping gives the reason or the count."""

    source: str
    records: int
    items: tuple[str, ...] = ()
    """Every item, in the file's order, whether or not it could be analyzed."""
    columns_left_out: dict[str, str] = field(default_factory=dict)
    items_left_out: dict[str, str] = field(default_factory=dict)
    groups_left_out: dict[str, str] = field(default_factory=dict)
    people_left_out: dict[str, int] = field(default_factory=dict)
    weak_items: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_responses(data: "str | Path | pd.DataFrame", layout: Layout) -> tuple[Responses, Account]:
    """The responses that can be analyzed. Raises InputError with all the problems found."""
    _check_codes(layout)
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
    account.notes += merged_notes(labels) + _coding_notes(choice, layout)
    scores = np.empty((len(table.rows), len(choice.items)), np.int8)
    for at, item in enumerate(choice.items):
        scores[:, at] = item.scores()
    people, items = _set_aside(scores, labels, wanted, weights, cluster, account)
    order = _group_order(labels, people, reference, account)
    position = np.zeros(len(labels.names), np.intp)
    position[order] = np.arange(len(order))
    names = tuple(name for name, keep in zip(account.items, items, strict=True) if keep)
    account.weak_items = [name for name in choice.weak if name in names]
    responses = Responses(
        _close_gaps(np.ascontiguousarray(scores[people][:, items]), names, account),
        position[labels.codes[people]],
        names,
        tuple(labels.names[at] for at in order),
        weights=None if weights is None else weights[people],
        cluster=None if cluster is None else np.unique(cluster[people], return_inverse=True)[1],
        booklet=None if booklet is None else np.unique(booklet[people], return_inverse=True)[1],
    )
    _check_linked(responses, layout)
    return responses, account


def _check_codes(layout: Layout) -> None:
    if both := {key_of(code) for code in entries(layout.omitted)} & {key_of(code) for code in entries(layout.missing)}:
        raise InputError(f"{listed(sorted(both))} is in both --omitted and --missing. Give each code one meaning.")
    if layout.max_score is not None and layout.max_score not in range(1, MAX_SCORE + 1):
        raise InputError(f"--max-score must be a whole number from 1 to {MAX_SCORE}, not {layout.max_score}.")


def _table(data: "str | Path | pd.DataFrame", layout: Layout) -> Table:
    if hasattr(data, "columns") and hasattr(data, "index"):
        return frame_table(data)  # type: ignore[arg-type]
    if not isinstance(data, str | Path):
        raise InputError(f"The responses must be a pandas DataFrame or the path of a file, not {type(data).__name__}.")
    path, group = Path(data), text_of(layout.group)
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
        if (name := getattr(layout, option[2:])) is None and option != "--group":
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
                cells.omitted if option == "omitted" else cells.absent & [text != "" for text in cells.column.labels]
            )
            count += int(cells.column.counts[declared].sum())
        if codes:
            notes.append(f"{count:,} cells coded {listed(codes)} are {meaning} (--{option}).")
    if layout.weights is None and (unused := [name for name in choice.left_out if _WEIGHT_NAME.search(name)]):
        notes.append(f"The analysis is unweighted. To use the weights, add {option_text('--weights', unused[:1])}")
    return notes


def _set_aside(
    scores: Array, labels: Labels, wanted: Array, weights: Array | None, cluster: Array | None, account: Account
) -> tuple[Array, Array]:
    """Masks of the people and items that can be analyzed. Each loss can cause another, so this runs until none does."""
    people, items = np.ones(len(scores), bool), np.ones(scores.shape[1], bool)
    group, n_groups = labels.codes, len(labels.names)

    def drop(mask: Array, reason: str) -> None:
        if count := int((people & mask).sum()):
            account.people_left_out[reason] = account.people_left_out.get(reason, 0) + count
            people[mask] = False

    drop(group == NONE, "with no group")
    account.groups_left_out = {labels.names[at]: "left out by name" for at in np.flatnonzero(~wanted)}
    drop(~wanted[group], "in groups that were left out")
    if weights is not None:
        drop(weights == 0, "with a weight of 0")
    before = None
    while before != (before := (people.sum(), items.sum())):
        drop(scores.max(axis=1, where=items, initial=MISSING) == MISSING, "with no answer to any analyzed item")
        sizes = np.bincount(group[people], minlength=n_groups)
        for at in range(n_groups):
            units = MIN_CLUSTERS if cluster is None else len(np.unique(cluster[people & (group == at)]))
            if sizes[at] < MIN_GROUP_SIZE or units < MIN_CLUSTERS:
                few = f"fewer than {MIN_GROUP_SIZE} people with answers ({sizes[at]})"
                reason = few if sizes[at] < MIN_GROUP_SIZE else f"fewer than {MIN_CLUSTERS} clusters ({units})"
                account.groups_left_out.setdefault(labels.names[at], reason)
                drop(group == at, "in groups that were left out")
        # As unsigned numbers, MISSING lies above every score.
        lowest = scores.view(np.uint8).min(axis=0, where=people[:, None], initial=255)
        highest = scores.max(axis=0, where=people[:, None], initial=MISSING)
        for at in np.flatnonzero(items & (highest <= lowest)).tolist():
            same = f"everyone has the same score ({highest[at]}), so there is nothing to compare"
            account.items_left_out[account.items[at]] = "nobody answered it" if highest[at] == MISSING else same
            items[at] = False

    if n_groups - len(account.groups_left_out) < 2:
        lost = "; ".join(f'"{name}": {why}' for name, why in list(account.groups_left_out.items())[:6])
        raise InputError(
            f"{account.source} has fewer than two groups that can be compared ({lost}). "
            "Check that --group names the right column, or combine small groups."
        )
    if items.sum() < MIN_ITEMS:
        raise InputError(
            f"{account.source} has fewer than {MIN_ITEMS} items on which people differ. Check the scoring."
        )
    return people, items


def _group_order(labels: Labels, people: Array, reference: int | None, account: Account) -> list[int]:
    """The groups that remain, with the reference first."""
    sizes = np.bincount(labels.codes[people], minlength=len(labels.names))
    if reference is None:
        reference = int(np.argmax(sizes))
        account.notes.append(f'The reference is "{labels.names[reference]}", the largest group (--reference sets it).')
    elif not sizes[reference]:
        name = labels.names[reference]
        raise InputError(f'--reference: group "{name}" has {account.groups_left_out[name]}. Choose another.')
    return [reference, *(at for at in np.flatnonzero(sizes).tolist() if at != reference)]


def _close_gaps(scores: Array, names: tuple[str, ...], account: Account) -> Array:
    """Renumber the scores of an item that has an unused one, since no model can place a step that nobody took."""
    for at in np.flatnonzero(scores.max(axis=0) > 1):
        column = scores[:, at]
        used = np.flatnonzero(np.bincount(column[column != MISSING]))
        if len(used) <= used[-1]:
            scores[:, at] = np.where(column == MISSING, MISSING, np.searchsorted(used, column))
            had, has = ", ".join(map(str, used)), ", ".join(map(str, range(len(used))))
            account.notes.append(f'Item "{names[at]}" has only the scores {had}, which are counted as {has}.')
    return scores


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
