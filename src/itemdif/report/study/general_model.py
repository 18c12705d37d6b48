"""The report of a study that trains our `general` magnitude model, beside the direct IRT estimate."""

from functools import partial

import pandas as pd

from itemdif.report.study.document import Document
from itemdif.report.study.mdif_conclusions import GRIDS
from itemdif.report.study.mdif_paper import add_importance
from itemdif.report.study.panels import draw_panels, series_styles
from itemdif.report.study.published import published
from itemdif.report.study.tables import Heading, Table, number, percent, with_error
from itemdif.report.study.verdicts import Finding, NotRun, add_verdicts, excess
from itemdif.spreadsheet import read_csv
from itemdif.stats.montecarlo import Estimate
from itemdif.study.plan import Study

_NAMES = {"general": "general (ours)", "direct": "direct estimate"}
_STYLES = series_styles(list(_NAMES.values()), [_NAMES["general"]])
_MEASURES = {"rmse": "RMSE", "bias": "Bias", "coverage": "Coverage", "shifted_coverage": "Coverage if shifted"}
_COVERAGE = (0.93, 0.97)
_RECOVERY = (0.9, 1.1)
_ERRORS = "Monte Carlo errors are in parentheses."


def add_general_model(document: Document, study: Study) -> None:
    paths = {name: study.folder / f"{name}.csv" for name in ("models", "bands", "recovery", "importance")}
    text = ["grid", "model", "irt_model", "band"]
    models, bands, recovery, importance = (read_csv(p, text) if p.exists() else pd.DataFrame() for p in paths.values())
    beside_paper = study.settings.report.layout == "general_model"
    if beside_paper:
        claims = {
            "general has a lower RMSE than the direct estimate for each IRT model and band.": partial(_beats, bands),
            "Its 95% interval covers 93% to 97% for each IRT model and band.": partial(_covers, bands),
            "Shifts of 1.5 or more come back within 10% on average.": partial(_recovers, recovery),
        }
        add_verdicts(document, claims, "Our claims")
    document.section("Error on each grid", "None of these grids trained the model or calibrated its intervals.")
    document.table(_grids(models, beside_paper))
    if len(bands):
        _add_bands(document, bands)
    if len(recovery):
        _add_recovery(document, recovery)
    add_importance(document, importance)


def _grids(models: pd.DataFrame, beside_paper: bool) -> Table:
    paper = published("mdif_models").set_index("model").loc["full"]
    rows = []
    for grid, part in models.groupby("grid", sort=False):
        general, direct = (part.set_index("model").loc[name] for name in _NAMES)
        rows.append(
            [
                str(grid),
                *(with_error(row["rmse"], row["mc_se"]) for row in (general, direct)),
                number(paper[grid]) if beside_paper and grid in GRIDS else "",
                f"{general['wins']} of {general['conditions']}",
                *(f"{general[name]:,}" for name in ("items", "failed")),
            ]
        )
    headings: list[Heading] = ["Grid", *(("Pooled RMSE", name) for name in (*_NAMES.values(), "published M-DIF"))]
    note = (
        f"{_ERRORS} The published model was trained on the distribution of the consistent grid, and on no other. Wins "
        "counts the conditions in which general has a lower RMSE than the direct estimate."
    )
    return Table("grids", "Error of the estimated shift", [*headings, "Wins", "Estimates", "Failed"], rows, note=note)


def _add_bands(document: Document, bands: pd.DataFrame) -> None:
    document.section(
        "By IRT model and sample size",
        "A band is the size of the smaller of the two groups compared. Every data set counts alike. Coverage is over "
        "clean and shifted items together; coverage if shifted is over the items with a shift of at least 0.25.",
    )
    points = bands[bands["band"] != "all"]
    points = points.assign(row="", panel=points["irt_model"], series=points["model"].map(_NAMES), x=points["band"])
    for measure in ("rmse", "coverage", "shifted_coverage"):
        draw_panels(
            document,
            measure,
            f"{_MEASURES[measure]} by IRT model and the size of the smaller group.",
            points.assign(value=points[measure], se=points[f"{measure}_mc_se"]),
            _STYLES,
            x_label="People",
            y_label=_MEASURES[measure],
            band=None if measure == "rmse" else _COVERAGE,
            limits=(0, None) if measure == "rmse" else (None, 1),
        )
    rows = [
        [
            *(row["irt_model"], row["band"], _NAMES[row["model"]]),
            *(with_error(row[name], row[f"{name}_mc_se"]) for name in _MEASURES),
            *(number(row["width"]), f"{row['data_sets']:,}", percent(row["failed"], 2)),
        ]
        for row in bands.to_dict("records")
    ]
    headings = ["IRT model", "People", "Estimate", *_MEASURES.values(), "Width", "Data sets", "Failed"]
    document.table(Table("bands", "Error and coverage", headings, rows, 3, _ERRORS))


