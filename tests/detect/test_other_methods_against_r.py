"""`lrt`, `sibtest` and proportional odds against mirt and MASS::polr. tests/reference/make.R has the calls."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from itemdif.detect.analysis import Analysis
from itemdif.detectors import find_detector


@pytest.fixture
def compare(request, reference):
    """Sets R's values of one kind beside a column of a method's rows, and gives both."""

    def beside(data, theirs, method, anchors="none", suffix="", column="statistic", models=None, **options):
        responses = request.getfixturevalue(data)
        chosen = anchors
        if anchors != "none":
            first, last = map(int, anchors.split("-"))
            chosen = range(first - 1, last)
        rows = Analysis(responses, anchors=chosen, **(models or {})).run(find_detector(method), **options)
        names = {"item": np.array(responses.items)[rows.item], "group": np.array([*responses.groups, ""])[rows.group]}
        ours = pd.DataFrame(names | {"test": rows.test + suffix, "ours": getattr(rows, column)})
        r = reference("other_methods.csv").fillna({"group": ""})
        both = r[(r.data == data) & (r.method == theirs) & (r.anchors == anchors)].merge(ours)
        assert len(both) >= 2
        return both["ours"], both["value"]

    return beside


@pytest.mark.parametrize(
    ("data", "model", "anchors"),
    [
        ("two_groups", "2pl", "none"),
        ("two_groups", "2pl", "9-20"),
        ("ordinal", "graded", "none"),
        ("ordinal", "gpcm", "8-10"),
    ],
)
def test_lrt_agrees_with_mirt_within_one_percent(compare, data, model, anchors):
    models = {"model" if model == "2pl" else "ordinal_model": model}

    assert_allclose(*compare(data, f"lrt_{model}", "lrt", anchors, models=models), rtol=0.01)


@pytest.mark.parametrize(
    ("data", "theirs", "anchors", "guessing"),
    [
        ("two_groups", "sibtest", "none", 0),
        ("two_groups", "sibtest", "9-20", 0),
        ("two_groups", "sibtest_guessing", "none", 0.2),
        ("ordinal", "sibtest", "none", 0),
    ],
)
def test_sibtest_and_its_crossing_form_agree_with_mirt(compare, data, theirs, anchors, guessing):
    assert_allclose(*compare(data, theirs, "sibtest", anchors, guessing=guessing), rtol=1e-6)
    assert_allclose(*compare(data, theirs, "sibtest", anchors, "_effect", "effect", guessing=guessing), rtol=1e-6)


def test_ordinal_logistic_and_glr_agree_with_polr(compare):
    assert_allclose(*compare("ordinal", "logistic", "logistic"), rtol=1e-4)
    assert_allclose(*compare("ordinal", "logistic", "logistic", suffix="_effect", column="effect"), rtol=1e-4)
    assert_allclose(*compare("ordinal", "glr", "glr"), rtol=1e-4)
    assert_allclose(*compare("ordinal", "glr", "glr", suffix="_wald", test="wald"), rtol=1e-3)
