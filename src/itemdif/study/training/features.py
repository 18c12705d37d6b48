"""The feature rows of a study's grids, as a model reads them."""

from collections.abc import Iterable

import numpy as np

from itemdif.errors import ConfigError
from itemdif.study.config.magnitude import MagnitudeSettings
from itemdif.study.results.rows import Rows, join
from itemdif.study.results.study import Study


def settings_of(study: Study) -> MagnitudeSettings:
    if study.settings.magnitude is None:
        raise ConfigError(f"The study {study.name} has no magnitude section, so there is no model to train.")
    return study.settings.magnitude


def feature_grids(study: Study) -> list[str]:
    with_features = {name for name, suite in study.suites.items() if suite.gives_features}
    return [grid for grid, cells in study.grids.items() if with_features.intersection(cells[0].suites)]


def read_grids(study: Study, grids: Iterable[str]) -> Rows:
    """The numeric columns that the grids' feature rows share, and `cell`, each row's position in `study.cells`.

    Cells come in the order of their seeds, so the order of the levels in the study file changes no tree.
    """
    wanted = set(grids)
    parts = []
    for at, cell in sorted(enumerate(study.cells), key=lambda entry: entry[1].seed):
        for suite in cell.suites:
            if cell.grid in wanted and study.suites[suite].gives_features:
                rows = {name: column for name, column in study.read(cell, suite).items() if column.dtype != object}
                parts.append({"cell": np.full(len(rows["item"]), at), **rows})
    shared = [name for name in parts[0] if all(name in part for part in parts)]
    return join([{name: part[name] for name in shared} for part in parts])
