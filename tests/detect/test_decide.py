import numpy as np
from numpy.testing import assert_allclose

from itemdif.detect.decide import Rule, decide, predicted_cutoff
from itemdif.detect.result import DetectorResult


def test_predicted_cutoffs_are_the_paper_s():
    assert [predicted_cutoff(n) for n in (2, 5, 10, 15, 80)] == [0.06, 0.07, 0.075, 0.075, 0.075]


def test_holm_s_family_is_one_data_set_s_tested_items():
    first = DetectorResult.of("any", statistic=1, p_value=[0.02, 0.5, 0.001], studied=np.array([True, True, False]))
    second = DetectorResult.of("any", statistic=1, p_value=[0.02, 0.5, 0.4])
    rows = DetectorResult.join([first, second]).columns() | {"replication": np.repeat([2, 1], 3)}

    decision = decide(Rule(adjust="holm"), rows, 2)

    assert_allclose(decision.p_adjusted, [0.04, 0.5, np.nan, 0.06, 0.8, 0.8])
    assert decision.flagged.tolist() == [True, False, False, False, False, False]
