"""Rebuild a shipped magnitude model with the command on its card, and check that it predicts the same.

Usage: python benchmarks/rebuild_model.py NAME FOLDER. The study runs in FOLDER, and reuses any results there.
"""

import shlex
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np

from itemdif.magnitude.store import Model, shipped
from itemdif.study.load import load_study
from itemdif.study.project import find_study
from itemdif.study.training.features import feature_grids, read_grids


def main(name: str, folder: str) -> None:
    model = shipped(name)
    program, *arguments = shlex.split(model.card["rebuild"])
    Path(folder).mkdir(parents=True, exist_ok=True)
    with chdir(folder):
        subprocess.run([Path(sys.executable).with_name(program), *arguments], check=True)
        rebuilt = Model.load(Path(model.card["rebuilt_in"]))
        study = load_study(find_study(arguments[-1], Path.cwd()))
        rows = read_grids(study, feature_grids(study))
    gap = max(np.abs(model.predict(booster, rows) - rebuilt.predict(booster, rows)).max() for booster in model.boosters)
    changed = [key for key in model.card | rebuilt.card if model.card.get(key) != rebuilt.card.get(key)]
    print(f"Largest difference in {len(rows['item']):,} predictions: {gap:g}")
    print(f"Changed on the card: {', '.join(changed) or 'nothing'}")
    sys.exit(bool(gap or changed))


if __name__ == "__main__":
    main(*sys.argv[1:])
