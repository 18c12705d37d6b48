"""`itemdif.analyze`: from a file or a DataFrame to verdicts, tables and a report."""

import hashlib
import platform
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import pandas as pd

from itemdif.report.analysis import analysis_report
from itemdif.report.analysis_text import headline
from itemdif.review.findings import Findings, Progress, review
from itemdif.review.folder import checksum, write_folder
from itemdif.review.settings import Settings
from itemdif.spreadsheet import write_csv

_PACKAGES = ("itemdif", "numpy", "scipy", "pandas", "xgboost", "xgboost-cpu")


@dataclass(frozen=True, eq=False, repr=False)
class Result(Findings):
    """The DataFrames `items`, `statistics` and `magnitudes`, with `reliability` after `split_half=True`.

    `account` says what was left out and why, and `warnings` what to know before trusting the verdicts.
    """

    sha256: str = ""

    def write(self, folder: str | Path) -> Path:
        """Write the CSV files, report.html and run.json, and return the report's path.

        Raises InputError, and writes nothing, if that would replace a file that itemdif did not write.
        """
        folder = Path(folder).expanduser()
        page = analysis_report(self, version("itemdif"))
        writers: dict[str, Callable[[Path], Any]] = {
            name: partial(write_csv, getattr(self, Path(name).stem)) for name in output_names(self.settings)[:-1]
        }
        writers["report.html"] = lambda path: path.write_text(page, "utf-8", newline="")
        write_folder(folder, writers, self._record())
        return folder / "report.html"

    def __repr__(self) -> str:
        return " ".join([f"itemdif.Result: {headline(self)}", *self.warnings])

    def _record(self) -> dict[str, Any]:
        settings = self.settings.model_dump(mode="json")
        versions = {"python": platform.python_version()}
        for package in _PACKAGES:
            with suppress(PackageNotFoundError):
                versions[package] = version(package)
        account = self.account
        return {
            "input": {"name": account.source, "sha256": self.sha256, "rows": account.records},
            "settings": settings | {"reference": self.responses.groups[0]},
            "versions": versions,
            "verdicts_from": self.deciding,
            "groups": dict(zip(self.responses.groups, self.responses.group_sizes.tolist(), strict=True)),
            "models": self.scale and dict(zip(self.responses.items, self.scale.models, strict=True)),
            "anchors": self.anchors
            and [n for n, a in zip(self.responses.items, self.anchors.trusted, strict=True) if a],
            "left_out": {
                kind: getattr(account, f"{kind}_left_out") for kind in ("columns", "items", "groups", "people")
            },
            "notes": account.notes,
            "warnings": self.warnings,
        }


def analyze(
    data: str | Path | pd.DataFrame,
    group: str | list[str] | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Test every item of a response file for DIF between the groups in the column `group`.

    `progress` is called with the name of each step. Bad input raises `itemdif.InputError`. The `options` are those of
    `itemdif analyze`, with underscores. A list may be a Python list or one text with commas.
    """
    settings = Settings(group=group, **options)
    data = Path(data).expanduser() if isinstance(data, str) else data
    findings = review(data, settings, progress or (lambda step: None))
    if isinstance(data, Path):
        sha256 = checksum(data)
    else:
        responses = findings.responses
        parts = (responses.scores, responses.group, responses.unit_weights)
        sha256 = hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()
    return Result(**vars(findings), sha256=sha256)


analyze.__doc__ = "\n    ".join([analyze.__doc__ or "", *(f"{n}: {flag.help}" for n, flag in Settings.flags().items())])


def output_names(settings: Settings) -> list[str]:
    """The files that a run with these settings writes beside run.json. The report is last."""
    return ["items.csv", "statistics.csv", "magnitudes.csv", *["reliability.csv"] * settings.split_half, "report.html"]


def example_path() -> Path:
    """A small simulated response file, with groups in the column `language`."""
    return Path(__file__).with_name("example.csv")
