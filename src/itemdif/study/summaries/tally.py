"""From a detector's raw rows to a few numbers for each replication, which is all that a summary keeps in memory."""

from collections.abc import Mapping, Sequence

import numpy as np

from itemdif.data import Array
from itemdif.detect.decide import decide
from itemdif.detect.rule import Rule
from itemdif.errors import InputError

Rows = Mapping[str, Array]
"""Raw columns in which `replication` counts 0, 1, ... and `ok`, `anchor` and `failed` are statuses as masks.

A row that was not administered has none of the three.
"""

Counts = dict[str, Array]
"""Arrays with one value for each replication."""

_LACKING = {
    "p_value": "p-value. Give the rule a cutoff",
    "statistic": "statistic to compare with a cutoff",
    "lower": "interval",
    "grade": "class",
}


def item_truth(rows: Rows) -> dict[str, Array]:
    """(replications, items) masks of the items that each measure counts. Pass the rows of all of a suite's methods."""
    shape = (rows["replication"].max() + 1, rows["item"].max() + 1)
    return {"type1": _mark(rows, ~rows["has_dif"], shape), "power": _mark(rows, rows["has_dif"], shape)}


def count_flags(rule: Rule, rows: Rows, truth: Mapping[str, Array]) -> dict[str, Counts]:
    """For each measure, how many of its items one method flagged, tested, used as anchors and failed on."""
    decision = decide(rule, rows, int(rows["n_groups"].max(initial=0)))
    shape = truth["power"].shape
    usable = decision.deciding & rows["ok"]
    _check_rule(rule, rows, decision.deciding, usable)
    flagged = _mark(rows, decision.flagged & usable, shape)
    tested = _mark(rows, usable, shape)
    anchor = _mark(rows, decision.deciding & rows["anchor"], shape) & ~tested
    failed = _mark(rows, rows["failed"], shape) & ~tested & ~anchor
    states = {"flagged": flagged, "tested_items": tested, "anchor_items": anchor, "failed_items": failed}
    lost: Array = (failed.sum(axis=1) > 0) & (tested.sum(axis=1) == 0)
    return {
        measure: {name: (state & items).sum(axis=1) for name, state in states.items()}
        | {"total_items": items.sum(axis=1), "failed": lost}
        for measure, items in truth.items()
    }


def count_errors(rows: Rows, n_replications: int) -> dict[str, Counts]:
    """Sums over one method's interval estimates of the shift in difficulty: for all, the shifted and the unshifted."""
    given = rows["ok"] & ~np.isnan(rows["lower"]) & ~np.isnan(rows["upper"])
    truth = rows["b_shift"]
    error = rows["effect"].astype(float) - truth
    terms = {
        "estimates": np.ones(len(truth)),
        "error": error,
        "squared_error": error**2,
        "covered": (rows["lower"] <= truth) & (truth <= rows["upper"]),
        "width": rows["upper"] - rows["lower"],
    }

    def total(values: Array, mask: Array) -> Array:
        return np.bincount(rows["replication"][mask], values[mask], n_replications)

    subsets = {"all": np.ones(len(truth), bool), "shifted": truth != 0, "unshifted": truth == 0}
    return {
        subset: {name: total(values, given & mask) for name, values in terms.items()}
        | {"failed_estimates": total(rows["failed"], mask)}
        for subset, mask in subsets.items()
    }


def join_counts(parts: Sequence[Counts]) -> Counts:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _mark(rows: Rows, mask: Array, shape: tuple[int, ...]) -> Array:
    table = np.zeros(shape, bool)
    table[rows["replication"][mask], rows["item"][mask]] = True
    return table


def _check_rule(rule: Rule, rows: Rows, deciding: Array, usable: Array) -> None:
    """A rule that can never flag would pass for a Type I error of zero."""
    if not deciding.any() and rows["ok"].any():
        kinds = sorted(set(zip(rows["test"][rows["ok"]], rows["group"][rows["ok"]] >= 0, strict=True)))
        choices = ", ".join(f"{{test: {test}, by_group: {str(by_group).lower()}}}" for test, by_group in kinds)
        raise InputError(f"the rule matches none of the method's rows. Give it one of {choices}")
    if usable.any() and np.isnan(rows[rule.reads][usable]).all():
        raise InputError(f"the method's rows have no {_LACKING[rule.reads]}")
