import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from itemdif.data import ItemBank, Responses
from itemdif.irt.model import draw_scores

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
def ordinal(reference):
    return responses_of(reference("ordinal.csv"), "group")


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


@pytest.fixture(scope="session")
def simulate():
    """Draws a test with the given group sizes. `shifts` maps (group, item) to a shift in difficulty."""

    def draw(seed, sizes=(600, 500, 400), n_items=15, shifts=None, guessing=0, partial_credit=0, impact=0.5):
        rng = np.random.default_rng(seed)
        position = np.arange(n_items)
        guesses, graded = position < guessing, position >= n_items - partial_credit
        models = tuple(np.select([guesses, graded], ["3PL", "GPCM"], "2PL").tolist())
        steps = np.where(graded[:, None], [-0.5, 0.5], [0, np.nan]) if partial_credit else None
        names = tuple(f"i{i}" for i in position)
        bank = ItemBank(names, models, rng.uniform(1, 2, n_items), rng.uniform(-1, 1, n_items), 0.2 * guesses, steps)
        group = np.repeat(np.arange(len(sizes)), sizes)
        shift = np.zeros((len(sizes), n_items))
        for pair, size in (shifts or {}).items():
            shift[pair] = size
        theta = rng.normal(-impact * (group % 2))
        scores = draw_scores(bank, theta[:, None] - shift[group], rng)
        return Responses(scores, group, names, tuple(f"g{g}" for g in range(len(sizes))), models=models)

    return draw
