import numpy as np
import pytest
from scipy.special import expit

from itemdif.data import Responses
from itemdif.reading.not_reached import not_reached

NAMES = tuple(f"q{number}" for number in range(1, 25))


def easy_to_hard(seed, gap=0.0, end_shift=0.0, late=0.0):
    """The focal group is `gap` lower, and finds the last five items harder. A share `late` never reaches them."""
    rng = np.random.default_rng(seed)
    group = np.arange(2000) % 2
    b = np.linspace(-2, 2, 24) + end_shift * np.outer(group, np.arange(24) >= 19)
    scores = rng.random(b.shape) < expit(1.3 * (rng.normal(-gap * group)[:, None] - b))
    scores[(group == 1) & (rng.random(2000) < late), 19:] = 0
    return Responses(scores.astype(np.int8), group, NAMES, ("ref", "foc"))


@pytest.mark.parametrize("seed", range(3))
def test_a_group_that_ran_out_of_time_is_found_with_its_items(seed):
    (found,) = not_reached(easy_to_hard(seed, gap=0.3, late=0.4))

    assert (found.group, found.items) == ("foc", NAMES[19:])
    assert found.share > found.expected + 0.1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("difference", [{"gap": 1.5}, {"end_shift": 0.8}], ids=str)
def test_a_weaker_group_and_harder_items_are_not_taken_for_it(difference, seed):
    assert not_reached(easy_to_hard(seed, **difference)) == []


def test_in_pirls_it_finds_the_country_whose_booklets_end_in_omissions(shared, parts):
    (part,) = parts(shared("data/pirls2011_4countries.csv"), "--group country --omitted 9")

    assert [found.group for found in not_reached(part.responses)] == ["FRA"]
