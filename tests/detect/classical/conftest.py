import numpy as np
import pytest

from itemdif.data import Responses


@pytest.fixture(scope="session")
def simulate():
    """Draws Rasch responses. Each group lies `impact` below the last, and `shift` is (groups, items) or a number."""

    def draw(seed, sizes=(600, 600), n_items=20, impact=0.5, shift=0.0, **fields):
        rng = np.random.default_rng(seed)
        group = np.repeat(np.arange(len(sizes)), sizes)
        theta = rng.normal(-impact * group)
        difficulty = np.linspace(-1.5, 1.5, n_items) + np.broadcast_to(shift, (len(sizes), n_items))
        scores = rng.logistic(size=(len(group), n_items)) < theta[:, None] - difficulty[group]
        items, groups = (tuple(f"{kind}{k}" for k in range(n)) for kind, n in (("i", n_items), ("g", len(sizes))))
        return Responses(scores.astype(np.int8), group, items, groups, **fields)

    return draw
