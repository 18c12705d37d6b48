"""The root mean square deviation of each item in each group."""

from typing import Literal

import numpy as np

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.misfit import item_rmsd, null_rmsd
from itemdif.detect.result import NOT_ADMINISTERED, DetectorResult


def rmsd(analysis: Analysis, cutoffs: Literal["none", "simulated"] = "none", alpha: float = 0.05) -> DetectorResult:
    """RMSD (Oliveri and von Davier, 2011) under the shared fit, for every group, the reference too.

    Simulated cutoffs add a p-value that is adjusted over the item's groups, and the RMSD past which it is under `alpha`.
    """
    shared = analysis.shared_fit()
    observed = item_rmsd(shared)
    if cutoffs == "none":
        return DetectorResult.of("any", statistic=observed, failure=NOT_ADMINISTERED)
    p_value, cutoff = _against_largest(observed, null_rmsd(shared, np.random.default_rng(analysis.seed)), alpha)
    return DetectorResult.of("any", statistic=observed, p_value=p_value, cutoff=cutoff, failure=NOT_ADMINISTERED)


def _against_largest(observed: Array, draws: Array, alpha: float) -> tuple[Array, Array]:
    """Westfall and Young's (1993) maximum over groups, each on its own scale, so that small groups do not dominate."""
    # The cube root of a sum of squares is close to normal (Wilson and Hilferty, 1931).
    roots = draws ** (2 / 3)
    mean, sd = roots.mean(axis=0), roots.std(axis=0) + 1e-12
    largest = np.sort(np.nan_to_num((roots - mean) / sd, nan=-np.inf).max(axis=1), axis=0)
    exceeded = (largest[:, None] >= (observed ** (2 / 3) - mean) / sd).sum(axis=0)
    allowed = int(alpha * (len(draws) + 1) + 1e-9)
    cutoff = np.maximum(mean + sd * largest[-allowed], 0) ** 1.5 if allowed else np.full(mean.shape, np.nan)
    return (1 + exceeded) / (len(draws) + 1), cutoff
