"""What the user says about a response file, and the sizes that itemdif takes."""

import csv
import shlex
from collections.abc import Iterable, Sequence
from typing import Annotated, Self

from pydantic import BeforeValidator, ValidationInfo, field_serializer, field_validator, model_validator

from itemdif.reading.cells import did_you_mean, key_of, listed, position_of, text_of
from itemdif.reading.options import Flag, Name, Names, Options, flag_name, number, texts_of

MAX_BYTES = 4 * 2**30
MAX_GROUPS = 200
MAX_ITEMS = 1_000
MAX_CELLS = 500_000_000
MAX_SCORE = 10
MIN_ITEMS = 3
MIN_GROUP_SIZE = 20
MIN_CLUSTERS = 5


class Layout(Options):
    """Which column is what, and what the codes mean."""

    group: Annotated[
        tuple[str, ...],
        BeforeValidator(texts_of),
        Flag("COLUMN", "the column that holds each person's group", "repeated"),
    ] = ()
    reference: Annotated[Name, Flag("LABEL", "the group that others are set against (default: the largest)")] = None
    groups: Annotated[Names, Flag("A,B", "compare only these groups", "joined")] = None
    exclude_groups: Annotated[Names, Flag("A,B", "leave these groups out", "joined")] = None
    items: Annotated[
        Names, Flag("A,B,FIRST:LAST", "the item columns (default: those that plainly are items)", "joined")
    ] = None
    exclude: Annotated[Names, Flag("A,B", "columns that are not items", "joined")] = None
    omitted: Annotated[
        Names,
        Flag("CODE,...", "codes for an answer left out, which is scored wrong; `empty` is an empty cell", "joined"),
    ] = None
    missing: Annotated[Names, Flag("CODE,...", "codes for an item not administered, like an empty cell", "joined")] = (
        None
    )
    max_score: Annotated[
        int | None,
        number(f"a whole number from 1 to {MAX_SCORE}", lambda value: value in range(1, MAX_SCORE + 1)),
        Flag("N", "the highest code that is a score, where the file leaves it unclear"),
    ] = None
    weights: Annotated[Name, Flag("COLUMN", "sampling weights")] = None
    cluster: Annotated[Name, Flag("COLUMN", "sampling units, such as schools")] = None
    booklet: Annotated[Name, Flag("COLUMN", "test forms (default: found from the pattern of empty cells)")] = None
    encoding: Annotated[Name, Flag("NAME", "of a text file that is not UTF-8, such as cp1252")] = None
    sheet: Annotated[Name, Flag("NAME", "of a workbook with several tables")] = None

    @field_validator("items", "groups")
    @classmethod
    def _is_not_empty(cls, value: Names, info: ValidationInfo) -> Names:
        if not entries(value):
            raise ValueError(f"{flag_name(info.field_name)} is empty. Give it a value, or leave it out.")
        return value

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        if not self.group:
            raise ValueError("--group must name the column that holds each person's group.")
        if len(self.group) > 1:
            raise ValueError(f"--group is given {len(self.group)} times. Review one column in each run.")
        if self.omitted == "":
            raise ValueError("--omitted names no code. To score empty cells as wrong, write --omitted empty")
        if both := set(map(key_of, entries(self.omitted))) & set(map(key_of, entries(self.missing))):
            raise ValueError(f"{listed(sorted(both))} is in both --omitted and --missing. Give each code one meaning.")
        return self

    @field_serializer("group")
    def _one_group_is_a_name(self, group: tuple[str, ...]) -> str | tuple[str, ...]:
        return group[0] if len(group) == 1 else group


def entries(value: object, known: Sequence[str] = ()) -> list[str]:
    """The entries of a list option. A known name may hold commas; so may any entry in double quotes."""
    if value is None:
        return []
    if not isinstance(value, str):
        return list(texts_of(value))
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
