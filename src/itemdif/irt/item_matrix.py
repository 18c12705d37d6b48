"""Matrices over the items' parameters, in a form whose size is linear in the items.

Given ability the items are independent, so a group's information has one block for each item. Not knowing the abilities
couples the items, but only in a few directions. Inverses and products of such matrices keep that form.

Vectors have the shape (groups, items, slots, n): n of them for each group.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itemdif.data import Array


@dataclass(frozen=True, eq=False)
class ItemMatrix:
    """For each group, a block-diagonal matrix plus `left @ right.T`. Each item has the same rows and columns."""

    blocks: Array
    """(groups, items, rows, columns)"""
    left: Array
    """(groups, items, rows, rank)"""
    right: Array
    """(groups, items, columns, rank)"""

    @classmethod
    def of_blocks(cls, blocks: Array) -> "ItemMatrix":
        return cls(blocks, blocks[..., :0], blocks.mT[..., :0])

    @property
    def transposed(self) -> "ItemMatrix":
        return ItemMatrix(self.blocks.mT, self.right, self.left)

    def of_group(self, group: int) -> "ItemMatrix":
        return ItemMatrix(self.blocks[group, None], self.left[group, None], self.right[group, None])

    def by_item(self) -> Array:
        """(groups, items, rows, columns) the whole matrix's diagonal blocks."""
        return self.blocks + self.left @ self.right.mT

    def rows(self, items: Array | list[int] | slice = slice(None)) -> Array:
        """(groups, those items' rows, all columns) written out."""
        left, (n_groups, n_items, n_rows, n_columns) = self.left[:, items], self.blocks.shape
        result = flat(left) @ flat(self.right).mT
        chosen = np.arange(n_items)[items]
        by_item = result.reshape(n_groups, len(chosen), n_rows, n_items, n_columns)
        by_item[:, np.arange(len(chosen)), :, chosen] += self.blocks[:, chosen].swapaxes(0, 1)
        return result

    def times(self, vectors: Array) -> Array:
        return self.blocks @ vectors + combined(self.left, inner(self.right, vectors))

    def after(self, blocks: Array) -> "ItemMatrix":
        """The product of a block-diagonal matrix and this one. It keeps `right`."""
        return ItemMatrix(blocks @ self.blocks, blocks @ self.left, self.right)

    def scaled(self, factor: Array) -> "ItemMatrix":
        return ItemMatrix(self.blocks * factor, self.left * factor, self.right)

    def with_terms(self, left: Array, right: Array) -> "ItemMatrix":
        """Plus `left @ right.T`."""
        return ItemMatrix(self.blocks, np.concatenate([self.left, left], 3), np.concatenate([self.right, right], 3))

    def __add__(self, other: "ItemMatrix") -> "ItemMatrix":
        return ItemMatrix(self.blocks + other.blocks, self.left, self.right).with_terms(other.left, other.right)

    def __matmul__(self, other: "ItemMatrix") -> "ItemMatrix":
        product = ItemMatrix(self.blocks @ other.blocks, self.times(other.left), other.right)
        return product.with_terms(self.left, other.blocks.mT @ self.right)


@dataclass(frozen=True, eq=False)
class SharedMatrix:
    """One dense, symmetric matrix over the slots that the groups share. It is 0 in the others."""

    slots: Array
    """(items, slots) true for those."""
    values: Array

    @classmethod
    def total(cls, slots: Array, matrix: ItemMatrix) -> "SharedMatrix":
        """The sum of the groups' matrices."""
        values = _side_by_side(matrix.left, slots) @ _side_by_side(matrix.right, slots).T
        in_block, rows, columns = _block_entries(slots)
        values[rows, columns] += matrix.blocks.sum(axis=0)[in_block]
        return cls(slots, values)

    @cached_property
    def by_item(self) -> Array:
        """(items, slots, slots) the diagonal blocks."""
        in_block, rows, columns = _block_entries(self.slots)
        blocks = np.zeros(in_block.shape)
        blocks[in_block] = self.values[rows, columns]
        return blocks

    def times(self, vectors: Array) -> Array:
        product = self.values @ _side_by_side(vectors, self.slots)
        result = np.zeros(vectors.shape)
        result[:, self.slots] = product.reshape(len(product), len(vectors), vectors.shape[3]).swapaxes(0, 1)
        return result

    def between(self, one: ItemMatrix, other: ItemMatrix) -> Array:
        """(groups, items, rows, rows) the diagonal blocks of `one @ self @ other.T`."""
        to_other = self.times(other.right)
        to_one = to_other if one.right is other.right else self.times(one.right)
        of_blocks = one.blocks @ self.by_item + one.left @ to_one.mT
        return of_blocks @ other.blocks.mT + one.times(to_other) @ other.left.mT


def flat(vectors: Array) -> Array:
    """(groups, items × slots, n)"""
    n_groups, n_items, n_slots, n_vectors = vectors.shape
    return vectors.reshape(n_groups, n_items * n_slots, n_vectors)


def inner(one: Array, other: Array) -> Array:
    """(groups, n, m) the inner products of two sets of vectors."""
    return flat(one).mT @ flat(other)


def combined(vectors: Array, weights: Array) -> Array:
    """The sums of `vectors` with each column of the (groups, n, m) `weights`."""
    sums = flat(vectors) @ weights
    return sums.reshape(len(sums), *vectors.shape[1:3], weights.shape[-1])


def _side_by_side(vectors: Array, slots: Array) -> Array:
    """(those slots, groups × n)"""
    chosen = vectors.transpose(1, 2, 0, 3)[slots]
    return chosen.reshape(len(chosen), len(vectors) * vectors.shape[3])


def _block_entries(slots: Array) -> tuple[Array, Array, Array]:
    """The (items, slots, slots) mask of the pairs of `slots` within an item, and their rows and columns among all."""
    place = np.cumsum(slots).reshape(slots.shape) - 1
    in_block = slots[:, :, None] & slots[:, None]
    item, row, column = np.nonzero(in_block)
    return in_block, place[item, row], place[item, column]
