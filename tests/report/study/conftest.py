import pandas as pd
import pytest

from itemdif.report import figures
from itemdif.report.study import write_report
from itemdif.spreadsheet import write_csv
from itemdif.study.load import load_study
from itemdif.study.summarize import factor_columns, label_text


@pytest.fixture
def unrendered(monkeypatch):
    """The figures of a report by name. They are built but not rendered, which is most of their cost."""
    built = {}

    def keep(figure, stem):
        built[stem.name] = figure
        return b""

    monkeypatch.setattr(figures, "save", keep)
    return built


@pytest.fixture
def report_of(tmp_path, monkeypatch):
    """Writes the report of a study whose rates are `rate(cell, method, variant, measure)`, and gives its folder."""
    monkeypatch.chdir(tmp_path)

    def write(text, rate, error=0.001):
        (tmp_path / "study.yaml").write_text(text, "utf-8")
        study = load_study("study.yaml")
        counts = {"replications": 100, "failed": 1, "share_tested": 0.5, "total_items": 2, "tested_items": 1}
        rows = [
            {column: label_text(cell.labels.get(name, "")) for name, column in factor_columns(study).items()}
            | {"method": method, "variant": variant, "measure": measure, "mean": rate(cell, method, variant, measure)}
            | {"sd": 10 * error, "mc_se": error, "failed_items": 0, "grid": cell.grid, "cell": cell.key}
            | counts
            for cell in study.cells
            for method, variants in study.decisions.items()
            for variant in variants
            for measure in ("type1", "power")[: 1 + bool(cell.condition["dif_items"])]
        ]
        study.folder.mkdir(parents=True, exist_ok=True)
        write_csv(pd.DataFrame(rows), study.folder / "rates.csv")
        write_report(study)
        return study.folder

    return write