def _add_recovery(document: Document, recovery: pd.DataFrame) -> None:
    document.section("Recovery of large shifts")
    points = recovery.assign(
        row="",
        panel=recovery["irt_model"],
        series=recovery["model"].map(_NAMES),
        x=recovery["shift"].map("{:g}".format),
        value=recovery["ratio"],
        se=recovery["mc_se"] / recovery["shift"].abs(),
    )
    caption = "The mean estimate of a shifted item, as a share of its true shift."
    draw_panels(
        document,
        "recovery",
        caption,
        points,
        _STYLES,
        band=_RECOVERY,
        limits=(None, None),
        x_label="True shift",
        y_label="Estimate ÷ true shift",
    )
    rows = [
        [r["panel"], r["series"], r["x"], with_error(r["mean"], r["mc_se"]), percent(r["ratio"]), str(r["data_sets"])]
        for r in points.to_dict("records")
    ]
    headings = ["IRT model", "Estimate", "True shift", "Mean", "Recovered", "Data sets"]
    document.table(Table("recovery", "Mean estimates of large shifts", headings, rows, 2, _ERRORS))


def _cells(table: pd.DataFrame, model: str, key: str, value: str, error: str) -> dict[str, Estimate]:
    """One model's estimates for each IRT model and each level of `key`, without the pooled rows."""
    cells = {
        f"{row['irt_model']}, {row[key]}": Estimate(row[value], row[error])
        for row in table.to_dict("records")
        if row["model"] == model and "all" not in (row["irt_model"], row[key])
    }
    if not cells:
        raise NotRun
    return cells


def _beats(bands: pd.DataFrame) -> Finding:
    general, direct = (_cells(bands, model, "band", "rmse", "rmse_mc_se") for model in _NAMES)
    margins = {cell: excess(direct[cell], general[cell]) for cell in general}
    least = min(margins, key=margins.__getitem__)
    return Finding(
        list(margins.values()),
        f"Lower in {sum(margin.value > 0 for margin in margins.values())} of {len(margins)}. The smallest gain is at "
        f"{least}: {with_error(*general[least])} against {with_error(*direct[least])}.",
    )


def _covers(bands: pd.DataFrame) -> Finding:
    finding = _within(_cells(bands, "general", "band", "coverage", "coverage_mc_se"), *_COVERAGE)
    shifted = _cells(bands, "general", "band", "shifted_coverage", "shifted_coverage_mc_se").values()
    evidence = f" On shifted items alone it covers {number(min(shifted).value)} to {number(max(shifted).value)}."
    return Finding(finding.margins, finding.evidence + evidence)


def _recovers(recovery: pd.DataFrame) -> Finding:
    if recovery.empty:
        raise NotRun
    large = recovery.assign(error=recovery["mc_se"] / recovery["shift"].abs())[recovery["shift"].abs() >= 1.5]
    return _within(_cells(large, "general", "shift", "ratio", "error"), *_RECOVERY)


def _within(cells: dict[str, Estimate], low: float, high: float) -> Finding:
    least, most = (extreme(cells, key=cells.__getitem__) for extreme in (min, max))
    inside = sum(low <= cell.value <= high for cell in cells.values())
    return Finding(
        [margin for cell in cells.values() for margin in (excess(cell, low), excess(high, cell))],
        f"Inside in {inside} of {len(cells)}: from {with_error(*cells[least])} at {least} to "
        f"{with_error(*cells[most])} at {most}.",
    )
