"""The choice of an IRT model for the 0/1 items, by BIC."""

from contextlib import suppress

import numpy as np

from itemdif.errors import FitError
from itemdif.irt.fit import Fit, fit
from itemdif.irt.information import Information
from itemdif.irt.parameters import STEEP, FitSpec
from itemdif.irt.projection import Projection
from itemdif.irt.sample import Sample

_GUESSES_Z = 2.0


def models_of(name: str, sample: Sample) -> tuple[str, ...]:
    return tuple("GPCM" if top > 1 else name.upper() for top in sample.responses.max_scores)


def candidate_fits(sample: Sample, guessing_prior: bool) -> dict[str, Fit]:
    """The shared fits that succeed, among 1pl, 2pl, 3pl, and `mixed`: 3PL for just the items that show guessing.

    Most tests mix multiple-choice with open items. BIC then prefers the 2PL to the 3PL, and its misfit passes for DIF.
    """
    fits = {}
    for name in ("1pl", "2pl", "3pl"):
        with suppress(FitError):
            fits[name] = fit(sample, FitSpec(models_of(name, sample), guessing_prior))
    if not fits:
        raise FitError("no IRT model could be fitted to these data")
    if "3pl" in fits and fits["3pl"].layout.has_guessing:
        with suppress(FitError):
            models = _guessing_where_shown(fits["3pl"])
            if all(models != other.layout.models for other in fits.values()):
                fits["mixed"] = fit(sample, FitSpec(models, guessing_prior))
    return fits


def bic(shared: Fit) -> float:
    """An item's parameters each cost the log of its own number of answers. Weights shrink counts as in Kish (1965)."""
    responses, layout = shared.sample.responses, shared.layout
    efficiency = 1 / np.mean(responses.unit_weights**2)
    of_items = layout.active.sum(axis=1) - layout.common_slope
    of_all = 2 * (responses.n_groups - 1) + layout.common_slope.any()
    penalty = of_items @ np.log(np.maximum(efficiency * responses.answered.sum(axis=0), 1))
    return float(-2 * efficiency * shared.log_likelihood + penalty + of_all * np.log(efficiency * len(responses.group)))


def _guessing_where_shown(three: Fit) -> tuple[str, ...]:
    # The prior would find guessing everywhere, so this fit has none.
    plain = fit(three.sample, FitSpec(three.layout.models, guessing_prior=False), three, tolerance=0.05)
    information = Information(plain, "cross_product")
    everything = np.ones(plain.parameters.n_items, bool)
    projection = Projection(information.matrix, information.estimated(everything), information.distributions)
    asymptotes = information.slots(-1)
    loads = projection.shared.T @ asymptotes
    variance = (loads * (projection.shared_covariance @ loads)).sum(axis=0)
    # An item that repeats another turns into a step, and its asymptote then soaks up the misfit.
    shown = (variance > 0) & (plain.values[:, 0] < 0.9 * STEEP) & (plain.values[:, -1] ** 2 > _GUESSES_Z**2 * variance)
    return tuple(
        model if model != "3PL" or yes else "2PL" for model, yes in zip(three.layout.models, shown, strict=True)
    )
