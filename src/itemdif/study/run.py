"""Runs a job, and writes its raw file."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from itemdif.errors import InputError
from itemdif.study.planning.keys import file_digest
from itemdif.study.results.rows import Rows, write_rows
from itemdif.study.simulation.job import Job
from itemdif.study.simulation.replications import replications

if TYPE_CHECKING:
    from itemdif.study.planning.plan import Plan


def run_job(job: Job) -> None:
    write_rows(_as_planned(job), job.path)


def run_study_here(plan: "Plan") -> None:
    """Describe the study in its folder and run every job in this process, as in a notebook or a test."""
    plan.save()
    for job in plan.jobs():
        run_job(job)


def _as_planned(job: Job) -> Iterator[Rows]:
    """The job's rows, unless a file that it reads is not the one in its key, or is edited while it runs."""
    at_start = _edit_times(job.reads)
    for path, digest in job.reads.items():
        if at_start[path] is None or _digest(path, at_start[path]) != digest:
            raise _changed(path)
    yield from replications(job)
    for path, edited in _edit_times(job.reads).items():
        if edited != at_start[path]:
            raise _changed(path)


def _edit_times(files: Mapping[Path, str]) -> dict[Path, int | None]:
    return {path: path.stat().st_mtime_ns if path.exists() else None for path in files}


@cache
def _digest(path: Path, edited: int | None) -> str:
    """`edited` is there for the cache, so that a warm worker reads each version of a file once."""
    return file_digest(path)


def _changed(path: Path) -> InputError:
    return InputError(f"{path} changed during the run, so this job's rows were not kept. Start the run again.")
