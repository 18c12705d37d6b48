import re

import pandas as pd

from itemdif.study.project import BUNDLED

NAMED_BLOCK = re.compile(r"```\w+\n# ([\w.]+)(?:, continued)?\n(.*?)```", re.DOTALL)


def test_the_tutorial_goes_from_its_own_code_to_the_files_that_it_names(r, fresh):
    page = (BUNDLED / "docs" / "tutorial.md").read_text("utf-8")
    for name, code in NAMED_BLOCK.findall(page):
        with open(fresh.path / name, "a", encoding="utf-8") as file:
            file.write(code)

    fresh.run("run", "sizes.yaml", "--replications", 2)

    results = fresh.path / "results" / "sizes"
    named = re.findall(r"`((?:tables|figures)/[\w.]+|\w+\.csv)`", page.partition("## Going further")[0])
    assert named and [name for name in named if not (results / name).exists()] == []
    rates = pd.read_csv(results / "rates.csv").query("dif_size == 0.9").groupby(["measure", "method"])["mean"].mean()
    for method in ("mh", "linear", "probit"):
        assert rates["power", method] > 0.6 and rates["type1", method] < 0.2
    assert re.search(r"ran under R \d", (results / "report.html").read_text("utf-8"))
