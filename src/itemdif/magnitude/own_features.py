"""Joins the columns of a user's feature function to the built-in ones, for training and for users' data alike."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.errors import InputError
from itemdif.plugins import Call

_KEYS = ("item", "group")
_OF_THE_STUDY = ("cell", "replication", "group_name", "has_dif", "b_shift", "a_shift", "n_groups")
"""The columns that a study sets beside the features. They hold the truth, so no model may learn from them."""


def with_own_features(built_in: Mapping[str, Array], own: Call, analysis: Analysis) -> dict[str, Array]:
    """A row for each row that `own` returns: the built-in columns of its item and group, and then its own."""
    columns = _checked(own(analysis), own.function.name, built_in)
    row_of = np.full(analysis.responses.answered.shape, -1)
    row_of[built_in["group"], built_in["item"]] = np.arange(len(built_in["item"]))
    rows = row_of[columns["group"], columns["item"]]
    # A pair without built-in features has row -1, so it takes the NaN that is added at the end.
    joined = {name: np.append(values, np.nan)[rows] for name, values in built_in.items()}
    return joined | columns


def own_columns(columns: Iterable[str], built_in: Collection[str]) -> list[str]:
    """Of the numeric columns of a study's rows, those that a user's function added."""
    return [name for name in columns if name not in (*_KEYS, *_OF_THE_STUDY, *built_in)]


def _checked(given: object, function: str, built_in: Collection[str]) -> dict[str, Array]:
    if not hasattr(given, "items"):
        raise InputError(f"The features {function}: it returned a {type(given).__name__}. Return columns by name.")
    columns = {str(name): np.asarray(values) for name, values in given.items()}
    for key in _KEYS:
        if key not in columns or columns[key].dtype.kind not in "iu":
            raise InputError(f"The features {function}: return a column {key!r} of positions, which count from 0.")
    for name, values in columns.items():
        if values.shape != columns["item"].shape:
            raise InputError(
                f"The features {function}: {name} has {values.size} values for {len(columns['item'])} rows."
            )
        if not name.isidentifier() or (name in _OF_THE_STUDY and name not in built_in):
            raise InputError(f"The features {function}: a column cannot be named {name!r}. Rename it.")
        if values.dtype.kind in "fb":
            # XGBoost takes NaN as missing, and refuses infinity.
            columns[name] = np.where(np.isinf(values), np.nan, values.astype(float))
    return columns
