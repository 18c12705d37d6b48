"""A three-way merge of text, line by line."""

from difflib import SequenceMatcher
from typing import NamedTuple


class _Edit(NamedTuple):
    """The original lines from `start` up to `end` give way to `lines`."""

    start: int
    end: int
    lines: tuple[str, ...]


def merge(original: str, first: str, second: str) -> str | None:
    """`original` with the edits of both versions, or None if they changed the same lines differently."""
    lines = original.splitlines()
    merged: list[str] = []
    done = 0
    for edit in sorted(_edits(lines, first) | _edits(lines, second)):
        if edit.start < done:
            return None
        merged += [*lines[done : edit.start], *edit.lines]
        done = edit.end
    return "\n".join([*merged, *lines[done:]]) + "\n"


def _edits(original: list[str], text: str) -> set[_Edit]:
    lines = text.splitlines()
    steps = SequenceMatcher(a=original, b=lines, autojunk=False).get_opcodes()
    return {_Edit(start, end, tuple(lines[low:high])) for kind, start, end, low, high in steps if kind != "equal"}
