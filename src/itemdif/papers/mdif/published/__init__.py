"""Table 1 and the Results of the paper, for reports alone. A p-value of 0 stands for "below .001".

Huang and Ishii (2024), Enhancing Precision in Predicting Magnitude of Differential Item Functioning: An M-DIF
Pretrained Model Approach, doi:10.1177/00131644241279882.
"""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from itemdif.spreadsheet import read_csv


def published(name: str, text: Iterable[str] = ()) -> pd.DataFrame:
    return read_csv(Path(__file__).with_name(f"{name}.csv"), text)
