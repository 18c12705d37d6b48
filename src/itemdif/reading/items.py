"""Tells items from the other columns of a file: by their values, their names and whether they rise with the test."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from itemdif.data import MISSING, Array
from itemdif.reading.cells import Column, Table, listed
from itemdif.reading.layout import MAX_ITEMS, Layout, as_ranges, entries, option_text, select
from itemdif.reading.scoring import Cells, Scored, code_advice, lowest_code, stray_problems

_SAMPLE = 30_000
"""Columns are judged on this many people, evenly spread over the file."""

_BACKGROUND = re.compile(
    r"(it|is_?|student_?)?(sex|gender|female|male|girl|boy|group|focal|grade|age|ethnicity|race|minority|language|"
    r"country|region|school|class|cohort|wave|year|form|booklet|treatment|condition|ell|iep|total|score|weights?|id)",
    re.IGNORECASE,
)


@dataclass
class ItemChoice:
    items: list[Scored] = field(default_factory=list)
    lowest: int = 0
    """The code of a wrong answer."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The other columns, each with the reason."""
    weak: list[str] = field(default_factory=list)
    """Items that do not rise with the rest of the test."""


@dataclass(frozen=True)
class _Rise:
    """How far the rest of the test is higher among those who do well on a column, where a usual item has 1."""

    size: float
    error: float
    doubtful_top: bool = False
    """Whether the top code of a column of three or more is too rare or too low on the test to pass for a score."""
    doubtful_bottom: bool = False
    """Whether those with its lowest code do better on the test than those with the next."""
    splits_total: bool = False

    @property
    def scales(self) -> bool:
        return self.size > max(0.35, 2 * self.error)

    @property
    def flat(self) -> bool:
        return not self.scales and self.size + 2 * self.error < 0.6


def choose_items(table: Table, layout: Layout, roles: set[str], group: Array, problems: list[str]) -> ItemChoice:
    """The items of a table. `group` codes each row, and `roles` names the columns that already have a use."""
    choice = ItemChoice()
    excluded = select("--exclude", layout.exclude, table.names, "column", problems)
    named = select("--items", layout.items, table.names, "column", problems)
    if both := [name for name, spelled in named.items() if spelled and name in roles]:
        problems.append(f"--items names {listed(both)}, which another option gives a different use. Take it out.")
    if problems:
        return choice
    candidates = []
    for column in table.columns:
        if column.name in roles:
            continue
        if column.name in excluded or (named and column.name not in named):
            choice.left_out[column.name] = "named in --exclude" if column.name in excluded else "not named in --items"
        elif column.variety <= 200 and (cells := Cells.of(column, layout)) and (named or _holds_scores(cells)):
            candidates.append(cells)
        elif named:
            problems.append(f'--items takes in "{column.name}", but {_contents(column)}. Take it out.')
        else:
            choice.left_out[column.name] = _contents(column)
    if len(candidates) > MAX_ITEMS:
        problems.append(f"There are {len(candidates):,} items, and the limit is {MAX_ITEMS:,}. Choose with --items.")
    if problems or not candidates:
        return choice

    choice.lowest = lowest_code(candidates)
    scored = [Scored.of(cells, choice.lowest, layout.max_score) for cells in candidates]
    rises = _rises(scored, group)
    doubts = {} if named else _sort_out(scored, rises, choice)
    choice.items = [item for item in scored if item.name not in choice.left_out and item.name not in doubts]
    choice.left_out = {name: choice.left_out[name] for name in table.names if name in choice.left_out}
    choice.weak = [item.name for item in choice.items if rises[item.name].flat and rises[item.name].size < 0.2]
    if doubts:
        with_them = as_ranges([*(item.name for item in choice.items), *doubts], table.names)
        lines = [f'Column "{name}" may or may not be an item: {why}.' for name, why in doubts.items()]
        lines.append(f"If not, add {option_text('--exclude', [*entries(layout.exclude, table.names), *doubts])}")
        lines.append(f"If so, add {option_text('--items', with_them)}")
        problems.append("\n    ".join(lines))
    strays = stray_problems(choice.items, table, layout, choice.lowest)
    problems.extend(strays or _code_problems(choice, rises, table, layout))
    return choice


def _holds_scores(cells: Cells) -> bool:
    """Whether the column could be an item, perhaps with stray codes."""
    counts, given = cells.column.counts, ~cells.absent
    low = counts[np.isin(cells.value, range(6)) | cells.omitted].sum()
    if not counts[given].any():
        return True
    return bool(low > 0 and (given.sum() <= 12 or low >= 0.9 * counts[given].sum()))


def _contents(column: Column) -> str:
    if column.variety > 200:
        return "it holds hundreds of different values"
    labels = [label for label in column.labels if label]
    return f"it holds {listed(labels, 3)}" if len(labels) <= 3 else f"it holds {len(labels)} different values"


def _rises(scored: Sequence[Scored], group: Array) -> dict[str, _Rise]:
    rows = np.unique(np.linspace(0, len(group) - 1, min(len(group), _SAMPLE)).astype(int))
    group = group[rows] - group.min()
    scores = [item.scores(rows) for item in scored]
    total, count, raw = np.zeros(len(rows)), np.zeros(len(rows)), np.zeros(len(rows))
    for x in scores:
        total += _standard(x)
        count += x != MISSING
        raw += np.maximum(x, 0)
    found = {}
    for item, x in zip(scored, scores, strict=True):
        given = (x != MISSING) & (count > 1)
        rest = (total - _standard(x))[given] / (count[given] - 1)
        # Within groups, so that a column that only tells the groups apart does not pass for an item.
        rest -= (np.bincount(group[given], rest) / np.maximum(np.bincount(group[given]), 1))[group[given]]
        found[item.name] = _rise(item, x[given], rest, (raw - x)[given])
    usual = max(float(np.median([rise.size for rise in found.values() if rise.error < np.inf] or [0])), 0.1)
    return {name: replace(rise, size=rise.size / usual, error=rise.error / usual) for name, rise in found.items()}


