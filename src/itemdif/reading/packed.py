"""Unpacks a compressed file, so that every format is read from a plain one."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from itemdif.errors import InputError
from itemdif.reading.cells import listed
from itemdif.reading.layout import MAX_BYTES

_OPENERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK_BYTES = 2**20


@contextmanager
def unpacked(path: Path, table_suffixes: Collection[str]) -> Iterator[Path]:
    """The file itself, or a temporary copy of the one table that it holds."""
    suffix = path.suffix.lower()
    if suffix != ".zip" and suffix not in _OPENERS:
        _check_size(path.name, path.stat().st_size)
        yield path
        return
    with TemporaryDirectory() as folder:
        try:
            if suffix == ".zip":
                plain = _unzip(path, Path(folder), table_suffixes)
            else:
                with _OPENERS[suffix](path) as source:
                    plain = _copy(source, path.name, Path(folder, "table" + Path(path.stem).suffix))
        # zipfile raises RuntimeError for a password, and for a method that it lacks.
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"{path.name} cannot be unpacked ({error}). Unpack it, and name the file.") from None
        yield plain


def _unzip(path: Path, folder: Path, table_suffixes: Collection[str]) -> Path:
    with zipfile.ZipFile(path) as archive:
        files = [name for name in archive.namelist() if not name.endswith("/")]
        # macOS packs a hidden twin with each file.
        files = [file for file in files if not PurePosixPath(file).name.startswith(".")]
        tables = [file for file in files if PurePosixPath(file).suffix.lower() in table_suffixes] or files
        if len(tables) != 1:
            raise InputError(f"{path.name} holds {listed(tables) or 'no file'}. Unpack it, and name one file.")
        _check_size(path.name, archive.getinfo(tables[0]).file_size)
        with archive.open(tables[0]) as source:
            return _copy(source, path.name, folder / f"table{PurePosixPath(tables[0]).suffix}")


def _copy(source: Any, name: str, target: Path) -> Path:
    with open(target, "wb") as file:
        while block := source.read(_BLOCK_BYTES):
            file.write(block)
            _check_size(name, file.tell())
    return target


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than {MAX_BYTES // 2**30} GB, which is the limit. "
            "Save only the columns that are needed, or save it as Parquet."
        )
