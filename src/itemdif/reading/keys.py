"""Scores the options that people chose against a key, and keeps the choices for the report."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from itemdif.data import MISSING, Array
from itemdif.reading.cells import Column, is_blank, key_of, listed, numbers_of, whole
from itemdif.reading.layout import Layout, as_ranges
from itemdif.reading.names import is_background, pattern
from itemdif.reading.scoring import Cells, Scored

EITHER = "|"
"""Stands between two answers that are both right."""

_LETTERS = re.compile(r"[a-h]([ ,;+&/]*[a-h])*", re.IGNORECASE)
_DIGITS = re.compile(r"\d([ ,;+&]+\d)*")
_MOSTLY = 0.8
"""The share of a column's answers that makes it a column of options, in which any other cell is a stray."""
_MOST_OPTIONS = 6
"""An option numbered above this needs all the lower ones, or it is a code for no answer."""


@dataclass(frozen=True, eq=False)
class Choices:
    """Which option of a keyed item each person chose."""

    options: tuple[str, ...]
    """Those that anyone chose, in natural order. A set of options, such as BCD, is one."""
    right: tuple[str, ...]
    chosen: Array
    """(persons,) positions in `options`, or MISSING for no answer."""

    def of_people(self, people: Array) -> "Choices":
        return replace(self, chosen=self.chosen[people])


def keyed(cells: Cells, key: str) -> tuple[Scored, Choices]:
    """An item scored 1 for the key and 0 for any other option."""
    column = cells.column
    answers = [answer.strip() for answer in key.split(EITHER)]
    # "None" may be an option, where elsewhere it is an empty cell.
    worded = [
        key_of(text) == "none" or key_of(text) in map(key_of, filter(str.isalpha, answers)) for text in column.labels
    ]
    cells = replace(cells, absent=cells.absent & ~np.array(worded), ranks=(0.0, 1.0))
    spelled, right, is_option = _spellings(cells, answers)
    stray = cells.answered & (~is_option | [label in column.undefined for label in column.labels])
    valid = cells.answered & ~stray
    score = np.where(valid, np.isin(spelled, right), np.where(cells.omitted, 0, MISSING)).astype(np.int8)
    options = sorted({spelled[at] for at in np.flatnonzero(valid)}, key=lambda option: (len(option), option))
    position = np.array([options.index(text) if ok else MISSING for text, ok in zip(spelled, valid, strict=True)])
    choices = Choices(tuple(options), tuple(right), position.astype(np.int16)[column.codes])
    return Scored(cells, score, stray, (0.0, 1.0), key), choices


def _spellings(cells: Cells, answers: list[str]) -> tuple[list[str], list[str], Array]:
    """One spelling for each label and each right answer, and which labels are options at all."""
    column = cells.column
    labels = [whole(label) for label in column.labels]
    if column.meanings and not set(map(key_of, answers)) & set(map(key_of, labels)):
        labels = [column.meanings.get(label, label) for label in column.labels]
    counts = column.counts * cells.answered
    for form in (_LETTERS, _DIGITS):
        fits = np.array([bool(form.fullmatch(label)) for label in labels])
        if counts[fits].sum() < _MOSTLY * counts.sum() or not all(form.fullmatch(whole(a)) for a in answers):
            continue
        # Where everyone gives the same options, the question asks for their order.
        is_order = len({frozenset(_options_in(labels[at])) for at in np.flatnonzero(fits & cells.answered)}) == 1
        arrange = list if is_order else sorted
        texts = ["".join(arrange(_options_in(text))) for text in (*labels, *map(whole, answers))]
        if form is _DIGITS:
            fits &= ~_codes_apart(numbers_of(labels), answers)
        return texts[: len(labels)], texts[len(labels) :], fits
    usual: dict[str, str] = {}
    for at in np.argsort(-counts, kind="stable"):
        usual.setdefault(_answer_key(labels[at]), labels[at])
    right = [usual.get(_answer_key(answer), answer) for answer in answers]
    return [usual[_answer_key(label)] for label in labels], right, np.ones(len(labels), bool)


def _options_in(text: str) -> list[str]:
    return [letter.upper() for letter in text if letter.isalnum()]


def _answer_key(text: str) -> str:
    """What two spellings of a written answer share, such as 0.5 and .50."""
    number = numbers_of([text])[0]
    return key_of(text) if np.isnan(number) else repr(number)


def _codes_apart(numbers: Array, answers: list[str]) -> Array:
    """Which numbers stand apart above the options, as a 9 among 1 to 5 does."""
    last = np.nanmax([_MOST_OPTIONS - 1, *numbers_of(answers)])
    while last + 1 in numbers:
        last += 1
    return numbers > max(last, _MOST_OPTIONS)


def unchosen_keys(choices: dict[str, Choices]) -> list[str]:
    """The problem of a key that is none of an item's options."""
    lines = [
        f'Nobody gave the answer {listed(item.right)} to "{name}". Its answers are {listed(item.options)}.'
        for name, item in choices.items()
        if item.options and not set(item.right) & set(item.options)
    ]
    if not lines:
        return []
    more = [f"So it is for {len(lines) - 3} more items."] if len(lines) > 3 else []
    return ["\n    ".join([f"--key: {lines[0]}", *lines[1:3], *more, "Mend the key, or --exclude such an item."])]


def keys_by_name(keys: list[str], free: Sequence[Column], named: list[str], layout: Layout) -> dict[str, str] | str:
    """A key in order, given to the items that it must mean; or the problem. `free` are the columns with no other use.

    `named` are the items that options name. The order is that of --items, or else of the file.
    """
    if len(keys) == 1:  # A key of single letters or digits is often typed with no commas.
        keys = list(keys[0].replace(" ", ""))
    if layout.items is not None:
        choices = [named]
    else:
        like = [column.name for column in free if _could_hold(column, keys) and not is_background(column.name)]
        commonest = [form for form, _ in Counter(filter(None, map(pattern, like))).most_common(1)]
        choices = [like, [name for name in like if pattern(name) in commonest], named]
    for names in choices:
        if len(keys) == len(names):
            return dict(zip(names, keys, strict=True))
    found = ",".join(as_ranges(choices[0], [column.name for column in free])) or "none"
    return (
        f"--key has {len(keys)} answers for {len(choices[0])} columns of options ({found}). Give one answer for each, "
        'name the items with --items, or give --key a file with the columns "item" and "key".'
    )


def _could_hold(column: Column, keys: list[str]) -> bool:
    """Whether a column's cells are of the key's sort: letters, option numbers, or one of its written answers."""
    answers = [answer for key in keys for answer in key.split(EITHER)]
    counts = column.counts * [not is_blank(label) for label in column.labels]
    if all(map(_LETTERS.fullmatch, answers)):
        forms = [_LETTERS]
    elif all(answer.replace(" ", "").isdecimal() for answer in answers):
        forms = [_DIGITS]
    else:
        forms = []
    texts = [(whole(label), column.meanings.get(label, "")) for label in column.labels]
    fits = [any(form.fullmatch(text) for form in forms for text in pair) for pair in texts]
    holds_a_key = bool({key_of(text) for pair in texts for text in pair} & set(map(key_of, answers)))
    return counts[fits].sum() > counts.sum() / 2 if forms else holds_a_key
