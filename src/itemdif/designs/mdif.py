"""The two-group Rasch design of Huang and Ishii (2024)."""

import numpy as np

from itemdif.data import Condition, Responses, Truth

PATTERNS = {"balanced": (-1.0, 1.0), "unbalanced": (0.0, 1.0), "partly_balanced": (-0.8, 1.0)}
"""The range of the uniformly drawn shifts."""


def mdif(condition: Condition, rng: np.random.Generator) -> tuple[Responses, Truth]:
    """Difficulties and reference abilities are N(0, 1). The first items are studied and shifted; the rest anchor."""
    n_people, n_items, pattern = condition["sample_size"], condition["n_items"], condition["pattern"]
    n_reference, n_studied = round(n_people * condition["reference_share"]), round(n_items * condition["studied_share"])
    names, models = tuple(f"i{number:02d}" for number in range(1, n_items + 1)), ("1PL",) * n_items

    difficulty = rng.standard_normal(n_items)
    shift = np.zeros((2, n_items))
    low, high = PATTERNS[pattern] if isinstance(pattern, str) else pattern
    shift[1, :n_studied] = rng.uniform(low, high, n_studied)
    group = (np.arange(n_people) >= n_reference).astype(np.intp)
    theta = rng.standard_normal(n_people) - condition["impact"] * group
    # Rasch odds are a person's factor times an item's, which is several times faster than the general curves.
    against = np.exp(difficulty + shift).astype(np.float32)[group]
    against *= np.exp(-theta).astype(np.float32)[:, None]
    against += 1
    against *= rng.random(against.shape, np.float32)
    anchors = np.arange(n_items) >= n_studied
    responses = Responses((against < 1).view(np.int8), group, names, ("reference", "focal"), anchors, models)
    return responses, Truth(shift, np.zeros_like(shift), log_odds_shift=shift)
