"""Runs the analysis of one file, on the same detectors and rules that the studies test."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from itemdif.data import Responses
from itemdif.detect.analysis import Analysis
from itemdif.detect.anchors import CYCLED, Anchors
from itemdif.detectors import find_detectors
from itemdif.errors import FitError
from itemdif.magnitude.applied import CLASSICAL_EFFECTS, effect_of, split_half
from itemdif.magnitude.detector import mdif
from itemdif.reading.account import Account
from itemdif.reading.cells import listed, numbers_of
from itemdif.reading.sample import read_responses
from itemdif.review.curves import Scale, fitted_scale
from itemdif.review.evidence import Evidence, gather
from itemdif.review.settings import Settings, with_anchors
from itemdif.review.tables import item_table, magnitude_table, statistics_table
from itemdif.review.verdicts import Departures, Verdict, verdicts

Progress: TypeAlias = Callable[[str], None]
"""Is told each step as it starts."""

SPLITS = 100
_STEEP = 4.0
"""Independent items seldom have slopes above this."""


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    items: pd.DataFrame
    statistics: pd.DataFrame
    magnitudes: pd.DataFrame
    reliability: pd.DataFrame | None
    settings: Settings
    responses: Responses
    account: Account
    evidence: dict[str, Evidence]
    deciding: str
    """The method that gave the verdicts."""
    departures: Departures
    anchors: Anchors | None
    scale: Scale | None
    warnings: list[str] = field(default_factory=list)
    """What a reader must know before trusting the verdicts."""

    def ranked(self) -> pd.DataFrame:
        """The items for review: flagged ones first, each by size."""
        keys = self.items.assign(size=self.items.magnitude.abs(), untested=self.items.status != "ok")
        order = ["untested", "flagged", "size", "p_value"]
        return self.items.loc[keys.sort_values(order, ascending=[True, False, False, True], kind="stable").index]


def review(data: Any, settings: Settings, progress: Progress) -> Findings:
    detectors = find_detectors(settings.methods)
    progress("Reading the responses")
    responses, account = read_responses(data, settings)
    responses = with_anchors(responses, account, settings)
    model: Any = settings.model
    rule: Any = settings.anchor_rule
    analysis = Analysis(responses, model, rule, settings.alpha, seed=settings.seed)

    progress("Fitting the IRT model")
    with suppress(FitError):  # The analysis remembers the failure, and the methods that need the fit report it.
        analysis.shared_fit()
    evidence = {}
    for detector in detectors:
        progress(f"Running {detector.name}")
        evidence[detector.name] = gather(analysis, detector, settings)
    deciding = evidence[detectors[0].name]
    sizes = next((found for found in evidence.values() if found.detector.estimator), None)
    departures = Departures.of(deciding, sizes)
    found = verdicts(responses, deciding, sizes, departures, settings.cut_points, spoken_names(responses, account))

    anchors = scale = reliability = None
    with suppress(FitError):
        anchors = analysis.anchors()
    with suppress(FitError):
        progress("Fitting the curves of flagged items")
        scale = fitted_scale(analysis, sizes is not None, departures, found)
    if settings.split_half:
        progress(f"Splitting the sample in half {SPLITS} times")
        estimators = {"M-DIF": effect_of(mdif, model=settings.magnitude_model), **CLASSICAL_EFFECTS}
        rows = [] if anchors is None else split_half(analysis, estimators, SPLITS, settings.seed)
        reliability = pd.DataFrame(rows, columns=["effect_size", "mean", "sd", "splits"])
    return Findings(
        item_table(found, account),
        statistics_table(responses, account, evidence.values()),
        magnitude_table(responses, account, sizes, departures, found, settings.cut_points),
        reliability,
        settings,
        responses,
        account,
        evidence,
        deciding.method,
        departures,
        anchors,
        scale,
        _warnings(analysis, deciding, found, anchors) + _item_warnings(responses, account, scale),
    )


def spoken_names(responses: Responses, account: Account) -> list[str]:
    """The groups as a sentence calls them. A bare code needs its column: "Gender 1"."""
    coded = np.isfinite(numbers_of(responses.groups)).all()
    return [f"{account.variable} {name}" if coded else name for name in responses.groups]


def _warnings(analysis: Analysis, deciding: Evidence, found: list[Verdict], anchors: Anchors | None) -> list[str]:
    responses = analysis.responses
    if not deciding.ran:
        reason = next(verdict.reason for verdict in found if verdict.status != "anchor")
        advice = " Name items that are known to be fair with --anchors." if "linked" in reason else ""
        return [f"No item could be tested: {reason}.{advice}"]
    warnings = deciding.detector.warnings(analysis)
    if anchors and anchors.cycled and CYCLED not in warnings:
        warnings.append(CYCLED)
    # With many groups most items differ somewhere, and what matters is the share within one group.
    by_group = deciding.by_group(deciding.flagged, "uniform", False).sum(axis=1) / (responses.answered > 0).sum(axis=1)
    if analysis.declared_anchors is None and by_group.max() > 0.4:
        warnings.append(
            f"One group departs on {by_group.max():.0%} of its items. Groups are compared on the items that agree, "
            "so with this many in doubt, which items look unfair depends on that choice. If some items are known "
            "to be fair, name them with --anchors."
        )
    return warnings


def _item_warnings(responses: Responses, account: Account, scale: Scale | None) -> list[str]:
    """Items that break the model's assumptions."""
    warnings = []
    if account.weak_items:
        warnings.append(
            f"Scores on {listed(account.weak_items)} hardly rise with the rest of the test. Check the scoring key: "
            "the size of DIF in such an item means little."
        )
    if scale is not None:
        steep = scale.slopes > max(_STEEP, 3 * np.median(scale.slopes))
        if steep.sum() > 1 and len(responses.group) >= 300:
            warnings.append(
                f"{listed(np.array(responses.items, object)[steep])} have extreme slopes, as when one score is built "
                "from another. Such items distort the ability scale: keep one of each set, and --exclude the rest."
            )
    return warnings
