"""Copies a finished study's tables, figures and report to the folder that is kept under version control."""

import base64
import shutil
from pathlib import Path
from urllib.parse import quote

_KEPT = ("*.csv", "tables/*.csv", "figures/*.png")
_TOO_LARGE = ("paired.csv",)
_PAGE = "report.html"


def snapshot(folder: Path) -> None:
    """Item-level rows are in other subfolders, and stay out."""
    copy = folder.parent / "snapshot" / folder.name
    copy.mkdir(parents=True, exist_ok=True)
    for pattern in _KEPT:
        for old in copy.glob(pattern):
            old.unlink()
        for file in folder.glob(pattern):
            place = copy / file.relative_to(folder)
            if place.relative_to(copy).as_posix() not in _TOO_LARGE:
                place.parent.mkdir(exist_ok=True)
                shutil.copyfile(file, place)
    (copy / _PAGE).write_text(_with_figures_beside_it(folder), "utf-8")


def _with_figures_beside_it(folder: Path) -> str:
    """The page, which then holds the captions and no second copy of each figure."""
    page = (folder / _PAGE).read_text("utf-8").replace("img-src data:", "img-src data: 'self' file:", 1)
    for file in sorted(folder.glob("figures/*.png")):
        embedded = f"data:image/png;base64,{base64.b64encode(file.read_bytes()).decode()}"
        page = page.replace(embedded, f"figures/{quote(file.name)}")
    return page
