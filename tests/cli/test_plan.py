import numpy as np
import pandas as pd
import pytest

import itemdif
from itemdif.cli import main
from itemdif.designs.multigroup import multigroup
from itemdif.report.study import write_report
from itemdif.study.load import load_study
from itemdif.study.run import run_study_here
from itemdif.study.summaries.summarize import summarize


def plan(file, *words, out):
    return main(["plan", str(file), "--group", "language", "--model", "2pl", *words, "--out", str(out)])


def test_the_study_draws_data_like_the_file(tmp_path):
    frame = pd.read_csv(itemdif.example_path()).replace({"French": "007", "Spanish": "NA"})
    frame["Number1"] += frame.pop("Number2")
    frame.loc[frame.index % 3 == 0, "Data1":"Data5"] = np.nan
    frame["w"] = np.random.default_rng(1).lognormal(0, 0.5, len(frame))
    frame.to_csv(tmp_path / "pilot.csv", index=False)

    assert plan(tmp_path / "pilot.csv", "--weights", "w", out=tmp_path / "power.yaml") == 0

    condition = load_study(tmp_path / "power.yaml").cells[0].condition
    drawn, _ = multigroup({**condition, "dif_size": 0, "sample_scale": 10}, np.random.default_rng(1))
    simulated = pd.DataFrame(drawn.scores, columns=drawn.items).where(drawn.scores >= 0)
    assert drawn.groups == ("English", "007", "NA")
    assert simulated.mean().to_numpy() == pytest.approx(frame[list(drawn.items)].mean(), abs=0.05)
    assert simulated.Data1.isna().mean() == pytest.approx(1 / 3, abs=0.01)
    # Kish's design effect of these weights is exp(0.25) = 1.28, and the score test never assumes less.
    assert all(1.2 < group["design_effect"] < 1.6 for group in condition["groups"])


def test_the_study_runs_with_no_edit_and_power_rises_with_the_shift(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan("example", "--groups", "English,French", out="power.yaml")

    study = load_study("power.yaml", replications=4)
    run_study_here(study)
    summarize(study)
    write_report(study)

    power = pd.read_csv(study.folder / "rates.csv").query("measure == 'power'").groupby("dif_size")["mean"].mean()
    assert power.iloc[0] < 0.6 < power.iloc[-1]
    assert "French" in (study.folder / "report.html").read_text("utf-8")


def test_an_edited_study_is_never_overwritten(tmp_path):
    path = tmp_path / "power.yaml"
    assert plan("example", out=path) == plan("example", out=path) == 0

    path.write_text(edited := path.read_text().replace("replications: 25", "replications: 99"))

    assert plan("example", out=path) == 2
    assert path.read_text() == edited
