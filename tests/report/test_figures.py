import pytest

from itemdif.report import figures, fonts
from itemdif.report.figures import figure, png, save

LABELS = ["$a_b$", r"$\nonsense{$", "<b>x</b>"]


def test_dollar_signs_stay_text():
    with figure(3, 2) as drawing:
        labels = [drawing.text(0.1, 0.5, label) for label in (*LABELS, "a_b")]
        png(drawing)

        # As mathematics, the first label would lose its dollar signs and underscore, and the second would not draw.
        assert labels[0].get_window_extent().width > labels[-1].get_window_extent().width


def test_the_same_figure_gives_the_same_files(tmp_path):
    for name in ("first.0", "second.0"):
        with figure(2, 1) as drawing:
            drawing.text(0.1, 0.5, LABELS[1])
            save(drawing, tmp_path / name)

    for suffix in ("png", "pdf"):
        assert (tmp_path / f"first.0.{suffix}").read_bytes() == (tmp_path / f"second.0.{suffix}").read_bytes()


def test_a_pdf_embeds_truetype_fonts(tmp_path):
    with figure(2, 1) as drawing:
        drawing.text(0.1, 0.5, "Power")
        save(drawing, tmp_path / "figure")

    pdf = (tmp_path / "figure.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf


def test_without_a_font_for_them_names_become_code_points_and_no_boxes(monkeypatch):
    figures._style()  # It is kept, and must keep the real fonts.
    monkeypatch.setattr(fonts, "families", lambda: ["DejaVu Sans"])
    fonts._legible_character.cache_clear()
    with figure(3, 2) as drawing, pytest.warns(UserWarning, match="fonts-noto-cjk"):
        axes = drawing.subplots()
        axes.set(title="χ² 日", xticks=[0, 1], xticklabels=["é", "本"])
        png(drawing)
    fonts._legible_character.cache_clear()

    assert [text.get_text() for text in (axes.title, *axes.get_xticklabels())] == ["χ² [65E5]", "é", "[672C]"]
