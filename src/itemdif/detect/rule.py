"""The `Rule` record. It is apart from decide.py, which applies it, so that an edit there reruns no simulation."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from itemdif.detect.result import Test

Adjustment: TypeAlias = Literal["none", "groups", "holm", "bh"]


@dataclass(frozen=True)
class Rule:
    """Which rows of a detector decide, and how. An item is flagged if any of its deciding rows is."""

    test: Test | Literal["auto"] = "any"
    """`auto` takes the test and `by_group` from the rows. It serves a detector that declares nothing."""
    by_group: bool = False
    """Read the rows of single groups, not the test over all groups."""
    alpha: float = 0.05
    adjust: Adjustment = "none"
    """What alpha holds for.

    `none`: each row. `groups`: each item, by Holm's method over its groups. `holm`: the whole test, over all deciding
    rows of a data set. `bh`: the false discovery rate among items, by Benjamini and Hochberg's method after `groups`.
    """
    cutoff: float | Literal["predicted", "own"] | None = None
    """Flag a statistic above this, and ignore p-values. `own` is each row's, which its detector took from the data."""
    min_effect: float | None = None
    """Flag a row only if its absolute effect also reaches this."""
    min_class: Literal["B", "C"] | None = None
    """Flag a row of this class or a higher one. The classes have their own test, so alpha plays no part."""
    interval: bool = False
    """Flag an interval that excludes zero, and ignore p-values."""
    already_adjusted: bool = False
    """The p-values allow for the item's groups as they come. `Detector.own` sets this."""

    @property
    def reads(self) -> str:
        """The column that the rule cannot do without."""
        if self.min_class:
            return "grade"
        if self.interval:
            return "lower"
        return "p_value" if self.cutoff is None else "statistic"
