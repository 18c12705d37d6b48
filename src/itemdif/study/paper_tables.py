"""The M-DIF paper's summaries of its models' errors. Monte Carlo errors are taken over replications."""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from itemdif.data import Array
from itemdif.magnitude.features import BASELINES, FEATURE_SETS
from itemdif.magnitude.paper import FULL
from itemdif.magnitude.store import Model
from itemdif.stats.montecarlo import Estimate, pooled_mean
from itemdif.study.rows import Rows


def replication_totals(rows: Rows, estimate: Array, lower: Array, upper: Array) -> pd.DataFrame:
    """One model's sums over the items of each data set. An item without an estimate counts as failed."""
    truth, known = rows["b_shift"], ~np.isnan(estimate)
    error = np.where(known, estimate - truth, 0)
    first = np.flatnonzero(np.diff(rows["cell"], prepend=-1) | np.diff(rows["replication"], prepend=-1))
    sums = {
        "items": known,
        "failed": ~known,
        "error": error,
        "square": error**2,
        "covered": (lower <= truth) & (truth <= upper),
    }
    totals = {name: np.add.reduceat(values, first) for name, values in sums.items()}
    return pd.DataFrame({"cell": rows["cell"][first], "people": rows["n_people"][first], **totals})


def conditions(totals: pd.DataFrame) -> pd.DataFrame:
    """A row for each cell and model."""
    column = {name: totals[name].to_numpy() for name in totals}
    table = []
    for at in totals.groupby(["cell", "model"], sort=False).indices.values():
        items = column["items"][at]
        square, bias, covered = (pooled_mean(column[name][at], items) for name in ("square", "error", "covered"))
        table.append(
            {name: column[name][at[0]] for name in ("cell", "grid", "model")}
            | {"rmse": square.root().value, "bias": bias.value, "coverage": covered.value, "mc_se": square.root().se}
            | {"bias_mc_se": bias.se, "coverage_mc_se": covered.se, "items": items.sum()}
            | {"failed": column["failed"][at].sum(), "people": np.fmax.reduce(column["people"][at])}
        )
    return pd.DataFrame(table)


def models(conditions: pd.DataFrame) -> pd.DataFrame:
    """A row for each grid and model. `wins` counts the conditions with a lower RMSE than `baseline`."""
    table = []
    for (grid, model), cells in conditions.groupby(["grid", "model"], sort=False):
        rmse = _pooled(cells, cells["rmse"] ** 2, 2 * cells["rmse"] * cells["mc_se"]).root()
        table.append(
            {
                "grid": grid,
                "model": model,
                "items": cells["items"].sum(),
                "rmse": rmse.value,
                "condition_rmse_mean": cells["rmse"].mean(),
                "condition_rmse_sd": cells["rmse"].std(),
                "bias_mean": cells["bias"].mean(),
                "bias_sd": cells["bias"].std(),
                "wins": (_of(conditions, grid, model)["rmse"] < _of(conditions, grid, "baseline")["rmse"]).sum(),
                "conditions": len(cells),
                "mc_se": rmse.se,
                "failed": cells["failed"].sum(),
            }
        )
    return pd.DataFrame(table)


def paired_tests(conditions: pd.DataFrame) -> pd.DataFrame:
    """The full model less each baseline, over conditions: paired t-tests, wins and quartiles."""
    table = []
    for grid in conditions["grid"].unique():
        for against in BASELINES:
            for measure in ("rmse", "bias"):
                ours, theirs = (_of(conditions, grid, model)[measure] for model in (FULL, against))
                difference = ours - theirs
                mean, se, df = difference.mean(), difference.sem(), difference.count() - 1
                margin = stdtrit(df, 0.975) * se
                quartiles = difference.quantile([0, 0.25, 0.5, 0.75, 1])
                table.append(
                    {"grid": grid, "model": FULL, "against": against, "measure": measure}
                    | {"model_mean": ours.mean(), "model_sd": ours.std()}
                    | {"against_mean": theirs.mean(), "against_sd": theirs.std()}
                    | {"difference": mean, "lower": mean - margin, "upper": mean + margin}
                    | {"t": mean / se, "df": df, "p_value": 2 * stdtr(df, -abs(mean / se))}
                    | {"wins": (ours.abs() < theirs.abs()).sum(), "conditions": len(difference)}
                    | dict(zip(("minimum", "q1", "median", "q3", "maximum"), quartiles, strict=True))
                )
    return pd.DataFrame(table)


def coverage(conditions: pd.DataFrame) -> pd.DataFrame:
    """How often the full model's interval holds the true shift, by grid and sample size."""
    table = []
    full = conditions[conditions["model"] == FULL]
    for grid, own in full.groupby("grid", sort=False):
        for people, cells in own.groupby("people"):
            share = _pooled(cells, cells["coverage"], cells["coverage_mc_se"])
            table.append((grid, int(people), *share, cells["items"].sum()))
    return pd.DataFrame(table, columns=["grid", "sample_size", "coverage", "mc_se", "items"])


def importance(model: Model) -> pd.DataFrame:
    """Each feature's share of the full model's total gain."""
    gain = model.boosters[FULL].get_score(importance_type="total_gain")
    rows = [(feature, name, gain.get(feature, 0)) for name, features in FEATURE_SETS.items() for feature in features]
    table = pd.DataFrame(rows, columns=["feature", "set", "gain_share"])
    table["gain_share"] /= table["gain_share"].sum()
    return table.sort_values("gain_share", ascending=False, kind="stable")


def _of(conditions: pd.DataFrame, grid: str, model: str) -> pd.DataFrame:
    return conditions[(conditions["grid"] == grid) & (conditions["model"] == model)].set_index("cell")


def _pooled(cells: pd.DataFrame, value: pd.Series, se: pd.Series) -> Estimate:
    """The mean over all items of independent cells."""
    known = cells["items"] > 0
    share = cells["items"][known] / cells["items"].sum()
    return Estimate((share * value[known]).sum(min_count=1), ((share * se[known]) ** 2).sum(skipna=False) ** 0.5)
