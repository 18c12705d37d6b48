"""The layout `factors`, whose parts other layouts can use."""

from itemdif.report.study.ademp import add_ademp
from itemdif.report.study.detection import add_rates, overview, read_measures, read_rates
from itemdif.report.study.document import Document
from itemdif.report.study.performance import add_performance
from itemdif.study.built_in import find_built_in
from itemdif.study.results.study import Study
from itemdif.study.stored.load import Results


def report(document: Document, results: Results) -> None:
    """The model that the study trains, if any, and then its detectors."""
    add_model(document, results.study)
    add_detectors(document, results.study)


def add_model(document: Document, study: Study) -> None:
    if study.settings.magnitude:
        find_built_in("model report", study.settings.magnitude.kind).load()(document, study)


def add_detectors(document: Document, study: Study) -> None:
    """An overview, tables and figures that follow whichever factors vary, further measures, and the design."""
    rates = read_rates(study)
    if len(rates):
        document.section("Overview")
        document.table(overview(study, rates))
        measures = read_measures(study)
        add_rates(document, study, measures)
        add_performance(document, study, measures)
        add_ademp(document, study, measures)
