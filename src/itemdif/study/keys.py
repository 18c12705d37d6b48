"""Keys: digests of whatever decides a result. They go into its path, so a stale file is never asked for."""

import ast
import hashlib
import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from itemdif.plugins import PACKAGE


def key_of(*parts: Any) -> str:
    """A digest of JSON-able values, whatever the order of their mappings. A Path counts as its contents."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"), default=_contents)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _contents(value: Any) -> str:
    return hashlib.sha256(value.read_bytes()).hexdigest() if isinstance(value, Path) else str(value)


def code_key(*modules: str | Path, data_under: str | None = None) -> str:
    """A digest of modules and of all that they import from this package or from beside a user's file.

    If they reach into the subpackage `data_under`, its other files count too: trained models or page templates.
    """
    waiting: list[tuple[Path | None, Path | None]]
    waiting = [(module, module.parent) if isinstance(module, Path) else (_file(module), None) for module in modules]
    files: set[Path] = set()
    while waiting:
        path, beside = waiting.pop()
        if path and path not in files:
            files.add(path)
            for level, name in _imports(path.read_bytes()):
                if level:
                    waiting += [(file, beside) for file in _files(path.parents[level - 1], name)]
                elif name.partition(".")[0] == PACKAGE.name:
                    waiting.append((_file(name), None))
                elif beside:
                    waiting += [(file, beside) for file in _files(beside, name)]
    if data_under and any(path.is_relative_to(PACKAGE / data_under) for path in files):
        others = (PACKAGE / data_under).rglob("*")
        files.update(path for path in others if path.is_file() and path.suffix not in (".py", ".pyc", ".md"))
    return key_of(sorted(key_of(path.name, path) for path in files))


def _file(name: str, folder: Path | None = None) -> Path | None:
    stem = (folder or PACKAGE.parent).joinpath(*name.split("."))
    return next((path for path in (stem / "__init__.py", stem.parent / f"{stem.name}.py") if path.is_file()), None)


def _files(folder: Path, name: str) -> list[Path | None]:
    """A user's module, and the packages that importing it runs."""
    parts = name.split(".")
    return [_file(".".join(parts[: depth + 1]), folder) for depth in range(len(parts))]


@lru_cache(maxsize=1024)
def _imports(source: bytes) -> tuple[tuple[int, str], ...]:
    """The dots before and the name of everything imported, in functions too. A name need not be a module."""
    try:
        return tuple(_imports_in(ast.parse(source)))
    except SyntaxError:  # The job that imports it will say so.
        return ()


def _imports_in(node: ast.AST) -> Iterator[tuple[int, str]]:
    if isinstance(node, ast.Import):
        yield from ((0, alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield node.level, node.module or ""
        yield from ((node.level, f"{node.module or ''}.{alias.name}".lstrip(".")) for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _imports_in(child)
