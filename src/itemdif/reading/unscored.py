"""Stops at answers that are not scores yet: letters, words, numbered options, and ticks beside empty cells."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from itemdif.data import MISSING, Array
from itemdif.reading.cells import key_of, listed, whole
from itemdif.reading.keys import Choices
from itemdif.reading.layout import MAX_SCORE, MIN_ITEMS, Layout, as_ranges, option_text
from itemdif.reading.rises import Answers, sample_rows
from itemdif.reading.scoring import EMPTY, Cells
from itemdif.reading.structure import Correlations, standardized

KEY_ADVICE = "give the right answers with --key: in the items' order, as in --key B,D,A,... or in a file by item name"

_KEY_GAIN = 1.25
"""Options fit a key this many times better than they fit their numbers. True scores lose by being cut in two."""
_INNER_KEYS = 0.2
"""The least share of keys that are neither an item's lowest code nor its highest. No score peaks in its middle."""
_WRONG_KEYS = 0.25
"""Poor items may have a better option than their key, but not this share of a test's items."""
_KEY_ROUNDS = 4


def is_text(cells: Cells) -> bool:
    """Whether a good part of a column's answers are letters or words that have no score."""
    counts = cells.column.counts * cells.answered
    texts = np.isnan(cells.value) & [any(map(str.isalpha, label)) for label in cells.column.labels]
    return bool(counts[texts].sum() > counts.sum() / 2)


def text_problem(columns: Sequence[Cells], names: Sequence[str]) -> str:
    """What to do about columns of letters or words. `names` are all the table's columns."""
    spelled: dict[str, str] = {}
    for cells in columns:
        for at in np.flatnonzero(cells.answered):
            spelled.setdefault(key_of(cells.column.labels[at]), cells.column.labels[at])
    labels = sorted(spelled.values(), key=lambda label: (len(label) > 1, label))
    chosen = [cells.column.name for cells in columns]
    lines = [f"{listed(as_ranges(chosen, names), 4)}: the answers are {listed(labels, MAX_SCORE + 1)}, and not scores."]
    if len(labels) == 1:
        lines.append(f"If an empty cell is the lower answer, add {option_text('--levels', [EMPTY, *labels])}")
        return "\n    ".join(lines)
    for_options = f"If they are options, {KEY_ADVICE}"
    for_levels = "If they have an order, list them in --levels from the lowest score up, as in --levels Never,Often,..."
    are_letters = all(label.isupper() or len(label) == 1 for label in labels)
    lines += [for_options, for_levels] if are_letters or len(labels) > MAX_SCORE + 1 else [for_levels, for_options]
    return "\n    ".join(lines)


def sharing_labels(columns: Sequence[Cells]) -> list[Cells]:
    """The columns of text whose commonest answer is found in several others too, as a test's options are."""
    keys = [{key_of(label) for label in np.array(cells.column.labels, object)[cells.answered]} for cells in columns]
    uses = Counter(key for own in keys for key in own)
    commonest = [cells.column.labels[np.argmax(cells.column.counts * cells.answered)] for cells in columns]
    return [cells for cells, label in zip(columns, commonest, strict=True) if uses[key_of(label)] >= MIN_ITEMS]


def tick_problems(columns: Sequence[Cells]) -> list[str]:
    """The problem of a file that marks right answers and leaves the wrong ones empty."""
    ticked = [
        cells
        for cells in columns
        if len(cells.values) == 1 and min(cells.values) > 0 and "" in cells.column.labels and not cells.omitted.any()
    ]
    if len(ticked) < MIN_ITEMS or len(ticked) <= len(columns) / 2:
        return []
    tick = whole(ticked[0].column.labels[int(np.nanargmax(ticked[0].value))])
    return [
        f'{len(ticked)} columns, such as "{ticked[0].column.name}", hold only "{tick}" or nothing, and an empty cell '
        f"counts as not administered.\n    If it is a wrong answer, add --omitted {EMPTY}"
    ]


