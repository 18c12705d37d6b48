"""The choice of the items' models, by BIC."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from itemdif.data import Responses
from itemdif.errors import FitError
from itemdif.irt.fit import Fit, fit
from itemdif.irt.information import Information
from itemdif.irt.items import GUESSING
from itemdif.irt.models import AUTO, BINARY_MODELS, MODELS, ORDINAL_MODELS
from itemdif.irt.models.two_pl import TwoParameter
from itemdif.irt.parameters import STEEP, FitSpec
from itemdif.irt.projection import Projection
from itemdif.irt.sample import Sample

MIXED = "mixed"
"""The 3PL for just the items that show guessing, and the 2PL for the others."""

_GUESSES_Z = 2.0
_NEARLY_A_STEP = 0.9 * STEEP
_ROUGHLY = 0.05


class Choice(NamedTuple):
    fit: Fit
    """The best one, with the largest group as the standard: so the choice does not depend on the reference."""
    bic: dict[str, float]
    """Of each candidate that could be fitted, by its option's name. A test of both kinds of items has both kinds."""


def models_of(responses: Responses, binary: str | None, ordinal: str | None) -> tuple[str, ...]:
    """Each item's model, from the options for 0/1 and for ordinal items. None takes the declared ones, if any.

    The items that are left to choose have AUTO.
    """
    declared = responses.models or (AUTO,) * responses.n_items
    models = []
    for own, top in zip(declared, responses.max_scores, strict=True):
        option, names = (ordinal, ORDINAL_MODELS) if top > 1 else (binary, BINARY_MODELS)
        models.append(own if option is None else names.get(option, AUTO))
    return tuple(models)


def choose_models(sample: Sample, models: tuple[str, ...], guessing_prior: bool) -> Choice:
    """Choose the model of the ordinal items that have AUTO, beside 2PL items, and then that of the 0/1 items."""
    is_open, is_ordinal = np.array(models) == AUTO, sample.responses.max_scores > 1
    standard = FitSpec(models, guessing_prior, standard_group=sample.largest_group)
    fits: dict[tuple[str, ...], Fit] = {}

    def fitted(binary: str | tuple[str, ...], ordinal: str) -> Fit:
        filled = tuple(np.where(is_open, np.where(is_ordinal, ordinal, binary), models).tolist())
        if filled not in fits:
            fits[filled] = fit(sample, replace(standard, models=filled))
        return fits[filled]

    ordinal, candidates, bics = "", {}, {}
    if (is_open & is_ordinal).any():
        candidates = _those_that_fit(ORDINAL_MODELS, lambda name: fitted(TwoParameter.name, name))
        bics = {option: bic(found) for option, found in candidates.items()}
        ordinal = ORDINAL_MODELS[min(bics, key=bics.__getitem__)]
    if (is_open & ~is_ordinal).any():
        candidates = _those_that_fit(BINARY_MODELS, lambda name: fitted(name, ordinal))
        # Most tests mix multiple-choice with open items. BIC then prefers the 2PL, and its misfit passes for DIF.
        for option, found in list(candidates.items()):
            if MODELS[BINARY_MODELS[option]].guesses:
                with suppress(FitError):
                    mixed = fitted(_guessing_where_shown(found), ordinal)
                    if mixed not in candidates.values():
                        candidates[MIXED] = mixed
        bics |= {option: bic(found) for option, found in candidates.items()}
    return Choice(min(candidates.values(), key=bic), bics)


def bic(shared: Fit) -> float:
    """An item's parameters each cost the log of its own number of answers. Weights shrink counts as in Kish (1965)."""
    responses, layout = shared.sample.responses, shared.layout
    efficiency = 1 / np.mean(responses.unit_weights**2)
    of_items = layout.active.sum(axis=1) - layout.common_slope
    of_all = 2 * (responses.n_groups - 1) + layout.common_slope.any()
    penalty = of_items @ np.log(np.maximum(efficiency * responses.answered.sum(axis=0), 1))
    return float(-2 * efficiency * shared.log_likelihood + penalty + of_all * np.log(efficiency * len(responses.group)))


def _those_that_fit(models: dict[str, str], fitted: Callable[[str], Fit]) -> dict[str, Fit]:
    fits = {}
    for option, name in models.items():
        with suppress(FitError):
            fits[option] = fitted(name)
    if not fits:
        raise FitError("no IRT model could be fitted to these data")
    return fits


def _guessing_where_shown(guessing: Fit) -> tuple[str, ...]:
    # The prior would find guessing everywhere, so this fit has none.
    plain = fit(guessing.sample, replace(guessing.parameters.spec, guessing_prior=False), guessing, _ROUGHLY)
    information = Information(plain, "cross_product")
    variance = Projection(information, information.estimated()).shared_covariance.by_item[:, GUESSING, GUESSING]
    slope, _, asymptote = plain.layout.named(plain.values)
    # An item that repeats another turns into a step, and its asymptote then soaks up the misfit.
    shown = (variance > 0) & (slope < _NEARLY_A_STEP) & (asymptote**2 > _GUESSES_Z**2 * variance)
    return tuple(np.where(plain.layout.guesses & ~shown, TwoParameter.name, plain.layout.models).tolist())
