"""The steps that train, score and export a study's magnitude model, whatever its kind.

Kind K is the module `study/K_model.py`. It has `train(study) -> Model` and `score(study, model)`, which gives tables by
name, `models` and `conditions` among them. Its optional RELEASED names the boosters that are worth shipping.
"""

import json
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from itemdif.errors import ConfigError
from itemdif.magnitude.store import Model
from itemdif.spreadsheet import write_csv
from itemdif.study.magnitude_settings import MagnitudeSettings
from itemdif.study.plan import Study
from itemdif.study.rows import Rows, join


def train(study: Study) -> None:
    """Write model/, with every booster."""
    _kind(study).train(study).save(study.folder / "model")


def score(study: Study) -> None:
    """Write the summary tables, and release/: the model as it would ship, with its errors on its card."""
    kind, model = _kind(study), Model.load(study.folder / "model")
    tables = kind.score(study, model)
    for name, table in tables.items():
        write_csv(table, study.folder / f"{name}.csv", digits=6)
    boosters = {name: model.boosters[name] for name in getattr(kind, "RELEASED", model.boosters)}
    errors = tables["models"][~tables["models"]["model"].isin(model.boosters.keys() - boosters.keys())]
    card = {
        "rebuild": f"itemdif run {study.name}",
        "rebuilt_in": (study.folder / "release").as_posix(),
        **model.card,
        "validation": json.loads(errors.to_json(orient="records", double_precision=4)),
        "study": study.settings.model_dump(mode="json", exclude_unset=True, exclude={"report", "resources"}),
    }
    Model(boosters, card).save(study.folder / "release")


def export(study: Study) -> None:
    """Write data/: a CSV file of item-level rows for each grid, and the factor values of their `cell` column."""
    folder = study.folder / "data"
    (folder / "items").mkdir(parents=True, exist_ok=True)
    cells = [{"cell": at, "grid": cell.grid, **cell.labels} for at, cell in enumerate(study.cells)]
    write_csv(pd.DataFrame(cells), folder / "cells.csv")
    for number, grid in enumerate(feature_grids(study), 1):
        columns = {
            # Single precision is what XGBoost reads.
            name: pa.array(column.astype(np.float32) if column.dtype.kind == "f" else column, from_pandas=True)
            for name, column in read_grids(study, [grid]).items()
        }
        name = grid if grid.replace("-", "_").isidentifier() else f"grid {number}"
        pyarrow.csv.write_csv(pa.table(columns), folder / "items" / f"{name}.csv")


def settings_of(study: Study) -> MagnitudeSettings:
    if study.settings.magnitude is None:
        raise ConfigError(f"{study.path.name} has no magnitude section, so there is no model to train.")
    return study.settings.magnitude


def feature_grids(study: Study) -> list[str]:
    return [grid for grid, cells in study.grids.items() if any(study.suites[s].features for s in cells[0].suites)]


def read_grids(study: Study, grids: Iterable[str]) -> Rows:
    """The numeric columns of the grids' feature rows, and `cell`, each row's position in `study.cells`.

    Cells come in the order of their seeds, so the order of the levels in the study file changes no tree.
    """
    wanted = set(grids)
    parts = []
    for at, cell in sorted(enumerate(study.cells), key=lambda entry: entry[1].seed):
        for suite in cell.suites if cell.grid in wanted else ():
            if study.suites[suite].features:
                rows = {name: column for name, column in study.read(cell, suite).items() if column.dtype != object}
                parts.append({"cell": np.full(len(rows["item"]), at), **rows})
    return join(parts)


def _kind(study: Study) -> ModuleType:
    return import_module(f"itemdif.study.{settings_of(study).kind}_model")
