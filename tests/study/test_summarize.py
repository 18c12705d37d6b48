"""A scripted design and scripted detectors, so that every rate is known beforehand."""

import numpy as np
import pandas as pd
import pytest

from itemdif.errors import InputError
from itemdif.study.load import load_study
from itemdif.study.run import run_study_here
from itemdif.study.summaries import batches
from itemdif.study.summaries.summarize import summarize

SCRIPT = """
import numpy as np
from itemdif.data import Responses, Truth
from itemdif.detect.result import DetectorResult
from itemdif.errors import FitError

calls = {"test": 0, "estimate": 0}


def design(condition, rng):
    shift = np.array([[0.0] * 6, [1, 1, 0, 0, 0, 0]])
    scores = np.eye(6, dtype=np.int8)
    return Responses(scores, np.arange(6) % 2, tuple("abcdef"), ("R", "F")), Truth(shift, 0 * shift)


def turn(name):
    calls[name] += 1
    return (calls[name] - 1) % 3


def test(analysis):
    p = [[0.001, 0.04, 0.03, 0.5, np.nan, 0.001], [0.001, 0.5, 0.5, 0.5, 0.5, 0.001], None][turn("test")]
    if p is None:
        raise FitError("no luck")
    p = np.array(p)
    return DetectorResult.of("uniform", statistic=1 / p, p_value=p, studied=np.arange(6) < 5, failure="flat")


def estimate(analysis):
    if turn("estimate") == 0:
        raise FitError("no luck")
    effect = np.array([[1.3, 0.9, 0.1, 0.1, 0.1, 0.1]])
    return DetectorResult.of("uniform", effect=effect, lower=effect - 0.2, upper=effect + 0.2, first_group=1)
"""
STUDY = """
replications: 3
block_size: {block_size}
design: script.py:design
grids: {{main: {{crossed: {{mean: ["=1+1"]}}}}}}
suites: {{all: {{detectors: {{test: "script.py:test", estimate: "script.py:estimate"}}}}}}
decisions: {{test: {rules}, estimate: {{}}}}
"""
RULES = "{plain: {test: uniform}, holm: {test: uniform, adjust: holm}, cut: {test: uniform, cutoff: 30}}"


@pytest.fixture
def summary(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(name, rules=RULES, block_size=100):
        (tmp_path / "study.yaml").write_text(STUDY.format(rules=rules, block_size=block_size))
        study = load_study("study.yaml")
        run_study_here(study)
        summarize(study)
        return pd.read_csv(study.folder / f"{name}.csv")

    return run


def test_rates_are_means_over_replications_with_anchors_not_flagged(summary):
    rates = summary("rates").set_index(["variant", "measure"])

    assert rates.loc["plain", "mean"].to_dict() == {"type1": 0.125, "power": 0.75}
    assert rates.loc["holm", "mean"].to_dict() == {"type1": 0, "power": 0.5}
    assert rates.loc["cut", "mean"].to_dict() == {"type1": 0.125, "power": 0.5}
    assert rates.loc[("plain", "power"), ["sd", "mc_se"]].tolist() == pytest.approx([np.sqrt(0.125), 0.25])


def test_every_item_and_every_failure_is_counted(summary):
    row = summary("rates").iloc[0]

    counts = ["replications", "failed", "total_items", "tested_items", "anchor_items", "failed_items"]
    assert row[["measure", *counts]].tolist() == ["type1", 3, 1, 12, 5, 2, 5]
    assert row["share_tested"] == pytest.approx(5 / 12)
    assert summary("failures")[["method", "reason", "replications", "rows"]].to_numpy().tolist() == [
        ["estimate", "no luck", 1, 6],
        ["test", "flat", 1, 1],
        ["test", "no luck", 1, 6],
    ]


def test_intervals_are_scored_against_the_true_shifts(summary):
    estimates = summary("estimates").set_index("subset")

    columns = ["bias", "rmse", "coverage", "width", "estimates"]
    assert estimates.loc["shifted", columns].tolist() == pytest.approx([0.1, np.sqrt(0.05), 0.5, 0.4, 4])
    assert estimates.loc["unshifted", columns].tolist() == pytest.approx([0.1, 0.1, 1, 0.4, 8])
    assert estimates.loc["all", ["method", "failed_estimates"]].tolist() == ["estimate", 6]


@pytest.mark.parametrize("name", ["rates", "estimates", "failures"])
def test_tables_are_the_same_however_the_rows_are_batched(summary, monkeypatch, name):
    whole = summary(name)
    monkeypatch.setattr(batches, "_BATCH_ROWS", 1)

    pd.testing.assert_frame_equal(summary(name, block_size=1), whole, check_exact=True)


def test_a_factor_named_like_a_result_keeps_its_own_column_of_text(summary):
    assert set(summary("rates")["mean_level"]) == {"'=1+1"}


def test_a_rule_that_could_never_flag_is_refused_with_one_that_can(summary):
    with pytest.raises(InputError, match=r"decisions.test.wrong: .*\{test: uniform, by_group: false\}"):
        summary("rates", rules="{wrong: {by_group: true}}")
