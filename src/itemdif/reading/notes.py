"""Says how a scale's answers were scored, for the terminal and the report."""

import re
from collections.abc import Iterator
from typing import Literal

from itemdif.reading.cells import is_blank, key_of, listed, text_of
from itemdif.reading.items import ItemSet
from itemdif.reading.layout import Layout, entries, option_text
from itemdif.reading.scoring import Scored

_WEIGHT_NAME = re.compile(r"weight|wgt|^w_|^wt$", re.IGNORECASE)


def kind_of(scale: ItemSet, layout: Layout) -> Literal["exam", "questionnaire"]:
    """An exam has right answers. A questionnaire has levels, a rating scale or items that are worded in reverse."""
    if layout.kind != "auto":
        return layout.kind
    items = scale.items
    if any(item.key is not None or item.cells.column.full_marks for item in items):
        return "exam"
    has_three_codes_from_one = scale.coding.lowest == 1 and all(item.top > 1 for item in items)
    is_rated = scale.coding.highest is not None or has_three_codes_from_one or layout.levels is not None
    in_words = all({"yes", "y"} & set(map(key_of, item.cells.column.labels)) for item in items)
    return "questionnaire" if is_rated or in_words or any(item.is_reversed for item in items) else "exam"


def scoring_notes(scale: ItemSet, layout: Layout) -> Iterator[str]:
    items, coding = scale.items, scale.coding
    if coding.highest is not None:
        yield f"The answers run from {coding.lowest} to {layout.max_score or coding.highest}."
    elif coding.lowest and any(item.top > 1 for item in items):
        yield "The items are coded 1/2 and so on: 1 is the lowest score."
    elif coding.lowest:
        yield "The items are coded 1/2: 1 is scored 0 (wrong) and 2 is scored 1 (right)."
    if marked := [item for item in items if not item.cells.ranks and item.points[1] - item.points[0] != 1]:
        marks = ", ".join(map(text_of, marked[0].points))
        names = listed((item.name for item in marked), 4)
        yield f"The marks of {names}, such as {marks}, are read as steps in order, whatever their size."
    if keyed := [item for item in items if item.key is not None]:
        yield from _key_notes(keyed, layout)
    if turned := [item.name for item in items if item.is_reversed]:
        yield f"Reversed: {listed(turned, 20)}."
    if scale.answers.is_tailored:
        yield "Abler people were given harder items, as in an adaptive test, so the items' keys could not be checked."
    yield from _code_notes(items, layout)


def _key_notes(keyed: list[Scored], layout: Layout) -> Iterator[str]:
    ends = f'"{keyed[0].key}" for "{keyed[0].name}" to "{keyed[-1].key}" for "{keyed[-1].name}"'
    yield f"{len(keyed)} items are scored by the key, from {ends}. Any other option is wrong."
    empty = sum(int(item.cells.column.counts[item.cells.absent].sum()) for item in keyed)
    if empty and layout.omitted is None and layout.missing is None and layout.long is None:
        yield f"{empty:,} empty cells count as not administered. To score them wrong, add --omitted empty"


def _code_notes(items: list[Scored], layout: Layout) -> Iterator[str]:
    omitted = missing = 0
    for item in items:
        column = item.cells.column
        omitted += int(column.counts[item.cells.omitted].sum())
        missing += int(column.counts[item.cells.absent & [not is_blank(text) for text in column.labels]].sum())
    for option, codes, count, meaning in (
        ("--omitted", entries(layout.omitted), omitted, "scored wrong"),
        ("--missing", entries(layout.missing), missing, "not administered"),
    ):
        if codes and (count or not all(map(is_blank, codes))):
            yield f"{count:,} cells coded {listed(codes)} are {meaning} ({option})."


def weight_notes(columns_left_out: dict[str, str], layout: Layout) -> list[str]:
    unused = [name for name in columns_left_out if _WEIGHT_NAME.search(name)]
    if layout.weights is not None or not unused:
        return []
    return [f"The analysis is unweighted. To use the weights, add {option_text('--weights', unused[:1])}"]
