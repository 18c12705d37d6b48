"""The bytes that pass between Python and R. messages.R is the other end, and needs no R package.

A value is its kind and its length, as two 32-bit integers, and then its entries. All is in the machine's byte order.
"""

import struct
from collections.abc import Mapping
from enum import IntEnum
from typing import IO, Any

import numpy as np

_HEAD = struct.Struct("=ii")


class _Kind(IntEnum):
    NULL = 0
    LOGICAL = 1
    INTEGER = 2
    DOUBLE = 3
    TEXT = 4
    """The length of each entry in bytes, and then all of them in UTF-8."""
    LIST = 5
    """The names, as TEXT or NULL, and then each entry."""
    RAW = 6


def encode(value: Any) -> bytes:
    """Arrays of int8 and int32 become raw and integer vectors, and a list of like values a vector of their type."""
    if value is None:
        return _HEAD.pack(_Kind.NULL, 0)
    if isinstance(value, np.ndarray):
        return _encode_array(value)
    if isinstance(value, Mapping):
        return _encode_list(list(value.values()), [str(name) for name in value])
    entries = list(value) if isinstance(value, list | tuple) else [value]
    if all(isinstance(entry, str) for entry in entries):
        texts = [entry.encode() for entry in entries]
        lengths = np.array([len(text) for text in texts], np.int32)
        return b"".join([_HEAD.pack(_Kind.TEXT, len(texts)), lengths.tobytes(), *texts])
    if all(isinstance(entry, int | float | np.number | np.bool_) for entry in entries):
        return _encode_array(np.array(entries))
    return _encode_list(entries, None) if isinstance(value, list | tuple) else encode(str(value))


def _encode_array(values: np.ndarray) -> bytes:
    if values.dtype == bool:
        kind, values = _Kind.LOGICAL, values.astype(np.int32)
    elif values.dtype == np.int8:
        kind = _Kind.RAW
    elif values.dtype == np.int32:
        kind = _Kind.INTEGER
    else:
        kind, values = _Kind.DOUBLE, values.astype(float)
    return _HEAD.pack(kind, values.size) + values.tobytes(order="F")


def _encode_list(entries: list[Any], names: list[str] | None) -> bytes:
    return b"".join([_HEAD.pack(_Kind.LIST, len(entries)), encode(names), *map(encode, entries)])


def decode(stream: IO[bytes]) -> Any:
    """R sends None, arrays of floats, lists of text, and mappings of these. Raises EOFError if it has ended."""
    kind, length = _HEAD.unpack(_read(stream, _HEAD.size))
    if kind == _Kind.NULL:
        return None
    if kind == _Kind.DOUBLE:
        values = np.frombuffer(_read(stream, 8 * length))
        # R's NA is a signalling NaN, which would make NumPy warn in every sum.
        return np.where(np.isnan(values), np.nan, values)
    if kind == _Kind.TEXT:
        lengths = np.frombuffer(_read(stream, 4 * length), np.int32)
        return [_read(stream, size).decode(errors="replace") for size in lengths.tolist()]
    return {name: decode(stream) for name in decode(stream)}


def _read(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data
