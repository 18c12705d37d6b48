"""A study's report.html, tables/ and figures/, made from its summary CSV files alone."""

from importlib.metadata import version

from itemdif.report.study.detection import add_estimates, add_failures, add_rates, overview, read_rates
from itemdif.report.study.document import Document
from itemdif.report.study.general_model import add_general_model
from itemdif.report.study.mdif_paper import add_paper_model
from itemdif.report.study.multigroup_paper import add_multigroup_paper
from itemdif.study.plan import Study


def write_report(study: Study) -> None:
    document, layout = Document(study.folder), study.settings.report.layout
    (study.folder / "comparison.csv").unlink(missing_ok=True)
    if study.settings.magnitude:
        {"paper": add_paper_model, "general": add_general_model}[study.settings.magnitude.kind](document, study)
    rates = read_rates(study)
    if len(rates):
        if layout == "multigroup_paper":
            add_multigroup_paper(document, study, rates)
        elif layout == "planning":
            from itemdif.report.study.planning import add_planning  # Its curve fit imports scipy.optimize.

            add_planning(document, study, rates)
        else:
            document.section("Overview")
            document.table(overview(study, rates))
            add_rates(document, study, rates)
    add_estimates(document, study)
    if any(suite.methods for suite in study.suites.values()):
        add_failures(document, study)
    document.write(study.title, [text for text in (study.description, _size(study)) if text])


def _size(study: Study) -> str:
    counts = sorted({cell.replications for cell in study.cells})
    each = f"{counts[0]:,}" if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,}"
    text = f"Conditions: {len(study.cells):,}. Replications of each: {each}. "
    text += f"Seed {study.seed}; itemdif {version('itemdif')}."
    return text + (" With so few replications the figures are rough." if counts[-1] < 20 else "")
