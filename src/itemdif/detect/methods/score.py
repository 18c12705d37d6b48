"""The purified score test, itemdif's own detector. It is derived in docs/our-methods.md."""

from typing import Any

import numpy as np

from itemdif.detect.analysis import Analysis
from itemdif.detect.anchors import CYCLED
from itemdif.detect.detector import detector
from itemdif.detect.result import DetectorResult
from itemdif.detect.rule import Rule
from itemdif.detect.score_test.alpha_shares import p_values


def _warnings(analysis: Analysis) -> list[str]:
    purified, warnings = analysis.purified(), []
    unlinked = np.array(analysis.responses.groups, object)[~purified.link.linked].tolist()
    if unlinked:
        warnings.append(
            f"These groups cannot be linked to the others, and were not tested: {', '.join(unlinked)}. "
            "Too few of their items work as they do elsewhere."
        )
    if purified.cycled:
        warnings.append(CYCLED)
    return warnings


@detector(
    label="Score test",
    description="itemdif's purified score test, of each group against the others in difficulty, slope and steps",
    tests=("any",),
    group_tests=("uniform", "nonuniform", "steps"),
    against_reference=False,
    harder_sign=1,
    adjusts_over_groups=True,
    gives_sizes=True,
    survey=True,
    rule=Rule("any"),
    rank=10,
    warnings=_warnings,
    by_default=True,
)
def score(analysis: Analysis) -> DetectorResult:
    """One verdict for each item (test `any`), and each group's evidence for a shift, a slope and the steps.

    A group's p-value is already divided by its share of the item's alpha, so the item's p-value is the smallest of
    them. `effect` is the z: positive where the item is harder, or steeper, for that group than for the others.
    """
    purified = analysis.linked()
    found, shift, slope = p_values(purified), purified.z[..., 0], purified.z[..., 1]
    studied = analysis.undeclared

    # Far out in the tail p-values are all 0, and the statistic breaks the tie.
    every_p = np.concatenate([found.shift, found.slope, found.steps])
    every_statistic = np.concatenate([shift**2, slope**2, found.steps_chi2])
    deciding = np.fmax.reduce(np.where(every_p == found.item, every_statistic, np.nan), axis=0)

    linked = purified.link.linked[:, None]
    failure = np.where(linked, "the data allow no test", "this group cannot be linked to the others")
    never_freed = ~purified.freed.any(axis=0)
    by_group: dict[str, Any] = {"studied": studied, "failure": failure, "in_anchors": never_freed}
    return DetectorResult.join(
        [
            DetectorResult.of("any", statistic=deciding, p_value=found.item, studied=studied, in_anchors=never_freed),
            DetectorResult.of("uniform", statistic=shift**2, df=1, effect=shift, p_value=found.shift, **by_group),
            DetectorResult.of("nonuniform", statistic=slope**2, df=1, effect=slope, p_value=found.slope, **by_group),
            DetectorResult.of("steps", statistic=found.steps_chi2, df=found.steps_df, p_value=found.steps, **by_group),
        ]
    )
