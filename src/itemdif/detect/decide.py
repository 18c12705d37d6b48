"""Decision rules: from a detector's evidence to flags. Studies and users' files share them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from itemdif.data import Array
from itemdif.stats.adjust import holm


@dataclass(frozen=True)
class Rule:
    """Which rows of a detector decide, and how. An item is flagged if any of its deciding rows is."""

    test: Literal["any", "uniform", "nonuniform"] = "any"
    by_group: bool = False
    """Read the rows of single groups, not the test over all groups."""
    alpha: float = 0.05
    adjust: Literal["none", "holm"] = "none"
    """Holm's family is every deciding row of one data set."""
    cutoff: float | Literal["predicted"] | None = None
    """Flag a statistic above this, and ignore p-values."""


@dataclass(frozen=True, eq=False)
class Decision:
    """Arrays as long as the rows that the rule was given."""

    deciding: Array
    p_adjusted: Array
    """The p-value that is compared with alpha; NaN under a cutoff."""
    flagged: Array


def predicted_cutoff(n_groups: int) -> float:
    """The RMSD cutoff of Chen Kaptur and Zhang (2024): linear between their group counts, and level past 15."""
    return float(np.interp(n_groups, [2, 5, 10, 15], [0.060, 0.070, 0.075, 0.075]))


def decide(rule: Rule, rows: Mapping[str, Array], n_groups: int) -> Decision:
    """Apply `rule` to the columns of one detector's result. A `replication` column tells data sets apart."""
    deciding = (rows["test"] == rule.test) & ((rows["group"] >= 0) == rule.by_group)
    p_adjusted = np.full(len(deciding), np.nan)
    if rule.cutoff is not None:
        cutoff = predicted_cutoff(n_groups) if rule.cutoff == "predicted" else rule.cutoff
        return Decision(deciding, p_adjusted, deciding & (rows["statistic"] > cutoff))
    p_values = rows["p_value"][deciding].astype(float)
    if rule.adjust == "holm" and deciding.any():
        family = rows["replication"][deciding] if "replication" in rows else np.zeros(len(p_values), int)
        p_values = _holm_by_family(p_values, family)
    p_adjusted[deciding] = p_values
    return Decision(deciding, p_adjusted, p_adjusted <= rule.alpha)


def _holm_by_family(p_values: Array, family: Array) -> Array:
    order = np.argsort(family, kind="stable")
    _, first, row = np.unique(family[order], return_index=True, return_inverse=True)
    column = np.arange(len(order)) - first[row]
    table = np.full((len(first), column.max() + 1), np.nan)
    table[row, column] = p_values[order]
    adjusted = np.empty_like(p_values)
    adjusted[order] = holm(table)[row, column]
    return adjusted
