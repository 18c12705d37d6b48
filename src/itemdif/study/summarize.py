"""The summary tables of a study's detectors: rates.csv, estimates.csv and failures.csv.

Decision rules are applied here, so that a new alpha or cutoff needs no new simulation.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from itemdif.data import Array
from itemdif.detect.result import NOT_ADMINISTERED
from itemdif.errors import InputError
from itemdif.spreadsheet import read_csv, write_csv
from itemdif.stats.montecarlo import pooled_mean
from itemdif.study.plan import Cell, Study
from itemdif.study.tally import Counts, count_errors, count_flags, item_truth

_ITEM_COUNTS = ("total_items", "tested_items", "anchor_items", "failed_items")
_TEXT = ("method", "variant", "measure", "subset", "reason", "grid", "cell")
_COLUMNS = {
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
_RESERVED = {*_TEXT, *(column for columns in _COLUMNS.values() for column in columns)}
_RAW = (
    *("replication", "method", "item", "group", "test", "statistic", "p_value", "effect", "lower", "upper"),
    *("status", "reason", "has_dif", "b_shift", "n_groups"),
)
_BATCH_ROWS = 500_000
"""Files are pooled up to this many rows: few enough to bound memory, and enough to spread NumPy's cost per call."""


def summarize(study: Study) -> None:
    """Write the tables to the study's folder. estimates.csv is there only if some method returns intervals."""
    records: dict[str, list[dict[str, Any]]] = {name: [] for name in _COLUMNS}
    factors = factor_columns(study)
    for cell in study.cells:
        keys = {column: label_text(cell.labels.get(name, "")) for name, column in factors.items()}
        keys |= {"grid": cell.grid, "cell": cell.key}
        for suite in cell.suites:
            if study.suites[suite].methods:
                for name, record in _summarize_suite(study, cell, suite):
                    records[name].append(keys | record)
    for name, columns in _COLUMNS.items():
        path = study.folder / f"{name}.csv"
        if records[name] or name != "estimates":
            write_csv(pd.DataFrame(records[name], columns=[*factors.values(), *columns, "grid", "cell"]), path)
        else:
            path.unlink(missing_ok=True)


def read_summary(study: Study, name: str) -> pd.DataFrame:
    """One of the tables, with factor levels as text. It is empty if the study has no such table."""
    factors, path = list(factor_columns(study).values()), study.folder / f"{name}.csv"
    columns = [*factors, *_COLUMNS[name], "grid", "cell"]
    if not path.exists() or not any(suite.methods for suite in study.suites.values()):
        return pd.DataFrame(columns=columns)
    return read_csv(path, [column for column in columns if column in factors or column in _TEXT])


def factor_columns(study: Study) -> dict[str, str]:
    """Each factor's column in the tables: its own name, unless a result has that name."""
    return {name: f"{name}_level" if name in _RESERVED else name for name in study.factors}


def label_text(label: Any) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)


