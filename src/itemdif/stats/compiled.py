"""Loops that numba compiles, for the work on which NumPy would spend most of its time between calls."""

import hashlib
import inspect
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

from itemdif.stats import lanes

Function = TypeVar("Function", bound=Callable[..., Any])
# Sums may be taken in any order, as in BLAS. NaN and infinity keep their meaning.
_LIBERTIES = {"reassoc", "contract", "arcp"}


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk. Indices are not checked."""
    dispatcher = numba.njit(fastmath=_LIBERTIES, error_model="numpy")(function)
    with suppress(RuntimeError):  # No folder can be written, so each process compiles for itself.
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


class _Cache(caching.FunctionCache):
    """Names each file by all that decides its contents.

    numba numbers a function's files as they come. Jobs that start together on unlike nodes of a cluster could take the
    same number, and then run each other's machine code.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._function = function
        self._sources = [Path(inspect.getfile(each)).read_bytes() for each in (function, lanes, compiled)]

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._choose_file(signature, context.codegen())
        with suppress(OSError):
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        self._choose_file(signature, result.codegen)
        with suppress(OSError):  # A full disk is no reason to stop an analysis.
            super().save_overload(signature, result)

    def _choose_file(self, signature: Any, generator: Any) -> None:
        constants = [value for value in self._function.__globals__.values() if isinstance(value, int | float)]
        target = self._impl.filename_base, numba.__version__, signature, generator.magic_tuple()
        digest = hashlib.sha256(repr((self._sources, constants, target)).encode()).hexdigest()[:16]
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, f"{self._function.__name__}-{digest}", digest)


class _CompilerClock(event.Listener):
    """The CPU seconds that this process has spent on compiling loops and on loading them."""

    def __init__(self) -> None:
        self.seconds, self._depth = 0.0, 0

    def on_start(self, _: Any) -> None:
        if not self._depth:
            self._started = time.process_time()
        self._depth += 1

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if not self._depth:
            self.seconds += time.process_time() - self._started


COMPILING = _CompilerClock()
event.register("numba:compiler_lock", COMPILING)
