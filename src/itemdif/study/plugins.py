"""Finds the function behind a built-in name or a user's `file.py:function`."""

import hashlib
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

PACKAGE = Path(__file__).parents[1]
Kind = Literal["design", "detector", "features"]


@dataclass(frozen=True)
class Function:
    """Where a function is, in a form that another process can load."""

    module: str | Path
    """A module of this package, or a user's file."""
    name: str
    text: bytes = field(default=b"", repr=False)
    """A user's file as it was when the study was planned, so that an edit in mid-run cannot slip under the old key."""

    def source(self) -> ModuleType:
        return import_module(self.module) if isinstance(self.module, str) else _import_file(self.module, self.text)

    def load(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(self.source(), self.name)
        return function


def built_in(kind: Kind) -> dict[str, Function]:
    """A detector is a module in detect/methods, and a design is a module with a sister that lists its factors."""
    if kind == "features":
        return {
            "paper": Function("itemdif.magnitude.features", "paper_features"),
            "general": Function("itemdif.magnitude.general_features", "general_features"),
        }
    if kind == "design":
        names = [name.removesuffix("_factors") for name in _modules("designs") if name.endswith("_factors")]
        return {name: Function(f"itemdif.designs.{name}", name) for name in names}
    methods = {name: Function(f"itemdif.detect.methods.{name}", name) for name in _modules("detect/methods")}
    return methods | {"mdif": Function("itemdif.magnitude.detector", "mdif")}


def factors_of(design: Function) -> Any:
    """The pydantic model of a design's factors. A user's file need not have one."""
    if isinstance(design.module, str):
        return import_module(f"{design.module}_factors").Factors
    return getattr(design.source(), "Factors", None)


def _modules(folder: str) -> list[str]:
    return [module.name for module in pkgutil.iter_modules([str(PACKAGE / folder)])]


def _import_file(path: Path, source: bytes) -> ModuleType:
    name = f"itemdif_plugin_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}"
    if name not in sys.modules:
        # Python trusts cached bytecode by its source's size and whole seconds, so a quick edit could go unseen.
        sys.dont_write_bytecode = True
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
