"""What the user says about a response file, and the sizes that itemdif takes."""

import csv
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from itemdif.reading.cells import did_you_mean, listed, position_of, text_of

Names: TypeAlias = str | int | float | Iterable[str | int | float] | None
"""A list, or one text with commas between its entries."""

MAX_BYTES = 4 * 2**30
MAX_GROUPS = 200
MAX_ITEMS = 1_000
MAX_CELLS = 500_000_000
MAX_SCORE = 10
MIN_ITEMS = 3
MIN_GROUP_SIZE = 20
MIN_CLUSTERS = 5


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Which column is what, and what the codes mean. The fields are the command's options."""

    group: str
    reference: str | int | None = None
    groups: Names = None
    exclude_groups: Names = None
    items: Names = None
    exclude: Names = None
    omitted: Names = None
    missing: Names = None
    max_score: int | None = None
    weights: str | None = None
    cluster: str | None = None
    booklet: str | None = None
    encoding: str | None = None
    sheet: str | None = None


def entries(value: Names, known: Sequence[str] = ()) -> list[str]:
    """The entries of a list option. A known name may hold commas; so may any entry in double quotes."""
    if value is None:
        return []
    if not isinstance(value, str):
        return [text_of(entry) for entry in (value if isinstance(value, Iterable) else [value])]
    parts = next(csv.reader([text_of(value)], skipinitialspace=True), [])
    found = []
    while parts:
        spans = range(min(len(parts), 5), 1, -1) if any("," in name for name in known) else ()
        span = next((n for n in spans if position_of(", ".join(parts[:n]), known) is not None), 1)
        found.append(text_of(", ".join(parts[:span])))
        parts = parts[span:]
    return [entry for entry in found if entry]


def select(option: str, value: Names, names: Sequence[str], kind: str, problems: list[str]) -> dict[str, bool]:
    """The names that a list such as A,B,FIRST:LAST picks, in the file's order, and whether each was spelled out."""
    picked: dict[int, bool] = {}
    for entry in entries(value, names):
        if (at := position_of(entry, names)) is not None:
            picked[at] = True
            continue
        cuts = [(entry[:at], entry[at + 1 :]) for at, letter in enumerate(entry) if letter == ":"]
        for first, last in cuts:
            start, stop = position_of(first, names), position_of(last, names)
            if start is not None and stop is not None:
                picked = dict.fromkeys(range(min(start, stop), max(start, stop) + 1), False) | picked
                break
        else:
            unknown = [end for end in cuts[0] if position_of(end, names) is None] if cuts else [entry]
            problems.extend(no_such(option, kind, name, names) for name in unknown)
    return {names[at]: picked[at] for at in sorted(picked)}


def no_such(option: str, kind: str, name: str, names: Sequence[str]) -> str:
    return f'{option}: there is no {kind} "{name}".{did_you_mean(name, names)} The {kind}s are {listed(names, 20)}.'


def option_text(option: str, values: Iterable[str]) -> str:
    """An option that can be pasted into a shell."""
    text = ",".join('"{}"'.format(value.replace('"', '""')) if {",", '"'} & set(value) else value for value in values)
    return f"{option}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def as_ranges(chosen: Iterable[str], names: Sequence[str]) -> list[str]:
    """The shortest list of names and FIRST:LAST ranges that picks `chosen`."""
    wanted = set(chosen)
    runs: list[list[str]] = [[]]
    for name in names:
        if name in wanted:
            runs[-1].append(name)
        else:
            runs.append([])
    return [entry for run in runs for entry in ([f"{run[0]}:{run[-1]}"] if len(run) > 2 else run)]
