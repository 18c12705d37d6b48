"""Runs the analysis of one file, on the same detectors and rules that the studies test."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from itemdif.data import Array, Responses
from itemdif.detect.analysis import Analysis
from itemdif.detect.anchors import Anchors
from itemdif.detect.score_test.gaps import Gaps
from itemdif.detect.score_test.purification import Purified
from itemdif.detectors import find_detectors
from itemdif.errors import FitError
from itemdif.magnitude.applied import CLASSICAL_EFFECTS, effect_of, split_half
from itemdif.reading.account import Account
from itemdif.reading.cells import numbers_of
from itemdif.reading.not_reached import NotReached, not_reached
from itemdif.reading.sample import read_responses
from itemdif.review import cautions
from itemdif.review.curves import Scale, fitted_scale
from itemdif.review.departures import Departures, departures_of_gaps, departures_of_rows
from itemdif.review.evidence import Evidence, gather
from itemdif.review.link_doubt import depends_on_link
from itemdif.review.settings import Settings, with_anchors
from itemdif.review.tables import item_table, magnitude_table, statistics_table
from itemdif.review.verdicts import Grounds, verdicts

Progress: TypeAlias = Callable[[str], None]
"""Is told each step as it starts."""

SPLITS = 100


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
    gaps: Gaps | None
    """The sizes in log odds, and the fit behind them."""
    purified: Purified | None
    """The score tests. Where a group cannot be linked, they still show how its items shift against each other."""
    anchors: Anchors | None
    scale: Scale | None
    warnings: list[str] = field(default_factory=list)
    """What a reader must know before trusting the verdicts."""

    def ranked(self) -> pd.DataFrame:
        """The items for review: flagged ones first, each by size."""
        items = self.items
        # Among the others, the largest estimates are mostly the noisiest.
        keys = items.assign(untested=items.status != "ok", size=items["size"].where(items.flagged))
        order = ["untested", "flagged", "size", "p_value"]
        return items.loc[keys.sort_values(order, ascending=[True, False, False, True], kind="stable").index]


def review(data: Any, settings: Settings, progress: Progress) -> Findings:
    detectors = find_detectors(settings.methods)
    for detector in detectors:
        detector.setup(settings)  # A bad option is refused before the file is read.
    progress("Reading the responses")
    responses, account = read_responses(data, settings)
    responses = with_anchors(responses, account, settings)
    rule, alpha, seed = settings.anchor_rule, settings.alpha, settings.seed
    analysis = Analysis(responses, settings.model, rule, alpha, seed=seed, ordinal_model=settings.ordinal_model)

    progress("Fitting the IRT model")
    with suppress(FitError):  # The analysis remembers the failure, and the methods that need the fit report it.
        analysis.shared_fit()
    evidence = {}
    for detector in detectors:
        progress(f"Running {detector.name}")
        evidence[detector.name] = gather(analysis, detector, settings)

    progress("Estimating the sizes")
    names = spoken_names(responses, account)
    endings = _flagged_endings(responses, evidence[detectors[0].name])
    grounds = _grounds(analysis, list(evidence.values()), settings, names, endings)
    found = verdicts(grounds)
    anchors = scale = purified = None
    with suppress(FitError):
        anchors = analysis.anchors()
    with suppress(FitError):
        scale = fitted_scale(analysis, grounds.gaps, grounds.departures, found)
        purified = analysis.purified() if grounds.gaps or grounds.no_size else None
    warnings = [
        *cautions.of_verdicts(grounds, found, anchors),
        *cautions.of_endings(endings, responses, names),
        *cautions.of_items(responses, account, scale),
    ]
    return Findings(
        items=item_table(found, account),
        statistics=statistics_table(responses, account, evidence.values()),
        magnitudes=magnitude_table(account, grounds, found),
        reliability=_reliability(grounds, settings, progress) if settings.split_half else None,
        settings=settings,
        responses=responses,
        account=account,
        evidence=evidence,
        deciding=grounds.deciding.method,
        departures=grounds.departures,
        gaps=grounds.gaps,
        purified=purified,
        anchors=anchors,
        scale=scale,
        warnings=warnings,
    )


def spoken_names(responses: Responses, account: Account) -> list[str]:
    """The groups as a sentence calls them. A bare code needs its column: "Gender 1"."""
    coded = np.isfinite(numbers_of(responses.groups)).all()
    return [f"{account.variable} {name}" if coded else name for name in responses.groups]


def _flagged_endings(responses: Responses, deciding: Evidence) -> list[NotReached]:
    """The runs of zeros at the end of the test that could explain a flag."""
    flagged = set(np.array(responses.items, object)[deciding.flagged_items])
    return [ending for ending in not_reached(responses) if flagged & set(ending.items)] if flagged else []


def _grounds(
    analysis: Analysis, evidence: list[Evidence], settings: Settings, names: list[str], endings: list[NotReached]
) -> Grounds:
    """The first of `evidence` decides."""
    deciding = evidence[0]
    gaps, no_size = None, ""
    in_doubt: Array = np.zeros(analysis.responses.n_items, bool)
    if any(found.detector.gives_sizes for found in evidence):
        try:
            gaps = analysis.gaps(settings.alpha)
        except FitError as error:
            no_size = str(error)
    if gaps is None:
        departures = departures_of_rows(deciding, deciding.flagged_items)
    else:
        departures = departures_of_gaps(gaps, deciding.flagged_items)
        in_doubt = depends_on_link(analysis.purified(), gaps, settings.alpha, settings.cut_points[0])
    magnitudes = next((found for found in evidence if found.detector.estimator), None)
    cut_off = {item for ending in endings for item in ending.items}
    return Grounds(
        analysis, deciding, departures, gaps, no_size, magnitudes, in_doubt, cut_off, settings.cut_points, names
    )


def _reliability(grounds: Grounds, settings: Settings, progress: Progress) -> pd.DataFrame:
    progress(f"Splitting the sample in half {SPLITS} times")
    estimators = dict(CLASSICAL_EFFECTS)
    if grounds.magnitudes is not None:
        detector = grounds.magnitudes.detector
        estimators = {detector.label: effect_of(detector, **detector.setup(settings).options)} | estimators
    rows = []
    with suppress(FitError):
        rows = split_half(grounds.analysis, estimators, SPLITS, settings.seed)
    return pd.DataFrame(rows, columns=["effect_size", "mean", "sd", "splits"])
