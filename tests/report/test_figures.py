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
