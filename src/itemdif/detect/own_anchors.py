"""The strategies under which each detector finds its anchors by its own evidence: `iterative` and `best:K`.

They apply decision rules, so this module is loaded by name, and only the suites that use it depend on decide.py.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.anchors import Anchors, best_anchors, best_count, no_anchors
from itemdif.detect.decide import decide, resolved, rows_of_test
from itemdif.detect.result import OK, DetectorResult
from itemdif.detect.rule import Rule
from itemdif.errors import FitError

_MOST_ROUNDS = 20


def with_own_anchors(analysis: Analysis, run: Callable[[Analysis], DetectorResult], rule: Rule) -> DetectorResult:
    """`run` gives a detector's rows, and `rule` is its default. Both strategies start from all other items."""
    responses = analysis.responses
    unanchored = analysis.with_anchors(no_anchors(responses.n_items))
    rows = run(unanchored)
    if not unanchored.anchor_requests or not (rows.status == OK).any():
        return rows
    if count := best_count(analysis.anchor_rule):
        chosen = best_anchors(_evidence(rows, rule, responses.n_items), count, responses)
        return run(analysis.with_anchors(chosen))

    every_item = np.ones(responses.n_items, bool)
    rule, tried = replace(rule, alpha=analysis.anchor_alpha), [every_item]
    while len(tried) < _MOST_ROUNDS:
        unflagged = every_item.copy()
        unflagged[rows.item[decide(rule, rows.columns(), responses.n_groups).flagged]] = False
        if not unflagged.any() or any((unflagged == mask).all() for mask in tried):
            break
        tried.append(unflagged)
        anchored = analysis.with_anchors(Anchors(unflagged, every_item, "The items that the last round left."))
        with suppress(FitError):  # With too few anchors for this detector, the last round stands.
            found = run(anchored)
            if (found.status == OK).any():
                rows = found
    return rows


def _evidence(rows: DetectorResult, rule: Rule, n_items: int) -> Array:
    """(items,) higher for more evidence of DIF in any of the rule's rows, or NaN."""
    rule = resolved(rule, rows.columns())
    deciding = rows_of_test(rows.columns(), rule.test, rule.by_group)
    by_row = -rows.p_value if rule.reads == "p_value" else rows.statistic
    by_item = np.full(n_items, np.nan)
    np.fmax.at(by_item, rows.item[deciding], by_row[deciding])
    return by_item
