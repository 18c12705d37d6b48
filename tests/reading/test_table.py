import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from itemdif.errors import InputError
from itemdif.reading.cells import numbers_of
from itemdif.reading.layout import Layout
from itemdif.reading.sample import read_responses
from itemdif.reading.table import read_table

LAYOUT = Layout(group="language", weights="weight")


@pytest.fixture
def survey(frame):
    frame = frame.assign(weight=1 + frame.student / 8)
    frame["Number2"] = frame.Number2.astype("Int64").mask(frame.index % 9 == 0)
    return frame


def csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def with_words(frame):
    items = frame.columns[2:14]
    return frame.assign(**{name: frame[name].map({0: "FALSE", 1: "TRUE"}) for name in items})


TEXTS = {
    "semicolons and decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "every score with a decimal comma": lambda f: csv(
        f.astype(dict.fromkeys(f.columns[2:], float)), sep=";", decimal=","
    ),
    "tabs": lambda f: csv(f, sep="\t"),
    "spaces": lambda f: csv(f, sep=" ", na_rep="NA"),
    "byte order mark": lambda f: "\ufeff" + csv(f[[*f.columns[1:], "student"]]),
    "Windows line ends": lambda f: csv(f).replace("\n", "\r\n"),
    "old Mac line ends": lambda f: csv(f).replace("\n", "\r"),
    "blank rows": lambda f: "\n" + csv(f).replace("\n", "\n\n", 3) + ",,,\n  \n",
    "title": lambda f: "Pilot test, spring; all schools\n\n" + csv(f),
    "title padded by Excel": lambda f: "Pilot" + "," * 14 + "\nExported,2024" + "," * 13 + "\n" + csv(f),
    "separator line": lambda f: "sep=;\n" + csv(f, sep=";"),
    "footnote": lambda f: csv(f) + "\nSource: the pilot" + "," * 14 + "\n",
    "stray spaces": lambda f: csv(f).replace(",", " , "),
    "1.0": lambda f: csv(f.astype(dict.fromkeys(f.columns[2:], float))),
    "TRUE": lambda f: csv(with_words(f)),
    "NA": lambda f: csv(f, na_rep="NA"),
    "row names": lambda f: f.to_csv(),
    "closing separators": lambda f: csv(f).replace("\n", ",\n"),
    "two files joined": lambda f: csv(f[:100]) + csv(f[100:]),
    "labels in mixed case": lambda f: csv(f).replace("French", "FRENCH ", 5),
}


def assert_same(data, frame):
    responses, _ = read_responses(data, LAYOUT)
    items = frame.columns[2:14]

    assert responses.items == tuple(items)
    assert_array_equal(responses.scores, frame[items].fillna(-1))
    assert_array_equal(np.array(responses.groups)[responses.group], frame.language)
    assert_allclose(responses.weights, frame.weight)


@pytest.mark.parametrize("way", TEXTS)
def test_text_is_read_however_it_was_saved(way, survey, tmp_path):
    (path := tmp_path / "pilot.csv").write_bytes(TEXTS[way](survey).encode())

    assert_same(path, survey)


def test_workbook_is_read_under_a_title_and_beside_a_codebook(survey, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "pilot.xlsx") as book:
        pd.DataFrame({"variable": survey.columns, "meaning": "text"}).to_excel(book, sheet_name="Codes", index=False)
        survey.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"]["A1"] = "Pilot"

    assert_same(path, survey)


def test_two_sheets_of_data_need_a_choice(survey, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "pilot.xlsx") as book:
        survey[:50].to_excel(book, sheet_name="Spring", index=False)
        survey[:70].to_excel(book, sheet_name="Autumn", index=False)

    with pytest.raises(InputError, match="--sheet"):
        read_table(path, holding="language")
    assert len(read_table(path, sheet="autumn").rows) == 70


def test_spss_groups_take_their_value_labels(survey, tmp_path):
    labels = {1: "English", 2: "French", 3: "Spanish"}
    coded = survey.assign(language=survey.language.map({name: code for code, name in labels.items()})).astype(float)
    pyreadstat.write_sav(coded, path := tmp_path / "pilot.sav", variable_value_labels={"language": labels})

    assert_same(path, survey)
    assert read_responses(path, Layout(group="language", reference=3))[0].groups[0] == "Spanish"


def test_an_spss_missing_code_is_not_guessed(frame, tmp_path):
    frame.loc[:9, "Number1"] = 9
    options = {"missing_ranges": {"Number1": [9]}, "variable_value_labels": {"Number1": {9: "Omitted"}}}
    pyreadstat.write_sav(frame, path := tmp_path / "pilot.sav", **options)

    with pytest.raises(InputError, match=r'(?s)"9" \(labelled "Omitted"\).*--omitted 9'):
        read_responses(path, Layout(group="language"))


def test_parquet_and_dataframes_are_read(survey, tmp_path):
    survey.astype({"language": "category", "Number1": bool}).to_parquet(path := tmp_path / "pilot.parquet")

    assert_same(path, survey)
    assert_same(survey.set_index("language"), survey)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_by_the_user(encoding, frame, tmp_path):
    (path := tmp_path / "pilot.csv").write_bytes(csv(frame).replace("French", "Français").encode(encoding))

    with pytest.raises(InputError, match="--encoding"):
        read_table(path)
    assert "Français" in read_table(path, encoding).find("language").labels


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"a,b,c\n", "no rows"),
        ("a.csv", b"a,b,a\n1,2,3\n", 'more than one column named "a"'),
        ("a.csv", b"x,0,1,1\nx,1,0,1\n", "no header"),
        ("a.csv", b"a,b,c\n1,2,3\n1,2,3\n1,2\n", "Row 4 .* 2 cells"),
        ("a.csv", b"a,b,c\n1,2,3\n1,2,3\nCape, RSA,2,3\n", "Row 4 .* quotes"),
        ("a.xlsx", b"a,b\n1,2\n", "workbook"),
        ("a.sav", b"a,b\n1,2\n", "SPSS"),
        ("a.parquet", b"a,b\n1,2\n", "Parquet"),
        ("a.dta", b"a", "does not read"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(InputError, match=message):
        read_table(tmp_path / name)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "1,234"], [1.5, 1.234]),
        (["1,234.5", "987"], [1234.5, 987]),
        (["1.234,5", "1 234,5", "−0,5"], [1234.5, 1234.5, -0.5]),
        (["1,234", "987"], [np.nan, 987]),
        (["1e2", "1_0", "inf", ""], [100, np.nan, np.nan, np.nan]),
    ],
)
def test_a_comma_in_a_number_is_read_only_where_the_column_shows_its_meaning(cells, expected):
    assert_allclose(numbers_of(cells), expected)
