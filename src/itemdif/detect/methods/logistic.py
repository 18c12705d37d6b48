"""Logistic regression of each focal group against the reference."""

import numpy as np

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.detector import detector
from itemdif.detect.matching import Tables, matching
from itemdif.detect.reasons import failures
from itemdif.detect.result import DetectorResult
from itemdif.detect.rule import Rule
from itemdif.stats.logistic import SAME, SLOPES, NestedModels


@detector(
    label="Logistic regression",
    description="logistic regression (Swaminathan and Rogers, 1990)",
    references=(
        "Swaminathan, H., and Rogers, H. J. (1990). Detecting differential item functioning using logistic "
        "regression procedures. Journal of Educational Measurement, 27, 361–370.",
    ),
    group_tests=("any",),
    partial_credit=False,
    rule=Rule("any", by_group=True, adjust="groups"),
    rank=60,
    by_default=True,
)
def logistic(analysis: Analysis) -> DetectorResult:
    """Swaminathan and Rogers's (1990) joint test of intercept and slope. The effect is the rise in Nagelkerke's R²."""
    responses = analysis.responses
    chi2, df, gain = logistic_statistics(analysis)
    studied = analysis.anchors().studied
    failure = failures(responses, chi2, studied)
    return DetectorResult.from_chi2("any", chi2, df, effect=gain, studied=studied, first_group=1, failure=failure)


def logistic_statistics(analysis: Analysis) -> Array:
    """(3, focal groups, items) the likelihood ratio, its degrees of freedom and ΔR², for an unweighted sample."""
    n_focal = analysis.responses.n_groups - 1
    pairs = [(0, focal) for focal in range(1, n_focal + 1)]

    def statistics(tables: Tables) -> Array:
        counts = tables.counts[:2].take(pairs, axis=2)
        models = NestedModels(counts.reshape(2, -1, *counts.shape[3:]), tables.standard_score)
        chi2 = models.likelihood_ratio(SAME, SLOPES)
        return np.stack([chi2, models.df(SAME, SLOPES), models.nagelkerke_gain(chi2)]).reshape(3, -1, n_focal).mT

    return np.where(analysis.responses.max_scores == 1, matching(analysis).over_items(statistics), np.nan)
