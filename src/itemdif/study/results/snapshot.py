"""Copies a finished study's tables and figures to the folder that is kept under version control."""

import shutil
from pathlib import Path

_KEPT = ("*.csv", "tables/*.csv", "figures/*.png")


def snapshot(folder: Path) -> None:
    """Item-level rows are in other subfolders, and stay out."""
    copy = folder.parent / "snapshot" / folder.name
    for pattern in _KEPT:
        for old in copy.glob(pattern):
            old.unlink()
        for file in folder.glob(pattern):
            place = copy / file.relative_to(folder)
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, place)
