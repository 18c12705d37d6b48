"""The Mantel-Haenszel test of each focal group against the reference, and the ETS classes."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.detector import Classes, detector
from itemdif.detect.matching import Tables, matching
from itemdif.detect.reasons import failures
from itemdif.detect.result import DetectorResult
from itemdif.detect.rule import Rule
from itemdif.stats.survey_tables import survey_mantel_haenszel
from itemdif.stats.tables import delta, mantel_haenszel


class MantelHaenszel(NamedTuple):
    """Arrays shaped (focal groups, items), NaN where there is no test."""

    chi2: Array
    alpha: Array
    """The common odds ratio, above 1 where the item is harder for the focal group. It may be 0 or infinite."""
    log_variance: Array
    """The variance of ln α."""


def ets_classes(analysis: Analysis) -> Array:
    """(focal groups, items) "A", "B" or "C" by the full ETS rule (Zwick, 2012), or "" where there is no test.

    A: not significant at .05, or |Δ| < 1. C: |Δ| ≥ 1.5, and significantly above 1 at .05, one-sided. B: the rest.
    """
    chi2, alpha, log_variance = mh_statistics(analysis)
    size = np.abs(delta(alpha))
    with np.errstate(divide="ignore", invalid="ignore"):
        # An infinite Δ has no standard error. Sato's (1990) test of α = α₀ then comes to the test of α = 1 over α₀.
        z = np.where(np.isinf(size), np.sqrt(chi2 / np.exp(1 / 2.35)), (size - 1) / (2.35 * np.sqrt(log_variance)))
    negligible = (chdtrc(1, chi2) > 0.05) | (size < 1)
    return np.select([np.isnan(chi2), negligible, (size >= 1.5) & (z > ndtri(0.95))], ["", "A", "C"], "B")


@detector(
    label="Mantel-Haenszel",
    description="the Mantel-Haenszel test (Holland and Thayer, 1988) with the ETS classes (Zwick, 2012)",
    references=(
        "Holland, P. W., and Thayer, D. T. (1988). Differential item performance and the Mantel-Haenszel "
        "procedure. In H. Wainer and H. I. Braun (Eds.), Test validity (pp. 129–145). Erlbaum.",
        "Zwick, R. (2012). A review of ETS differential item functioning assessment procedures (Research Report "
        "RR-12-08). Educational Testing Service.",
    ),
    note="An ETS class compares one group with the reference, unadjusted: A is negligible, B moderate and C large.",
    group_tests=("uniform",),
    harder_sign=-1,
    classes=Classes("ets", "ETS", ets_classes),
    partial_credit=False,
    survey=True,
    rule=Rule("uniform", by_group=True, adjust="groups"),
    rank=30,
    by_default=True,
)
def mh(analysis: Analysis) -> DetectorResult:
    """Holland and Thayer's (1988) test. The effect is Δ = −2.35 ln α: negative where the group finds it harder."""
    chi2, alpha, _ = mh_statistics(analysis)
    effect, studied = delta(alpha), analysis.anchors().studied
    infinite = np.isinf(effect)
    return DetectorResult.from_chi2(
        "uniform",
        chi2,
        1,
        effect=np.where(infinite | np.isnan(chi2), np.nan, effect),
        studied=studied,
        first_group=1,
        failure=failures(analysis.responses, chi2, studied),
        note=np.where(infinite, "the effect is infinite: every stratum favours the same group outright", ""),
    )


def mh_statistics(analysis: Analysis) -> MantelHaenszel:
    """With weights or clusters, α is weighted, and the test and the variance are design-based."""
    responses, strata = analysis.responses, matching(analysis)

    def statistics(tables: Tables) -> Array:
        values = np.stack(mantel_haenszel(tables.by_stratum))
        if responses.is_survey:
            for position in np.flatnonzero(responses.max_scores[tables.items] == 1):
                values[[0, 2], position] = survey_mantel_haenszel(strata.sample(tables.items[position]))
        return np.where(responses.max_scores[tables.items] == 1, values.mT, np.nan)

    return analysis.memo("mh", lambda: MantelHaenszel(*strata.over_items(statistics)))
