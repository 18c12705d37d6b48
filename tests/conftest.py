import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from itemdif.data import Responses

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "tests" / "reference"
SHARED = ROOT.parent / "shared"


def responses_of(frame, group):
    codes, labels = pd.factorize(frame[group])
    items = frame.drop(columns=group)
    return Responses(items.to_numpy(np.int8), codes, tuple(items), tuple(map(str, labels)))


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def reference():
    """Reads a table of R's values."""
    return lambda name: pd.read_csv(REFERENCE / name)


@pytest.fixture(scope="session")
def shared():
    """Finds a real data file, whose licence keeps it out of the project, or skips the test."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"../shared/{name} is absent")
        return SHARED / name

    return find


@pytest.fixture(scope="session")
def five_groups(reference):
    return responses_of(reference("five_groups.csv"), "group")


@pytest.fixture(scope="session")
def two_groups(reference):
    return responses_of(reference("two_groups.csv"), "group")


@pytest.fixture(scope="session")
def australia_taiwan(shared):
    frame = pd.read_csv(shared("data/timss2011_aus_twn.csv"))
    return responses_of(frame.drop(columns=["ITSEX", "IDBOOK"]), "IDCNTRY")


@pytest.fixture(scope="session")
def timss_models():
    with open(ROOT / "config" / "timss2019_items.csv", newline="") as file:
        return tuple(row["model"] for row in csv.DictReader(file))
