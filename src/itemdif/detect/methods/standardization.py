"""The standardized difference in proportion correct between each focal group and the reference."""

import numpy as np

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.matching import matching
from itemdif.detect.reasons import failures
from itemdif.detect.result import DetectorResult
from itemdif.stats.tables import standardized_difference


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
