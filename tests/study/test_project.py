import json

import pytest

from itemdif.cli import main
from itemdif.study.project import BUNDLED
from itemdif.study.project.merge import merge
from itemdif.study.project.upgrade import check_version


@pytest.fixture
def project(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    return tmp_path


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def change_original(project, version):
    """Makes the project one of a version whose Snakefile had another first line."""
    original = json.loads((project / "workflow/original.json").read_text())
    original["files"]["Snakefile"] = text = "# Then.\n" + original["files"]["Snakefile"]
    (project / "workflow/original.json").write_text(json.dumps(original | {"version": version}))
    (project / "Snakefile").write_text(text + "\n\nrule mine:\n    shell: 'true'\n")


def test_a_users_edit_is_no_reason_to_refuse_a_project_and_an_upgrade_then_changes_nothing(project):
    (project / "Snakefile").write_text("# Mine.\n" + (project / "Snakefile").read_text())
    before = files_of(project)

    check_version(project)
    assert main(["init", str(project), "--upgrade"]) == 0
    assert files_of(project) == before


def test_a_project_of_an_earlier_version_is_refused_and_upgrades_with_its_edits(project, capsys):
    change_original(project, "0.0.1")

    assert main(["run", "survey", "--directory", str(project)]) == 2
    assert "is from itemdif 0.0.1" in capsys.readouterr().err
    assert main(["init", str(project), "--upgrade"]) == 0
    check_version(project)
    assert (project / "Snakefile").read_text() == (
        BUNDLED / "Snakefile"
    ).read_text() + "\n\nrule mine:\n    shell: 'true'\n"


def test_a_project_of_a_later_version_is_never_downgraded(project, capsys):
    change_original(project, "99.0")
    before = files_of(project)

    assert main(["init", str(project), "--upgrade"]) == 2
    assert "Install that version" in capsys.readouterr().err
    assert files_of(project) == before


def test_there_is_nothing_to_upgrade_in_an_empty_folder_or_a_checkout(tmp_path):
    assert main(["init", str(tmp_path), "--upgrade"]) == main(["init", str(BUNDLED), "--upgrade"]) == 2
    assert not files_of(tmp_path)


@pytest.mark.parametrize(
    ("first", "second", "merged"),
    [
        ("A b c", "a b C", "A b C"),
        ("a c", "a b c d", "a c d"),
        ("a B c", "a B c", "a B c"),
        ("a b c x", "a b C", "a b C x"),
        ("a B c", "a X c", None),
        ("a B c", "a c", None),
    ],
)
def test_a_merge_has_both_edits_or_is_refused(first, second, merged):
    def lines(words):
        return words and words.replace(" ", "\n") + "\n"

    assert merge(lines("a b c"), lines(first), lines(second)) == lines(merged)
    assert merge(lines("a b c"), lines(second), lines(first)) == lines(merged)
