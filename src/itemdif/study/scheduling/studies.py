"""The studies of one run."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from itemdif.errors import ConfigError
from itemdif.magnitude.library import NoXGBoost, load_xgboost
from itemdif.plugins import Call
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
            _check_xgboost(self[name])

    def __getitem__(self, name: str) -> Plan:
        if name not in self._loaded:
            self._loaded[name] = load_study(self._paths[name], self._replications)
        return self._loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def _check_xgboost(plan: Plan) -> None:
    """Otherwise a study that trains a model would find out only after all its simulations."""
    calls = [call for work in plan.work.values() for call in work.detectors.values()]
    if plan.settings.magnitude or any(_uses_a_trained_model(call) for call in calls):
        try:
            load_xgboost()
        except NoXGBoost as error:
            raise NoXGBoost(f"The study {plan.name} needs XGBoost. {error}") from None


def _uses_a_trained_model(call: Call) -> bool:
    if call.function.module != "itemdif.magnitude.detector":
        return False
    return call.options.get("card") is not None or call.options.get("model", "direct") != "direct"
