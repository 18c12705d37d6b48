"""The standardized difference in proportion correct between each focal group and the reference."""

import numpy as np

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.detector import detector
from itemdif.detect.matching import matching
from itemdif.detect.reasons import failures
from itemdif.detect.result import DetectorResult
from itemdif.detect.rule import Rule
from itemdif.stats.tables import standardized_difference

P_DIF_CUTOFF = 0.10
"""Dorans and Kulick's bound for a standardized difference that calls for review."""


@detector(
    label="Standardization",
    description="standardization (Dorans and Kulick, 1986)",
    references=(
        "Dorans, N. J., and Kulick, E. (1986). Demonstrating the utility of the standardization approach to "
        "assessing unexpected differential item performance on the Scholastic Aptitude Test. Journal of "
        "Educational Measurement, 23, 355–368.",
    ),
    note="Standardization flags a difference in the share right above .10.",
    group_tests=("uniform",),
    harder_sign=-1,
    partial_credit=False,
    survey=True,
    rule=Rule("uniform", by_group=True, cutoff=P_DIF_CUTOFF),
    rank=110,
    by_default=True,
)
def standardization(analysis: Analysis) -> DetectorResult:
    """Dorans and Kulick's (1986) STD P-DIF is the effect: negative where the item is harder for the group.

    The method has no test. Its statistic is the absolute effect, for a rule with a cutoff such as 0.10.
    """
    p_dif, studied = standardization_statistics(analysis)[0], analysis.anchors().studied
    failure = failures(analysis.responses, p_dif, studied)
    return DetectorResult.of(
        "uniform", statistic=np.abs(p_dif), effect=p_dif, studied=studied, first_group=1, failure=failure
    )


def standardization_statistics(analysis: Analysis) -> Array:
    """(2, focal groups, items) P-DIF and the standardized odds ratio, both weighted if the sample is."""
    values = matching(analysis).over_items(lambda tables: np.stack(standardized_difference(tables.by_stratum)).mT)
    return np.where(analysis.responses.max_scores == 1, values, np.nan)
