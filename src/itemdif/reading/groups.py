"""Reads the columns that label people: their group, and any cluster or booklet."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from itemdif.data import Array
from itemdif.reading.cells import Column, Table, is_blank, key_of, listed, numbers_of, position_of, whole
from itemdif.reading.layout import MAX_GROUPS, Layout, entries, no_such, option_text

NONE = -1
"""The code of a person without a label."""

_NOT_APPLICABLE = "NA"


@dataclass(frozen=True, eq=False)
class Labels:
    codes: Array
    """(rows,) positions in `names`, or NONE."""
    names: list[str]
    """In natural order, so that the order of the rows changes nothing."""
    spellings: dict[str, list[str]]
    """Every way in which each name is written or coded in the file."""

    def find(self, label: str) -> int | None:
        at = position_of(label, self.names)
        coded = [at for at, name in enumerate(self.names) if position_of(label, self.spellings[name]) is not None]
        return coded[0] if at is None and coded else at


def labels_of(column: Column) -> Labels:
    """Spellings that differ only in case or spaces are one label, which takes the commonest of them."""
    present = [text for text in column.labels if not is_blank(text) and text not in column.undefined]
    # NA is Namibia among names, and R's empty cell among numbers.
    keeps_na = len(present) < 2 or bool(np.isnan(numbers_of(present)).any())
    spellings: dict[str, Counter[str]] = {}
    keys: list[str | None] = []
    for text, count in zip(column.labels, column.counts, strict=True):
        named = keeps_na and text.upper() in (_NOT_APPLICABLE, "NONE")
        if (is_blank(text) and not named) or text in column.undefined:
            keys.append(None)
        else:
            keys.append(key := key_of(column.meanings.get(text, text)))
            spellings.setdefault(key, Counter())[text] = count
    names = {}
    for key, texts in spellings.items():
        usual = min(texts, key=lambda text: (-texts[text], text))
        names[key] = column.meanings.get(usual) or whole(usual)
    numbers = np.nan_to_num(numbers_of(list(names.values())), nan=np.inf)
    order = [key for _, key in sorted(zip(numbers.tolist(), names, strict=True))]
    position = {key: at for at, key in enumerate(order)}
    codes = np.array([NONE if key is None else position[key] for key in keys], np.intp)[column.codes]
    return Labels(codes, [names[key] for key in order], {names[key]: sorted(spellings[key]) for key in order})


def too_many_groups(column: Column, layout: Layout) -> list[str]:
    """The problem of a group column that is really an ID or a measurement, if it is one."""
    if layout.groups is not None or column.variety <= MAX_GROUPS:
        return []
    if len({key_of(text) for text in column.labels[: 20 * MAX_GROUPS]}) <= MAX_GROUPS:
        return []
    return [
        f'--group: column "{column.name}" has more than {MAX_GROUPS} different values, the limit on groups. If it is '
        "an ID, choose a column such as country or gender. If it is a measurement, cut it into bands first."
    ]


def chosen_groups(labels: Labels, layout: Layout, problems: list[str]) -> tuple[Array, int | None]:
    """Which groups the user wants compared, and the reference that they name."""

    def find(option: str, wanted: list[str]) -> list[int]:
        found = [labels.find(label) for label in wanted]
        unknown = [label for label, at in zip(wanted, found, strict=True) if at is None]
        problems.extend(no_such(option, "group", label, labels.names) for label in unknown)
        return [at for at in found if at is not None]

    reference = find("--reference", [] if layout.reference is None else entries([layout.reference]))
    wanted = np.full(len(labels.names), layout.groups is None)
    wanted[find("--groups", entries(layout.groups, labels.names)) + reference] = True
    wanted[find("--exclude-groups", entries(layout.exclude_groups, labels.names))] = False
    if reference and not wanted[reference[0]]:
        problems.append(f'"{labels.names[reference[0]]}" is both --reference and in --exclude-groups. Choose one.')
    if wanted.sum() > MAX_GROUPS:
        problems.append(f"There are {wanted.sum():,} groups, and the limit is {MAX_GROUPS}. Choose with --groups.")
    return wanted, reference[0] if reference else None


def doubtful_na(labels: Labels, wanted: Array, layout: Layout, table: Table, items: list[Column]) -> list[str]:
    """The problem of a group named NA, in a file whose items show that it writes NA for an empty cell."""
    if _NOT_APPLICABLE not in labels.names or layout.groups is not None or layout.reference == _NOT_APPLICABLE:
        return []
    at = labels.names.index(_NOT_APPLICABLE)
    if not wanted[at] or wanted.sum() < 3 or not any(_NOT_APPLICABLE in column.labels for column in items):
        return []
    without = option_text("--exclude-groups", [*entries(layout.exclude_groups, labels.names), _NOT_APPLICABLE])
    names = [name for name, keep in zip(labels.names, wanted, strict=True) if keep]
    return [
        f'The group is "NA" {table.where(labels.codes == at)}, and this file also writes NA for an empty cell.'
        f"\n    If their group is unknown, add {without}\n    If NA is a group, add {option_text('--groups', names)}"
    ]


def merged_notes(labels: Labels) -> list[str]:
    return [
        f'{listed(texts)} are read as one group, "{name}".'
        for name, texts in labels.spellings.items()
        if len({whole(text) for text in texts}) > 1
    ]
