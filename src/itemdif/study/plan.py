"""A checked study: its cells, and the jobs and files that follow from them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from itemdif.data import Condition
from itemdif.detect.decide import Rule
from itemdif.plugins import Function
from itemdif.study.config import StudySettings
from itemdif.study.grid import Label, describe
from itemdif.study.project import find_file
from itemdif.study.rows import Rows, read_rows
from itemdif.study.run import Job, Suite

__all__ = ["Cell", "Study", "Suite"]


@dataclass(frozen=True, eq=False)
class Cell:
    grid: str
    design: str
    """As the study file names it."""
    function: Function
    labels: Mapping[str, Label]
    """What tells it from the other cells in a table."""
    condition: Condition
    replications: int
    suites: tuple[str, ...]
    seed: int
    """From the study's seed, the stream and the values that are not defaults. No edit to code changes it."""
    key: str
    """Covers the seed, every value and the design's code. Cells with equal keys share their files."""


@dataclass(frozen=True, eq=False)
class Study:
    name: str
    path: Path
    settings: StudySettings
    cells: tuple[Cell, ...]
    suites: Mapping[str, Suite]
    decisions: Mapping[str, Mapping[str, Rule]]
    """By method and variant."""

    @property
    def title(self) -> str:
        return self.settings.title or self.name

    @property
    def description(self) -> str:
        return self.settings.description

    @property
    def seed(self) -> int:
        return self.settings.seed

    @property
    def folder(self) -> Path:
        return Path("results", self.name)

    @cached_property
    def grids(self) -> dict[str, tuple[Cell, ...]]:
        return {grid: tuple(cell for cell in self.cells if cell.grid == grid) for grid in self.settings.grids}

    @cached_property
    def factors(self) -> tuple[str, ...]:
        """The columns of the cells' labels, in the order of the study file."""
        return tuple(dict.fromkeys(column for cell in self.cells for column in cell.labels))

    def find(self, name: str) -> Path:
        """A file that the study names."""
        return find_file(name, self.path.parent)

    def blocks(self, cell: Cell) -> list[range]:
        """Replications count from 1."""
        size, end = self.settings.block_size, cell.replications + 1
        return [range(first, min(first + size, end)) for first in range(1, end, size)]

    def files(self, cell: Cell, suite: str) -> list[Path]:
        folder = self.folder / "raw" / cell.key / self.suites[suite].key
        return [folder / f"{block[0]}-{block[-1]}.parquet" for block in self.blocks(cell)]

    def read(self, cell: Cell, suite: str, columns: Sequence[str] | None = None) -> Rows:
        return read_rows(self.files(cell, suite), columns)

    def jobs(self, grid: str | None = None, suite: str | None = None) -> Iterator[Job]:
        """Every job, or those of one grid or suite."""
        for cell in self.grids[grid] if grid else self.cells:
            where = f"study {self.name}, grid {cell.grid}, cell {describe(cell.labels)}"
            for name in cell.suites:
                if suite in (None, name):
                    shared = (f"{where}, suite {name}", cell.function, cell.condition, cell.seed, self.suites[name])
                    for block, path in zip(self.blocks(cell), self.files(cell, name), strict=True):
                        yield Job(*shared, block, path)
