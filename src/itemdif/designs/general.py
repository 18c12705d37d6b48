"""Tests of every ordinary kind, on which the `general` magnitude model learns. Each data set draws its own design."""

from collections.abc import Sequence

import numpy as np

from itemdif.data import Array, Condition, ItemBank, Responses, Truth
from itemdif.irt.model import draw_scores

LARGEST_GROUP = 20_000
# Past ±3, so that the model meets no edge where users still rely on it.
LARGEST_SHIFT = 3.5
# Further groups are dropped past this many answers. They would cost much and teach little.
_MOST_ANSWERS = 1_500_000


def general(condition: Condition, rng: np.random.Generator) -> tuple[Responses, Truth]:
    """Half the data sets declare anchors, and half declare their items' models. The reference is N(0, 1)."""
    # The mean of two draws favours the usual lengths over the extremes; one draw keeps the extremes in play.
    n_items = _log_uniform(condition["test_length"], rng.random(rng.integers(1, 3)).mean())
    sizes = _sizes(condition, n_items, rng)
    bank = _bank(condition["irt_model"], n_items, rng)
    anchors = None
    if rng.random() < 0.5:
        anchors = rng.permutation(n_items) < np.clip(round(n_items * rng.uniform(0.15, 0.9)), 2, n_items - 1)
    shift = np.zeros((len(sizes), n_items))
    if condition["shift"] is None:
        shift[1:] = _shifts(len(sizes) - 1, anchors, n_items, rng)
    else:
        open_items = np.arange(n_items) if anchors is None else np.flatnonzero(~anchors)
        shift[1, rng.permutation(open_items)[: max(n_items // 10, 1)]] = condition["shift"]

    mean, sd = rng.uniform(-1.5, 1.5, len(sizes)) * rng.random() ** 0.5, rng.lognormal(0, 0.17, len(sizes))
    mean[0], sd[0] = 0, 1
    scores = [draw_scores(bank, rng.normal(mean[g], sd[g], (n, 1)) - shift[g], rng) for g, n in enumerate(sizes)]
    group, names = np.repeat(np.arange(len(sizes)), sizes), tuple(f"g{g}" for g in range(len(sizes)))
    models = bank.models if rng.random() < 0.5 else None
    responses = Responses(np.concatenate(scores), group, bank.names, names, anchors, models)
    return responses, Truth(shift, np.zeros_like(shift), log_odds_shift=bank.a * shift)


def _log_uniform(ends: Sequence[float], position: float) -> int:
    low, high = ends
    return round(low * (high / low) ** position)


def _sizes(condition: Condition, n_items: int, rng: np.random.Generator) -> Array:
    fewest, most = condition["group_count"]
    n_groups = fewest if rng.random() < 0.55 else _log_uniform((fewest, most), rng.random())
    smallest = _log_uniform(condition["smallest_group"], rng.random())
    widest = LARGEST_GROUP / smallest if rng.random() < 0.08 else 5
    sizes = np.minimum(smallest * widest ** (rng.random(n_groups) ** 1.5), LARGEST_GROUP).round().astype(int)
    sizes[0] = smallest
    return rng.permutation(sizes[: max(fewest, int((sizes.cumsum() * n_items <= _MOST_ANSWERS).sum()))])


def _bank(model: str, n_items: int, rng: np.random.Generator) -> ItemBank:
    typical = rng.lognormal(0.05 if model == "1PL" else 0.2, 0.22)
    a = typical * rng.lognormal(0, 0 if model == "1PL" else rng.uniform(0.1, 0.4), n_items)
    b = rng.normal(rng.normal(0, 0.4), rng.uniform(0.6, 1.25), n_items)
    guesses = (model == "3PL") & (rng.random(n_items) < (1 if rng.random() < 0.5 else rng.uniform(0.3, 1)))
    models = tuple("3PL" if yes else "1PL" if model == "1PL" else "2PL" for yes in guesses)
    names = tuple(f"i{i + 1}" for i in range(n_items))
    return ItemBank(names, models, np.clip(a, 0.4, 3.2), b, guesses * rng.uniform(0.08, 0.32, n_items))


def _shifts(n_focal: int, anchors: Array | None, n_items: int, rng: np.random.Generator) -> Array:
    """(focal groups, items). Without declared anchors most items are clean as a rule, or nothing could link."""
    kind = rng.random()
    if kind < 0.1:
        share = 0.0
    elif anchors is None:
        share = rng.beta(1.5, 4.5) if kind < 0.9 else rng.uniform(0.5, 0.8)
    else:
        share = rng.random() if kind < 0.5 else 1.0
    largest = rng.uniform(0.3, 1.4) if rng.random() < 0.72 else rng.uniform(1.4, LARGEST_SHIFT)
    # Both ways, one way, or all much alike.
    lowest = largest * rng.choice([-1, rng.uniform(-1, 0), 0, rng.uniform(0, 1)], p=[0.35, 0.2, 0.3, 0.15])
    shift = rng.uniform(lowest, largest, (n_focal, n_items)) * rng.choice([-1, 1], (n_focal, 1))
    shift *= rng.random(shift.shape) < share

    spread = rng.random()
    if spread < 0.15:
        shift[:] = shift[0]  # it is the reference that departs
    elif spread < 0.5:
        shift[1:] *= rng.random((n_focal - 1, 1)) < 0.3
    if rng.random() < 0.3:
        # Real items are seldom exactly invariant.
        shift += rng.normal(0, rng.uniform(0, 0.15), shift.shape)
    return np.clip(shift, -LARGEST_SHIFT, LARGEST_SHIFT) * (1 if anchors is None else ~anchors)
