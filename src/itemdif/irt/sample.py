"""People arranged so that the E-step is two matrix products for each block of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from itemdif.data import MISSING, Array, Responses
from itemdif.irt.items import Curves
from itemdif.stats.patterns import distinct_patterns

# A posterior should stay in the processor's cache.
_LARGEST_BLOCK, _LARGEST_SHEET = 1500, 3000
_DEEPEST = 45
"""How far a log posterior may lie under its peak."""
# People who share a pattern of given items get their own narrow block once it repays the overhead.
_SMALLEST_BOOKLET = 30
REAL = np.float32
"""Of all arrays with a column for each person. It makes the E-step three times as fast, and its rounding error is a
thousandth of the error at which EM stops."""


@dataclass(frozen=True, eq=False)
class Block:
    """People of one group. Each column of `design` marks the terms of one person's log-likelihood."""

    group: int
    people: Array
    weights: Array
    design: Array
    """(terms, people): a row for each (item, score above 0), one for each item in `partial`, and a row of ones."""
    item: Array
    step: Array
    """With `item`, what the first rows of `design` count; 0 stands for the score 1."""
    partial: Array
    """Items given to some of these people."""
    always: Array
    """Items given to all of them."""


class Sheet(NamedTuple):
    """Blocks side by side, so that each pass over the posteriors serves many groups and booklets."""

    places: list[tuple[Block, slice, slice]]
    """Each block, its terms among those of all blocks, and its people among the sheet's."""
    weights: Array


