"""What the user says of single items: their scales, keys, direction and texts, from options or from a codebook."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from itemdif.errors import InputError
from itemdif.reading.cells import Column, Table, is_blank, key_of, listed, position_of, whole
from itemdif.reading.layout import Layout, entries, no_such, select
from itemdif.reading.table import TABLE_SUFFIXES, frame_table, read_table

_HEADINGS = {
    "item": ("item", "items", "variable", "name", "column"),
    "scale": ("scale", "subscale"),
    "key": ("key", "answer", "correct", "correctanswer"),
    "reverse": ("reverse", "reversed"),
    "text": ("text", "label", "wording", "question"),
}
_REVERSED = frozenset({"1", "-1", "-", "yes", "y", "true", "t", "x", "r", "reverse", "reversed"})
_FORWARD = frozenset({"0", "+1", "+", "no", "n", "false", "f"})


@dataclass
class Codebook:
    """Every name is that of a column of the responses."""

    scales: dict[str, list[str]] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)
    keys_in_order: list[str] = field(default_factory=list)
    """A key that does not name its items."""
    reverse: set[str] = field(default_factory=set)
    texts: dict[str, str] = field(default_factory=dict)


def codebook_of(table: Table, layout: Layout, problems: list[str]) -> Codebook:
    """The codebook, with what --scale, --key and --reverse add. Where they differ, the option holds."""
    book = Codebook(texts={column.name: column.text for column in table.columns if column.text})
    if layout.codebook is not None:
        _enter(book, "--codebook", _side_table(layout.codebook, layout), table.names, problems)
    if layout.scale:
        book.scales = {
            name: list(select("--scale", items, table.names, "column", problems))
            for name, items in layout.scale.items()
        }
    book.reverse |= set(select("--reverse", layout.reverse, table.names, "column", problems))
    if isinstance(layout.key, dict):
        named = _columns_named("--key", list(layout.key), table.names, problems)
        book.keys |= {name: key for name, key in zip(named, layout.key.values(), strict=True) if name}
    elif isinstance(layout.key, str) and _is_file(layout.key):
        _enter_key_file(book, _side_table(layout.key, layout), table.names, problems)
    else:
        book.keys_in_order = entries(layout.key)
    return book


def _is_file(text: str) -> bool:
    # A long key is no possible name of a file, and asking the system about it would fail.
    is_short = len(Path(text).name) < 100
    return text.lower().endswith((*TABLE_SUFFIXES, ".txt")) or (is_short and Path(text).expanduser().is_file())


def _side_table(source: Any, layout: Layout) -> Table:
    if hasattr(source, "columns"):
        return frame_table(source)
    return read_table(source, layout.encoding, holding="item")


def _headed(sheet: Table, heading: str) -> Column | None:
    found = (sheet.find(spelling) for spelling in _HEADINGS[heading])
    return next(filter(None, found), None)


def _cells(column: Column) -> list[str]:
    return [column.labels[code] for code in column.codes]


def _columns_named(option: str, items: Sequence[str], names: Sequence[str], problems: list[str]) -> list[str | None]:
    places = [position_of(item, names) if item else None for item in items]
    unknown = [item for item, at in zip(items, places, strict=True) if item and at is None]
    if unknown:
        others = f" Nor is there {listed(unknown[1:], 4)}." if len(unknown) > 1 else ""
        problems.append(no_such(option, "column", unknown[0], names) + others)
    return [None if at is None else names[at] for at in places]


def _enter_key_file(book: Codebook, sheet: Table, names: Sequence[str], problems: list[str]) -> None:
    """A key has the columns item and key, with or without that header; or the items as its header, over one row."""
    if _headed(sheet, "item") and (key := _headed(sheet, "key")):
        pairs = list(zip(_cells(_headed(sheet, "item") or key), _cells(key), strict=True))
    elif len(sheet.rows) == 1 and len(sheet.columns) > 2:
        pairs = [(column.name, column.cell(0)) for column in sheet.columns]
    elif len(sheet.columns) == 2:
        pairs = list(zip(*map(_cells, sheet.columns), strict=True))
        if position_of(sheet.names[0], names) is not None:
            pairs.append((sheet.names[0], sheet.names[1]))
    else:
        raise InputError(f'--key: {sheet.source} needs the columns "item" and "key", and has {listed(sheet.names)}.')
    pairs = [(item, key) for item, key in pairs if key]
    for name, (_, key_text) in zip(_columns_named("--key", [i for i, _ in pairs], names, problems), pairs, strict=True):
        if name:
            _enter_key(book, name, key_text, sheet, problems)


def _enter_key(book: Codebook, name: str, key: str, sheet: Table, problems: list[str]) -> None:
    if key_of(book.keys.setdefault(name, whole(key))) != key_of(key):
        problems.append(f'"{name}" has the key "{book.keys[name]}", and in {sheet.source} also "{key}". Keep one.')


def _enter(book: Codebook, option: str, sheet: Table, names: Sequence[str], problems: list[str]) -> None:
    columns = {heading: column for heading in _HEADINGS if (column := _headed(sheet, heading))}
    if "item" not in columns or len(columns) < 2:
        raise InputError(
            f'{option}: {sheet.source} needs the column "item" and any of "scale", "key", "reverse" and "text". '
            f"It has {listed(sheet.names)}."
        )
    cells = {
        heading: _cells(columns[heading]) if heading in columns else [""] * len(sheet.rows) for heading in _HEADINGS
    }
    is_reversed = _reversed(cells["reverse"], sheet, problems)
    for row, name in enumerate(_columns_named(option, cells["item"], names, problems)):
        if name is None:
            continue
        if not is_blank(scale := cells["scale"][row]):
            # Two spellings of one scale would split it.
            spelled = next((known for known in book.scales if key_of(known) == key_of(scale)), scale)
            book.scales.setdefault(spelled, []).append(name)
        if not is_blank(key := cells["key"][row]) or key_of(key) == "none":
            _enter_key(book, name, key, sheet, problems)
        if is_reversed[row]:
            book.reverse.add(name)
        if not is_blank(cells["text"][row]):
            book.texts[name] = cells["text"][row]


def _reversed(cells: list[str], sheet: Table, problems: list[str]) -> list[bool]:
    marks = ["0" if is_blank(cell) else key_of(cell) for cell in cells]
    if unknown := sorted(set(marks) - _REVERSED - _FORWARD):
        problems.append(f'--codebook: the column "reverse" of {sheet.source} holds {listed(unknown)}. Write yes or no.')
    # Beside -1, a 1 is the sign of an item that runs forward.
    return [mark == "-1" if "-1" in marks else mark in _REVERSED for mark in marks]
