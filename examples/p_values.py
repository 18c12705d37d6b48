"""A report in one function: are the p-values of items without DIF uniform, as a valid test's are?"""

from itemdif import Results
from itemdif.report.study import standard
from itemdif.report.study.document import Document


def report(document: Document, results: Results) -> None:
    clean = results.rows.query("status == 'ok' and test == 'any' and group == -1 and not has_dif")
    by_method = clean.groupby("method", observed=True)["p_value"]

    document.section("P-values of items without DIF", "For a valid test the quartiles are 0.25, 0.5 and 0.75.")
    document.frame("quartiles", "Quartiles of the p-values", by_method.quantile([0.25, 0.5, 0.75]).unstack())
    with document.figure("p_values", "A valid test follows the diagonal.", width=4.5, height=4) as figure:
        axes = figure.subplots()
        axes.axline((0, 0), slope=1, color="gray", linewidth=0.6)
        for method, p_values in by_method:
            axes.ecdf(p_values, label=method)
        axes.set(xlabel="p-value", ylabel="Share at or below it")
        axes.legend()

    standard.report(document, results)
