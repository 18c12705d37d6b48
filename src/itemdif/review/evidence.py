"""Runs the detectors on one data set, and applies the decision rules of the studies to each of their rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.decide import Rule, decide, predicted_cutoff
from itemdif.detect.methods.glr import glr
from itemdif.detect.methods.gmh import gmh
from itemdif.detect.methods.logistic import logistic
from itemdif.detect.methods.lord import lord
from itemdif.detect.methods.mh import mh
from itemdif.detect.methods.rmsd import rmsd
from itemdif.detect.methods.score import score
from itemdif.detect.methods.standardization import standardization
from itemdif.detect.methods.wald import wald
from itemdif.detect.result import ALL_GROUPS, DetectorResult
from itemdif.magnitude.detector import mdif
from itemdif.review.settings import Settings
from itemdif.stats.adjust import holm

P_DIF_CUTOFF = 0.10
"""Dorans and Kulick's bound for a standardized difference that calls for review."""

VERDICTS: dict[str, tuple[Any, bool]] = {
    "score": ("any", False),
    "gmh": ("any", False),
    "mh": ("uniform", True),
    "wald": ("any", False),
    "lord": ("uniform", True),
    "logistic": ("any", True),
    "glr": ("uniform", False),
    "rmsd": ("any", True),
    "mdif": ("uniform", True),
    "standardization": ("uniform", True),
}
"""The test that speaks for each method, and whether by group. Of the methods that run, the first gives the verdicts.

GLR's nonuniform test and Wald's single contrasts are absent, as they flag more clean items with every added group.
"""

_DETECTORS: dict[str, Any] = {
    detector.__name__: detector for detector in (score, rmsd, wald, glr, gmh, mh, standardization, logistic, lord, mdif)
}
_ADJUSTED_OVER_GROUPS = ("score", "rmsd")


@dataclass(frozen=True, eq=False)
class Evidence:
    """One method's rows, with the value that decides each."""

    method: str
    rows: DetectorResult
    p_adjusted: Array
    flagged: Array
    shape: tuple[int, int]
    """The numbers of groups and items."""

    @property
    def speaking(self) -> Array:
        """(rows,) true for the rows that speak for the method."""
        test, by_group = VERDICTS[self.method]
        return self.of_test(test, by_group) if self.ran else np.ones(len(self.flagged), bool)

    @property
    def ran(self) -> bool:
        return bool((self.rows.status == "ok").any())

    def of_test(self, test: str, by_group: bool) -> Array:
        return (self.rows.test == test) & ((self.rows.group != ALL_GROUPS) == by_group)

    def by_item(self, values: Array, rows: Array, reduce: np.ufunc = np.fmax) -> Array:
        """(items,) the largest of `values` over a mask of rows, or NaN."""
        result = np.full(self.shape[1], np.nan)
        reduce.at(result, self.rows.item[rows], values[rows])
        return result

    def by_group(self, values: Array, test: str, fill: Any = np.nan) -> Array:
        """(groups, items) `values` of the rows of single groups."""
        rows = self.of_test(test, by_group=True)
        result = np.full(self.shape, fill, values.dtype)
        result[self.rows.group[rows], self.rows.item[rows]] = values[rows]
        return result


def gather(analysis: Analysis, method: str, settings: Settings) -> Evidence:
    options: dict[str, dict[str, Any]] = {
        "rmsd": {"cutoffs": "simulated" if settings.rmsd_cutoff == "simulated" else "none", "alpha": settings.alpha},
        "mdif": {"model": settings.magnitude_model},
    }
    rows = analysis.run(_DETECTORS[method], **options.get(method, {}))
    shape = (analysis.responses.n_groups, analysis.responses.n_items)
    p_adjusted, flagged = np.full(len(rows.item), np.nan), np.zeros(len(rows.item), bool)
    if method == "mdif":
        flagged = (np.abs(rows.effect) >= settings.cut_points[0]) & (rows.lower * rows.upper > 0)
    elif method == "standardization" or (method == "rmsd" and settings.rmsd_cutoff != "simulated"):
        cutoff = P_DIF_CUTOFF if method == "standardization" else settings.rmsd_cutoff
        cutoff = predicted_cutoff(shape[0]) if cutoff == "predicted" else cutoff
        flagged = decide(Rule(*VERDICTS[method], cutoff=cutoff), rows.columns(), shape[0]).flagged
        rows = replace(rows, cutoff=np.where(rows.status == "ok", cutoff, np.nan))
    else:
        p_adjusted = _adjusted(method, rows, shape, settings)
        flagged = p_adjusted <= settings.alpha
        if settings.adjust == "holm":  # A cutoff at the unadjusted alpha would contradict the flags.
            rows = replace(rows, cutoff=np.full(len(flagged), np.nan))
    return Evidence(method, rows, p_adjusted, flagged, shape)


def _adjusted(method: str, rows: DetectorResult, shape: tuple[int, int], settings: Settings) -> Array:
    """The p-values to compare with alpha. It always holds for an item over its groups, and under Holm for the test."""
    if method in _ADJUSTED_OVER_GROUPS:
        if settings.adjust == "none":
            return rows.p_value
        smallest = np.full(shape[1], np.nan)
        np.fmin.at(smallest, rows.item, rows.p_value)
        item_p, item_adjusted = smallest[rows.item], holm(smallest)[rows.item]
        factor = np.divide(item_adjusted, item_p, out=np.full(len(item_p), float(shape[1])), where=item_p > 0)
        return np.where(rows.p_value == item_p, item_adjusted, np.minimum(rows.p_value * factor, 1))
    columns = rows.columns() | ({"replication": rows.item} if settings.adjust == "none" else {})
    p_adjusted = np.full(len(rows.item), np.nan)
    for test in set(rows.test):
        for by_group in (False, True):
            decision = decide(Rule(test, by_group, adjust="holm"), columns, shape[0])
            p_adjusted[decision.deciding] = decision.p_adjusted[decision.deciding]
    return p_adjusted
