import pickle
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from itemdif.study.load import load_study
from itemdif.study.project import BUNDLED
from itemdif.study.results.rows import read_rows, write_rows
from itemdif.study.run import run_study_here

STUDY = """
replications: 3
fixed: {items: timss2019_items.csv, groups: timss2019_groups.csv, n_groups: 3, focal: Kuwait, dif_items: 6}
grids: {main: }
suites:
  first: {analysis: {anchors: none}, detectors: {mh: }}
  second: {analysis: {anchors: none}, detectors: {again: mh, gmh: }}
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.yaml").write_text(STUDY)
    study = load_study("study.yaml")
    run_study_here(study)
    return study


def test_all_suites_see_the_same_data_and_replications_differ(study):
    first, second = (study.read(study.cells[0], suite) for suite in ("first", "second"))

    assert_array_equal(first["statistic"], second["statistic"][second["method"] == "again"])
    assert len({first["statistic"][first["replication"] == r].sum() for r in (1, 2, 3)}) == 3


def test_each_row_has_the_truth_of_its_item_and_group(study):
    rows = study.read(study.cells[0], "second")

    shifted = rows["has_dif"] & np.isin(rows["group_name"], ["Kuwait", ""])
    assert shifted.sum() == 3 * 6 * 2
    assert_array_equal(rows["b_shift"] > 0, shifted)


def test_rows_survive_parquet_and_the_file_records_versions(tmp_path):
    n = 30_001
    parts = [
        {
            "replication": np.full(n, r),
            "text": np.resize(np.array(["日本", "", f"r{r}"], object), n),
            "flag": np.arange(n) % (r + 1) == 0,
            "value": np.resize([0.1, np.nan, np.inf], n),
        }
        for r in (1, 2, 3)
    ]
    write_rows(parts, tmp_path / "rows.parquet")

    for name, column in read_rows([tmp_path / "rows.parquet"]).items():
        assert_array_equal(column, np.concatenate([part[name] for part in parts]))
    assert np.__version__.encode() in pq.read_schema(tmp_path / "rows.parquet").metadata[b"itemdif"]


def test_a_job_that_fails_midway_leaves_no_file(tmp_path):
    def parts():
        yield {"replication": np.ones(100_000)}
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        write_rows(parts(), tmp_path / "rows.parquet")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["multigroup", "mdif"])
def test_a_simulation_job_imports_nothing_heavy(name, tmp_path):
    job = next(load_study(BUNDLED / "config" / "studies" / f"{name}.yaml", replications=1).jobs())
    code = "import pickle, sys, itemdif.study.run as r; r.run_job(pickle.load(sys.stdin.buffer)); print(*sys.modules)"

    done = subprocess.run([sys.executable, "-c", code], input=pickle.dumps(job), capture_output=True, cwd=tmp_path)

    assert (tmp_path / job.path).exists(), done.stderr
    heavy = {"pandas", "pydantic", "scipy.stats", "matplotlib", "xgboost", "snakemake"}
    assert not heavy & set(done.stdout.decode().split())
