"""Raju's areas between the curves of each focal group and the reference."""

from typing import Any

import numpy as np
from scipy.special import expit

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.calibrations import calibrate, freeing
from itemdif.detect.detector import detector
from itemdif.detect.reasons import PARTIAL_CREDIT, failures
from itemdif.detect.result import DetectorResult
from itemdif.detect.rule import Rule
from itemdif.irt.fit import fit

_LINK_TOLERANCE = 1e-2
_NO_AREA = "a group answered this item alike, or its curve does not rise"


@detector(
    label="Raju's areas",
    description="the area between the groups' curves (Raju, 1990)",
    references=(
        "Raju, N. S. (1990). Determining the significance of estimated signed and unsigned areas between two item "
        "response functions. Applied Psychological Measurement, 14, 197–207.",
    ),
    group_tests=("uniform", "any"),
    harder_sign=1,
    partial_credit=False,
    rule=Rule("any", by_group=True, adjust="groups"),
    rank=55,
)
def raju(analysis: Analysis) -> DetectorResult:
    """The effect of `uniform` is the signed area, positive where the item is harder for the group.

    That of `any` is the unsigned area. Each statistic is Raju's z, squared. Like his, it leaves out the link's error.
    """
    responses, anchors = analysis.responses, analysis.anchors()
    if responses.max_scores.min() > 1:
        return DetectorResult.failed(responses.n_items, PARTIAL_CREDIT)
    linked = analysis.shared_fit()
    if not anchors.mask.all():
        linked = fit(linked.sample, freeing(linked, ~anchors.mask), linked, _LINK_TOLERANCE)
    estimates, covariance = calibrate(linked)

    # The areas depend on the curves' widths 1 / a and on their difficulties b = −d / a.
    width = 1 / np.where(estimates[..., 0] > 0, estimates[..., 0], np.nan)
    difficulty = -estimates[..., 1] * width
    derivatives = np.stack([-(width**2), 0 * width, -difficulty * width, -width], axis=-1).reshape(*width.shape, 2, 2)
    covariance = derivatives @ covariance[..., :2, :2] @ derivatives.mT
    covariance = covariance[1:] + covariance[0]
    wider = np.where(linked.layout.common_slope, 0, width[1:] - width[0])
    shift = difficulty[1:] - difficulty[0]
    area, gradient = unsigned_area(wider, shift)
    signed_chi2 = shift**2 / covariance[..., 1, 1]
    unsigned_chi2 = area**2 / np.einsum("gip,gipq,giq->gi", gradient, covariance, gradient)

    height = 1 - linked.bank().c
    rows: dict[str, Any] = {"studied": anchors.studied, "first_group": 1}
    rows["failure"] = failures(responses, shift, anchors.studied, otherwise=_NO_AREA)
    return DetectorResult.join(
        [
            DetectorResult.from_chi2("uniform", signed_chi2, 1, effect=height * shift, **rows),
            DetectorResult.from_chi2("any", unsigned_chi2, 1, effect=height * area, **rows),
        ]
    )


def unsigned_area(wider: Array, shift: Array) -> tuple[Array, Array]:
    """Raju's (1988) area between 2PL curves, from their differences in 1 / a and in b, and its gradient in those."""
    with np.errstate(divide="ignore", invalid="ignore"):
        # Past this bound the curves are parallel to all digits.
        ratio = np.clip(np.where(wider == 0, np.inf, np.abs(shift / wider)), 0, 50)
    crossing = 2 * np.log1p(np.exp(-ratio))
    by_width = np.sign(wider) * (crossing + 2 * ratio * expit(-ratio))
    by_shift = np.copysign(np.tanh(ratio / 2), shift)
    return np.abs(shift) + np.abs(wider) * crossing, np.stack([by_width, by_shift], axis=-1)
