"""A job's rows as Parquet. Arrays pass through raw buffers, because pyarrow's own conversions import pandas."""

import json
import os
import platform
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from itemdif.data import Array

Rows = dict[str, Array]
FORMAT = 1
_ROW_GROUP = 50_000


def write_rows(parts: Iterable[Rows], path: Path) -> None:
    """Write as the parts arrive, so that memory does not grow with the block. The file appears only when whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with ExitStack() as stack:
            writer = None
            for rows in _batches(parts):
                table = pa.Table.from_arrays([_to_arrow(column) for column in rows.values()], names=list(rows))
                if writer is None:
                    schema = table.schema.with_metadata({"itemdif": _provenance()})
                    text = [field.name for field in schema if not pa.types.is_floating(field.type)]
                    writer = stack.enter_context(pq.ParquetWriter(partial, schema, use_dictionary=text))
                writer.write_table(table)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def read_rows(paths: Iterable[Path], columns: Sequence[str] | None = None) -> Rows:
    """The rows of the files in turn. Text comes as object arrays."""
    parts = []
    for path in paths:
        with pq.ParquetFile(path) as file:
            for batch in file.read(columns, use_threads=False).to_batches():
                parts.append({name: _from_arrow(batch[name]) for name in batch.schema.names})
    return join(parts)


def join(parts: Sequence[Rows]) -> Rows:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@cache
def _provenance() -> str:
    versions = {name: version(name) for name in ("itemdif", "numpy", "scipy", "pyarrow")}
    return json.dumps({"format": FORMAT, "python": platform.python_version(), **versions})


def _batches(parts: Iterable[Rows]) -> Iterator[Rows]:
    held, count = [], 0
    for part in parts:
        held.append(part)
        count += len(part["replication"])
        if count >= _ROW_GROUP:
            yield join(held)
            held, count = [], 0
    if held:
        yield join(held)


def _to_arrow(column: Array) -> pa.Array:
    if column.dtype.kind in "OU":
        values = column.tolist()
        codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
        texts = [str(value).encode() for value in codes]
        offsets = np.cumsum([0, *map(len, texts)], dtype=np.int32)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(texts))]
        indices = _to_arrow(np.fromiter(map(codes.__getitem__, values), np.int32, len(values)))
        return pa.DictionaryArray.from_arrays(indices, pa.Array.from_buffers(pa.string(), len(texts), buffers))
    data = np.packbits(column, bitorder="little") if column.dtype == bool else column
    return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), [None, pa.py_buffer(data)])


def _from_arrow(column: pa.Array) -> Array:
    if pa.types.is_dictionary(column.type):
        return np.array(column.dictionary.to_pylist(), object)[_from_arrow(column.indices)]
    values: Array = column.to_numpy(zero_copy_only=False)
    return values
