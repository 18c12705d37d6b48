"""The root mean square deviation of each item in each group."""

from typing import Any, Literal

import numpy as np

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.detector import Setup, detector
from itemdif.detect.misfit import item_rmsd, null_own_rmsd, own_rmsd
from itemdif.detect.result import NOT_ADMINISTERED, DetectorResult
from itemdif.detect.rule import Rule


def _setup(settings: Any) -> Setup:
    if settings.rmsd_cutoff == "simulated":
        return Setup({"cutoffs": "simulated", "alpha": settings.alpha}, Rule("any", by_group=True))
    return Setup({}, Rule("any", by_group=True, cutoff=settings.rmsd_cutoff))


@detector(
    label="RMSD",
    description="the root mean square deviation, RMSD (Oliveri and von Davier, 2011)",
    references=(
        "Oliveri, M. E., and von Davier, M. (2011). Investigation of model fit and score scale comparability in "
        "international assessments. Psychological Test and Assessment Modeling, 53, 315–333.",
    ),
    group_tests=("any",),
    against_reference=False,
    adjusts_over_groups=True,
    survey=True,
    rule=Rule("any", by_group=True, cutoff="predicted"),
    setup=_setup,
    rank=80,
    by_default=True,
)
def rmsd(analysis: Analysis, cutoffs: Literal["none", "simulated"] = "none", alpha: float = 0.05) -> DetectorResult:
    """RMSD (Oliveri and von Davier, 2011) under the shared fit, for every group, the reference too.

    Simulated cutoffs add a p-value that is adjusted over the item's groups, and the RMSD at which it is `alpha`. They
    test the group's own part of the misfit, so each cutoff includes the part that all groups share.
    """
    observed = item_rmsd(analysis.shared_fit())
    if cutoffs == "none":
        return DetectorResult.of("any", statistic=observed, failure=NOT_ADMINISTERED)
    flexible = analysis.flexible_fit()
    own = own_rmsd(flexible)
    p_value, by_chance = _against_largest(own, null_own_rmsd(flexible, np.random.default_rng(analysis.seed)), alpha)
    # An item that one group alone was given has no other curve to depart from.
    p_value[:, (analysis.responses.answered > 0).sum(axis=0) < 2] = np.nan
    cutoff = np.sqrt(np.maximum(observed**2 - own**2 + by_chance**2, 0))
    return DetectorResult.of("any", statistic=observed, p_value=p_value, cutoff=cutoff, failure=NOT_ADMINISTERED)


def _against_largest(observed: Array, draws: Array, alpha: float) -> tuple[Array, Array]:
    """Westfall and Young's (1993) maximum over groups, each on its own scale, so that small groups do not dominate."""
    # The cube root of a sum of squares is close to normal (Wilson and Hilferty, 1931).
    roots = draws ** (2 / 3)
    mean, sd = roots.mean(axis=0), roots.std(axis=0) + 1e-12
    # Like the observed value, each draw is judged by the mean and SD of the others.
    n, z = len(draws), (roots - mean) / sd
    left_out = z * np.sqrt(n / np.maximum(n - 1 - z**2, 1e-9))
    largest = np.sort(np.nan_to_num(left_out, nan=-np.inf).max(axis=1), axis=0)
    standardized = (observed ** (2 / 3) - mean) / sd
    p_value = (1 + (largest[:, None] >= standardized).sum(axis=0)) / (n + 1)
    # Past the largest draw the tail falls exponentially, at the rate of the draws' own top tenth.
    top = largest[-n // 10 :]
    decay = (top[1:] - top[0]).mean(axis=0) + 1e-12
    p_value *= np.exp(-np.maximum(standardized - largest[-1], 0) / decay)
    allowed = alpha * (n + 1) + 1e-9
    critical = largest[-int(allowed)] if allowed >= 1 else largest[-1] - decay * np.log(allowed)
    return p_value, np.maximum(mean + sd * critical, 0) ** 1.5
