"""Turns the data frame that an R function returned into a `DetectorResult`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from itemdif.data import Array, Responses
from itemdif.detect.result import ALL_GROUPS, DetectorResult
from itemdif.errors import DetectorError, hint

_EVIDENCE = ("p_value", "statistic", "effect")
_NUMBERS = (*_EVIDENCE, "df", "lower", "upper", "cutoff")
_TEXTS = ("item", "group", "test", "reason")
COLUMNS = (*_TEXTS, *_NUMBERS)
_NO_ROW, _NO_VALUE = "the method returned no row for this item", "the method returned NA for this item"


def rows_of(returned: Mapping[str, Any], responses: Responses, studied: Array, trusted: Array) -> DetectorResult:
    """An item without a row is an anchor if it is `trusted`, and has otherwise failed."""
    columns = _checked_columns(returned)
    item = _positions(columns["item"], responses.items, "item")
    has_row = np.isin(np.arange(responses.n_items), item)
    studied = studied & (has_row | ~trusted)
    if not len(item):
        return DetectorResult.of("any", p_value=np.full(responses.n_items, np.nan), studied=studied, failure=_NO_ROW)

    group = np.full(len(item), ALL_GROUPS)
    has_group = columns["group"] != ""
    group[has_group] = _positions(columns["group"][has_group], responses.groups, "group")
    test = np.where(columns["test"] == "", "any", columns["test"])
    parts = []
    for name, by_group in dict.fromkeys(zip(test.tolist(), has_group.tolist(), strict=True)):
        rows = (test == name) & (has_group == by_group)
        of_test = {column: values[rows] for column, values in columns.items()}
        parts.append(_one_test(name, of_test, item[rows], group[rows], responses, studied))
    return DetectorResult.join(parts)


def _one_test(
    test: str, columns: Mapping[str, Array], item: Array, group: Array, responses: Responses, studied: Array
) -> DetectorResult:
    """The rows are all of single groups, or all over all groups."""
    by_group = group[0] != ALL_GROUPS
    first_group = 0 if (group == 0).any() else 1
    shape = (responses.n_groups - first_group, responses.n_items) if by_group else (responses.n_items,)
    place = (group - first_group) * responses.n_items + item if by_group else item
    repeated = np.bincount(place)[place] > 1
    if repeated.any():
        name = responses.items[item[repeated][0]]
        raise DetectorError(f"it returned several rows for {name}. Tell them apart by a column `test` or `group`.")

    def table(values: Array, otherwise: Any) -> Array:
        filled = np.full(shape, otherwise, values.dtype)
        filled.flat[place] = values
        return filled

    numbers: dict[str, Any] = {name: table(columns[name], np.nan) for name in _NUMBERS if name in columns}
    reason = columns["reason"]
    failure, note = table(np.where(reason == "", _NO_VALUE, reason), _NO_ROW), table(reason, "")
    return DetectorResult.of(test, studied=studied, first_group=first_group, failure=failure, note=note, **numbers)


def _checked_columns(returned: Mapping[str, Any]) -> dict[str, Array]:
    """Equally long arrays, with every column of text."""
    wanted = "Return data.frame(item, p_value)"
    if "class" in returned:
        raise DetectorError(f"it returned an object of class {returned['class'][0]}. {wanted}.")
    given = {name: values for name, values in returned["columns"].items() if values is not None}
    if "item" not in given or not given.keys() & set(_EVIDENCE):
        found = ", ".join(returned["names"]) or "none"
        raise DetectorError(f"its columns are {found}. {wanted}, or a statistic or an effect in place of p_value.")
    n_rows = len(given["item"])
    columns = {name: np.full(n_rows, "", object) for name in _TEXTS}
    for name, values in given.items():
        if len(values) != n_rows:
            raise DetectorError(f"its column {name} has {len(values)} values for {n_rows} rows. {wanted}.")
        is_text = isinstance(values, list)
        if is_text and name in _NUMBERS:
            raise DetectorError(f"its column {name} holds text. Make it numbers.")
        if is_text or name in _NUMBERS:
            columns[name] = np.array(values, object if is_text else float)
        elif not np.isnan(values).all():  # A column of NA alone has no type.
            raise DetectorError(f"its column {name} holds numbers. Give names, as in colnames(scores).")
    return columns


def _positions(names: Array, known: Sequence[str], what: str) -> Array:
    position = {name: at for at, name in enumerate(known)}
    for name in names:
        if name not in position:
            raise DetectorError(
                f'it returned the {what} "{name}", which the data lack. {hint(name, known)} '
                "R's data.frame() alters names unless it has check.names = FALSE."
            )
    return np.array([position[name] for name in names], np.intp)
