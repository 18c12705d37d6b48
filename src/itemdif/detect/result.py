"""What a detector returns: evidence, never a verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.special import chdtrc

from itemdif.data import Array

ALL_GROUPS = -1
"""The `group` of a test over all groups, and of nothing else."""

NOT_ADMINISTERED = "not administered"


@dataclass(frozen=True, eq=False)
class DetectorResult:
    """Rows of evidence as equally long arrays. Build them with `of` or `from_chi2`, and combine them with `join`."""

    item: Array
    """Positions in `Responses.items`."""
    group: Array
    """Positions in `Responses.groups`, or ALL_GROUPS."""
    test: Array
    """uniform, nonuniform or any."""
    statistic: Array
    df: Array
    p_value: Array
    effect: Array
    lower: Array
    """With `upper`, the interval of an `effect` that estimates the shift in difficulty."""
    upper: Array
    cutoff: Array
    """The value that `statistic` must pass, where the detector derives one from the data."""
    status: Array
    """ok, anchor or failed."""
    reason: Array

    @classmethod
    def of(
        cls,
        test: str,
        *,
        studied: Array | None = None,
        first_group: int = 0,
        failure: Any = "the data allow no test of this item",
        note: Any = "",
        **values: Any,
    ) -> "DetectorResult":
        """Rows from `values`, which are any of the numeric fields, broadcast against each other.

        Values shaped (items,) are tests over all groups. Values shaped (groups, items) give a row for each group
        from `first_group` on: pass 1 with one row for each focal group. Items outside the mask `studied` are anchors.
        A row with neither a statistic nor an effect has failed. `failure` is its reason, and `note` the reason of a
        row that has not; each is a string or an array of strings.
        """
        shape = np.broadcast_shapes(*(np.shape(value) for value in values.values()))
        index = np.indices(shape).reshape(len(shape), -1)
        item = index[-1]
        group = index[0] + first_group if len(shape) == 2 else np.full(len(item), ALL_GROUPS)

        def column(value: Any, dtype: type) -> Array:
            rows: Array = np.empty(shape, dtype)
            rows[...] = value
            return rows.ravel()

        numbers = {name: column(value, float) for name, value in (dict.fromkeys(_NUMBERS, np.nan) | values).items()}
        anchor = np.zeros(len(item), bool) if studied is None else ~studied[item]
        failed = np.isnan(numbers["statistic"]) & np.isnan(numbers["effect"]) & ~anchor
        for rows in numbers.values():
            rows[anchor | failed] = np.nan
        reason = np.where(failed, column(failure, object), column(note, object))
        reason[anchor] = ""
        return cls(item, group, column(test, object), **numbers, status=_STATUSES[anchor + 2 * failed], reason=reason)

    @classmethod
    def from_chi2(cls, test: str, chi2: Array, df: Any, **options: Any) -> "DetectorResult":
        """Rows of χ² tests with their p-values. NaN marks a test that is not possible. `options` go to `of`."""
        return cls.of(test, statistic=chi2, df=df, p_value=chdtrc(df, chi2), **options)

    @classmethod
    def failed(cls, n_items: int, reason: str) -> "DetectorResult":
        """A failed row for every item, from a detector that could not run at all."""
        return cls.of("any", statistic=np.full(n_items, np.nan), failure=reason)

    @classmethod
    def join(cls, results: Iterable["DetectorResult"]) -> "DetectorResult":
        parts = [result.columns() for result in results]
        return cls(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})

    def columns(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def rows(self, mask: Array) -> "DetectorResult":
        return replace(self, **{name: column[mask] for name, column in self.columns().items()})


_NUMBERS = ("statistic", "df", "p_value", "effect", "lower", "upper", "cutoff")
_STATUSES = np.array(["ok", "anchor", "failed"], object)
