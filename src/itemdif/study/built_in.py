"""The designs, detectors and features that a study file can name without a file."""

import pkgutil
from importlib import import_module
from typing import Any, Literal

from itemdif.plugins import PACKAGE, Function

Kind = Literal["design", "detector", "features"]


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
