"""The Mantel-Haenszel test of each focal group against the reference, its ordinal form, and the ETS classes."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.classes import SIGNIFICANCE, grades
from itemdif.detect.detector import Classes, Estimand, detector
from itemdif.detect.matching import Tables, matching
from itemdif.detect.reasons import failures
from itemdif.detect.result import DetectorResult
from itemdif.detect.rule import Rule
from itemdif.stats.survey_tables import survey_mantel, survey_mantel_haenszel
from itemdif.stats.tables import delta, mantel, mantel_haenszel, pooled_sd, standardized_mean_difference

_MODERATE_DELTA, _LARGE_DELTA = 1.0, 1.5
_MODERATE_SMD, _LARGE_SMD = 0.17, 0.25
"""ETS's bounds for an ordinal item, on the standardized mean difference over the item's SD."""


class MantelHaenszel(NamedTuple):
    """Arrays shaped (focal groups, items), NaN where there is no test."""

    chi2: Array
    alpha: Array
    """The common odds ratio, above 1 where the item is harder for the focal group. It may be 0 or infinite."""
    log_variance: Array
    """The variance of ln α."""


@detector(
    label="Mantel-Haenszel",
    description="the Mantel-Haenszel test (Holland and Thayer, 1988) with the ETS classes (Zwick, 2012), "
    "or for ordinal items Mantel's (1963) test",
    references=(
        "Holland, P. W., and Thayer, D. T. (1988). Differential item performance and the Mantel-Haenszel "
        "procedure. In H. Wainer and H. I. Braun (Eds.), Test validity (pp. 129–145). Erlbaum.",
        "Mantel, N. (1963). Chi-square tests with one degree of freedom: Extensions of the Mantel-Haenszel "
        "procedure. Journal of the American Statistical Association, 58, 690–700.",
        "Zwick, R. (2012). A review of ETS differential item functioning assessment procedures (Research Report "
        "RR-12-08). Educational Testing Service.",
    ),
    note="An ETS class compares one group with the reference, unadjusted: A is negligible, B moderate and C large.",
    group_tests=("uniform",),
    harder_sign=-1,
    estimand=Estimand("log_odds", unit=-2.35),
    classes=Classes("ets", "ETS"),
    survey=True,
    rule=Rule("uniform", by_group=True, adjust="groups"),
    rank=30,
    by_default=True,
)
def mh(analysis: Analysis) -> DetectorResult:
    """Holland and Thayer's (1988) test. The effect is Δ = −2.35 ln α: negative where the group finds it harder.

    An ordinal item gets Mantel's test, and α is Liu and Agresti's (1996) cumulative common odds ratio.
    """
    responses, studied = analysis.responses, analysis.anchors().studied
    of_binary = mh_statistics(analysis)
    values = np.stack([of_binary.chi2, of_binary.alpha, _ets_grades(of_binary)])
    if responses.max_scores.max() > 1:
        values = np.where(responses.max_scores == 1, values, _ordinal_statistics(analysis))
    chi2, alpha, grade = values
    effect = delta(alpha)
    infinite = np.isinf(effect)
    return DetectorResult.from_chi2(
        "uniform",
        chi2,
        1,
        effect=np.where(infinite | np.isnan(chi2), np.nan, effect),
        grade=grade,
        studied=studied,
        first_group=1,
        failure=failures(responses, chi2, studied),
        note=np.where(infinite, "the effect is infinite: every stratum favours the same group outright", ""),
    )


def mh_statistics(analysis: Analysis) -> MantelHaenszel:
    """Of the 0/1 items. With weights or clusters, α is weighted, and the test and the variance are design-based."""
    responses, strata = analysis.responses, matching(analysis)

    def statistics(tables: Tables) -> Array:
        values = np.stack(mantel_haenszel(tables.by_stratum))
        if responses.is_survey:
            for position in np.flatnonzero(responses.max_scores[tables.items] == 1):
                values[[0, 2], position] = survey_mantel_haenszel(strata.sample(tables.items[position]))
        return np.where(responses.max_scores[tables.items] == 1, values.mT, np.nan)

    return analysis.memo("mh", lambda: MantelHaenszel(*strata.over_items(statistics)))


def _ets_grades(statistics: MantelHaenszel) -> Array:
    """A: not significant, or |Δ| < 1. C: |Δ| ≥ 1.5, and significantly above 1, one-sided. B: the rest (Zwick, 2012)."""
    chi2, alpha, log_variance = statistics
    size = np.abs(delta(alpha))
    with np.errstate(divide="ignore", invalid="ignore"):
        # An infinite Δ has no standard error. Sato's (1990) test of α = α₀ then comes to the test of α = 1 over α₀.
        by_sato = np.sqrt(chi2 / np.exp(_MODERATE_DELTA / 2.35))
        z = np.where(np.isinf(size), by_sato, (size - _MODERATE_DELTA) / (2.35 * np.sqrt(log_variance)))
    return grades(chdtrc(1, chi2), size >= _MODERATE_DELTA, (size >= _LARGE_DELTA) & (z > ndtri(1 - SIGNIFICANCE)))


def _ordinal_statistics(analysis: Analysis) -> Array:
    """(3, focal groups, items) Mantel's χ², the cumulative common odds ratio, and the grade."""
    responses, strata = analysis.responses, matching(analysis)

    def statistics(tables: Tables) -> Array:
        chi2, alpha = mantel(tables.by_stratum)
        if responses.is_survey:
            for position in np.flatnonzero(responses.max_scores[tables.items] > 1):
                chi2[position] = survey_mantel(strata.sample(tables.items[position]))
        with np.errstate(divide="ignore", invalid="ignore"):
            size = np.abs(standardized_mean_difference(tables.by_stratum)) / pooled_sd(tables.by_stratum)
        return np.stack([chi2, alpha, grades(chdtrc(1, chi2), size > _MODERATE_SMD, size > _LARGE_SMD)]).mT

    return strata.over_items(statistics)
