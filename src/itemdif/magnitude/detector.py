"""The size of DIF as a detector, so that studies and users' files get it by the same path."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from itemdif.detect.analysis import Analysis
from itemdif.detect.detector import Setup, detector
from itemdif.detect.result import NOT_ADMINISTERED, DetectorResult
from itemdif.detect.rule import Rule
from itemdif.magnitude.general import general_magnitudes
from itemdif.magnitude.paper import paper_magnitudes

_RULE = Rule("uniform", by_group=True, interval=True)


def _setup(settings: Any) -> Setup:
    return Setup({"model": settings.magnitude_model}, replace(_RULE, min_effect=settings.cut_points[0]))


@detector(
    label="M-DIF",
    description="the size of the shift together with its interval",
    group_tests=("uniform",),
    harder_sign=1,
    estimator=True,
    survey=True,
    rule=_RULE,
    setup=_setup,
    rank=100,
    by_default=True,
)
def mdif(analysis: Analysis, model: Literal["general", "paper"] = "general") -> DetectorResult:
    """The shift in difficulty, b_F − b_R, of each item in each focal group, with a 95% interval.

    Positive means harder for the focal group. `general` estimates every item but the declared anchors.
    """
    if model == "paper":
        estimate, lower, upper, note = paper_magnitudes(analysis)
        studied, failure = analysis.anchors().studied, note
    else:
        (estimate, lower, upper), note = general_magnitudes(analysis)
        studied, given = analysis.undeclared, analysis.responses.answered > 0
        failure = np.where(given[1:] & given[0], "this group cannot be linked to the reference", NOT_ADMINISTERED)
    return DetectorResult.of(
        "uniform", effect=estimate, lower=lower, upper=upper, studied=studied, first_group=1, failure=failure, note=note
    )
