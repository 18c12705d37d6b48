from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import itemdif


def by_parameter(table, model):
    return table.query("model == @model").pivot(index="name", columns="parameter", values="value")


def assert_group_errors_agree(groups, r):
    focal = groups.set_index("group")[1:]
    assert_allclose(focal.mean_se, r.mean_se[focal.index], rtol=0.01)
    assert_allclose(2 * focal.sd * focal.sd_se, r.variance_se[focal.index], rtol=0.01)


@pytest.mark.parametrize(("model", "tolerance"), [("2pl", 0.01), ("bank", 0.01)])
def test_standard_errors_agree_with_mirt(model, tolerance, five_groups, timss_models, reference):
    r = by_parameter(reference("five_groups_errors.csv"), model)
    declared = replace(five_groups, models=timss_models if model == "bank" else "2PL")

    fit = itemdif.fit(declared, guessing_prior=False)

    items = fit.items.set_index("item")
    # At its bound of 0, guessing has no standard error here.
    r.loc[items.index[items.c < 0.001], "g_se"] = np.nan
    for ours, theirs in {"a_se": "a_se", "b_se": "b_se", "c_se": "g_se"}.items():
        assert_allclose(items[ours], r.reindex(index=items.index, columns=[theirs])[theirs], rtol=tolerance)
    assert_group_errors_agree(fit.groups, r)


@pytest.mark.parametrize("model", ["gpcm", "graded"])
def test_ordinal_estimates_and_errors_agree_with_mirt(model, ordinal, reference):
    r = by_parameter(reference("ordinal_fit.csv"), model)

    fit = itemdif.fit(ordinal, model=model)

    items = fit.items.set_index("item")
    for name in ("a", "b1", "b2", "b3", "b4"):
        assert_allclose(items[name], r[f"irt_{name}"][items.index], atol=0.005)
        assert_allclose(items[f"{name}_se"], r[f"irt_{name}_se"][items.index], rtol=0.01)
    assert_group_errors_agree(fit.groups, r)


def test_what_is_not_estimated_has_no_error_and_a_common_slope_has_one(two_groups):
    fit = itemdif.fit(two_groups, "rasch")

    assert fit.items.c_se.isna().all()
    assert fit.groups.mean_se.isna().tolist() == [True, False]
    assert_allclose(fit.items.a_se, fit.items.a_se[0])
    assert repr(fit).startswith("Fit of 20 items (20 1PL), log-likelihood -")


def test_copies_of_each_person_in_one_cluster_add_no_precision(two_groups):
    person = np.repeat(np.arange(1000), 4)
    copies = replace(two_groups, scores=two_groups.scores[person], group=two_groups.group[person], cluster=person)

    once, clustered = itemdif.fit(two_groups, "2pl"), itemdif.fit(copies, "2pl")

    assert (clustered.items.b_se / once.items.b_se).mean() == pytest.approx(1, abs=0.05)
    assert clustered.groups.mean_se[1] == pytest.approx(once.groups.mean_se[1], rel=0.05)
