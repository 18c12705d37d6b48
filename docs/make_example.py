"""Rebuilds the example file in the package, and the picture of its report. The picture needs Chromium."""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import itemdif
from itemdif.data import ItemBank
from itemdif.irt.model import draw_scores

GROUPS = {"English": (600, 0.0), "French": (450, 0.2), "Spanish": (450, -0.3)}
TOPICS = ("Number", "Algebra", "Geometry", "Data")
SHIFTS = {("Spanish", "Algebra3"): 1.0, ("Spanish", "Data2"): 0.6, ("French", "Geometry4"): -0.6}


def example() -> pd.DataFrame:
    """Twenty 2PL items, of which three are shifted in one group."""
    rng = np.random.default_rng(1)
    names = tuple(f"{topic}{number}" for topic in TOPICS for number in range(1, 6))
    bank = ItemBank(names, ("2PL",) * 20, rng.uniform(0.8, 2.2, 20), rng.uniform(-1.3, 1, 20), np.zeros(20))
    parts = []
    for group, (size, mean) in GROUPS.items():
        own = replace(bank, b=bank.b + [SHIFTS.get((group, name), 0) for name in names])
        parts.append(
            pd.DataFrame(draw_scores(own, rng.normal(mean, 1, size), rng), columns=names).assign(language=group)
        )
    frame = pd.concat(parts, ignore_index=True)
    return frame.assign(student=frame.index + 1)[["student", "language", *names]]


if __name__ == "__main__":
    example().to_csv(itemdif.example_path(), index=False, lineterminator="\n")
    with tempfile.TemporaryDirectory() as folder:
        report = itemdif.analyze(itemdif.example_path(), group="language").write(folder)
        picture = Path(__file__).resolve().with_name("example-report.png")
        options = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1100,1000"]
        subprocess.run(["chromium", *options, f"--screenshot={picture}", report.as_uri()], check=True)
