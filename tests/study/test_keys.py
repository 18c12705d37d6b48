import shutil

import pytest

from itemdif.study import keys
from itemdif.study.load import load_study

STUDY = """
design: mdif
grids: {train: , test: }
suites:
  features: {features: paper}
  gmh: {detectors: {gmh: }}
  mdif: {detectors: {mdif: }}
magnitude: {calibration: [test]}
"""


@pytest.fixture
def stale_after_edit(tmp_path, monkeypatch):
    """Edits a copy of the package, and tells what would be simulated again."""
    package = shutil.copytree(keys.PACKAGE, tmp_path / "itemdif", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(keys, "PACKAGE", package)
    (tmp_path / "study.yaml").write_text(STUDY)

    def edit(file):
        before = load_study(tmp_path / "study.yaml")
        with open(package / file, "ab") as opened:
            opened.write(b"\n")
        after = load_study(tmp_path / "study.yaml")
        assert before.cells[0].seed == after.cells[0].seed
        return {s for s in after.suites if before.files(before.cells[0], s) != after.files(after.cells[0], s)}

    return edit


@pytest.mark.parametrize(
    ("file", "stale"),
    [
        ("detect/methods/gmh.py", {"gmh"}),
        ("irt/fit.py", {"features", "gmh", "mdif"}),
        ("designs/mdif.py", {"features", "gmh", "mdif"}),
        ("magnitude/models/paper/card.json", {"mdif"}),
        ("designs/multigroup.py", set()),
        ("report/figures.py", set()),
        ("study/summarize.py", set()),
        ("detect/decide.py", set()),
    ],
)
def test_an_edit_makes_stale_exactly_the_suites_whose_numbers_it_can_change(stale_after_edit, file, stale):
    assert stale_after_edit(file) == stale


def test_a_users_key_covers_the_modules_that_it_imports_from_beside_it(tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "mine.py").write_text("def f():\n    from tools import first\n")
    (tmp_path / "tools" / "first.py").write_text("from .second import X\n")
    seen = set()
    for value in (1, 2):
        (tmp_path / "tools" / "second.py").write_text(f"X = {value}\n")
        seen.add(keys.code_key(tmp_path / "mine.py"))
        (tmp_path / "unrelated.py").write_text(f"X = {value}\n")
        seen.add(keys.code_key(tmp_path / "mine.py"))

    assert len(seen) == 2
