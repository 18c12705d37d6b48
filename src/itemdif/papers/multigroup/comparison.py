"""This run beside each rate in Tables 3 to 5 of Chen Kaptur and Zhang (2024)."""

import numpy as np
import pandas as pd

from itemdif.papers.multigroup.conclusions import FORMS, GROUP_COUNTS
from itemdif.papers.multigroup.published import published
from itemdif.report.figures import INK
from itemdif.report.study.detection import mean_rate
from itemdif.report.study.document import Document
from itemdif.report.study.styles import method_styles
from itemdif.report.study.tables import Heading, Table, number, with_error
from itemdif.spreadsheet import write_csv
from itemdif.study.config.report import MEASURES
from itemdif.study.results.study import Study

_KEYS = ["dif_parameter", "dif_items", "measure", "focal_size", "focal_ability", "n_groups", "method", "variant"]
_PUBLISHED_REPLICATIONS = 100
_ROUNDING_VARIANCE = 0.001**2 / 12
_TITLES = {3: "Type I error without DIF", 4: "Type I error with DIF in b", 5: "Power for DIF in b"}


def compare(rates: pd.DataFrame) -> pd.DataFrame:
    """Every published cell; `ours` is empty if this run lacks it. `z` allows for both runs' error and for rounding."""
    paper = published("rates", _KEYS).rename(columns={"mean": "published"})
    cells = paper.merge(rates[[*_KEYS, "series", "value", "se"]], how="left", on=_KEYS)
    published_se = cells["sd"] / np.sqrt(_PUBLISHED_REPLICATIONS)
    z = (cells["value"] - cells["published"]) / np.sqrt(cells["se"] ** 2 + published_se**2 + _ROUNDING_VARIANCE)
    return cells.assign(ours=cells["value"], z=z, published_mc_se=published_se, mc_se=cells["se"])


def add_comparison(document: Document, study: Study, rates: pd.DataFrame) -> None:
    cells = compare(rates)
    columns = ["table", *_KEYS, "published", "ours", "z", "published_mc_se", "mc_se"]
    write_csv(cells[columns], document.folder / "comparison.csv")
    both = cells.dropna(subset="ours")
    if both.empty:
        return
    document.section(
        "Published against ours",
        f"This run has {len(both)} of the {len(cells)} published rates, and {(both['z'].abs() <= 1.96).sum()} of them "
        "agree within 1.96 Monte Carlo errors of the difference. comparison.csv lists them all, and the manual's page "
        "on this reproduction weighs the causes of the differences.",
    )
    caption = "Each published rate against this run's. Filled points are Form 1, and open points Form 2."
    styles = method_styles(study)
    with document.figure("published_against_ours", caption, height=3.1) as figure:
        legend = {}
        for axes, (table, title) in zip(figure.subplots(1, 3), _TITLES.items(), strict=True):
            part = both[both["table"] == table]
            for (method, variant), points in part.groupby(["method", "variant"], sort=False):
                fill = "full" if variant == FORMS[method][0] else "none"
                line = axes.plot(points["published"], points["ours"], ls="", fillstyle=fill, **styles[method])[0]
                legend[points["series"].iloc[0]] = line
            top = 1.05 * np.max(part[["published", "ours"]].to_numpy(), initial=0.05)
            axes.plot([0, top], [0, top], color=INK, linewidth=0.6, zorder=0)
            axes.set(title=f"Table {table}\n{title}", xlabel="Published", ylabel="This run", aspect=1)
            axes.locator_params(nbins=5)
        figure.legend(legend.values(), legend, loc="outside upper center", ncols=max(int(document.width / 1.7), 1))
    document.table(_means(both))


def _means(cells: pd.DataFrame) -> Table:
    rows = []
    for (table, measure, series), part in cells.groupby(["table", "measure", "series"], sort=False):
        by_count = [part[part["n_groups"] == count] for count in GROUP_COUNTS]
        paper, ours = [cell["published"].mean() for cell in by_count], [mean_rate(cell) for cell in by_count]
        gap = np.nanmax([abs(mean.value - value) for mean, value in zip(ours, paper, strict=True)])
        rows.append(
            [
                f"{table}: {MEASURES[measure]}",
                series,
                *map(number, paper),
                *(with_error(*m) for m in ours),
                number(gap),
            ]
        )
    headings: list[Heading] = ["Table", "Method"]
    headings += [*((source, count) for source in ("Published", "This run") for count in GROUP_COUNTS), "Largest gap"]
    caption = "Published and our rates by the number of groups, averaged over the focal groups"
    return Table("comparison_means", caption, headings, rows, 2, "Monte Carlo errors are in parentheses.")
