"""The shipped `paper` model, and the paper's procedure around it."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
from matplotlib.text import Text

from itemdif.data import MISSING, Responses
from itemdif.designs.mdif import mdif
from itemdif.detect.analysis import Analysis
from itemdif.errors import FitError, InputError
from itemdif.magnitude.applied import CLASSICAL_EFFECTS, categories, purify, split_half
from itemdif.magnitude.features import FEATURES
from itemdif.magnitude.paper import paper_magnitudes
from itemdif.magnitude.store import Model, shipped
from itemdif.papers.mdif.example import TEST
from itemdif.report.figures import figure, png
from itemdif.report.magnitude_plot import draw_magnitudes
from itemdif.study.load import load_study
from itemdif.study.run import run_job

ROOT = Path(__file__).parents[2]


def draw(seed, **factors):
    return mdif(TEST | factors, np.random.default_rng(seed))


def estimator(analysis):
    return paper_magnitudes(analysis).estimate


def real(path, group, n_items):
    frame = pd.read_csv(path)
    codes, labels = pd.factorize(frame[group], sort=True)
    items = frame.iloc[:, :n_items]
    return Responses(items.to_numpy(np.int8), codes, tuple(items), tuple(map(str, labels)))


@pytest.fixture(scope="module")
def study():
    return load_study(ROOT / "config" / "studies" / "mdif.yaml")


def test_the_card_describes_todays_study_features_and_xgboost(study):
    card = shipped("paper").card
    settings = study.settings.model_dump(mode="json", exclude_unset=True)

    assert card["boosters"] == {"full": list(FEATURES)}
    assert card["xgboost_version"] == xgboost.__version__
    for key in ("seed", "replications", "grids", "suites", "magnitude"):
        assert card["study"][key] == settings[key]


@pytest.mark.parametrize("position", [0, 215])
def test_the_shipped_model_gives_the_snapshots_error_on_a_cell_drawn_by_todays_code(
    study, position, tmp_path, monkeypatch
):
    """A change to the draws or the features, which would call for a rebuild, fails here."""
    monkeypatch.chdir(tmp_path)
    cell = study.grids["inconsistent"][position]
    run_job(next(job for job in study.jobs() if job.path in study.files(cell, "items")))
    rows = study.read(cell, "items")
    snapshot = pd.read_csv(ROOT / "results" / "snapshot" / "mdif" / "conditions.csv")
    expected = snapshot.query("grid == 'inconsistent' and model == 'full'")["rmse"].iloc[position]

    error = shipped("paper").predict("full", rows) - rows["b_shift"]
    assert np.sqrt(np.mean(error**2)) == pytest.approx(expected, rel=1e-3)


def test_a_model_of_a_later_format_is_refused_with_advice(tmp_path):
    (tmp_path / "card.json").write_text(json.dumps({"format": 2}))

    with pytest.raises(InputError, match="Upgrade"):
        Model.load(tmp_path)


def test_intervals_cover_the_shifts_of_new_items_and_anchors_get_no_estimate():
    covered = []
    for seed in range(30):
        responses, truth = draw(seed)
        estimate, lower, upper, _ = paper_magnitudes(Analysis(responses))
        assert np.isnan(estimate[0, 10:]).all()
        covered += [*((lower <= truth.b_shift[1]) & (truth.b_shift[1] <= upper))[0, :10]]

    assert 0.92 < np.mean(covered) < 0.995


def test_rows_warn_where_the_model_is_outside_its_training():
    large = paper_magnitudes(Analysis(draw(1, pattern=[2, 2])[0]))
    few = paper_magnitudes(Analysis(draw(1, sample_size=300, pattern=[0, 0])[0]))

    assert np.nanmax(large.estimate) < 1.2
    assert all("outside -1.0 to 1.0" in reason for reason in large.reason[0, :10])
    assert all("too narrow" in reason for reason in few.reason[0, :10])


def test_the_model_gives_no_number_where_it_has_no_evidence():
    responses = draw(2)[0]
    scores = responses.scores.copy()
    scores[responses.group == 1, 0], scores[:, 1], scores[::2, 2] = MISSING, 1, 2
    found = paper_magnitudes(Analysis(replace(responses, scores=scores, models=None)))

    assert list(np.isnan(found.estimate[0, :5])) == [True, True, True, False, False]
    for reason, cause in zip(found.reason[0], ("not administered", "alike", "partial credit"), strict=False):
        assert cause in reason
    with pytest.raises(FitError, match="weights"):
        paper_magnitudes(Analysis(replace(responses, weights=np.ones(1000))))


def test_categories_follow_the_cut_points_in_both_directions():
    assert list(categories(np.array([0.39, -0.4, 0.8, np.nan]))) == ["negligible", "moderate", "large", ""]
    assert list(categories(np.array([0.35, -0.6]), (0.3, 0.5))) == ["moderate", "large"]


def test_purification_finds_the_anchors_and_removes_the_bias_of_one_sided_dif():
    responses, truth = draw(3, sample_size=6000, studied_share=6 / 26, pattern=[0.8, 1])
    purified = purify(responses, estimator)
    contaminated = estimator(Analysis(responses, anchors="none"))

    assert list(purified.anchors) == list(~truth.has_dif)
    assert purified.estimate[0, :6].mean() == pytest.approx(truth.b_shift[1, :6].mean(), abs=0.1)
    assert contaminated[0, :6].mean() < purified.estimate[0, :6].mean() - 0.1


def test_purification_says_when_no_anchor_is_left():
    with pytest.raises(FitError, match="cannot be linked"):
        purify(draw(4)[0], estimator, cut=0)


def test_split_half_reliability_is_high_with_dif_low_without_and_repeatable():
    estimators = {"M-DIF": estimator, **CLASSICAL_EFFECTS}
    shifted = Analysis(draw(5, sample_size=3000)[0])
    found = split_half(shifted, estimators, splits=4)
    clean = [split_half(Analysis(draw(seed, pattern=[0, 0])[0]), {"": estimator}, 2)[0].mean for seed in range(15)]

    assert [(row.name, row.splits) for row in found] == [(name, 4) for name in estimators]
    assert found[0].mean > 0.8
    assert abs(np.mean(clean)) < 0.25
    assert found == split_half(shifted, estimators, splits=4)


def test_split_half_keeps_clusters_whole_and_counts_no_split_for_a_method_that_cannot_run():
    responses, sizes = replace(draw(6)[0], cluster=np.arange(1000) // 25), set()

    def spy(analysis):
        sizes.update(np.bincount(analysis.responses.cluster))
        return estimator(analysis)

    found = split_half(Analysis(responses), {"M-DIF": spy, **CLASSICAL_EFFECTS}, splits=2)
    assert sizes == {25}
    assert [row.splits for row in found] == [0, 2, 2, 0, 0]


def test_the_plot_shows_every_item_under_its_own_name():
    with figure(6, 3) as drawing:
        estimate = np.array([0.1, -0.9, np.nan])
        draw_magnitudes(drawing.subplots(), ["$a_b$", "007", "lost"], estimate, estimate - 0.3, estimate + 0.3)
        png(drawing)
        texts = [label.get_text() for label in drawing.findobj(Text)]

    assert {"$a_b$", "007", "lost"} <= set(texts)


def test_purification_singles_out_the_documented_dif_item_of_msatb(shared):
    responses = real(shared("data/msatb.csv"), "gender", 20)
    purified = purify(responses, estimator)
    largest = np.abs(purified.estimate[0]).argmax()

    assert responses.items[largest] == "Item49"
    assert not purified.anchors[largest]


def test_the_reworded_items_of_a_maths_exam_shift_more_than_those_left_alone(shared):
    responses = real(shared("data/mathexam14w.csv"), "group", 13)
    reworded = np.isin(np.arange(1, 14), [1, 5, 6, 7, 8, 9, 11, 12])
    size = np.abs(purify(responses, estimator).estimate[0])
    reliability = split_half(Analysis(replace(responses, anchors=~reworded)), {"M-DIF": estimator}, splits=5)

    assert size[reworded].mean() > size[~reworded].mean()
    assert reliability[0].mean > 0.6
