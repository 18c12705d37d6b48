"""Differential item functioning: detectors, magnitudes and Monte Carlo studies."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from itemdif.api import Result, analyze, example_path

from itemdif.errors import InputError

__all__ = ["InputError", "Result", "analyze", "example_path"]


def __getattr__(name: str) -> Any:
    # Every simulation job imports this package, and none should pay for pandas and the report.
    if name in __all__:
        from importlib import import_module

        return getattr(import_module("itemdif.api"), name)
    raise AttributeError(f"module 'itemdif' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
