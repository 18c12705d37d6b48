"""Try possible causes of the differences from the multi-group paper, and print a Markdown table for each method.

itemdif run multigroup docs/reproduction/readings.yaml && python docs/reproduction/causes.py
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import chi2

from itemdif.data import Array
from itemdif.detect.decide import Rule, decide
from itemdif.papers.multigroup.published import published
from itemdif.study.load import load_study
from itemdif.study.results.rows import Rows
from itemdif.study.results.study import Study

Reading = Callable[[Rows], Array]
"""From one cell's rows to its (replications, items) flags."""

TABLES = {3: "Type I, no DIF", 4: "Type I, DIF in b", 5: "Power"}


def mark(rows: Rows, mask: Array) -> Array:
    table = np.zeros((rows["replication"].max(), rows["item"].max() + 1), bool)
    table[rows["replication"][mask] - 1, rows["item"][mask]] = True
    return table


def flags(method: str, rule: Rule) -> Reading:
    def read(rows: Rows) -> Array:
        own = {name: column[rows["method"] == method] for name, column in rows.items()}
        return mark(own, decide(rule, own, int(own["n_groups"][0])).flagged)

    return read


def first_only(reading: Reading) -> Reading:
    return lambda rows: reading(rows) & (reading(rows).cumsum(axis=1) == 1)


def misplaced(reading: Reading) -> Reading:
    """The k-th tested item's flag goes to the test's k-th item, as when output that omits anchors is read by row."""

    def read(rows: Rows) -> Array:
        tested_first = np.argsort(mark(rows, rows["status"] == "anchor"), axis=1, kind="stable")
        return np.take_along_axis(reading(rows), tested_first, axis=1)

    return read


def unless(reading: Reading, other: Reading) -> Reading:
    return lambda rows: reading(rows) & ~other(rows)


GMH = flags("gmh", Rule())
GMH_HOLM = flags("gmh", Rule(adjust="holm"))
UNIFORM, NONUNIFORM = Rule("uniform", by_group=True), Rule("nonuniform", by_group=True)
WALD_2_DF = flags("wald", Rule("uniform", by_group=True, cutoff=chi2.isf(0.05, 2)))
READINGS: dict[tuple[str, str], dict[str, Reading]] = {
    ("wald", "uniform"): {
        "Ours": flags("wald", UNIFORM),
        "Cross-product covariance": flags("wald_cross_product", UNIFORM),
        "Only where slopes pass": unless(flags("wald", UNIFORM), flags("wald", NONUNIFORM)),
        "Omnibus test": flags("wald", Rule("uniform")),
        "Flags misplaced": misplaced(flags("wald", UNIFORM)),
        "Critical value for 2 df": WALD_2_DF,
        "2 df and misplaced": misplaced(WALD_2_DF),
    },
    ("wald", "nonuniform"): {
        "Ours": flags("wald", NONUNIFORM),
        "Cross-product covariance": flags("wald_cross_product", NONUNIFORM),
        "Omnibus test": flags("wald", Rule("nonuniform")),
    },
    ("gmh", "unadjusted"): {"Ours": GMH, "At most one item": first_only(GMH)},
    ("gmh", "holm"): {"Ours": GMH_HOLM, "At most one item": first_only(GMH_HOLM)},
    **{
        ("glr", test): {
            "Ours": flags("glr", Rule(test, adjust="holm")),
            "Without Holm": flags("glr", Rule(test)),
            "Wald form": flags("glr_wald_form", Rule(test, adjust="holm")),
            "Wald form, without Holm": flags("glr_wald_form", Rule(test)),
        }
        for test in ("uniform", "nonuniform")
    },
}


def print_readings(study: Study) -> None:
    records = []
    for cell in study.cells:
        rows = study.read(cell, "paper")
        has_dif = mark(rows, rows["has_dif"])
        counted = {4: ~has_dif, 5: has_dif} if has_dif.any() else {3: ~has_dif}
        for (method, variant), readings in READINGS.items():
            for name, reading in readings.items():
                flagged = reading(rows)
                for table, items in counted.items():
                    shares = (flagged & items).sum(axis=1) / items.sum(axis=1)
                    records += [(method, variant, name, table, cell.labels["n_groups"], share) for share in shares]
    ours = pd.DataFrame(records, columns=["method", "variant", "reading", "table", "n_groups", "mean"])
    printed = published("rates").assign(reading="Published")
    for (method, variant), readings in READINGS.items():
        paper, run = (part[(part["method"] == method) & (part["variant"] == variant)] for part in (printed, ours))
        tables = sorted(set(paper["table"]))
        means = pd.concat([paper, run]).groupby(["reading", "table", "n_groups"])["mean"].mean()
        errors = run.groupby(["table", "reading", "n_groups"])["mean"].sem().groupby("table").max()
        print(f"\n| {method}, {variant} | {' | '.join(TABLES[table] for table in tables)} |")
        print("|---" * (len(tables) + 1) + "|")
        for name in ("Published", *readings):
            cells = (" ".join(f"{mean:.3f}"[1:] for mean in means[name, table]) for table in tables)
            print(f"| {name} | {' | '.join(cells)} |")
        print(f"| Largest error | {' | '.join(f'{errors[table]:.3f}'[1:] for table in tables)} |")


def print_group_mixes(study: Study) -> None:
    """Type I error without DIF at 5 groups, by how many of the three drawn groups are abler than the reference."""
    readings = {
        "RMSD, predicted cutoff": flags("rmsd", Rule(by_group=True, cutoff="predicted")),
        "GLR, nonuniform": flags("glr", Rule("nonuniform", adjust="holm")),
    }
    parts = []
    for cell in study.cells:
        if cell.condition["n_groups"] == 5 and not cell.condition["dif_items"]:
            rows = study.read(cell, "paper")
            means = {row["group"]: row["mean"] for row in cell.condition["groups"]}
            able = {name for name in means if means[name] > means[cell.condition["reference"]]}
            able -= {cell.condition["focal"]}
            drawn = pd.Series(rows["group_name"]).groupby(rows["replication"]).unique()
            shares = {name: reading(rows).mean(axis=1) for name, reading in readings.items()}
            parts.append(pd.DataFrame(shares, index=[min(len(able & set(names)), 2) for names in drawn]))
    by_mix = pd.concat(parts).groupby(level=0)
    print("\n| Abler groups drawn | 0 | 1 | 2 or 3 |\n|---|---|---|---|")
    for name in readings:
        cells = (
            f"{mean:.3f} ({error:.3f})" for mean, error in zip(by_mix[name].mean(), by_mix[name].sem(), strict=True)
        )
        print(f"| {name} | {' | '.join(cells).replace('0.', '.')} |")


if __name__ == "__main__":
    print_readings(load_study(Path(__file__).with_name("readings.yaml")))
    print_group_mixes(load_study(Path("config/studies/multigroup.yaml")))
