"""The papers' printed results. README.md gives their sources."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from itemdif.spreadsheet import read_csv


def published(name: str, text: Iterable[str] = ()) -> pd.DataFrame:
    return read_csv(Path(__file__).with_name(f"{name}.csv"), text)
