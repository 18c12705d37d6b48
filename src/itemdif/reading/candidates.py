"""Finds the columns that may be items, from the options and from what their cells hold."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from itemdif.reading.cells import Column, Table, listed
from itemdif.reading.codebook import Codebook, codebook_of
from itemdif.reading.keys import keys_by_name
from itemdif.reading.layout import (
    MAX_CELLS,
    MAX_ITEMS,
    MAX_SCORE,
    MIN_ITEMS,
    Layout,
    as_ranges,
    entries,
    option_text,
    select,
)
from itemdif.reading.names import natural_order, parallel_sets, pattern
from itemdif.reading.scoring import USUAL_TOP, Cells
from itemdif.reading.unscored import is_text, sharing_labels, text_problem, tick_problems

_MOST_ANSWERS = 200
"""A column with more different cells than this is an ID, a measurement or free text."""
_MOST_CODES = 12
"""A column with no more different cells than this may be an item with stray codes."""


class Stop(Exception):
    """Holds problems that would make every later check misleading."""


def stop_at(problems: Iterable[str]) -> None:
    if found := list(problems):
        raise Stop(*found)


class Candidates:
    """The columns that hold answers. Raises Stop where the options and the columns do not agree."""

    def __init__(self, table: Table, layout: Layout, roles: set[str]) -> None:
        """`roles` names the columns that already have a use."""
        self.table, self.layout, self.roles = table, layout, roles
        self.book = Codebook()
        self.left_out: dict[str, str] = {}
        """The other columns, each with the reason."""
        self.unwanted: set[str] = set()
        """Those of them that the user's options leave out."""
        free, named = self._free_columns()
        self.are_named = bool(named)
        self._settle_levels(free)
        self._assign_key(free, named)
        self.columns = self._holding_answers(free, named)

    def _free_columns(self) -> tuple[list[Column], list[str]]:
        """The columns that may be items, and those that the user says are, in the order given."""
        names, problems = self.table.names, list[str]()
        self.book = codebook_of(self.table, self.layout, problems)
        excluded = select("--exclude", self.layout.exclude, names, "column", problems)
        named = select("--items", self.layout.items, names, "column", problems)
        if both := [name for name, spelled in named.items() if spelled and name in self.roles]:
            problems.append(f"--items names {listed(both)}, which another option gives a different use. Take it out.")
        stop_at(problems)
        in_scales = {name for items in self.book.scales.values() for name in items}
        free = []
        for column in self.table.columns:
            if column.name in self.roles:
                continue
            if column.name in excluded:
                self.left_out[column.name] = "named in --exclude"
            elif named and column.name not in named:
                self.left_out[column.name] = "not named in --items"
            else:
                free.append(column)
        self.unwanted |= set(self.left_out)
        usable = {column.name for column in free}
        if in_scales and not named:
            return free, [column.name for column in free if column.name in in_scales]
        if self.layout.long is not None and not named:
            return free, [column.name for column in free]
        return free, [name for name in named if name in usable]

    def _settle_levels(self, free: list[Column]) -> None:
        """A level may hold a comma, which only the cells can tell. It is one level in every column."""
        if isinstance(self.layout.levels, str):
            few_valued = [column for column in free if column.variety <= _MOST_CODES]
            cells = {text for column in few_valued for text in (*column.labels, *column.meanings.values())}
            levels = entries(self.layout.levels, [text for text in cells if "," in text])
            self.layout = self.layout.model_copy(update={"levels": tuple(levels)})

    def _assign_key(self, free: list[Column], named: list[str]) -> None:
        if not self.book.keys_in_order:
            return
        if self.layout.long is not None and self.layout.items is None and named != sorted(named, key=natural_order):
            raise Stop(
                f"--key: the order of the items is unclear, as the file gives them as {listed(named, 4)}. Name them "
                'in the order of the key with --items, or give --key a file with the columns "item" and "key".'
            )
        few_valued = [column for column in free if column.variety <= _MOST_ANSWERS]
        keys = keys_by_name(self.book.keys_in_order, few_valued, named, self.layout)
        if isinstance(keys, str):
            raise Stop(keys)
        self.book.keys |= keys

    def _holding_answers(self, free: list[Column], named: list[str]) -> list[Cells]:
        """The columns that hold answers. Stops if a column that should hold them does not."""
        candidates, texts, others = [], [], []
        for column in free:
            if self.book.scales and not any(column.name in items for items in self.book.scales.values()):
                self.left_out[column.name] = "it is in no scale"
                self.unwanted.add(column.name)
            elif column.name in self.book.keys:
                candidates.append(Cells.of(column, self.layout))
            elif column.variety > _MOST_ANSWERS:
                others.append(column)
            elif is_text(cells := Cells.of(column, self.layout)) and not _has_levels(cells, self.layout):
                texts.append(cells)
            elif named or _holds_scores(cells):
                candidates.append(cells)
            else:
                others.append(column)
        others += [cells.column for cells in texts]
        self.left_out |= {column.name: _contents(column) for column in others}
        lost = {column.name for column in others} if named else _named_like(others, candidates)
        if not named:
            lost |= _unscored_test(texts, candidates)
        unscored = [cells for cells in texts if cells.column.name in lost]
        stop_at(self._unscored_problems(unscored, lost, bool(named)))
        if not self.book.scales or len(candidates) >= MIN_ITEMS:
            stop_at(self.size_problems(len(candidates), ""))
        if self.layout.levels is not None and not any(cells.ranks for cells in candidates):
            raise Stop(f"--levels: no item holds any of {listed(entries(self.layout.levels))}. Check their spelling.")
        stop_at(tick_problems([cells for cells in candidates if cells.column.name not in self.book.keys]))
        return candidates

    def _unscored_problems(self, texts: list[Cells], lost: set[str], are_named: bool) -> Iterable[str]:
        names = self.table.names
        if texts:
            without = option_text("--exclude", as_ranges((cells.column.name for cells in texts), names))
            others_remain = len(texts) < (len(names) - len(self.roles)) / 2
            yield text_problem(texts, names) + (f"\n    If they are no items, add {without}" if others_remain else "")
        lost = lost - {cells.column.name for cells in texts}
        if not lost:
            return
        first = self.table.column(next(name for name in names if name in lost))
        why = "is given as an item" if are_named else "is named like the items"
        others = f" So it is with {listed([name for name in names if name in lost][1:], 4)}." if len(lost) > 1 else ""
        yield (
            f'Column "{first.name}" {why}, but {_contents(first)}, which are no scores.{others}'
            "\n    If it is an item, recode it as 0, 1, 2 and so on, or give its right answer in --key. Of a two-digit "
            "code, as in TIMSS, the first digit is the score, and 70 to 79 are 0."
            f"\n    If not, add {option_text('--exclude', as_ranges(lost, names))}"
        )

    def size_problems(self, count: int, scale: str) -> Iterable[str]:
        if count > MAX_ITEMS:
            yield f"There are {count:,} items, and the limit is {MAX_ITEMS:,}. Choose with --items."
        elif count * len(self.table.rows) > MAX_CELLS:
            yield f"People times items may not pass {MAX_CELLS:,}. Take a sample, or choose with --items."
        elif count < MIN_ITEMS and scale:
            yield f'A scale needs at least {MIN_ITEMS} items, and "{scale}" has {count}.'
        elif count < MIN_ITEMS:
            others = "".join(f'\n    "{name}": {why}' for name, why in list(self.left_out.items())[:5])
            yield (
                f"An analysis needs at least {MIN_ITEMS} items, and {count} were found. The file needs a row for each "
                "person and a column for each item. If it has a row for each answer, name its columns with "
                "--long PERSON,ITEM,ANSWER. Letters need --key, and words or other codes --levels."
                + (f" Left out were:{others}" if others else "")
            )


