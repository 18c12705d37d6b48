import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag

from itemdif.irt.item_matrix import ItemMatrix, SharedMatrix

GROUPS, ITEMS = 2, 5


def drawn(seed, rows, columns, rank):
    rng = np.random.default_rng(seed)
    shapes = (rows, columns), (rows, rank), (columns, rank)
    return ItemMatrix(*(rng.normal(size=(GROUPS, ITEMS, *shape)) for shape in shapes))


def written_out(matrix):
    parts = zip(matrix.blocks, matrix.left, matrix.right, strict=True)
    return np.array([block_diag(*blocks) + np.vstack(left) @ np.vstack(right).T for blocks, left, right in parts])


@pytest.mark.parametrize("rank", [0, 4])
def test_the_algebra_is_that_of_the_matrices_written_out(rank):
    one, other = drawn(1, 2, 3, rank), drawn(2, 3, 2, 3)

    assert_allclose((one @ other).rows(), written_out(one) @ written_out(other))
    assert_allclose((one + other.transposed).rows(), written_out(one) + written_out(other).mT)
    assert_allclose(one.rows([3, 0]), written_out(one)[:, [6, 7, 0, 1]])
    assert_allclose(one.by_item()[:, 1], written_out(one)[:, 2:4, 3:6])


def test_a_shared_matrix_is_zero_outside_its_slots():
    slots = np.random.default_rng(3).random((ITEMS, 3)) < 0.6
    square, one, other = drawn(4, 3, 3, 2), drawn(5, 2, 3, 4), drawn(6, 2, 3, 1)
    square += square.transposed
    total = written_out(square).sum(axis=0) * np.outer(slots, slots)

    found = SharedMatrix.total(slots, square).between(one, other)

    assert_allclose(found[:, 4], (written_out(one) @ total @ written_out(other).mT)[:, 8:, 8:])
