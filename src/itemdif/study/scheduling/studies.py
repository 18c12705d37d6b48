"""The studies of one run."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from itemdif.errors import ConfigError
from itemdif.study.config.problems import checked
from itemdif.study.config.settings import ProjectSettings
from itemdif.study.load import load_study
from itemdif.study.planning.plan import Plan
from itemdif.study.project import find_study


class Studies(Mapping[str, Plan]):
    """Those that the keys of config/config.yaml ask for, by name. Each is loaded on first use."""

    def __init__(self, config: Mapping[str, Any], directory: Path) -> None:
        settings = checked(config, ProjectSettings, "config.yaml")
        self._replications = settings.replications
        self._paths: dict[str, Path] = {}
        self._loaded: dict[str, Plan] = {}
        for name in settings.studies:
            path = find_study(name, directory)
            if not (first := self._paths.setdefault(path.stem, path)).samefile(path):
                raise ConfigError(f"{first} and {path} would share results/{path.stem}. Rename one.")

    def check(self) -> None:
        """Load them all, so that a bad one is refused before any job starts."""
        for name in self:
            self[name]

    def __getitem__(self, name: str) -> Plan:
        if name not in self._loaded:
            self._loaded[name] = load_study(self._paths[name], self._replications)
        return self._loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)
