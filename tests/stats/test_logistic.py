import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from itemdif.stats.logistic import INTERCEPTS, SAME, SLOPES, NestedModels

SCORE = np.array([np.linspace(-2, 2, 7), np.linspace(-1, 3, 7)])


def deviance(counts, score, model):
    """A general optimizer on the explicit design matrix."""
    group, form, at = np.indices(counts.shape[1:]).reshape(3, -1)
    x, in_form, in_group = score[form, at][:, None], np.eye(len(score))[form], np.eye(counts.shape[1])[group, 1:]
    design = np.hstack([in_form, in_form * x, *[in_group, in_group * x][:model]])
    wrong, right = counts.reshape(2, -1)

    def loss(coefficients):
        logit = design @ coefficients
        value = (right + wrong) @ np.logaddexp(0, logit) - right @ logit
        return value, ((right + wrong) * expit(logit) - right) @ design

    return 2 * minimize(loss, np.zeros(design.shape[1]), jac=True, method="BFGS", options={"gtol": 1e-8}).fun


@pytest.mark.parametrize("n_forms", [1, 2])
@pytest.mark.parametrize("people", [1.5, 40])
def test_likelihood_ratios_agree_with_a_general_optimizer_even_in_sparse_separated_tables(n_forms, people):
    rng, score = np.random.default_rng(n_forms), SCORE[:n_forms]
    n = rng.poisson(people, (8, 4, n_forms, 7))
    right = rng.binomial(n, expit(1.5 * score + rng.normal(size=(8, 4, 1, 1))))
    right[0, 1], right[1, 0], right[2] = 0, n[1, 0], n[2] * (score > 0)
    counts = np.stack([n - right, right]).astype(float)
    models = NestedModels(counts, score)

    for smaller, larger in [(SAME, INTERCEPTS), (INTERCEPTS, SLOPES)]:
        expected = [deviance(table, score, smaller) - deviance(table, score, larger) for table in counts.swapaxes(0, 1)]
        assert models.likelihood_ratio(smaller, larger) == pytest.approx(expected, abs=1e-4)
        assert np.isfinite(models.wald(smaller, larger)).all()


def test_a_group_adds_only_the_degrees_of_freedom_that_its_scores_identify():
    counts = np.ones((2, 1, 4, 1, 7))
    counts[:, :, 2] = 0
    counts[:, :, 3, :, 1:] = 0
    models = NestedModels(counts, SCORE[:1])

    assert (models.df(SAME, INTERCEPTS), models.df(INTERCEPTS, SLOPES)) == (2, 1)