def _has_levels(cells: Cells, layout: Layout) -> bool:
    """Whether --levels fits some of a column's answers, so that the others are strays."""
    return layout.levels is not None and len(cells.values) > 1


def _holds_scores(cells: Cells) -> bool:
    """Whether a column of numbers could be an item, perhaps with stray codes."""
    counts, given = cells.column.counts, ~cells.absent
    if not counts[given].any() or cells.column.full_marks or cells.ranks:
        return True
    low = counts[np.isin(cells.value, range(-USUAL_TOP, USUAL_TOP + 1)) | cells.omitted].sum()
    in_range = counts[np.isin(cells.value, range(MAX_SCORE + 1)) | cells.omitted].sum()
    return bool((low > 0 and given.sum() <= _MOST_CODES) or max(low, in_range) >= 0.9 * counts[given].sum())


def _named_like(others: list[Column], candidates: list[Cells]) -> set[str]:
    """Those of the columns without scores whose names are of a kind that mostly holds scores."""
    with_scores = Counter(pattern(cells.column.name) for cells in candidates)
    without = Counter(pattern(column.name) for column in others)
    kinds = {kind for kind, count in with_scores.items() if kind and count >= 2}
    # Many numbered columns of text may be the raw answers beside the scores, or the test itself.
    kinds |= {kind for kind, count in without.items() if kind and count >= MIN_ITEMS > len(candidates)}
    return {column.name for column in others if pattern(column.name) in kinds}


def _unscored_test(texts: list[Cells], candidates: list[Cells]) -> set[str]:
    """The columns of text that look like a test or a section of it, and whose questions have no scored column."""
    options = {cells.column.name for cells in sharing_labels(texts)}
    scored = {cells.column.name for cells in candidates}
    for first, second in parallel_sets([cells.column.name for cells in (*texts, *candidates)]):
        if scored & {*first, *second}:
            options -= {*first, *second}
    if len(options) > len(candidates):
        return options
    return set(filter(pattern, options))


def _contents(column: Column) -> str:
    if column.variety > _MOST_ANSWERS:
        return "it holds hundreds of different values"
    labels = sorted(label for label in column.labels if label)
    return f"it holds {listed(labels)}" if len(labels) <= 6 else f"it holds {len(labels)} different values"
