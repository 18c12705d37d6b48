import os
import shutil
import subprocess
import sys

from itemdif.plugins import PACKAGE

PROVIDES = """
from itemdif.plugins import Function

PROVIDES = {"report": {"third_paper": Function(f"{__name__}.report", "report")}}
"""
REPORT = """
def report(document, results):
    document.frame("table1", "Table 1", results.rates[["method", "mean"]])
"""
STUDY = """
design: mdif
replications: 1
grids: {main: }
suites: {main: {detectors: {gmh: }}}
report: {layout: third_paper}
"""
RUN = """
from itemdif.cli import main
from itemdif.study.load import load_study
from itemdif.study.run import run_study_here

run_study_here(load_study("third.yaml"))
main(["report", "results/third"])
"""


def test_a_third_paper_takes_one_new_folder_and_no_edit(tmp_path):
    paper = shutil.copytree(PACKAGE, tmp_path / "src" / "itemdif") / "papers" / "third"
    paper.mkdir()
    (paper / "__init__.py").write_text(PROVIDES)
    (paper / "report.py").write_text(REPORT)
    (tmp_path / "third.yaml").write_text(STUDY)

    subprocess.run([sys.executable, "-c", RUN], cwd=tmp_path, env=os.environ | {"PYTHONPATH": "src"}, check=True)

    assert (tmp_path / "results/third/tables/table1.csv").read_text().startswith("method,mean\ngmh,")
