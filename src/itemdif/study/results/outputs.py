"""Writes and sets aside the files that are made from the raw rows, and never loses one that a user made or edited.

Each step records the files that it wrote, with their checksums. Only a file that still matches is ever deleted.
"""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from itemdif.files import checksum

DESCRIPTION = "study.json"
OUTDATED = "outdated"
KEPT = "kept"
"""Where a user's file goes if a new output needs its place."""
_STAND_IN = ".stand-in"
"""In a step's record, a file that never exists, so that the step counts as having lost one."""

STEPS = ("summarize", "train", "export", "score", "render")
_FORMAT_1_OUTPUTS = ("*.csv", "report.html", "tables/*", "figures/*", "model/*", "release/*", "data/**/*")


@contextmanager
def writing(folder: Path, step: str) -> Iterator[Path]:
    """An empty folder for the step's files. If the step succeeds, they take the place of its earlier ones."""
    staging = folder / f".{step}.partial"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
        names = sorted(path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file())
        _delete(folder, step)
        # The record comes first, so that a run killed here leaves no file that would pass for a user's.
        _record(folder, step).parent.mkdir(exist_ok=True)
        _record(folder, step).write_text(json.dumps({name: checksum(staging / name) for name in names}, indent=1))
        for name in names:
            _move(staging / name, folder, name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def lost_a_file(folder: Path, step: str) -> bool:
    return not all((folder / name).exists() for name in _written(folder, step))


@contextmanager
def standing_in(folder: Path, step: str) -> Iterator[None]:
    """Around a step that is run in a lesser form. Its proper files go to kept/, and the next run makes them again."""
    if _STAND_IN not in _written(folder, step):
        for name in _unedited(folder, step):
            _keep(folder, name)
    yield
    _record(folder, step).write_text(json.dumps(_written(folder, step) | {_STAND_IN: ""}, indent=1))


def has_results(folder: Path) -> bool:
    return any(_written(folder, step) for step in STEPS if step != "train")


def set_aside(folder: Path, steps: Iterable[str]) -> None:
    """Move the description and the files of `steps` to outdated/, in place of what an earlier run put there."""
    outdated = folder / OUTDATED
    for step in STEPS:
        _delete(outdated, step)
    outdated.mkdir(exist_ok=True)
    for step in steps:
        for name in _unedited(folder, step):
            _move(folder / name, outdated, name)
        if _record(folder, step).exists():
            _record(outdated, step).parent.mkdir(exist_ok=True)
            _record(folder, step).replace(_record(outdated, step))
    if (folder / DESCRIPTION).exists():
        (folder / DESCRIPTION).replace(outdated / DESCRIPTION)


def set_aside_format_1(folder: Path) -> None:
    """That format kept no record of its files. So all that could be results are moved, and none is ever deleted."""
    for pattern in _FORMAT_1_OUTPUTS:
        for path in [path for path in folder.glob(pattern) if path.is_file()]:
            _move(path, folder / OUTDATED, path.relative_to(folder).as_posix())


def _record(folder: Path, step: str) -> Path:
    return folder / ".written" / f"{step}.json"


def _written(folder: Path, step: str) -> dict[str, str]:
    try:
        checksums: dict[str, str] = json.loads(_record(folder, step).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    # A folder may come from someone else, and its record must not reach outside it.
    return {name: digest for name, digest in checksums.items() if _is_inside(name)}


def _is_inside(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts


def _unedited(folder: Path, step: str) -> list[str]:
    """The step's files that are as it left them. An edited one goes to kept/, so it cannot pass for a new result."""
    names = []
    for name, digest in _written(folder, step).items():
        if (folder / name).is_file():
            if checksum(folder / name) == digest:
                names.append(name)
            else:
                _keep(folder, name)
    return names


def _delete(folder: Path, step: str) -> None:
    for name in _unedited(folder, step):
        (folder / name).unlink()
    _record(folder, step).unlink(missing_ok=True)


def _move(path: Path, folder: Path, name: str) -> None:
    place = folder / name
    if place.exists() and checksum(place) != checksum(path):
        _keep(folder, name)
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, place)


def _keep(folder: Path, name: str) -> None:
    first = folder / KEPT / name
    others = (first.with_stem(f"{first.stem} ({number})") for number in count(2))
    place = next(path for path in others if not path.exists()) if first.exists() else first
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(folder / name, place)
