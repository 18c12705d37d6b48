"""Generalized logistic regression over all groups."""

from typing import Literal

import numpy as np

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.matching import Tables, matching
from itemdif.detect.reasons import SURVEY, absent_groups, failures
from itemdif.detect.result import DetectorResult
from itemdif.errors import ConfigError
from itemdif.stats.logistic import INTERCEPTS, SAME, SLOPES, NestedModels

_TESTS = {"uniform": (SAME, INTERCEPTS), "nonuniform": (INTERCEPTS, SLOPES), "any": (SAME, SLOPES)}


def glr(analysis: Analysis, test: Literal["lrt", "wald"] = "lrt") -> DetectorResult:
    """Test the groups' intercepts, their slopes given the intercepts, and both (Magis et al., 2011).

    `test` is the likelihood ratio or the Wald form.
    """
    if test not in ("lrt", "wald"):
        raise ConfigError(f'The option "test" of glr must be lrt or wald, not "{test}".')
    responses = analysis.responses
    if responses.is_survey:
        return DetectorResult.failed(responses.n_items, SURVEY)

    def statistics(tables: Tables) -> Array:
        models = NestedModels(tables.counts[:2], tables.standard_score)
        chi2 = models.likelihood_ratio if test == "lrt" else models.wald
        return np.array([(chi2(*pair), models.df(*pair)) for pair in _TESTS.values()])

    values = matching(analysis).over_items(statistics)
    values[..., responses.max_scores > 1] = np.nan
    studied, note = analysis.anchors().studied, absent_groups(responses)
    return DetectorResult.join(
        DetectorResult.from_chi2(name, chi2, df, studied=studied, failure=failures(responses, chi2, studied), note=note)
        for name, (chi2, df) in zip(_TESTS, values, strict=True)
    )
