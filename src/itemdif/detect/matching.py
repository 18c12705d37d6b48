"""Tables of counts by matching score, which every score-matched detector reads in place of people.

The matching score is the total on the anchors plus the studied item. A stratum is one score on one test form.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from itemdif.data import MISSING, Array, Responses
from itemdif.detect.analysis import Analysis
from itemdif.detect.booklets import forms_and_scores, matching_items
from itemdif.errors import FitError
from itemdif.stats.survey_tables import Sample

_BLOCK = 2_000_000
"""The most responses, or cells of a table, that are handled at once."""
_MOST_CELLS = 5_000_000
"""For one item. Past this the strata hold next to nobody, as when an ID is given as the booklet."""


@dataclass(frozen=True, eq=False)
class Tables:
    """The weighted counts of a block of studied items."""

    items: Array
    counts: Array
    """(categories, items, groups, forms, scores)."""
    standard_score: Array
    """(forms, scores) each matching score, standardized within its form."""

    @property
    def by_stratum(self) -> Array:
        """(categories, items, groups, strata)."""
        return self.counts.reshape(*self.counts.shape[:3], -1)


class Matching:
    """The strata of one data set."""

    def __init__(self, responses: Responses, anchors: Array, studied: Array) -> None:
        self._responses = responses
        self._studied = np.flatnonzero(studied)
        self._in_score = matching_items(responses, anchors)
        self._form, self._score = forms_and_scores(responses, self._in_score)
        self._categories = int(responses.max_scores.max()) + 1
        self._shape = (responses.n_groups, int(self._form.max()) + 1, int(self._score.max()) + self._categories)
        self._n_cells = self._shape[0] * self._shape[1] * self._shape[2]
        if self._n_cells > _MOST_CELLS:
            raise FitError(f"{self._shape[1]:,} booklets are too many to match people within each")

        # People with the same group, form and anchor total stay together for every item, so they are sorted once.
        cell = (responses.group * np.intp(self._shape[1]) + self._form) * self._shape[2] + self._score
        cell[self._form < 0] = self._n_cells
        sizes = np.bincount(cell, minlength=self._n_cells)[: self._n_cells]
        self._order = np.argsort(cell.astype(np.min_scalar_type(self._n_cells)), kind="stable")[: sizes.sum()]
        self._cells = np.flatnonzero(sizes)
        self._starts = (np.cumsum(sizes) - sizes)[self._cells]
        self._standard_score = _standardized(sizes.reshape(self._shape).sum(axis=0))
        self._kept: list[Tables] = []

    def over_items(self, statistics: Callable[[Tables], Array]) -> Array:
        """Apply `statistics` to each block of tables. Its last axis becomes all items, with NaN for the unstudied."""
        parts = [statistics(tables) for tables in self._blocks()]
        values = np.full((*parts[0].shape[:-1], self._responses.n_items), np.nan)
        values[..., self._studied] = np.concatenate(parts, axis=-1)
        return values

    def sample(self, item: int) -> Sample:
        """The people who answered an item, for a design-based variance."""
        responses = self._responses
        column = responses.scores[:, item]
        rows = np.flatnonzero((column != MISSING) & (self._form >= 0))
        category = column[rows].astype(np.intp)
        stratum = self._form[rows] * self._shape[2] + self._score[rows] + (0 if self._in_score[item] else category)
        occupied = np.bincount(stratum, minlength=1) > 0
        shape = (int(responses.max_scores[item]) + 1, responses.n_groups, max(int(occupied.sum()), 1))
        cell = np.ravel_multi_index((category, responses.group[rows], (np.cumsum(occupied) - 1)[stratum]), shape)
        cluster = None if responses.cluster is None else responses.cluster[rows]
        return Sample(shape, cell, responses.unit_weights[rows], cluster)

    def _blocks(self) -> Iterator[Tables]:
        if not len(self._studied):
            raise FitError("every item is an anchor, so none is left to test")
        covariances = (self._shape[0] * (self._categories - 1)) ** 2
        width = max(1, _BLOCK // max(len(self._form), self._n_cells, covariances))
        blocks = (self._tables(self._studied[start : start + width]) for start in range(0, len(self._studied), width))
        if len(self._studied) * self._n_cells > _BLOCK:
            return blocks
        self._kept = self._kept or list(blocks)
        return iter(self._kept)

    def _tables(self, items: Array) -> Tables:
        responses = self._responses
        scores = np.ascontiguousarray(responses.scores.take(items, axis=1).take(self._order, axis=0).T)
        weights = None if responses.weights is None else responses.unit_weights[self._order]
        counts = np.zeros((self._categories, len(items), self._n_cells))
        added = ~self._in_score[items]
        for category, table in enumerate(counts):
            chosen = scores == category
            sums = (
                np.add.reduceat(chosen, self._starts, axis=1, dtype=np.int32)
                if weights is None
                else np.add.reduceat(chosen * weights, self._starts, axis=1)
            )
            table[np.arange(len(items))[:, None], self._cells + category * added[:, None]] = sums
        counts = counts.reshape(self._categories, len(items), *self._shape)
        if self._shape[1] == 1:
            return Tables(items, counts, self._standard_score)
        used: Array = np.any(counts, axis=(0, 1, 2, 4))
        used[0] |= not used.any()
        return Tables(items, counts.compress(used, axis=3), self._standard_score[used])


def matching(analysis: Analysis) -> Matching:
    """The strata under the anchors of `analysis`, which its detectors share."""
    anchors = analysis.anchors()
    return analysis.memo("matching", lambda: Matching(analysis.responses, anchors.mask, anchors.studied))


def _standardized(people: Array) -> Array:
    share = people / np.maximum(people.sum(axis=1, keepdims=True), 1)
    score = np.arange(people.shape[1])
    centred = score - (share @ score)[:, None]
    return centred / np.sqrt(np.maximum((share * centred**2).sum(axis=1, keepdims=True), 0.25))
