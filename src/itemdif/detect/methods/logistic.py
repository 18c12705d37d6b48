"""Logistic regression of each focal group against the reference."""

import numpy as np

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.detector import detector
from itemdif.detect.matching import Tables, matching
from itemdif.detect.reasons import failures
from itemdif.detect.regressions import Models, regression_statistics
from itemdif.detect.result import DetectorResult
from itemdif.detect.rule import Rule
from itemdif.stats.logistic import SAME, SLOPES


@detector(
    label="Logistic regression",
    description="logistic regression (Swaminathan and Rogers, 1990)",
    references=(
        "Swaminathan, H., and Rogers, H. J. (1990). Detecting differential item functioning using logistic "
        "regression procedures. Journal of Educational Measurement, 27, 361–370.",
    ),
    group_tests=("any",),
    rule=Rule("any", by_group=True, adjust="groups"),
    rank=60,
    by_default=True,
)
def logistic(analysis: Analysis) -> DetectorResult:
    """Swaminathan and Rogers's (1990) joint test of intercept and slope. The effect is the rise in Nagelkerke's R².

    Ordinal items get proportional odds (Zumbo, 1999).
    """
    responses, studied = analysis.responses, analysis.anchors().studied
    chi2, df, gain = logistic_statistics(analysis, ordinal=True)
    failure = failures(responses, chi2, studied)
    return DetectorResult.from_chi2("any", chi2, df, effect=gain, studied=studied, first_group=1, failure=failure)


def logistic_statistics(analysis: Analysis, ordinal: bool = False) -> Array:
    """(3, focal groups, items) the likelihood ratio, its degrees of freedom and ΔR², for an unweighted sample.

    Ordinal items get NaN unless they are asked for.
    """

    def statistics(models: Models) -> Array:
        chi2 = models.likelihood_ratio(SAME, SLOPES)
        return np.stack([chi2, models.df(SAME, SLOPES), models.nagelkerke_gain(chi2)])

    def of_tables(tables: Tables) -> Array:
        return regression_statistics(analysis.responses, tables, statistics, by_pair=True, ordinal=ordinal)

    return matching(analysis).over_items(of_tables)
