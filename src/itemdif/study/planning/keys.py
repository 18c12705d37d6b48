"""Keys: digests of whatever decides a result. They go into its path, so a stale file is never asked for."""

import ast
import hashlib
import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from itemdif.plugins import PACKAGE, Function, imports_of, module_file, parsed
from itemdif.r.function import RFunction

Code = dict[str, str]
"""A digest of each file that some functions depend on, by a name that is the same on every machine."""

_DATA = {"r/session.py": "*.R", "magnitude/store.py": "models/*/*", "report/html.py": "templates/*"}
"""The files that a module reads, as a pattern from its folder."""


def key_of(*parts: Any) -> str:
    """A digest of JSON-able values, whatever the order of their mappings. A Path counts as its contents."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"), default=_contents)
    return checksum(text.encode())


def _contents(value: Any) -> str:
    return hashlib.sha256(value.read_bytes()).hexdigest() if isinstance(value, Path) else str(value)


def code_of(functions: Iterable[Function]) -> Code:
    """The digests of users' files, of the package's modules that `functions` can reach by import, and of their data."""
    code: Code = {}
    modules = []
    for function in functions:
        if isinstance(function.module, str):
            modules.append(function.module)
        if isinstance(function, RFunction):
            digests = {name: checksum(meaning.encode()) for name, meaning in function.meanings.items()}
            modules.append(RFunction.__module__)
        else:
            digests = {name: source_digest(source) for name, source in function.sources.items()}
            imports = (found for source in function.sources.values() for found in imports_of(source))
            modules += [imported for dots, imported in imports if not dots]
        for name, digest in digests.items():
            # Users' files in different folders may have the same name.
            code[name] = digest if code.get(name, digest) == digest else key_of(code[name], digest)
    return code | _package_code(modules)


def package_files(code: Code) -> dict[Path, str]:
    """The part of `code` that is read from the package when a job runs. Users' source travels with the job."""
    return {PACKAGE.parent / name: digest for name, digest in code.items() if name.startswith(f"{PACKAGE.name}/")}


def file_digest(path: Path) -> str:
    return source_digest(path.read_bytes()) if path.suffix == ".py" else key_of(path)


def checksum_if_unchanged(path: Path, digest: str) -> str | None:
    return checksum(path.read_bytes()) if file_digest(path) == digest else None


@lru_cache(maxsize=1024)
def source_digest(source: bytes) -> str:
    """A digest of what the source does. Comments, docstrings and layout are no part of it."""
    try:
        tree = parsed(source)
    except SyntaxError:  # The job that imports it will say so.
        return checksum(source)
    words: list[Any] = []
    _add_meaning(tree, words)
    return checksum(repr(words).encode())


def checksum(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]


def _add_meaning(node: Any, words: list[Any]) -> None:
    """Spell out a syntax tree. Empty fields are left out, because each version of Python adds some."""
    if not isinstance(node, ast.AST):
        words.append((node,))
        return
    words.append(type(node).__name__)
    for name in node._fields:
        value = getattr(node, name, None)
        if isinstance(value, list):
            for child in value:
                if not _does_nothing(child):
                    words.append(name)
                    _add_meaning(child, words)
        elif value is not None and name != "ctx":
            words.append(name)
            _add_meaning(value, words)
    words.append("end")


def _does_nothing(node: Any) -> bool:
    """A docstring, or the `pass` or `...` in whose place it stands."""
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _data_of(module: Path) -> list[Path]:
    if module.name == "__init__.py" and module.parent != PACKAGE:
        return list(module.parent.glob("*.csv"))
    pattern = _DATA.get(module.relative_to(PACKAGE).as_posix())
    return [path for path in module.parent.glob(pattern) if path.is_file()] if pattern else []


def _package_code(modules: Iterable[str]) -> Code:
    digests: dict[Path, str] = {}
    seen: set[str] = set()
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name in seen or name.partition(".")[0] != PACKAGE.name:
            continue
        seen.add(name)
        if path := module_file(name, PACKAGE.parent):
            source = path.read_bytes()
            # The package's public names load on first use, and only their imports for type checkers show from where.
            is_front_door = name == PACKAGE.name
            waiting += [imported for _, imported in imports_of(source, is_front_door)]
            digests[path] = source_digest(source)
            digests |= {data: file_digest(data) for data in _data_of(path)}
    return {path.relative_to(PACKAGE.parent).as_posix(): digests[path] for path in sorted(digests)}
