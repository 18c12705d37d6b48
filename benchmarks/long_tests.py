"""The default analysis of files with many groups and many items, in which everyone answers every item."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from processes import ITEMDIF, cost_of

from itemdif.data import ItemBank
from itemdif.irt.model import draw_scores

SIZES = ((80, 40), (80, 400), (100, 500), (40, 1000))
PEOPLE_IN_A_GROUP = 300


def write_file(path: Path, n_groups: int, n_items: int) -> None:
    """2PL items. 2% of the pairs of item and group are shifted by 0.5 to 1."""
    rng = np.random.default_rng(1)
    names = tuple(f"q{number}" for number in range(1, n_items + 1))
    a, b = rng.uniform(0.7, 1.8, n_items), rng.normal(0, 0.9, n_items)
    frames = []
    for group, mean in enumerate(rng.normal(0, 0.5, n_groups)):
        shifts = (rng.random(n_items) < 0.02) * rng.uniform(0.5, 1, n_items) * rng.choice([-1, 1], n_items)
        bank = ItemBank(names, ("2PL",) * n_items, a, b + shifts, np.zeros(n_items))
        scores = draw_scores(bank, rng.normal(mean, 1, PEOPLE_IN_A_GROUP), rng)
        frames.append(pd.DataFrame(scores, columns=names).assign(group=f"G{group}"))
    pd.concat(frames).to_csv(path, index=False)


def measure() -> str:
    costs = {}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "responses.csv"
        for size in SIZES:
            write_file(path, *size)
            costs[size] = cost_of(*ITEMDIF, "analyze", path, "--group", "group", "--out", Path(scratch) / str(size))
    rows = [
        f"| {size[0]} | {size[1]:,} | {cost.cpu_seconds:.0f} s | {cost.peak_gb:.2f} GB |"
        for size, cost in costs.items()
    ]
    short, long, table = costs[80, 40], costs[80, 400], "\n".join(rows)
    return f"""## Long tests in many groups

`itemdif analyze` with its defaults, from a simulated CSV file to the report. Each group has
{PEOPLE_IN_A_GROUP} people, who answer every 2PL item. One thread, one run each.

| Groups | Items | CPU time | Peak memory |
|--:|--:|--:|--:|
{table}

At 80 groups, ten times the items cost {long.cpu_seconds / short.cpu_seconds:.1f} times the time and \
{long.peak_gb / short.peak_gb:.1f} times the memory.
"""


if __name__ == "__main__":
    print(measure())