def _summarize_suite(study: Study, cell: Cell, suite: str) -> Iterator[tuple[str, dict[str, Any]]]:
    flags: dict[tuple[str, str, str], list[Counts]] = defaultdict(list)
    errors: dict[tuple[str, str], list[Counts]] = defaultdict(list)
    failed_rows: Counter[tuple[str, str]] = Counter()
    failed_replications: Counter[tuple[str, str]] = Counter()
    for batch in _batches(study.files(cell, suite)):
        truth = item_truth(batch.numbers)
        for method in study.suites[suite].methods:
            rows = batch.rows_of(method)
            for variant, rule in study.decisions.get(method, {}).items():
                try:
                    counts = count_flags(rule, rows, truth)
                except InputError as error:
                    raise InputError(f"{study.path}: decisions.{method}.{variant}: {error}.") from None
                for measure, count in counts.items():
                    flags[method, variant, measure].append(count)
            # Rows with p-values alone come from a test; a batch in which an estimator always failed has neither.
            if not np.isnan(rows["lower"]).all() or not rows["ok"].any():
                for subset, count in count_errors(rows, len(truth["power"])).items():
                    errors[method, subset].append(count)
            reasons, replications = rows["reason"][rows["failed"]], rows["replication"][rows["failed"]]
            for reason in sorted(set(reasons) - {NOT_ADMINISTERED}):
                failed_rows[method, reason] += int((reasons == reason).sum())
                failed_replications[method, reason] += len(np.unique(replications[reasons == reason]))

    for (method, variant, measure), parts in flags.items():
        if (count := _join(parts))["total_items"].any():
            yield "rates", {"method": method, "variant": variant, "measure": measure} | _rate(count)
    for (method, subset), parts in errors.items():
        if (count := _join(parts))["estimates"].any():
            yield "estimates", {"method": method, "subset": subset} | _accuracy(count)
    for (method, reason), n_rows in sorted(failed_rows.items()):
        record = {"method": method, "reason": reason, "replications": failed_replications[method, reason]}
        yield "failures", record | {"rows": n_rows}


def _rate(count: Counts) -> dict[str, Any]:
    """An anchor or a single failed item counts as not flagged. A replication with no test at all is only counted."""
    kept = ~count["failed"] & (count["total_items"] > 0)
    shares = pd.Series(count["flagged"][kept] / count["total_items"][kept])
    totals = {name: int(count[name].sum()) for name in ("failed", *_ITEM_COUNTS)}
    rate = {"mean": shares.mean(), "sd": shares.std(), "mc_se": shares.sem(), "replications": len(kept)}
    return rate | totals | {"share_tested": totals["tested_items"] / totals["total_items"]}


def _accuracy(count: Counts) -> dict[str, Any]:
    bias, square, coverage, width = (
        pooled_mean(count[name], count["estimates"]) for name in ("error", "squared_error", "covered", "width")
    )
    record: dict[str, Any] = {"width": width.value, "replications": len(count["estimates"])}
    for name, estimate in {"bias": bias, "rmse": square.root(), "coverage": coverage}.items():
        record |= {name: estimate.value, f"{name}_se": estimate.se}
    return record | {name: int(count[name].sum()) for name in ("estimates", "failed_estimates")}


def _join(parts: list[Counts]) -> Counts:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class _Batch:
    """The raw rows of whole replications. Text stays coded until one method's rows are asked for."""

    def __init__(self, table: pa.Table) -> None:
        self.numbers: dict[str, Array] = {}
        self._words: dict[str, Array] = {}
        for name in _RAW:
            column = table[name].combine_chunks()
            if pa.types.is_dictionary(column.type):
                self._words[name] = np.array(column.dictionary.to_pylist(), object)
                column = column.indices
            self.numbers[name] = column.to_numpy(zero_copy_only=False)
        self.numbers["replication"] = np.unique(self.numbers["replication"], return_inverse=True)[1]
        for status in ("ok", "anchor", "failed"):
            self.numbers[status] = self._is("status", status)

    def rows_of(self, method: str) -> dict[str, Array]:
        chosen = np.flatnonzero(self._is("method", method))
        rows = {name: column[chosen] for name, column in self.numbers.items()}
        return rows | {name: self._words[name][rows[name]] for name in ("test", "reason")}

    def _is(self, name: str, word: str) -> Array:
        matches: Array = (self._words[name] == word)[self.numbers[name]]
        return matches


def _batches(paths: Iterable[Path]) -> Iterator[_Batch]:
    tables: list[pa.Table] = []
    for path in paths:
        with pq.ParquetFile(path) as file:
            tables.append(file.read(list(_RAW), use_threads=False))
        if sum(map(len, tables)) >= _BATCH_ROWS:
            yield _Batch(pa.concat_tables(tables))
            tables = []
    if tables:
        yield _Batch(pa.concat_tables(tables))
