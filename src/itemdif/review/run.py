"""Reviews each scale of a file by each variable, on the same detectors and rules that the studies test."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NoReturn, TypeAlias

import numpy as np
import pandas as pd

from itemdif.data import Array, Responses
from itemdif.detect.analysis import Analysis
from itemdif.detect.detector import Detector, Setup, detector_of
from itemdif.detect.methods.trend import trend, trends_of
from itemdif.detect.score_test.gaps import Gaps
from itemdif.detect.score_test.trend import trend_gaps
from itemdif.detectors import find_detectors
from itemdif.errors import FitError, InputError
from itemdif.magnitude.applied import CLASSICAL_EFFECTS, effect_of, split_half
from itemdif.magnitude.library import NoXGBoost
from itemdif.reading.not_reached import NotReached, not_reached
from itemdif.reading.parts import Part
from itemdif.reading.sample import read_parts
from itemdif.review import cautions, descriptives
from itemdif.review.curves import item_curves
from itemdif.review.departures import departures_of_gaps, departures_of_rows
from itemdif.review.distractors import distractor_table
from itemdif.review.evidence import Evidence, gather
from itemdif.review.findings import Findings, is_for_review, spoken_names, title_of
from itemdif.review.impact import impact_table, total_curves
from itemdif.review.link_doubt import depends_on_link, trend_depends_on_link
from itemdif.review.model import VerdictModel, points_table
from itemdif.review.settings import Settings, with_anchors
from itemdif.review.tables import in_file_order, item_table, led_by_part, magnitude_table, statistics_table
from itemdif.review.verdicts import Grounds, Verdict, verdicts
from itemdif.review.wording import WORDINGS

Progress: TypeAlias = Callable[[str], None]
"""Is told each step as it starts."""

SPLITS = 100


def review(data: Any, settings: Settings, progress: Progress) -> list[Findings]:
    detectors, warnings = _checked_detectors(settings)
    if not settings.covariate and (unfit := [detector.name for detector in detectors if detector.needs_covariate]):
        raise InputError(f"--methods: {unfit[0]} tests along a covariate. Name one with --covariate.")
    progress("Reading the responses")
    parts = read_parts(data, settings)
    _check_cut_score(parts, settings.cut_score)
    all_items = tuple(dict.fromkeys(name for part in parts for name in part.account.items))
    parts = [replace(part, responses=with_anchors(part.responses, part.account, settings, all_items)) for part in parts]
    if len(parts) == 1:
        reviewed = [_review_part(parts[0], detectors, settings, progress)]
    else:
        reviewed = [_review_part(part, detectors, settings, _within(part, progress)) for part in parts]
    return [replace(found, warnings=[*found.warnings, *warnings]) for found in reviewed]


def _checked_detectors(settings: Settings) -> tuple[list[Detector], list[str]]:
    """A bad option is refused before the file is read. No verdict needs XGBoost, so its lack is only a warning."""
    detectors, warnings = [], []
    for detector in find_detectors(settings.methods):
        try:
            detector.setup(settings)
        except NoXGBoost as error:
            warnings.append(f"The magnitude model gave no estimates, which changes no verdict. {error}")
            detector = _failing(detector, "the magnitude model needs XGBoost")
        detectors.append(detector)
    return detectors, warnings


def _failing(detector: Detector, reason: str) -> Detector:
    def fail(analysis: Analysis) -> NoReturn:
        raise FitError(reason)

    return replace(detector, function=fail, setup=lambda settings: Setup({}))


def _within(part: Part, progress: Progress) -> Progress:
    return lambda step: progress(f"{title_of(part)}: {step}")


def _check_cut_score(parts: list[Part], cut_score: float | None) -> None:
    """A mark that nobody can reach is a percentage or a typing error."""
    highest = max(part.total_range[1] for part in parts)
    if cut_score is not None and cut_score > highest:
        raise InputError(
            f"--cut-score is {cut_score:g}, and the highest possible total is {highest:g}. Give the mark in points."
        )


def _review_part(part: Part, detectors: list[Detector], settings: Settings, progress: Progress) -> Findings:
    responses, account = part.responses, part.account
    rule, alpha, seed = settings.anchor_rule, settings.alpha, settings.seed
    analysis = Analysis(responses, settings.model, rule, alpha, seed=seed, ordinal_model=settings.ordinal_model)

    progress("Fitting the IRT model")
    with suppress(FitError):  # The analysis remembers the failure, and the methods that need the fit report it.
        analysis.shared_fit()
    evidence = {}
    for detector in _detectors_for(responses, detectors):
        progress(f"Running {detector.name}")
        evidence[detector.name] = gather(analysis, detector, settings)

    progress("Estimating the sizes")
    endings = _flagged_endings(part, next(iter(evidence.values())))
    grounds = _grounds(part, analysis, list(evidence.values()), settings, endings)
    found = verdicts(grounds)
    anchors = model = purified = None
    with suppress(FitError):
        anchors = analysis.anchors()
    with suppress(FitError):
        model = _model(part, grounds)
        purified = analysis.purified() if grounds.gaps or grounds.no_size else None

    progress("Estimating the impact")
    tables = {
        "items": item_table(found, account),
        "statistics": statistics_table(responses, account, evidence.values()),
        "magnitudes": magnitude_table(account, grounds, found),
    }
    further = _further_tables(part, grounds, model, found, settings)
    if settings.split_half:
        further["reliability"] = _reliability(grounds, settings, progress).assign(
            variable=part.variable, scale=part.scale
        )
    return Findings(
        part=part,
        settings=settings,
        tables=tables | further,
        evidence=evidence,
        deciding=grounds.deciding.method,
        departures=grounds.departures,
        gaps=grounds.gaps,
        purified=purified,
        anchors=anchors,
        models=() if model is None else analysis.models(),
        curves={} if model is None else item_curves(model, grounds, found),
        total_curves=None if model is None or grounds.gaps is None else total_curves(model),
        warnings=[
            *cautions.of_verdicts(grounds, found, anchors),
            *cautions.of_endings(endings, responses, grounds.group_names),
            *cautions.of_items(responses, account, model, grounds.wording),
        ],
    )


def _detectors_for(responses: Responses, detectors: list[Detector]) -> list[Detector]:
    """The first decides. For a covariate that is the trend test, and the others compare its bins as groups."""
    of_groups = [detector for detector in detectors if not detector.needs_covariate]
    if responses.covariate is None:
        return of_groups or detectors
    return [detector_of(trend), *(detector for detector in detectors if detector is not detector_of(trend))]


def _flagged_endings(part: Part, deciding: Evidence) -> list[NotReached]:
    """The runs of zeros at the end of an exam that could explain a flag."""
    flagged = set(np.array(part.responses.items, object)[deciding.flagged_items])
    if not flagged or part.kind != "exam":
        return []
    return [ending for ending in not_reached(part.responses) if flagged & set(ending.items)]


def _grounds(
    part: Part, analysis: Analysis, evidence: list[Evidence], settings: Settings, endings: list[NotReached]
) -> Grounds:
    """The first of `evidence` decides."""
    deciding = evidence[0]
    gaps, no_size = None, ""
    in_doubt: Array = np.zeros(analysis.responses.n_items, bool)
    if any(found.detector.gives_sizes for found in evidence):
        try:
            gaps, in_doubt = _sizes(analysis, settings)
        except FitError as error:
            no_size = str(error)
    if gaps is None:
        departures = departures_of_rows(deciding, deciding.flagged_items)
    else:
        departures = departures_of_gaps(gaps, deciding.flagged_items)
    return Grounds(
        analysis=analysis,
        deciding=deciding,
        departures=departures,
        gaps=gaps,
        no_size=no_size,
        magnitudes=next((found for found in evidence if found.detector.estimator), None),
        depends_on_link=in_doubt,
        not_reached={item for ending in endings for item in ending.items},
        cut_points=settings.cut_points,
        group_names=spoken_names(part),
        wording=WORDINGS[part.kind],
        covariate="" if part.responses.covariate is None else part.variable,
    )


def _sizes(analysis: Analysis, settings: Settings) -> tuple[Gaps, Array]:
    """The gaps, and (items,) true where the verdict depends on the link."""
    alpha, moderate = settings.alpha, settings.cut_points[0]
    if analysis.responses.covariate is None:
        return analysis.gaps(alpha), depends_on_link(analysis.purified(), analysis.gaps(alpha), alpha, moderate)
    trends = trends_of(analysis)
    return trend_gaps(trends, alpha), trend_depends_on_link(trends, alpha, moderate)


def _model(part: Part, grounds: Grounds) -> VerdictModel:
    """The fit that gave the sizes. Without one, all groups have the shared curves."""
    points = points_table(part.responses, part.points)
    if grounds.gaps is not None:
        return VerdictModel(grounds.gaps.fit, grounds.gaps.values, points)
    shared = grounds.analysis.shared_fit()
    return VerdictModel(shared, shared.by_group, points)


def _further_tables(
    part: Part, grounds: Grounds, model: VerdictModel | None, found: list[Verdict], settings: Settings
) -> dict[str, pd.DataFrame]:
    responses = part.responses
    moments = descriptives.group_moments(responses, points_table(responses, part.points))
    to_review = np.array([is_for_review(verdict.flagged, verdict.category) for verdict in found])
    tables = {
        "impact": impact_table(part, grounds, model, to_review, settings),
        "item_statistics": in_file_order(descriptives.item_statistics(responses, moments, model), part.account),
        "group_statistics": descriptives.group_statistics(responses, moments, model),
        "model_fit": descriptives.model_fit(grounds.analysis, model),
    }
    if part.choices:
        tables["distractors"] = distractor_table(part, model)
    return {name: led_by_part(table, part.account) for name, table in tables.items()}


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
