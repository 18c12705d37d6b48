"""Which people were given the same items."""

import numpy as np

from itemdif.data import Array


def distinct_patterns(given: Array) -> tuple[Array, Array]:
    """The distinct rows of a boolean matrix, and the position of each row among them."""
    packed = np.ascontiguousarray(np.packbits(given, axis=1))
    _, first, pattern = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    return given[first], pattern
