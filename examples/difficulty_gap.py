"""A detector in one function: does an item's difficulty differ between groups more than the other items' do?"""

import numpy as np

from itemdif.detect.analysis import Analysis
from itemdif.detect.result import DetectorResult


def difficulty_gap(analysis: Analysis, correction: float = 0.5) -> DetectorResult:
    """A χ² test of the log odds of success, once each group's median departure over the items is taken out.

    It ignores that items differ in slope, so it over-flags when groups differ in ability. The example study shows that.
    """
    responses = analysis.responses
    right = np.stack([(responses.scores[responses.group == g] > 0).sum(axis=0) for g in range(responses.n_groups)])
    right, wrong = right + correction, responses.answered - right + correction
    log_odds = np.log(right / wrong)  # (groups, items)
    log_odds -= np.median(log_odds - log_odds[0], axis=1, keepdims=True)
    precision = 1 / (1 / right + 1 / wrong)
    pooled = np.average(log_odds, axis=0, weights=precision)
    chi2 = (precision * (log_odds - pooled) ** 2).sum(axis=0)
    return DetectorResult.from_chi2("any", chi2, df=responses.n_groups - 1)
