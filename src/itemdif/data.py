"""The records that pass between designs, detectors and summaries."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Condition: TypeAlias = Mapping[str, Any]
"""The resolved factor values of one cell of a study."""

MISSING = -1
"""The score of an item that a person was not given."""


class _ReadOnlyArrays:
    """Detectors share one data set, so none may change it for the others."""

    def __post_init__(self: Any) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, np.ndarray):
                view = value.view()
                view.flags.writeable = False
                object.__setattr__(self, field.name, view)


@dataclass(frozen=True, eq=False)
class Responses(_ReadOnlyArrays):
    """One data set. The reference group is always `groups[0]`."""

    scores: Array
    """(persons, items) int8: 0, 1, 2, ... or MISSING."""
    group: Array
    """(persons,) positions in `groups`."""
    items: tuple[str, ...]
    groups: tuple[str, ...]
    anchors: Array | None = None
    """(items,) true for the items declared free of DIF."""
    models: tuple[str, ...] | None = None
    """The declared model of each item: 1PL, 2PL, 3PL or GPCM."""
    weights: Array | None = None
    """(persons,) positive sampling weights, on any scale."""
    cluster: Array | None = None
    """(persons,) codes 0, 1, ... of the sampling units, such as schools. A cluster may span groups."""
    booklet: Array | None = None
    """(persons,) codes 0, 1, ... of the test forms."""

    def with_scores(self, scores: Array) -> "Responses":
        """Other answers from the same people. An item keeps its range even if nobody now reaches its top."""
        result = replace(self, scores=scores)
        vars(result)["max_scores"] = self.max_scores
        return result

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def n_groups(self) -> int:
        return len(self.groups)

    @property
    def is_survey(self) -> bool:
        """Whether tests need a design-based variance."""
        return self.weights is not None or self.cluster is not None

    @cached_property
    def group_sizes(self) -> Array:
        return np.bincount(self.group, minlength=self.n_groups)

    @cached_property
    def max_scores(self) -> Array:
        """(items,) the top score of each item; above 1 for partial credit."""
        return np.maximum(self.scores.max(axis=0), 1).astype(np.intp)

    @cached_property
    def answered(self) -> Array:
        """(groups, items) how many people were given each item."""
        given = self.scores != MISSING
        if given.all():
            return np.repeat(self.group_sizes[:, None], self.n_items, axis=1)
        return np.stack([given[self.group == g].sum(axis=0) for g in range(self.n_groups)])

    @cached_property
    def unit_weights(self) -> Array:
        """(persons,) the weights scaled to a mean of 1, so that their scale changes nothing."""
        return np.ones(len(self.group)) if self.weights is None else self.weights / self.weights.mean()


@dataclass(frozen=True, eq=False)
class ItemBank(_ReadOnlyArrays):
    """Item parameters with D = 1. The last axis of `a`, `b` and `c` is the item."""

    names: tuple[str, ...]
    models: tuple[str, ...]
    a: Array
    b: Array
    """The difficulty; for partial credit, the mean of the step difficulties."""
    c: Array
    steps: Array | None = None
    """(items, top score) step difficulties less `b`: 0 for a 0/1 item, NaN past an item's top score."""


@dataclass(frozen=True, eq=False)
class Truth(_ReadOnlyArrays):
    """What a design did, on the reference group's standard scale. Only summaries and training read it."""

    b_shift: Array
    """(groups, items) the group's difficulty less the reference's."""
    a_shift: Array
    """(groups, items) the group's slope less the reference's."""

    @property
    def has_dif(self) -> Array:
        """(items,) true where any group departs."""
        return ((self.b_shift != 0) | (self.a_shift != 0)).any(axis=0)
