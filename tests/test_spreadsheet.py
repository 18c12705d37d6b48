import csv

import numpy as np
import pandas as pd

from itemdif.spreadsheet import read_csv, write_csv

NAMES = ["=1+1", " @SUM(A1)", "-2+3", "'=x", "-0.4", "007", "NA", "日本", 'a,"b"', "$a_b$", ""]


def test_no_cell_or_heading_starts_a_formula(tmp_path):
    write_csv(pd.DataFrame({"=name": NAMES[:5], "value": -1.5}), tmp_path / "t.csv")

    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "' @SUM(A1)", "'-2+3", "''=x", "-0.4"]
    assert rows[1][1] == "-1.5"


def test_text_reads_back_as_it_was(tmp_path):
    write_csv(pd.DataFrame({"name": NAMES, "value": np.nan}), tmp_path / "t.csv")

    table = read_csv(tmp_path / "t.csv", text=["name"])
    assert table["name"].tolist() == NAMES
    assert table["value"].isna().all()
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_flags_are_lower_case_and_missing_values_are_empty(tmp_path):
    frame = pd.DataFrame({"flag": [True, False], "maybe": pd.array([True, None]), "n": pd.array([None, 2])})
    write_csv(frame, tmp_path / "t.csv")
    write_csv(frame[:0], tmp_path / "empty.csv")

    assert (tmp_path / "t.csv").read_bytes() == b"flag,maybe,n\ntrue,true,\nfalse,,2\n"
    assert (tmp_path / "empty.csv").read_text() == "flag,maybe,n\n"
