import numpy as np
import pytest
from pydantic import ValidationError

from itemdif.designs.mdif import mdif
from itemdif.designs.mdif_factors import Factors
from itemdif.detect.analysis import Analysis
from itemdif.detect.methods.lord import lord


def draw(**factors):
    return mdif(Factors(**factors).model_dump(mode="json"), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("pattern", "low", "high"),
    [("balanced", -1, 1), ("unbalanced", 0, 1), ("partly_balanced", -0.8, 1), ([1.5, 2], 1.5, 2)],
)
def test_the_first_items_are_shifted_over_the_patterns_range_and_the_rest_anchor(pattern, low, high):
    responses, truth = draw(sample_size=100, reference_share=0.75, n_items=500, studied_share=0.5, pattern=pattern)

    assert list(responses.group_sizes) == [75, 25]
    assert list(responses.anchors) == list(~truth.has_dif) == [False] * 250 + [True] * 250
    assert (truth.b_shift[1, :250].min(), truth.b_shift[1, :250].max()) == pytest.approx((low, high), abs=0.04)


def test_a_large_sample_gives_back_the_shifts_and_the_impact():
    responses, truth = draw(sample_size=200_000, n_items=10, impact=1)
    anchor_scores = [responses.scores[responses.group == g, 4:].mean() for g in (0, 1)]

    assert lord(Analysis(responses)).effect[:4] == pytest.approx(truth.b_shift[1, :4], abs=0.05)
    assert anchor_scores[0] - anchor_scores[1] == pytest.approx(0.18, abs=0.04)


@pytest.mark.parametrize(
    "factors", [{"studied_share": 0.001}, {"studied_share": 0.999}, {"reference_share": 0.999}, {"pattern": [1, 0]}]
)
def test_an_impossible_condition_is_refused_with_its_key(factors):
    with pytest.raises(ValidationError, match=f"{next(iter(factors))}: "):
        Factors(**factors)
