import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from pydantic import ValidationError

from itemdif.designs.standard import standard
from itemdif.designs.standard_factors import Factors

TABLE = [{"item": name, "b": 0} for name in "xyz"]


def condition(**factors):
    return Factors.model_validate(factors).model_dump(mode="json")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"model": "Graded"}, {"model": "grm", "categories": 5}),
        ({"model": "graded", "categories": 2}, {}),
        ({"model": "2pl", "c": 0.3, "categories": 4}, {}),
        ({"dif_share": 0.2}, {"dif_items": 4}),
        ({"dif_items": 4, "dif_size": 0, "dif_direction": "balanced"}, {"dif_items": 0, "dif_size": 0.8}),
        ({"ability": "normal", "gamma_shape": 5, "testlets": 0, "testlet_sd": 1}, {}),
    ],
)
def test_conditions_that_draw_the_same_data_are_equal(one, other):
    assert condition(**one) == condition(**other)


@pytest.mark.parametrize(
    ("factors", "message"),
    [
        ({"model": "4PL"}, "it should be 1PL, 2PL, 3PL, GPCM or graded"),
        ({"a": {"gamma": [1, 2]}}, "A distribution is one of"),
        ({"a": {"normal": [0, 1]}}, "much of this distribution lies outside 0 to 20"),
        ({"a": 0}, "0 is out of range"),
        ({"b": {"uniform": [1, -1]}}, "in that order"),
        ({"b": {"normal": [0, 0]}}, "sd above 0"),
        ({"b": {"normal": [0, 1], "within": [2, -2]}}, "within leaves nothing"),
        ({"b": [-2, 2]}, "for a range, write"),
        ({"b": [0, 1, 2], "n_items": 4}, "b: the list has 3 values for 4 items"),
        ({"model": "1PL", "a": [1, 2, 3]}, "a: 1PL items share one slope"),
        ({"model": "graded", "steps": [1, 0]}, "steps must rise"),
        ({"model": "graded", "steps": [0, 1], "categories": 5}, "5 categories take 4 steps"),
        ({"items": TABLE, "model": "3PL"}, "model: the table under items"),
        ({"sizes": [500, 500, 500], "means": [0, 1]}, "means: the list has 2 values for 3 groups"),
        ({"sizes": [500]}, "2 to 100 groups"),
        ({"sizes": 10**6, "n_groups": 100}, "past the limit"),
        ({"n_items": 10**9}, "n_items"),
        ({"ability": "floored"}, "floor_share"),
        ({"uniform": [0, 1]}, "needs its factor's name"),
        ({"dif_items": 21}, "dif_items: 21 is more than"),
        ({"dif_items": [0]}, "numbered 1 to 20"),
        ({"dif_items": 2, "target_item": 1}, "Give only one"),
        ({"dif_items": 2, "dif_groups": 2}, "dif_groups: of 2 groups"),
        ({"dif_items": 2, "dif_groups": ["F"]}, "Did you mean 'F1'"),
        ({"dif_items": 2, "dif_parameter": "c", "dif_size": 0.1}, "must be 3PL"),
        ({"dif_items": 2, "dif_parameter": "steps"}, "must be graded or GPCM"),
        ({"dif_items": 2, "dif_parameter": "a", "a": 0.5, "dif_direction": "down"}, "leaves none"),
        ({"dif_items": 8, "anchors": 15}, "more than the 20 items"),
        ({"dif_items": [1], "anchors": [1, 2]}, "item 1 is a DIF item too"),
        ({"target_item": 1, "dif_size": 0, "anchor_contamination": 0.1}, "contamination_size"),
        ({"stages": [3, 3]}, "start with one routing module"),
        ({"booklets": 2}, "booklets"),
    ],
)
def test_an_impossible_condition_is_refused_with_its_remedy(factors, message):
    with pytest.raises(ValidationError, match=message):
        condition(**factors)


@pytest.mark.parametrize(
    ("factors", "needed"),
    [
        ({"c": 0.2}, "model: 3PL"),
        ({"categories": 5}, "model: graded"),
        ({"gamma_shape": 2}, "ability: skewed"),
        ({"dif_size": 0.8}, "Add dif_items"),
        ({"dif_items": 1, "dif_slope": 0.7}, "Set dif_parameter"),
        ({"anchor_contamination": 0.2}, "anchors: 4"),
        ({"missing": "not_reached"}, "missing_share"),
        ({"testlet_sd": 1}, "testlets: 5"),
    ],
)
def test_a_factor_is_not_ignored_for_want_of_another(factors, needed):
    with pytest.raises(ValidationError, match=needed):
        condition(**factors)


def test_every_recipe_in_the_docs_draws_data():
    page = (Path(__file__).parents[2] / "docs" / "designs.md").read_text()
    recipes = re.findall(r"`(.+?)`", page.split("| To get | Set |")[1].split("\n\n")[0])

    assert len(recipes) > 15
    for recipe in recipes:
        factors = yaml.safe_load(f"{{{recipe}}}".replace("my_items.csv", str(TABLE)))
        _, truth = standard(condition(**factors), np.random.default_rng(1))
        assert truth.has_dif.any() == ("dif_" in recipe), recipe


def test_any_accepted_mix_of_factors_is_stable_and_draws_valid_data():
    choices = {
        "model": ["1PL", "3PL", "GPCM", "graded", ["2PL", "3PL", "GPCM", "graded"] * 3],
        "categories": [2, 3, 4],
        "step_gap": [None, {"normal": [0.9, 0.4]}],
        "n_groups": [2, 3],
        "ability": ["normal", "skewed_left", "two_humped"],
        "floor_share": [0, 0.3],
        "dif_items": [0, 2, [2, 4]],
        "dif_parameter": ["none", "b", "b", "a", "both", "c", "steps"],
        "dif_size": [0, 0.3, [0.1, 0.2], {"normal": [0, 3]}],
        "dif_unit": ["difficulty", "log_odds"],
        "dif_direction": ["up", "balanced", "random"],
        "dif_groups": [1, "all", ["R"]],
        "dif_by": ["group", "group", "group", "covariate"],
        "anchors": [0, 4, [1, 3, 6]],
        "anchor_contamination": [0, 0.5],
        "missing_share": [0, 0.3],
        "stages": [None, [1, 2]],
        "testlets": [0, 3],
    }
    rng, accepted = np.random.default_rng(1), 0
    for _ in range(400):
        factors = {name: levels[rng.integers(len(levels))] for name, levels in choices.items()}
        try:
            resolved = condition(n_items=12, sizes=20, **factors)
        except ValidationError:
            continue
        accepted += 1
        responses, truth = standard(resolved, rng)

        assert condition(**resolved) == resolved
        assert responses.scores.max() < factors["categories"]
        assert np.isfinite(truth.b_shift).all()
        assert truth.has_dif.any() == (resolved["dif_parameter"] != "none")
    assert accepted > 150