def option_problems(answers: Answers, group: Array, layout: Layout) -> list[str]:
    """The problem of numbers that are the options of multiple-choice items, and no scores.

    One option of each item then goes with the same on the others, far better than the numbers go together.
    """
    positions = [at for at, item in enumerate(answers.items) if len(item.cells.values) > 2 and item.key is None]
    # Numbers that are listed in --levels are confirmed as scores.
    if len(positions) < MIN_ITEMS or (layout.levels and not any(map(str.isalpha, "".join(layout.levels)))):
        return []
    items = [answers.items[at] for at in positions]
    rows = sample_rows(len(group))
    values = np.array([item.cells.value[item.cells.column.codes[rows]] for item in items], np.float32).T
    keys, as_options = _best_key(values, answers.group)
    as_scores = answers.correlations.among(np.array(positions))
    inner = [
        np.nanmin(item.cells.value) < key < np.nanmax(item.cells.value[item.score != MISSING], initial=-np.inf)
        for item, key in zip(items, keys, strict=True)
    ]
    # A code for no answer above a scale also makes the top score an inner one, but the same one in every item.
    are_spread = np.mean(inner) >= _INNER_KEYS and len(set(keys)) > 2
    if not are_spread or as_options.strength < _KEY_GAIN * max(as_scores.strength, as_options.noise):
        return []
    return [
        f'The answers in {len(items)} columns, such as "{items[0].name}", act as the options of multiple-choice items: '
        f"one of each goes with doing well, whatever its place.\n    To score them, {KEY_ADVICE}"
        "\n    If they are scores after all, list them in --levels, as in --levels 1,2,3,4"
    ]


def key_problems(answers: Answers, choices: Mapping[str, Choices], group: Array) -> list[str]:
    """The problem of a key that is another form's or out of step with the items. One wrong key is only a warning."""
    positions = [at for at, item in enumerate(answers.items) if item.key is not None]
    if len(positions) < MIN_ITEMS or answers.is_tailored:
        return []
    names, rows = [answers.items[at].name for at in positions], sample_rows(len(group))
    chosen = np.array([choices[name].chosen[rows] for name in names], np.float32).T
    best, as_options = _best_key(np.where(chosen == MISSING, np.nan, chosen), answers.group)
    others = [
        name
        for name, option in zip(names, best, strict=True)
        if not np.isnan(option) and choices[name].options[int(option)] not in choices[name].right
    ]
    as_keyed = answers.correlations.among(np.array(positions))
    fits_better = as_options.strength > _KEY_GAIN * max(as_keyed.strength, as_options.noise)
    if not fits_better or len(others) < max(MIN_ITEMS, _WRONG_KEYS * len(names)):
        return []
    return [
        f"--key does not fit the answers: in {listed(others, 5)}, those who do well choose another option. Check that "
        "it is the key of this form, and that its order is that of the columns. A key file goes by the items' names."
    ]


def _best_key(values: Array, group: Array) -> tuple[list[float], Correlations]:
    """The option of each item that goes best with those of the others, starting from the commonest."""
    given = ~np.isnan(values)
    answers = [np.unique(column[known], return_inverse=True) for column, known in zip(values.T, given.T, strict=True)]
    keys = [options[np.bincount(chosen).argmax()] if len(options) else np.nan for options, chosen in answers]
    for _ in range(_KEY_ROUNDS):
        z = standardized(values == np.array(keys), given, group)
        total, before = z.sum(axis=1), list(keys)
        for at, (options, chosen) in enumerate(answers):
            if len(options) > 1:
                rest, people = (total - z[:, at])[given[:, at]], np.bincount(chosen)
                spread = np.sqrt(people * (len(chosen) - people))
                keys[at] = options[np.argmax(np.bincount(chosen, rest - rest.mean()) / spread)]
        if keys == before:
            break
    return keys, Correlations.of(z, given)
