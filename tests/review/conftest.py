from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from itemdif.data import ItemBank
from itemdif.irt.model import draw_scores


@pytest.fixture(scope="session")
def simulate():
    """Draws 2PL answers to q1, q2, ... `shift` and `stretch` map (group, item number) to a change in b or a."""

    def draw(sizes, n_items=12, shift=None, stretch=None, seed=0):
        rng = np.random.default_rng(seed)
        numbers = range(1, n_items + 1)
        names = tuple(f"q{number}" for number in numbers)
        a, b = np.resize([1.4, 1.0, 1.8], n_items), np.resize([0, -1, 0.5, -0.5, 1], n_items)
        bank = ItemBank(names, ("2PL",) * n_items, a, b, np.zeros(n_items))
        parts = []
        for at, (group, size) in enumerate(sizes.items()):
            own = replace(
                bank,
                a=a * [(stretch or {}).get((group, number), 1) for number in numbers],
                b=b + [(shift or {}).get((group, number), 0) for number in numbers],
            )
            scores = draw_scores(own, rng.normal(-0.2 * (at % 3), 1, size), rng)
            parts.append(pd.DataFrame(scores, columns=names).assign(group=group))
        return pd.concat(parts, ignore_index=True)

    return draw


@pytest.fixture(scope="session")
def verbal(shared):
    return pd.read_csv(shared("data/verbal.csv"))
