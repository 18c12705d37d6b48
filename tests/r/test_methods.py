"""Methods in R, on one data set."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import itemdif
from itemdif import InputError
from itemdif.cli import main
from itemdif.detect.analysis import Analysis
from itemdif.errors import DetectorError, FitError
from itemdif.r.function import r_function
from itemdif.r.session import RError, close_sessions
from itemdif.study.project import BUNDLED

EXAMPLE = f"{BUNDLED / 'examples' / 'mirt_sibtest.R'}:mirt_sibtest"
SCRIPT = r"""
rm(list = ls())
paste0 <- send <- function(...) stop("the script's names must not reach the bridge")
rows <- function(scores, ...) data.frame(item = colnames(scores), ...)

means <- function(scores, group, anchors, ...) {
  do.call(rbind, lapply(rev(levels(group)), function(name) {
    mine <- scores[group == name, ]
    reason <- paste(levels(group)[1], nchar(colnames(scores)))
    rows(scores, group = name, effect = colMeans(mine, na.rm = TRUE), df = colSums(is.na(mine)), reason = reason)
  }))
}
noisy <- function(scores, group, anchors, ...) {
  cat("no end of line"); message("a message"); warning("a warning"); print(summary(scores)); plot(1)
  system("head -c 200000 /dev/zero | tr '\\0' x; cat")
  readLines("stdin")
  closeAllConnections(); sink(tempfile())
  rows(scores, p_value = runif(ncol(scores)))
}
masks <- function(x, g, kept, studied) rows(x, statistic = kept + 2 * studied)[studied, ]
outside <- function(scores, group, anchors) rows(scores, p_value = 0.5)[!anchors, ]
given <- function(scores, group, anchors, weights, cluster, p.adjust, sizes, more, ...) {
  stopifnot(is.null(cluster), p.adjust == "holm", identical(sizes, c(1, 2.5)))
  stopifnot(identical(more, list(on = TRUE, no = NULL)))
  rows(scores, statistic = sum(weights) + list(...)$extra)
}
returns <- function(scores, group, anchors, code) eval(parse(text = code))
inner <- function() stop("singular")
fails <- function(scores, group, anchors) {
  inner()
}
"""


@pytest.fixture(scope="module")
def script(r, tmp_path_factory):
    path = tmp_path_factory.mktemp("my 'scripts'") / "my methods.R"
    path.write_text(SCRIPT)
    yield path
    close_sessions()


@pytest.fixture(scope="module")
def run(script):
    return lambda name, analysis, **options: analysis.run(r_function(f"{script}:{name}").load(), **options)


@pytest.fixture(scope="module")
def responses(simulate):
    return simulate(1, sizes=(400, 300, 300), n_items=8, shifts={(1, 0): 1.2})


def test_names_stay_text_in_any_locale_and_missing_answers_are_na(run, responses, monkeypatch):
    items = ("007", "NA", "日本語", "a b", 'x"); quit(); ("', "1e3", "é\n\\", "TRUE")
    scores = responses.scores.copy()
    scores[::7, 2] = -1
    named = replace(responses, scores=scores, items=items, groups=("Ž", "NA", "01"))
    monkeypatch.setenv("LC_ALL", "C")
    close_sessions()

    rows = run("means", Analysis(named))

    frame = pd.DataFrame(scores).mask(scores < 0)
    assert_allclose(rows.effect.reshape(3, 8), frame.groupby(named.group).mean())
    assert_array_equal(rows.df.reshape(3, 8), frame.isna().groupby(named.group).sum())
    assert rows.reason[:8].tolist() == [f"Ž {len(item)}" for item in items]


def test_printing_disturbs_nothing_and_the_analysis_seeds_r(run, responses, script):
    first, other, again = (run("noisy", Analysis(responses, seed=seed)).p_value for seed in (2**32 - 1, 5, 2**32 - 1))

    assert_array_equal(first, again)
    assert not np.isin(first, other).any()
    assert list(script.parent.iterdir()) == [script]


def test_the_masks_are_the_analysis_own_and_are_chosen_only_if_read(run, responses):
    assert run("masks", Analysis(responses, anchors="none")).statistic.tolist() == [3] * 8
    assert_array_equal(run("masks", Analysis(responses, anchors=[6, 7])).statistic, [2] * 6 + [np.nan] * 2)
    assert run("outside", Analysis(responses)).status.tolist() == ["ok"] + ["anchor"] * 7
    assert set(run("outside", Analysis(responses, anchors="none")).status) == {"failed"}

    unread = Analysis(responses)
    run("means", unread)
    assert unread.anchor_requests == 0


def test_anchors_that_cannot_be_chosen_fail_the_method_and_leave_r_in_step(run, responses):
    def strategy(analysis):
        raise FitError("none is clean")

    assert set(run("masks", Analysis(responses, anchors=strategy)).reason) == {"none is clean"}
    assert set(run("masks", Analysis(responses, anchors="none")).status) == {"ok"}


def test_options_and_weights_arrive_as_r_values(run, responses):
    options = {"p.adjust": "holm", "sizes": [1, 2.5], "more": {"on": True, "no": None}, "extra": 7}

    rows = run("given", Analysis(replace(responses, weights=np.full(1000, 2))), **options)

    assert set(rows.statistic) == {2007}


def test_rows_go_to_their_items_tests_and_groups(run, responses):
    code = 'data.frame(item = factor(c("i3", "i0", "i3")), group = c(NA, NA, "g2"), p_value = c(0.1, NA, 0.3), '
    code += 'test = c("any", "any", "uniform"), reason = c(NA, "too easy", NA), other = I(list(1, 2, 3)))'

    rows = pd.DataFrame(run("returns", Analysis(responses), code=code).columns())

    tested = rows.query("status == 'ok'")[["item", "group", "test", "p_value"]]
    assert tested.to_numpy().tolist() == [[3, -1, "any", 0.1], [3, 2, "uniform", 0.3]]
    assert rows["reason"][:2].tolist() == ["too easy", "the method returned no row for this item"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1:8", "an object of class integer"),
        ("rows(scores, p.value = 0.5)", "its columns are item, p.value"),
        ("rows(scores, p_value = '0.5')", "p_value holds text"),
        ("data.frame(item = 1:8, p_value = 0.5)", "item holds numbers"),
        ("data.frame(item = 'Xi1', p_value = 0.5)", "Did you mean 'i1'"),
        ("data.frame(item = 'i1', p_value = c(0.1, 0.5))", "several rows for i1"),
        ("rows(scores, p_value = 2)", "P-values lie between"),
    ],
)
def test_a_result_that_could_be_misread_is_refused(run, responses, code, message):
    with pytest.raises(DetectorError, match=message):
        run("returns", Analysis(responses), code=code)


def test_an_error_has_its_line_and_r_is_started_again_after_it_quits(run, responses):
    with pytest.raises(RError, match=r"singular \(my methods.R, line 28\)") as raised:
        run("fails", Analysis(responses))
    assert "inner() at my methods.R, line 30" in raised.value.__notes__[0]
    with pytest.raises(RError, match="R quit with status 3"):
        run("returns", Analysis(responses), code="quit(status = 3)")
    assert set(run("means", Analysis(responses)).status) == {"ok"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("library(noSuchPackage)", r'install.packages\("noSuchPackage"\)'),
        ("suppressWarnings(require('noSuchPackage'))\nf <- function(x, g) 1", "lacks the package noSuchPackage"),
        ("g <- function() noSuchPackage::test()\nf <- function(x, y) g()", "lacks the package noSuchPackage"),
        ("x <- 1\nf <- function(x, g) )", "mine.R:2:21: unexpected"),
        ("source('helper.R')", r"there is no file helper.R in .*\(mine.R, line 1\)"),
        ("ff <- function(x, g) 1", "Did you mean 'ff'"),
        ("f <- function(x) 1", "too few arguments"),
    ],
)
def test_a_fault_in_the_script_is_named_before_any_data(r, tmp_path, text, message):
    (tmp_path / "mine.R").write_text(text)

    with pytest.raises(InputError, match=message):
        r_function(f"{tmp_path / 'mine.R'}:f")


def test_a_package_that_the_function_does_not_need_may_be_absent(r, tmp_path):
    text = 'plots <- function() absentOne::plot()\nf <- function(x, g) if (requireNamespace("other")) other::f(x[, 1])'
    (tmp_path / "mine.R").write_text(f"\ufeff{text}", newline="\r\n")

    assert list(r_function(f"{tmp_path / 'mine.R'}:f").versions) == ["R"]


def test_without_r_the_message_says_so(tmp_path, monkeypatch):
    (tmp_path / "mine.R").touch()
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(InputError, match="no Rscript on the PATH"):
        r_function(f"{tmp_path / 'mine.R'}:f")


@pytest.mark.parametrize("anchors", ["iterative", "best:4", "auto", "none", [4, 5, 6, 7]])
def test_mirts_sibtest_equals_ours_under_each_anchor_strategy(r, responses, anchors):
    theirs = itemdif.detect(responses, EXAMPLE, anchors=anchors)
    ours = itemdif.detect(responses, "sibtest", anchors=anchors).query("test == 'uniform'")

    assert theirs["flagged"].any()
    assert theirs["status"].tolist() == ours["status"].tolist()
    assert_allclose(theirs["statistic"], ours["statistic"], rtol=0.01, atol=1e-3)


def test_analyze_runs_it_records_the_versions_and_reports_an_error_as_a_failure(script, responses, tmp_path):
    frame = pd.DataFrame(responses.scores, columns=responses.items).assign(group=np.array(list("RFG"))[responses.group])
    frame.to_csv(tmp_path / "data.csv", index=False)
    words = [tmp_path / "data.csv", "--group=group", f"--methods={EXAMPLE},{script}:fails", "--out", tmp_path / "out"]

    assert main(["analyze", *map(str, words)]) == 0

    assert pd.read_csv(tmp_path / "out" / "items.csv")["flagged"][0]
    failed = pd.read_csv(tmp_path / "out" / "statistics.csv").query("method == 'fails'")
    assert len(failed) == 8 and failed["reason"].str.contains("singular").all()
    assert {"R", "mirt"} <= json.loads(Path(tmp_path, "out", "run.json").read_bytes())["versions"].keys()
