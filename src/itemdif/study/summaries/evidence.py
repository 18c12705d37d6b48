"""How strongly a method's rows speak for DIF in each item, apart from where its rule draws the line."""

from collections.abc import Mapping, Sequence

import numpy as np

from itemdif.data import Array
from itemdif.detect.decide import resolved, rows_of_test
from itemdif.detect.rule import Rule
from itemdif.stats.roc import UNTESTED
from itemdif.study.summaries.tally import Counts, Rows, mark


def ranking_rule(rule: Rule) -> Rule:
    """The part of a rule that orders the items. Variants that agree in it share their ranking."""
    cutoff = 0.0 if rule.reads == "statistic" else None
    return Rule(rule.test, rule.by_group, cutoff=cutoff, interval=rule.interval, already_adjusted=rule.already_adjusted)


def item_evidence(rule: Rule, rows: Rows, truth: Mapping[str, Array]) -> Counts:
    """(replications, items) the `strength` of each item's strongest deciding row, and the masks `dif` and `clean`."""
    rule, shape = resolved(rule, rows), truth["power"].shape
    usable = np.flatnonzero(rows_of_test(rows, rule.test, rule.by_group) & rows["ok"])
    place = np.ravel_multi_index((rows["replication"][usable], rows["item"][usable]), shape)
    if rule.interval:
        with np.errstate(divide="ignore", invalid="ignore"):
            of_row = np.abs(rows["lower"] + rows["upper"])[usable] / (rows["upper"] - rows["lower"])[usable]
    elif rule.reads == "statistic":
        of_row = rows["statistic"][usable]
    else:
        # By Bonferroni, so that an item gains nothing from being tested in more groups than another.
        n_tests = 1 if rule.already_adjusted else np.bincount(place)[place]
        of_row = -rows["p_value"][usable] * n_tests
    strength = np.full(shape, UNTESTED)
    np.fmax.at(strength.reshape(-1), place, of_row)

    clean = truth["type1"]
    if "declared" in rows:  # An anchor that the method was given is no test that it passed.
        clean = clean & ~(mark(rows, rows["declared"], shape) & (strength == UNTESTED))
    return {"strength": strength, "dif": truth["power"], "clean": clean}


def join_evidence(parts: Sequence[Counts]) -> Counts:
    """A design may draw its number of items. The added ones are in neither mask."""
    n_items = max(part["dif"].shape[1] for part in parts)

    def widened(table: Array, filler: float) -> Array:
        return np.pad(table, [(0, 0), (0, n_items - table.shape[1])], constant_values=filler)

    fillers = {"strength": UNTESTED, "dif": False, "clean": False}
    return {name: np.concatenate([widened(part[name], filler) for part in parts]) for name, filler in fillers.items()}
