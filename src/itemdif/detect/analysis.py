"""One data set, and the work that its detectors share."""

from collections.abc import Callable, Collection, Hashable
from typing import Any, TypeVar

import numpy as np

from itemdif.data import Array, Responses, item_mask
from itemdif.detect import anchors as anchor_rules
from itemdif.detect.anchors import Anchors
from itemdif.detect.choose_model import bic, candidate_fits, models_of
from itemdif.detect.detector import Detector, DetectorFunction, detector_of
from itemdif.detect.purify import Purified, purify
from itemdif.detect.result import DetectorResult
from itemdif.detect.shifts import Shifts, linked_shifts
from itemdif.errors import FitError, InputError
from itemdif.irt.fit import Fit, fit
from itemdif.irt.parameters import FitSpec
from itemdif.irt.sample import Sample

T = TypeVar("T")
MODELS = ("auto", "1pl", "2pl", "3pl")
ANCHOR_RULES = ("auto", "none", "wald2")


class Analysis:
    """Fits, anchors and scores are made when a detector first asks for them. A failure is remembered too.

    `model` is that of the 0/1 items; by default the declared ones, or else the choice of BIC. `anchors` is a rule that
    picks them, or the items by name, position or mask; by default the declared ones, or else `auto`.
    `guessing_prior=False` makes the shared fit plain maximum likelihood.
    """

    def __init__(
        self,
        responses: Responses,
        model: str | None = None,
        anchors: str | Collection[str] | Collection[int] | Array | None = None,
        anchor_alpha: float = 0.05,
        guessing_prior: bool = True,
        seed: int = 0,
    ) -> None:
        if not isinstance(responses, Responses):
            raise InputError(f"An analysis takes Responses, not a {type(responses).__name__}. Use itemdif.read.")
        self.responses, self.seed = responses, seed
        self.anchor_rule: str | None = None
        self.declared_anchors: Array | None = None
        if anchors is None:
            self.declared_anchors = responses.anchors
        elif isinstance(anchors, str):
            self.anchor_rule = _checked_anchor_rule(anchors)
        else:
            self.declared_anchors = item_mask(anchors, responses.items, "anchors")
        # The score test and the general model take every other item, whatever rule picks the anchors.
        self.undeclared = np.ones(responses.n_items, bool) if self.declared_anchors is None else ~self.declared_anchors
        self._model = None if model is None else _checked_model(model)
        self._declared_models = responses.models if model is None else None
        self.chosen_by_bic = self._declared_models is None and self._model in (None, "auto")
        self._anchor_alpha, self._guessing_prior = anchor_alpha, guessing_prior
        self._memo: dict[Hashable, Any] = {}

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._memo:
            try:
                self._memo[key] = compute()
            except FitError as error:
                # A fresh error holds no traceback, and so no reference back to this analysis and its arrays.
                self._memo[key] = FitError(*error.args)
        if isinstance(self._memo[key], FitError):
            raise FitError(*self._memo[key].args)
        return self._memo[key]

    def run(self, detector: Detector | DetectorFunction, **options: Any) -> DetectorResult:
        """The detector's checked rows, or a failed row for each item if these data cannot support it."""
        record = detector if isinstance(detector, Detector) else detector_of(detector)
        try:
            return record.run(self, **options)
        except FitError as error:
            return DetectorResult.failed(self.responses.n_items, str(error))

    def models(self) -> tuple[str, ...]:
        """The model of each item."""
        if self.chosen_by_bic:
            return self.shared_fit().layout.models
        return self._declared_models or models_of(str(self._model), self._sample())

    def bic(self) -> dict[str, float]:
        """Of each model that could be fitted: 1pl, 2pl, 3pl, and `mixed`, which has both 2PL and 3PL items."""
        return {name: bic(found) for name, found in self._candidates().items()}

    def shared_fit(self) -> Fit:
        """All groups share all items, and each has its own mean and SD."""
        if self.chosen_by_bic:
            return min(self._candidates().values(), key=bic)
        return self.memo("shared", lambda: fit(self._sample(), FitSpec(self.models(), self._guessing_prior)))

    def purified(self) -> Purified:
        """Score tests of every item in every group."""
        return self.memo("purified", lambda: purify(self.shared_fit(), self.declared_anchors))

    def anchors(self) -> Anchors:
        return self.memo("anchors", self._choose_anchors)

    def shifts(self) -> Shifts:
        """The direct estimate of each item's shift in difficulty in each group, linked on the anchors."""
        return self.memo("shifts", lambda: linked_shifts(self.shared_fit(), self._links()))

    def _sample(self) -> Sample:
        return self.memo("sample", lambda: Sample(self.responses))

    def _candidates(self) -> dict[str, Fit]:
        return self.memo("candidates", lambda: candidate_fits(self._sample(), self._guessing_prior))

    def _choose_anchors(self) -> Anchors:
        if self.declared_anchors is not None:
            return anchor_rules.declared_anchors(self.declared_anchors)
        if self.anchor_rule == "none":
            return anchor_rules.no_anchors(self.responses.n_items)
        if self.anchor_rule == "wald2":
            return anchor_rules.wald2_anchors(self.shared_fit(), self._anchor_alpha)
        return anchor_rules.purified_anchors(self.purified())

    def _links(self) -> Array:
        """(groups, items) the items that link each group with the reference."""
        if self.declared_anchors is not None or self.anchor_rule in ("none", "wald2"):
            return np.broadcast_to(self.anchors().mask, self.responses.answered.shape)
        purified = self.purified()
        return ~purified.freed & ~purified.freed[0] & purified.linked[:, None]


def _checked_model(model: str) -> str:
    name = str(model).lower()
    if name == "rasch":  # One slope for all items, with the scale set by the reference group's SD.
        return "1pl"
    if name not in MODELS:
        raise InputError(f'There is no model "{model}" for 0/1 items. The choices are {", ".join(MODELS)} and rasch.')
    return name


def _checked_anchor_rule(rule: str) -> str:
    if rule.lower() not in ANCHOR_RULES:
        raise InputError(f'anchors has no rule "{rule}". Give one of {", ".join(ANCHOR_RULES)}, or a list of items.')
    return rule.lower()