def _rise(item: Scored, x: Array, rest: Array, raw_rest: Array) -> _Rise:
    """From the scores `x` of those who answered, and their standardized and raw scores on the other columns."""
    if len(x) < 10 or x.min() == x.max() or not rest.any():
        return _Rise(0.0, np.inf)
    centred = (x - x.mean()) / np.sqrt(x.max())
    size, error = centred @ rest / rest.std() / (centred @ centred), (centred @ centred) ** -0.5
    people = np.bincount(x)
    if item.top <= 1:
        return _Rise(size, error, splits_total=people.min() >= 20 and raw_rest[x == 1].min() >= raw_rest[x == 0].max())
    steps = np.diff(np.bincount(x, rest)[people > 0] / people[people > 0])
    rare = item.cells.column.counts[item.score == item.top].sum() < 3
    return _Rise(size, error, doubtful_top=rare or steps[-1] < 0, doubtful_bottom=len(steps) > 1 and steps[0] < 0)


def _standard(x: Array) -> Array:
    given = x[x != MISSING]
    spread = given.std() if len(given) else 0
    return np.where(x == MISSING, 0, (x - given.mean()) / spread) if spread else np.zeros(len(x))


def _stem(name: str) -> str | None:
    """The letters before the number in a name such as Item12 or M031346A."""
    return match[1].casefold() if (match := re.match(r"(\D*)\d", name)) else None


def _sort_out(scored: Sequence[Scored], rises: dict[str, _Rise], choice: ItemChoice) -> dict[str, str]:
    """Enter the columns that plainly are no items in `choice.left_out`. Returns those that could be either."""
    like = [item for item in scored if (item.score == 0).any() and rises[item.name].size > 0.35]
    stems = Counter(_stem(item.name) for item in like)
    family = {stem for stem, count in stems.items() if stem is not None and count >= 2}
    numbered = sum(stems[stem] for stem in family) > 0.7 * len(like)
    places = [at for at, item in enumerate(scored) if item in like and (not numbered or _stem(item.name) in family)]
    usual_top = max(2, int(np.median([item.top for item in like] or [1])))
    doubts = {}
    for at, item in enumerate(scored):
        name, rise, cells = item.name, rises[item.name], item.cells
        inside = not places or places[0] <= at <= places[-1]
        odd_name = numbered and not inside and re.fullmatch(r"[^\W\d]{3,}( [^\W\d]+)*", name) is not None
        constant = len(cells.values) <= 1 and not item.stray.any() and item.top <= 1
        # Items start at the test's lowest code, and nothing lies below it.
        odd_coding = not cells.is_words and min(cells.values, default=choice.lowest) != choice.lowest
        odd_coding &= not constant and not (cells.values and min(cells.values) < 0) and not cells.omitted.any()
        odd_coding |= len(cells.values) > 6 and bool(item.stray.any())
        holds = f"it holds {listed(sorted(label for label in cells.column.labels if label), 5)}"
        if _stem(name) in family and not (rise.flat and (odd_coding or not inside)):
            continue
        if _BACKGROUND.fullmatch(name) and (numbered or not inside or not rise.scales):
            choice.left_out[name] = "its name is that of a background variable"
        elif item.top == MISSING:
            if not inside or item.stray.any():
                choice.left_out[name] = holds if item.stray.any() else "it is empty"
        elif constant:
            if odd_name:
                choice.left_out[name] = "it is the same for everyone, and is not named like the items"
        elif odd_coding and not rise.scales:
            choice.left_out[name] = f"{holds}, unlike the items, and does not rise with the test"
        elif odd_coding or item.top > usual_top:
            doubts[name] = f"{holds}, unlike the items"
        elif rise.splits_total:
            doubts[name] = "it follows from the total score, as a pass mark would"
        elif odd_name and rise.flat:
            choice.left_out[name] = "it does not rise with the test, and is not named like the items"
        elif odd_name:
            doubts[name] = "it holds scores, but is not named like the items"
        elif rise.flat or not (rise.scales or inside or rise.error > 0.3):
            doubts[name] = "it holds scores, but does not rise with the rest of the test"
    return doubts


def _code_problems(choice: ItemChoice, rises: dict[str, _Rise], table: Table, layout: Layout) -> list[str]:
    """0, 1 and 2 may be partial credit. Or the 2, or the 0, may be a slip of the hand or a code for no answer."""
    several = [item for item in choice.items if item.top > 1]
    tops = [item for item in several if rises[item.name].doubtful_top]
    bottoms = [item for item in several if rises[item.name].doubtful_bottom and len(several) == len(choice.items)]
    doubtful = max(tops, bottoms, key=len)
    if layout.max_score is not None or not doubtful or len(doubtful) < len(several) / 2:
        return []
    item = doubtful[0]
    score = item.top if doubtful is tops else 0
    code = str(score + choice.lowest)
    others = f", as in {len(doubtful) - 1} more columns" if len(doubtful) > 1 else ""
    lines = [
        f'Column "{item.name}" holds "{code}" {table.where(item.scores() == score)}{others}. It does not act as a '
        "score: it is very rare, or those who have it are out of order on the rest of the test.",
        f"If it is a score, add --max-score {max(item.top for item in several) + choice.lowest}",
        *code_advice([code], layout),
    ]
    return ["\n    ".join(lines)]
