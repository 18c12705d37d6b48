"""Runs one block of replications of one cell through one suite."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from itemdif.data import Condition, Responses, Truth
from itemdif.detect.analysis import Analysis
from itemdif.detect.result import DetectorResult
from itemdif.plugins import Function
from itemdif.study.rows import Rows, join, write_rows

if TYPE_CHECKING:
    from itemdif.study.plan import Study


@dataclass(frozen=True)
class Call:
    function: Function
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Suite:
    """Detectors that share an Analysis, or one function that gives features."""

    analysis: Mapping[str, Any]
    detectors: Mapping[str, Call]
    features: Call | None
    key: str

    @property
    def methods(self) -> tuple[str, ...]:
        return tuple(self.detectors)


@dataclass(frozen=True)
class Job:
    description: str
    design: Function
    condition: Condition
    seed: int
    suite: Suite
    block: range
    path: Path


def run_job(job: Job) -> None:
    write_rows(_replications(job), job.path)


def run_study_here(study: "Study") -> None:
    """Run every job in this process, as in a notebook or a test."""
    for job in study.jobs():
        run_job(job)


def _replications(job: Job) -> Iterator[Rows]:
    design, suite = job.design.load(), job.suite
    # Sorted, because work that detectors share could otherwise depend on their order in the study file.
    detectors = {method: (call.function.load(), call.options) for method, call in sorted(suite.detectors.items())}
    features = (suite.features.function.load(), suite.features.options) if suite.features else None
    for replication in job.block:
        print(f"replication {replication}", flush=True)
        data_seed, analysis_seed = np.random.SeedSequence([job.seed, replication]).spawn(2)
        responses, truth = design(job.condition, np.random.default_rng(data_seed))
        analysis = Analysis(responses, **suite.analysis, seed=int(analysis_seed.generate_state(1)[0]))
        if features:
            rows = {name: np.asarray(column) for name, column in features[0](analysis, **features[1]).items()}
        else:
            rows = join([_evidence(method, analysis.run(f, **options)) for method, (f, options) in detectors.items()])
        yield {"replication": np.full(len(rows["item"]), replication), **rows, **_truth(rows, responses, truth)}


def _evidence(method: str, result: DetectorResult) -> Rows:
    if not isinstance(result, DetectorResult):
        raise TypeError(f"The detector {method} returned a {type(result).__name__}, not a DetectorResult.")
    return {"method": np.array([method], object).repeat(len(result.item)), **result.columns()}


def _truth(rows: Rows, responses: Responses, truth: Truth) -> Rows:
    """What the design did to each row's item and group. A test over all groups gets the item's largest shift."""
    item, group = rows["item"], rows["group"]
    columns = {"group_name": np.array([*responses.groups, ""], object)[group], "has_dif": truth.has_dif[item]}
    for name, shift in (("b_shift", truth.b_shift), ("a_shift", truth.a_shift)):
        largest = np.take_along_axis(shift, np.abs(shift).argmax(axis=0)[None], axis=0)
        columns[name] = np.vstack([shift, largest]).astype(float)[group, item]
    return columns | {"n_groups": np.full(len(item), responses.n_groups)}
