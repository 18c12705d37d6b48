"""Reads the columns that label people: their group, and any cluster or booklet."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from itemdif.data import Array
from itemdif.reading.cells import Column, is_blank, key_of, listed, numbers_of, position_of, whole

NONE = -1
"""The code of a person without a label."""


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


def labels_of(column: Column, without: Collection[str] = ()) -> Labels:
    """Spellings that differ only in case or spaces are one label, which takes the commonest of them.

    The cells `without` count as empty, as do user-missing codes.
    """
    absent = {*without, *column.undefined}
    present = [text for text in column.labels if not is_blank(text) and text not in absent]
    # NA is Namibia among names, and R's empty cell among numbers.
    keeps_na = len(present) < 2 or bool(np.isnan(numbers_of(present)).any())
    spellings: dict[str, Counter[str]] = {}
    keys: list[str | None] = []
    for text, count in zip(column.labels, column.counts, strict=True):
        is_name = keeps_na and text.upper() in ("NA", "NONE")
        if (is_blank(text) and not is_name) or text in absent:
            keys.append(None)
        else:
            keys.append(key := key_of(text))
            spellings.setdefault(key, Counter())[text] = count
    names = _names(spellings, column)
    numbers = np.nan_to_num(numbers_of(list(names.values())), nan=np.inf)
    order = [key for *_, key in sorted(zip(numbers.tolist(), map(key_of, names.values()), names, strict=True))]
    position = {key: at for at, key in enumerate(order)}
    codes = np.array([NONE if key is None else position[key] for key in keys], np.intp)[column.codes]
    return Labels(codes, [names[key] for key in order], {names[key]: sorted(spellings[key]) for key in order})


def _names(spellings: dict[str, Counter[str]], column: Column) -> dict[str, str]:
    """Each code's value label, or else its commonest spelling. Codes that share a value label stay apart."""
    usual = {key: min(texts, key=lambda text: (-texts[text], text)) for key, texts in spellings.items()}
    names = {key: column.meanings.get(text) or whole(text) for key, text in usual.items()}
    uses = Counter(names.values())
    return {key: name if uses[name] == 1 else f"{name} ({usual[key]})" for key, name in names.items()}


def merged_notes(labels: Labels) -> list[str]:
    return [
        f'{listed(texts)} are read as one group, "{name}".'
        for name, texts in labels.spellings.items()
        if len({whole(text) for text in texts}) > 1
    ]
