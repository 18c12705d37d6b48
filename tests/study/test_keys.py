import shutil

import pytest

from itemdif.plugins import user_function
from itemdif.study.load import load_study
from itemdif.study.planning import keys
from itemdif.study.project import BUNDLED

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

    def edit(file, addition=b"\nEDITED = True\n"):
        before = load_study(tmp_path / "study.yaml")
        with open(package / file, "ab") as opened:
            opened.write(addition)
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
        ("study/summaries/summarize.py", set()),
        ("study/results/rows.py", set()),
        ("detect/decide.py", set()),
    ],
)
def test_an_edit_makes_stale_exactly_the_suites_whose_numbers_it_can_change(stale_after_edit, file, stale):
    assert stale_after_edit(file) == stale


@pytest.mark.parametrize("file", ["irt/fit.py", "designs/mdif.py"])
def test_a_comment_or_a_docstring_in_the_package_makes_nothing_stale(stale_after_edit, file):
    assert stale_after_edit(file, b'\n"""More words."""\n# A remark.\n') == set()


SOURCE = b"def f(x):\n    return [x + 1, 'a']\n"


@pytest.mark.parametrize(
    ("other", "same"),
    [
        (b'''"""Mine."""\r\n\r\ndef f(x):  # why\r\n  "What."\r\n  return [\r\n x+1, "a",]\r\n''', True),
        (SOURCE.replace(b"1", b"1.0"), False),
        (SOURCE.replace(b"1", b"True"), False),
        (SOURCE.replace(b"'a'", b"'a # b'"), False),
        (SOURCE.replace(b"+", b"-"), False),
        (SOURCE.replace(b"(x)", b"(*x)"), False),
    ],
)
def test_a_digest_follows_what_the_code_does_and_not_how_it_is_written(other, same):
    assert (keys.source_digest(other) == keys.source_digest(SOURCE)) == same


def key_of_file(path):
    return keys.key_of(keys.code_of([user_function(f"{path}:f")]))


def test_a_users_key_covers_the_modules_that_it_imports_from_beside_it(tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "mine.py").write_text("def f():\n    from tools import first\n")
    (tmp_path / "tools" / "first.py").write_text("from .second import X\n")
    seen = set()
    for value in (1, 2):
        (tmp_path / "tools" / "second.py").write_text(f"X = {value}\n")
        seen.add(key_of_file(tmp_path / "mine.py"))
        (tmp_path / "unrelated.py").write_text(f"X = {value}\n")
        seen.add(key_of_file(tmp_path / "mine.py"))

    assert len(seen) == 2


def test_a_users_key_covers_what_the_public_names_run(tmp_path):
    (tmp_path / "mine.py").write_text("import itemdif\ndef f(analysis): itemdif.fit(analysis.responses)\n")

    assert "itemdif/irt/fit.py" in keys.code_of([user_function(f"{tmp_path / 'mine.py'}:f")])


def test_seeds_are_those_of_the_first_release():
    """The values are from itemdif 0.1.0."""
    seeds = [load_study(BUNDLED / f"config/studies/{name}.yaml").cells[-1].seed for name in ("multigroup", "mdif")]

    assert seeds == [8944868422043958305, 15576864159471589502]
