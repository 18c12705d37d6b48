from xml.etree import ElementTree

from itemdif.report.figures import figure, save, svg

LABELS = ["$a_b$", r"$\nonsense{$", "<b>x</b>", "日本"]


def test_labels_stay_text_in_a_page():
    with figure(3, 2) as drawing:
        drawing.subplots().set_yticks(range(len(LABELS)), LABELS)
        element = ElementTree.fromstring(svg(drawing))

    assert set(LABELS) <= {text.text for text in element.iterfind(".//{*}text")}


def test_the_same_figure_gives_the_same_files(tmp_path):
    for name in ("first.0", "second.0"):
        with figure(2, 1) as drawing:
            drawing.text(0.1, 0.5, LABELS[1])
            save(drawing, tmp_path / name)

    for suffix in ("png", "pdf"):
        assert (tmp_path / f"first.0.{suffix}").read_bytes() == (tmp_path / f"second.0.{suffix}").read_bytes()
