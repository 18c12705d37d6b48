"""The M-DIF paper's application, on a simulated test of the same shape, as its own data are not public."""

import numpy as np
import pandas as pd

from itemdif.data import Array
from itemdif.designs.mdif import mdif
from itemdif.detect.analysis import Analysis
from itemdif.errors import FitError
from itemdif.magnitude.applied import CLASSICAL_EFFECTS, categories, purify, split_half
from itemdif.magnitude.paper import paper_magnitudes
from itemdif.magnitude.store import Model

TEST = {
    "sample_size": 1000,
    "reference_share": 0.5,
    "n_items": 26,
    "impact": 0.5,
    "studied_share": 10 / 26,
    "pattern": "balanced",
}
"""Ten new items beside sixteen anchors, as in the paper, which gives no sample size."""


def applied_example(model: Model, seed: int) -> dict[str, pd.DataFrame]:
    """The estimates with known anchors and after purification, and the split-half reliability of each effect size."""
    responses, truth = mdif(TEST, np.random.default_rng(seed))
    analysis = Analysis(responses)

    def estimator(data: Analysis) -> Array:
        return paper_magnitudes(data, model).estimate

    estimate, lower, upper, _ = (values[0] for values in paper_magnitudes(analysis, model))
    applied = pd.DataFrame(
        {
            "item": responses.items,
            "anchor": responses.anchors,
            "true_shift": truth.b_shift[1],
            "estimate": estimate,
            "lower": lower,
            "upper": upper,
            "category": categories(estimate),
        }
    )
    try:
        purified = purify(responses, estimator)
        applied = applied.assign(purified_estimate=purified.estimate[0], purified_anchor=purified.anchors)
    except FitError:  # A model trained on large shifts alone finds no item clean.
        applied = applied.assign(purified_estimate=np.nan, purified_anchor=False)
    reliability = pd.DataFrame(split_half(analysis, {"M-DIF": estimator, **CLASSICAL_EFFECTS}, seed=seed))
    return {"applied": applied, "reliability": reliability.rename(columns={"name": "effect_size"})}
