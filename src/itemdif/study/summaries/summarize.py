"""The summary tables of a study's detectors: rates.csv, estimates.csv and failures.csv.

Decision rules are applied here, so that a new alpha or cutoff needs no new simulation.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from itemdif.errors import InputError
from itemdif.spreadsheet import read_csv, write_csv
from itemdif.stats.montecarlo import pooled_mean
from itemdif.study.results.outputs import writing
from itemdif.study.results.study import Cell, Study
from itemdif.study.summaries.batches import Batch, batches
from itemdif.study.summaries.tally import Counts, Rows, count_errors, count_flags, item_truth, join_counts

Record = dict[str, Any]

_ITEM_COUNTS = ("total_items", "tested_items", "anchor_items", "failed_items")
_TEXT = ("method", "variant", "measure", "subset", "reason", "grid", "cell")
TABLES = {
    "rates": (
        *("method", "variant", "measure", "mean", "sd", "mc_se", "replications", "failed"),
        *("share_tested", *_ITEM_COUNTS),
    ),
    "estimates": (
        *("method", "subset", "bias", "bias_se", "rmse", "rmse_se", "coverage", "coverage_se", "width"),
        *("estimates", "failed_estimates", "replications"),
    ),
    "failures": ("method", "reason", "replications", "rows"),
}
"""The columns of each table, between the factors and `grid` and `cell`."""
_RESERVED = {*_TEXT, *(column for columns in TABLES.values() for column in columns)}


def summarize(study: Study) -> None:
    """Write the tables to the study's folder."""
    tables = summaries(study)
    with writing(study.folder, "summarize") as folder:
        for name, table in tables.items():
            write_csv(table, folder / f"{name}.csv")


def summaries(study: Study) -> dict[str, pd.DataFrame]:
    """The tables, from the raw rows. Factor levels are text."""
    records: dict[str, list[Record]] = {name: [] for name in TABLES}
    factors = factor_columns(study)
    for cell in study.cells:
        keys = {column: label_text(cell.labels.get(name, "")) for name, column in factors.items()}
        keys |= {"grid": cell.grid, "cell": cell.key}
        for suite in cell.suites:
            for name, record in _summarize_suite(study, cell, suite):
                records[name].append(keys | record)
    tables = {name: pd.DataFrame(records[name], columns=_columns(study, name)) for name in TABLES}
    if not study.rules_known:
        tables["rates"] = read_summary(study, "rates")
    return tables


def read_summary(study: Study, name: str) -> pd.DataFrame:
    """One of the stored tables, with factor levels as text. It is empty if the study has no detectors."""
    if not study.methods:
        return pd.DataFrame(columns=_columns(study, name))
    path = study.folder / f"{name}.csv"
    if not path.exists():
        raise InputError(f"{path} is missing. Make it again with: itemdif report {study.folder}")
    text = [column for column in _columns(study, name) if column in _TEXT]
    return read_csv(path, [*factor_columns(study).values(), *text])


def factor_columns(study: Study) -> dict[str, str]:
    """Each factor's column in the tables: its own name, unless a result has that name."""
    return {name: f"{name}_level" if name in _RESERVED else name for name in study.factors}


def label_text(label: Any) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)


def rate(count: Counts) -> Record:
    """An anchor or a single failed item counts as not flagged. A replication with no test at all is only counted."""
    kept = ~count["failed"] & (count["total_items"] > 0)
    shares = pd.Series(count["flagged"][kept] / count["total_items"][kept])
    totals = {name: int(count[name].sum()) for name in ("failed", *_ITEM_COUNTS)}
    spread = {"mean": shares.mean(), "sd": shares.std(), "mc_se": shares.sem(), "replications": len(kept)}
    return spread | totals | {"share_tested": totals["tested_items"] / totals["total_items"]}


def _columns(study: Study, name: str) -> list[str]:
    return [*factor_columns(study).values(), *TABLES[name], "grid", "cell"]


def _summarize_suite(study: Study, cell: Cell, suite: str) -> Iterator[tuple[str, Record]]:
    if study.suites[suite].gives_features:
        return
    totals = _Totals(study)
    for batch in batches(study.files(cell, suite)):
        totals.add(batch, study.suites[suite].methods)
    yield from totals.records()


class _Totals:
    """What the tables need of one cell and suite, gathered batch by batch."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._flags: dict[tuple[str, str, str], list[Counts]] = defaultdict(list)
        self._errors: dict[tuple[str, str], list[Counts]] = defaultdict(list)
        self._failed_rows: Counter[tuple[str, str]] = Counter()
        self._failed_replications: Counter[tuple[str, str]] = Counter()

    def add(self, batch: Batch, methods: tuple[str, ...]) -> None:
        truth = item_truth(batch.numbers)
        for method in methods:
            rows = batch.rows_of(method)
            self._add_flags(method, rows, truth)
            self._add_errors(method, rows, n_replications=len(truth["power"]))
            self._add_failures(method, rows)

    def records(self) -> Iterator[tuple[str, Record]]:
        for (method, variant, measure), parts in self._flags.items():
            if (count := join_counts(parts))["total_items"].any():
                yield "rates", {"method": method, "variant": variant, "measure": measure} | rate(count)
        for (method, subset), parts in self._errors.items():
            if (count := join_counts(parts))["estimates"].any():
                yield "estimates", {"method": method, "subset": subset} | _accuracy(count)
        for (method, reason), n_rows in sorted(self._failed_rows.items()):
            touched = self._failed_replications[method, reason]
            yield "failures", {"method": method, "reason": reason, "replications": touched, "rows": n_rows}

    def _add_flags(self, method: str, rows: Rows, truth: Rows) -> None:
        for variant, rule in self._study.methods[method].rules.items():
            try:
                counts = count_flags(rule, rows, truth)
            except InputError as error:
                raise InputError(f"study {self._study.name}: decisions.{method}.{variant}: {error}.") from None
            for measure, count in counts.items():
                self._flags[method, variant, measure].append(count)

    def _add_errors(self, method: str, rows: Rows, n_replications: int) -> None:
        # Rows with p-values alone come from a test; a batch in which an estimator always failed has neither.
        if not np.isnan(rows["lower"]).all() or not rows["ok"].any():
            for subset, count in count_errors(rows, n_replications).items():
                self._errors[method, subset].append(count)

    def _add_failures(self, method: str, rows: Rows) -> None:
        reasons, replications = rows["reason"][rows["failed"]], rows["replication"][rows["failed"]]
        for reason in set(reasons):
            self._failed_rows[method, reason] += int((reasons == reason).sum())
            self._failed_replications[method, reason] += len(np.unique(replications[reasons == reason]))


def _accuracy(count: Counts) -> Record:
    bias, square, coverage, width = (
        pooled_mean(count[name], count["estimates"]) for name in ("error", "squared_error", "covered", "width")
    )
    record: Record = {"width": width.value, "replications": len(count["estimates"])}
    for name, estimate in {"bias": bias, "rmse": square.root(), "coverage": coverage}.items():
        record |= {name: estimate.value, f"{name}_se": estimate.se}
    return record | {name: int(count[name].sum()) for name in ("estimates", "failed_estimates")}
