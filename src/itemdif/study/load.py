"""Reads a study file, and refuses it with all its problems or else plans it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from itemdif.detect.decide import Rule
from itemdif.errors import ConfigError, InputError, hint
from itemdif.reading.table import read_table
from itemdif.study import config
from itemdif.study.built_in import Kind, factors_of
from itemdif.study.calls import checked_call, find_function
from itemdif.study.grid import Level, describe, expand, is_table
from itemdif.study.keys import code_key, key_of
from itemdif.study.plan import Cell, Study
from itemdif.study.problems import checked, problems_of
from itemdif.study.project import find_file
from itemdif.study.run import Call, Suite
from itemdif.study.yaml_file import read_yaml

MAX_CELLS = 20_000
MAX_JOBS = 100_000
_MAX_PROBLEMS = 20

# The rule of a detector that `decisions` leaves out, where it is not the test over all groups.
_DEFAULT_RULES: dict[str, dict[str, config.RuleSettings]] = {
    "rmsd": {"default": config.RuleSettings(by_group=True, cutoff="predicted")},
    "mh": {"default": config.RuleSettings(by_group=True, test="uniform")},
    "logistic": {"default": config.RuleSettings(by_group=True)},
    "lord": {"default": config.RuleSettings(by_group=True, test="uniform")},
    "standardization": {"default": config.RuleSettings(by_group=True, test="uniform", cutoff=0.1)},
    "mdif": {},
}


def load_study(path: str | Path, replications: int | None = None) -> Study:
    """`replications` overrides those of every grid."""
    path = Path(path).absolute()
    if not re.fullmatch(r"\w[\w .,+()-]*", path.stem) or path.stem.lower() == "snapshot":
        raise ConfigError(
            f"{path.name} cannot name a folder of results. Rename it, with letters, digits, spaces, - and _, "
            "to anything but snapshot."
        )
    settings = checked(read_yaml(path), config.StudySettings, path.name)
    if replications is not None:
        settings.replications = replications
        for grid in settings.grids.values():
            grid.replications = None
    return _Planner(path, settings).study()


class _Planner:
    """Collects problems as it goes, so that the user sees them all at once."""

    def __init__(self, path: Path, settings: config.StudySettings) -> None:
        self.path = path
        self.settings = settings
        self.problems: list[str] = []
        self.tables: dict[tuple[str, str, type[BaseModel] | None], Any] = {}

    def study(self) -> Study:
        levels = self.levels()
        suites = {name: self.suite(name, given) for name, given in self.settings.suites.items()}
        cells = [cell for name, grid in levels.items() for cell in self.cells(name, grid)]
        decisions = self.decisions(suites)
        self.check_sections(levels)
        if problems := list(dict.fromkeys(self.problems)):
            error = ConfigError.listing(self.path.name, problems)
            lines = str(error).splitlines()
            raise error if len(problems) <= _MAX_PROBLEMS else ConfigError("\n".join([*lines[:_MAX_PROBLEMS], "  ..."]))
        return Study(self.path.stem, self.path, self.settings, tuple(cells), suites, decisions)

    @contextmanager
    def at(self, key: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems.append(f"{key}: {error}")

    def levels(self) -> dict[str, list[Level]]:
        """Every grid's cells, once it is sure that they are not too many."""
        settings = self.settings
        shapes = [[len(levels) for levels in grid.crossed.values()] for grid in settings.grids.values()]
        if (n_cells := sum(map(math.prod, shapes))) > MAX_CELLS:
            sizes = " + ".join(" × ".join(map(str, shape)) or "1" for shape in shapes)
            raise ConfigError(
                f"{self.path.name} crosses {sizes} = {n_cells:,} cells, and the limit is {MAX_CELLS:,}. Under grids, "
                "drop levels, fix a factor, or vary factors in separate grids or studies."
            )
        levels, n_jobs = {}, 0
        for name, grid in settings.grids.items():
            levels[name], problems = expand(grid, settings.fixed)
            self.problems += [f"grids.{name}.{problem}" for problem in problems]
            blocks = -(-(grid.replications or settings.replications) // settings.block_size)
            n_jobs += len(levels[name]) * len(grid.suites or settings.suites) * blocks
        if n_jobs > MAX_JOBS:
            raise ConfigError(
                f"{self.path.name} makes {n_jobs:,} jobs (cells × suites × blocks), and the limit is {MAX_JOBS:,}. "
                f"Raise block_size from {settings.block_size}, which changes no number, or drop levels or replications."
            )
        return levels

    def suite(self, name: str, given: config.SuiteSettings) -> Suite:
        def call(key: str, entry: config.Call, default: str, kind: Kind) -> Call | None:
            with self.at(f"suites.{name}.{key}"):
                return checked_call(entry.use or default, entry.model_extra or {}, kind, self.path.parent)
            return None

        found = {m: call(f"detectors.{m}", entry, m, "detector") for m, entry in given.detectors.items()}
        detectors = {method: each for method, each in found.items() if each}
        features = call("features", given.features, "paper", "features") if given.features else None
        calls = {"": features} if features else detectors
        # Features train the shipped models, so a newly shipped model must not make them stale.
        modules = [each.function.module for each in calls.values()]
        code = code_key("itemdif.study.run", *modules, data_under=None if features else "magnitude")
        analysis = given.analysis.model_dump()
        called = {method: (each.function.module, each.function.name, each.options) for method, each in calls.items()}
        return Suite(analysis, detectors, features, key_of(analysis, called, code))

    def cells(self, name: str, levels: list[Level]) -> Iterator[Cell]:
        settings, grid = self.settings, self.settings.grids[name]
        suites = tuple(dict.fromkeys(grid.suites or settings.suites))
        for suite in suites:
            if suite not in settings.suites:
                self.problems.append(f"grids.{name}.suites: there is no {suite!r}. {hint(suite, settings.suites)}")
        design = grid.design or settings.design
        with self.at(f"grids.{name}.design" if grid.design else "design"):
            function = find_function(design, "design", self.path.parent)
            factors, code = factors_of(function), code_key(function.module)
            faults: dict[str, list[Level]] = {}
            for level in levels:
                try:
                    condition, chosen = self.condition(level.values, factors)
                except ValidationError as error:
                    for problem in problems_of(error, factors):
                        faults.setdefault(problem, []).append(level)
                except InputError as error:
                    faults.setdefault(str(error), []).append(level)
                else:
                    seed = key_of(settings.seed, grid.stream or name, function.name, chosen)
                    key = key_of(seed, {k: v for k, v in condition.items() if v != chosen.get(k, ...)}, code)
                    replications = grid.replications or settings.replications
                    yield Cell(
                        name, design, function, level.labels, condition, replications, suites, int(seed, 16), key
                    )
            for problem, where in faults.items():
                some = f" In {len(where)} of {len(levels)} cells, such as {describe(where[0].labels)}."
                self.problems.append(f"grid {name}, {problem}{some * (len(where) < len(levels))}")

    def condition(
        self, values: Mapping[str, Any], factors: type[BaseModel] | None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Every factor's value, and those that are not defaults."""
        given = {key: self.table(key, v, factors) if is_table(v) else v for key, v in values.items()}
        if not factors:
            return given, given
        valid = factors.model_validate(given)
        return valid.model_dump(mode="json"), valid.model_dump(mode="json", exclude_defaults=True)

    def table(self, key: str, name: str, factors: type[BaseModel] | None) -> Any:
        """A table's rows, read and checked once for all the cells."""
        if (key, name, factors) not in self.tables:
            try:
                rows = _rows_of(find_file(name, self.path.parent), typed=not factors)
            except InputError as error:
                raise ConfigError(f"{key}: {error}") from None
            if factors and key in factors.model_fields:
                with suppress(ValidationError):  # The cell's own check reports it, with its key.
                    annotation: Any = factors.model_fields[key].annotation
                    rows = TypeAdapter(annotation).validate_python(rows)
            self.tables[key, name, factors] = rows
        return self.tables[key, name, factors]

    def check_sections(self, levels: Mapping[str, list[Level]]) -> None:
        """What `magnitude` and `report` say about the grids."""
        settings = self.settings
        uses = {name: suite.features.use or "paper" for name, suite in settings.suites.items() if suite.features}
        grids = settings.grids.items()
        if settings.magnitude:
            features = {name: [uses[s] for s in grid.suites or settings.suites if s in uses] for name, grid in grids}
            self.problems += settings.magnitude.problems(features, {name: grid.stream or name for name, grid in grids})
        elif uses:
            self.problems.append(f"suites.{next(iter(uses))}.features: nothing reads them. Add a magnitude section.")
        columns = [column for grid in levels.values() for level in grid[:1] for column in level.labels]
        if all(levels.values()):
            self.problems += settings.report.problems(columns)

    def decisions(self, suites: Mapping[str, Suite]) -> dict[str, dict[str, Rule]]:
        settings = self.settings
        methods = Counter(method for suite in settings.suites.values() for method in suite.detectors)
        for method, count in methods.items():
            if count > 1:
                self.problems.append(
                    f"suites: {count} detectors are named {method}. Rename one, as in {method}_2: {{use: {method}}}."
                )
        for method in settings.decisions:
            if method not in methods:
                self.problems.append(f"decisions.{method}: no suite has this detector. {hint(method, methods)}")
        decisions = {}
        for suite in suites.values():
            for method, call in suite.detectors.items():
                built_in = call.function.name if isinstance(call.function.module, str) else ""
                default = _DEFAULT_RULES.get(built_in, {"default": config.RuleSettings()})
                decisions[method] = {
                    variant: Rule(rule.test, rule.by_group, rule.alpha or settings.alpha, rule.adjust, rule.cutoff)
                    for variant, rule in settings.decisions.get(method, default).items()
                }
        return decisions


def _rows_of(path: Path, typed: bool) -> list[dict[str, Any]]:
    """The cells that are not empty, by lower-case heading. They are text, but for columns of numbers if `typed`."""
    table = read_table(path)
    rows: list[dict[str, Any]] = [{} for _ in table.rows]
    for column in table.columns:
        cells = [cell for cell in zip(rows, column.text(), column.numbers().tolist(), strict=True) if cell[1]]
        numeric = typed and not any(math.isnan(number) for _, _, number in cells)
        for row, text, number in cells:
            row[column.name.lower()] = text if not numeric else int(number) if number.is_integer() else number
    return rows