class Sample:
    """The blocks of one data set. Every fit to it uses the same ones."""

    def __init__(self, responses: Responses) -> None:
        self.responses = responses
        self.blocks = [self._block(g, people) for g, people in self._partition()]
        self.sheets = _sheets(self.blocks)
        self.group_weights = np.bincount(responses.group, responses.unit_weights, responses.n_groups)
        self.mean_weights = self.group_weights / responses.group_sizes
        self.longest = max(len(b.always) + int(b.design[len(b.item) : -1].sum(axis=0).max()) for b in self.blocks)

    @cached_property
    def precedence(self) -> Array:
        """(groups,) each one's rank by size, from 0 for the smallest. It does not depend on their order."""
        responses = self.responses
        points = np.bincount(responses.group, responses.scores.sum(axis=1), responses.n_groups)
        return np.argsort(np.lexsort([np.array(responses.groups), points, responses.group_sizes]))

    @cached_property
    def by_pair(self) -> "Expectation":
        """The E-step for curves with a row for each (group, item), group by group."""
        shape = self.responses.answered.shape
        return Expectation(self, np.arange(np.prod(shape)).reshape(shape), int(np.prod(shape)))

    @property
    def largest_group(self) -> int:
        return int(self.precedence.argmax())

    @cached_property
    def keepers(self) -> Array:
        """(items,) the largest group among those that were given each item."""
        return np.where(self.responses.answered > 0, self.precedence[:, None], -1).argmax(axis=0)

    @cached_property
    def score_counts(self) -> Array:
        """(items, top score + 1) the weighted number of people with each score, kept off 0 by half a person."""
        responses = self.responses
        counts, answered = np.zeros((responses.n_items, responses.max_scores.max())), np.zeros(responses.n_items)
        for block in self.blocks:
            totals = block.design @ block.weights
            counts[block.item, block.step] += totals[: len(block.item)]
            answered[block.partial] += totals[len(block.item) : -1]
            answered[block.always] += totals[-1]
        zeros = np.maximum(answered - counts.sum(axis=1), 0)
        return np.column_stack([zeros, counts]) + 0.5

    def _partition(self) -> Iterator[tuple[int, Array]]:
        responses = self.responses
        for g in range(responses.n_groups):
            people = np.flatnonzero(responses.group == g)
            parts = [people]
            if (responses.answered[g] < len(people)).any():
                _, pattern = distinct_patterns(responses.scores[people] != MISSING)
                sizes = np.bincount(pattern)
                booklets = np.split(people[np.argsort(pattern, kind="stable")], np.cumsum(sizes)[:-1])
                rare = [booklet for booklet in booklets if len(booklet) < _SMALLEST_BOOKLET]
                parts = [booklet for booklet in booklets if len(booklet) >= _SMALLEST_BOOKLET]
                parts += [np.concatenate(rare)] if rare else []
            for part in parts:
                for piece in np.array_split(part, -(-len(part) // _LARGEST_BLOCK)):
                    yield g, piece

    def _block(self, group: int, people: Array) -> Block:
        scores = np.ascontiguousarray(self.responses.scores[people].T)
        given = scores != MISSING
        to_all, to_any = given.all(axis=1), given.any(axis=1)
        top = self.responses.max_scores
        item, step = np.nonzero(to_any[:, None] & (np.arange(top.max()) < top[:, None]))
        partial = np.flatnonzero(to_any & ~to_all)
        scored = scores[item] == (step[:, None] + 1).astype(np.int8)
        design = np.concatenate([scored, given[partial], np.ones((1, len(people)), bool)], dtype=REAL)
        weights = self.responses.unit_weights[people].astype(REAL)
        return Block(group, people, weights, design, item, step, partial, np.flatnonzero(to_all))


def _sheets(blocks: list[Block]) -> list[Sheet]:
    sheets: list[list[tuple[Block, slice, slice]]] = [[]]
    terms = people = 0
    for block in blocks:
        n_terms, n_people = block.design.shape
        if people + n_people > _LARGEST_SHEET:
            sheets.append([])
            people = 0
        sheets[-1].append((block, slice(terms, terms + n_terms), slice(people, people + n_people)))
        terms, people = terms + n_terms, people + n_people
    return [Sheet(places, np.concatenate([block.weights for block, _, _ in places])) for places in sheets]


class Counts(NamedTuple):
    """Expected, weighted numbers of people at each node."""

    scored: Array
    """(rows, S, nodes)"""
    given: Array
    """(rows, nodes)"""
    people: Array
    """(groups, nodes)"""
    log_likelihood: float


class Expectation:
    """The E-step. `rows` (groups, items) says which row of parameters each group uses for each item."""

    def __init__(self, sample: Sample, rows: Array, n_rows: int) -> None:
        self._by_sheet = sample.sheets
        steps = int(sample.responses.max_scores.max())
        # One table stacks the log odds, the log probabilities of 0, and the groups' log densities.
        self._bases, self._densities = n_rows * steps, n_rows * (steps + 1)
        entries, lengths = [], []
        for block in sample.blocks:
            row = rows[block.group]
            entries += [row[block.item] * steps + block.step, self._bases + row[block.partial]]
            # The last term, which everyone has, is a sum.
            entries += [self._bases + row[block.always], [self._densities + block.group]]
            lengths += [np.ones(len(block.design) - 1, int), [len(block.always) + 1]]
        starts = np.cumsum(np.concatenate([[0], *lengths]))
        shape = (len(starts) - 1, self._densities + len(rows))
        self._to_terms = csr_array((np.ones(starts[-1], REAL), np.concatenate(entries), starts), shape)
        self._to_table = self._to_terms.T

    def posteriors(self, curves: Curves, log_density: Array) -> Iterator[tuple[Block, Array]]:
        """Each block, and its (nodes, people) posterior times the weights."""
        for sheet, posterior, _ in self._sheets(curves, log_density):
            for block, _, people in sheet.places:
                yield block, posterior[:, people]

    def counts(self, curves: Curves, log_density: Array) -> Counts:
        found = np.empty((self._to_terms.shape[0], log_density.shape[1]), REAL)
        log_likelihood = 0.0
        for sheet, posterior, each in self._sheets(curves, log_density):
            for block, terms, people in sheet.places:
                np.matmul(block.design, posterior[:, people].T, out=found[terms])
            log_likelihood += (sheet.weights * each).sum(dtype=float)
        table = self._to_table @ found.astype(float)
        scored = table[: self._bases].reshape(curves.logit.shape)
        return Counts(scored, table[self._bases : self._densities], table[self._densities :], float(log_likelihood))

    def _sheets(self, curves: Curves, log_density: Array) -> Iterator[tuple[Sheet, Array, Array]]:
        """Each sheet, its weighted posterior, and each person's log-likelihood."""
        table = np.concatenate([curves.logit.reshape(self._bases, -1), curves.base, log_density], dtype=REAL)
        by_term, ones = self._to_terms @ table, np.ones(table.shape[1], REAL)
        for sheet in self._by_sheet:
            posterior = np.empty((table.shape[1], len(sheet.weights)), REAL)
            for block, terms, people in sheet.places:
                np.matmul(by_term[terms].T, block.design, out=posterior[:, people])
            peak = posterior.max(axis=0)
            # The floor keeps products clear of subnormal numbers, which are slow.
            np.maximum(posterior, peak - _DEEPEST, out=posterior)
            posterior -= peak
            total = ones @ np.exp(posterior, out=posterior)
            posterior *= sheet.weights / total
            yield sheet, posterior, np.log(total) + peak
