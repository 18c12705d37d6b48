"""The size of DIF as a detector, so that studies and users' files get it by the same path."""

from typing import Literal

import numpy as np
from scipy.special import stdtrit

from itemdif.detect.analysis import Analysis
from itemdif.detect.result import NOT_ADMINISTERED, DetectorResult


def mdif(analysis: Analysis, model: Literal["general", "paper"] = "general") -> DetectorResult:
    """b_F − b_R for each focal group, with a 95% interval. Positive means harder for the focal group."""
    if model == "paper":
        from itemdif.magnitude.paper import paper_magnitudes

        m = paper_magnitudes(analysis)
        return DetectorResult.of(
            "uniform", effect=m.estimate, lower=m.lower, upper=m.upper, first_group=1, failure=m.reason, note=m.reason
        )
    s = analysis.shifts()
    half = stdtrit(s.df, 0.975)[1:, None] * s.se[1:]
    given = analysis.responses.answered > 0
    failure = np.where(given[1:] & given[0], "this group cannot be linked", NOT_ADMINISTERED)
    e = s.estimate[1:]
    return DetectorResult.of("uniform", effect=e, lower=e - half, upper=e + half, first_group=1, failure=failure)
