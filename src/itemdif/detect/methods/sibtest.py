"""SIBTEST of each focal group against the reference, with its crossing and ordinal forms."""

from typing import Any

import numpy as np
from scipy.special import chdtrc

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.classes import grades
from itemdif.detect.detector import Classes, detector
from itemdif.detect.matching import Tables, matching
from itemdif.detect.reasons import failures
from itemdif.detect.result import DetectorResult
from itemdif.detect.rule import Rule
from itemdif.errors import ConfigError
from itemdif.stats import sibtest as of_tables

_MODERATE, _LARGE = 0.059, 0.088
"""Roussos and Stout's (1996) bounds on |β| for a 0/1 item."""
_NO_CELL = "no score on the other anchors has six people of each group who differ on this item, or it is unreliable"


@detector(
    label="SIBTEST",
    description="SIBTEST (Shealy and Stout, 1993), for ordinal items as by Chang, Mazzeo and Roussos (1996)",
    references=(
        "Shealy, R., and Stout, W. (1993). A model-based standardization approach that separates true bias/DIF from "
        "group ability differences and detects test bias/DTF as well as item bias/DIF. Psychometrika, 58, 159–194.",
        "Chang, H.-H., Mazzeo, J., and Roussos, L. (1996). Detecting DIF for polytomously scored items: An adaptation "
        "of the SIBTEST procedure. Journal of Educational Measurement, 33, 333–353.",
    ),
    group_tests=("uniform", "any"),
    harder_sign=1,
    classes=Classes("sibtest_class", "SIBTEST"),
    rule=Rule("uniform", by_group=True, adjust="groups"),
    rank=65,
)
def sibtest(analysis: Analysis, guessing: float = 0.0) -> DetectorResult:
    """`uniform` is SIBTEST. Its effect is β, in points: positive where the item is harder for the group.

    `any` is the crossing test (Li and Stout, 1996; Chalmers, 2018), and its effect the unsigned β. `guessing` is the
    chance of guessing a 0/1 anchor, for Shealy and Stout's correction.
    """
    if not 0 <= guessing < 1:
        raise ConfigError(f'The option "guessing" of sibtest is a chance from 0 to under 1, not {guessing}.')
    responses, strata, studied = analysis.responses, matching(analysis), analysis.anchors().studied
    is_binary = responses.max_scores == 1
    mean, variance = strata.anchor_moments()
    if guessing:
        known = np.maximum((mean - guessing) / (1 - guessing), 0)
        variance = np.where(is_binary, known * (1 - known), variance)
    on_form = np.isfinite(mean).sum(axis=0) > 0

    def statistics(tables: Tables) -> Array:
        counts = _by_rest_score(tables.counts)
        n_anchors = _of_other_anchors(on_form[tables.forms], tables.items)
        item_variance = _of_other_anchors(np.nan_to_num(variance[:, tables.forms]), tables.items)
        reliability = _cronbach(counts.sum(axis=0), item_variance, n_anchors[:, None])
        chance = guessing * _of_other_anchors(on_form[tables.forms] & is_binary, tables.items)
        return np.stack(of_tables.sibtest(counts, reliability, chance)).mT

    found = of_tables.Sibtest(*strata.over_items(statistics))
    size = np.abs(found.beta) / responses.max_scores
    grade = grades(chdtrc(1, found.chi2), size >= _MODERATE, size >= _LARGE)
    rows: dict[str, Any] = {"studied": studied, "first_group": 1}
    rows["failure"] = failures(responses, found.chi2, studied, otherwise=_NO_CELL)
    return DetectorResult.join(
        [
            DetectorResult.from_chi2("uniform", found.chi2, 1, effect=found.beta, grade=grade, **rows),
            DetectorResult.from_chi2("any", found.crossing_chi2, found.crossing_df, effect=found.crossing_beta, **rows),
        ]
    )


def _by_rest_score(counts: Array) -> Array:
    """The same tables, with the studied item's own points taken out of the matching score."""
    rest = np.zeros_like(counts)
    for points, table in enumerate(counts):
        rest[points, ..., : table.shape[-1] - points] = table[..., points:]
    return rest


def _of_other_anchors(values: Array, items: Array) -> Array:
    """(studied items, ...) the sums of `values` over their last axis, each without the studied item's."""
    return np.moveaxis(values.sum(axis=-1, keepdims=True) - values[..., items], -1, 0)


def _cronbach(people: Array, item_variance: Array, n_items: Array) -> Array:
    """Coefficient α, from the people at each score on the last axis, and the sum of the items' variances."""
    score, total = np.arange(people.shape[-1]), people.sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = (people @ score**2 - (people @ score) ** 2 / total) / (total - 1)
        return np.where(n_items > 1, n_items / (n_items - 1) * (1 - item_variance / variance), np.nan)
