"""Scores the items of a table, and checks that each scale is one. The checks run from the plainest up."""

from dataclasses import dataclass, field

from itemdif.data import Array
from itemdif.reading.candidates import Candidates, Stop, stop_at
from itemdif.reading.cells import Table, listed
from itemdif.reading.codes import order_problems, stray_problems
from itemdif.reading.keys import Choices, keyed, unchosen_keys
from itemdif.reading.layout import (
    Layout,
    as_ranges,
    entries,
    option_text,
)
from itemdif.reading.rises import Answers
from itemdif.reading.scales import no_trait_problems, reversal_problems, trait_problems
from itemdif.reading.scoring import Cells, Coding, Scored
from itemdif.reading.sorting import parallel_problems, sort_out, sums_of_others
from itemdif.reading.unscored import key_problems, option_problems


@dataclass
class ItemSet:
    """The items of one scale."""

    name: str
    """Empty where the user names no scale."""
    coding: Coding
    answers: Answers

    @property
    def items(self) -> list[Scored]:
        return list(self.answers.items)

    @property
    def weak(self) -> list[str]:
        """The items that do not rise with the rest of the scale."""
        return [item.name for at, item in enumerate(self.items) if self.answers.is_weak(at)]


@dataclass
class ItemChoice:
    scales: list[ItemSet] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """The other columns, each with the reason."""
    choices: dict[str, Choices] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)


def choose_items(table: Table, layout: Layout, roles: set[str], group: Array, problems: list[str]) -> ItemChoice:
    """The items of a table. `group` codes each row, and `roles` names the columns that already have a use."""
    choice = ItemChoice()
    try:
        _Chooser(Candidates(table, layout, roles), group, choice).run()
    except Stop as stop:
        problems.extend(stop.args)
    return choice


class _Chooser:
    """Fills in an `ItemChoice`."""

    def __init__(self, candidates: Candidates, group: Array, choice: ItemChoice) -> None:
        self.candidates, self.group, self.choice = candidates, group, choice
        self.table, self.layout, self.book = candidates.table, candidates.layout, candidates.book
        self.left_out = dict(candidates.left_out)
        self.keyed: dict[str, Scored] = {}

    def run(self) -> None:
        columns = self.candidates.columns
        self._score_by_key(columns)
        if self.book.scales:
            for name, items in self.book.scales.items():
                self.choice.scales.append(self._scale(name, [cells for cells in columns if cells.column.name in items]))
        elif self.candidates.are_named:
            self.choice.scales.append(self._scale("", columns))
        else:
            self.choice.scales.append(self._sorted_out(columns))
        self.choice.left_out = {name: self.left_out[name] for name in self.table.names if name in self.left_out}
        self.choice.texts = self.book.texts
        self._check_scales()

    def _score_by_key(self, candidates: list[Cells]) -> None:
        for cells in candidates:
            name = cells.column.name
            if name in self.book.keys:
                self.keyed[name], self.choice.choices[name] = keyed(cells, self.book.keys[name])
        stop_at(unchosen_keys(self.choice.choices))

    def _scale(self, name: str, columns: list[Cells]) -> ItemSet:
        stop_at(self.candidates.size_problems(len(columns), name))
        coding = Coding.of([cells for cells in columns if cells.column.name not in self.keyed])
        items = [self.keyed.get(c.column.name) or Scored.of(c, coding, self.layout.max_score) for c in columns]
        items = [item.reversed() if item.name in self.book.reverse else item for item in items]
        answers = Answers(items, self.group)
        stop_at(key_problems(answers, self.choice.choices, self.group))
        return ItemSet(name, coding, answers)

    def _sorted_out(self, candidates: list[Cells]) -> ItemSet:
        """The one scale of a file whose items the user does not name."""
        found = self._scale("", candidates)
        stop_at(parallel_problems(found.answers, self.table.names))
        if sums := sums_of_others(found.answers):
            self.left_out |= dict.fromkeys(sums, "it is the sum of other columns")
            found = self._scale("", [cells for cells in candidates if cells.column.name not in self.left_out])
        # Nothing rises with a test that is not scored or measures nothing, so these come before any doubt.
        stop_at(option_problems(found.answers, self.group, self.layout))
        if not any(item.stray.any() for item in found.items):
            stop_at(no_trait_problems(found.answers, ""))
        sorting = sort_out(found.answers, found.coding)
        self.left_out |= sorting.left_out
        sure = [c for c in candidates if c.column.name not in self.left_out and c.column.name not in sorting.doubts]
        if sorting.doubts:
            items = [item for item in found.items if item.cells in sure]
            strays = stray_problems(items, self.table, self.layout, found.coding)
            raise Stop(self._doubt_problem(sorting.doubts, items), *strays)
        return found if len(sure) == len(found.items) else self._scale("", sure)

    def _doubt_problem(self, doubts: dict[str, str], items: list[Scored]) -> str:
        names = self.table.names
        lines = [f'Column "{name}" may or may not be an item: {why}.' for name, why in doubts.items()]
        lines.append(f"If not, add {option_text('--exclude', [*entries(self.layout.exclude, names), *doubts])}")
        with_them = as_ranges([*(item.name for item in items), *doubts], names)
        lines.append(f"If so, add {option_text('--items', with_them)}")
        return "\n    ".join(lines)

    def _check_scales(self) -> None:
        scales, table, layout = self.choice.scales, self.table, self.layout
        items = {item.name for scale in scales for item in scale.items}
        if unused := self.book.reverse - items - self.candidates.unwanted:
            raise Stop(f"--reverse names {listed(sorted(unused))}, which is no item. Take it out, or use --items.")
        if self.candidates.are_named:
            stop_at(problem for scale in scales for problem in option_problems(scale.answers, self.group, layout))
        stop_at(problem for s in scales for problem in stray_problems(s.items, table, layout, s.coding))
        if not self.book.scales:
            stop_at(trait_problems(scales[0].answers, table.names))
        stop_at(problem for s in scales for problem in reversal_problems(s.answers, s.name, table.names))
        stop_at(problem for scale in scales for problem in no_trait_problems(scale.answers, scale.name))
        stop_at(problem for scale in scales for problem in order_problems(scale.answers, table, layout, scale.coding))
