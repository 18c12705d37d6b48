"""Tables 1 to 5 of the paper, for reports alone.

Chen Kaptur and Zhang (2024), Evaluating Four Methods for Detecting Differential Item Functioning in Large-Scale
Assessments with More Than Two Groups, arXiv:2408.11922.
"""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from itemdif.spreadsheet import read_csv


def published(name: str, text: Iterable[str] = ()) -> pd.DataFrame:
    return read_csv(Path(__file__).with_name(f"{name}.csv"), text)
