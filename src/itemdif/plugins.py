"""Loads a function from a user's file, given as `file.py:function`, or from a module of this package."""

import hashlib
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from itemdif.errors import InputError, hint

PACKAGE = Path(__file__).parent


@dataclass(frozen=True)
class Function:
    """Where a function is, in a form that another process can load."""

    module: str | Path
    """A module of this package, or a user's file."""
    name: str
    text: bytes = field(default=b"", repr=False)
    """A user's file as it was when it was named, so that a later edit cannot change a run that has begun."""

    def source(self) -> ModuleType:
        if isinstance(self.module, str):
            return import_module(self.module)
        return _import_file(self.module, self.text)

    def load(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(self.source(), self.name)
        return function


def names_a_file(name: str) -> bool:
    """Whether `name` has the form `file.py:function`."""
    return name.rpartition(":")[0].endswith(".py")


def user_function(name: str, find: Callable[[str], Path] = Path) -> Function:
    """The function that `file.py:function` names. `find` gives the file's path; by default, it is taken as written.

    The file is imported here, so that its faults are reported before any work starts.
    """
    file, _, attribute = name.rpartition(":")
    path = find(file).expanduser().resolve()
    try:
        function = Function(path, attribute, path.read_bytes())
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    try:
        module = function.source()
    except Exception as error:
        lines = [at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == str(path)]
        where = f"{file}, line {lines[-1]}," if lines else file
        raise InputError(f"{where} fails on import with {type(error).__name__}: {error}") from None
    if not callable(getattr(module, attribute, None)):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
        raise InputError(f"{file} has no function {attribute!r}. {hint(attribute, own)}")
    return function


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
