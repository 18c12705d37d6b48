"""Runs simulation jobs in warm worker processes.

Importing NumPy, SciPy and pyarrow takes about as long as a small cell does, so a worker stays for the next job.
benchmarks/workers.py measures what that saves. Each worker is a pool of its own, so a crash fails one job alone.
"""

import re
import signal
from collections import defaultdict
from pathlib import Path

from loky import BrokenProcessPool, ProcessPoolExecutor

from itemdif.files import storage_problem
from itemdif.study.run import run_job
from itemdif.study.scheduling import stopping
from itemdif.study.scheduling.logs import end_with_parent, last_line, logged
from itemdif.study.scheduling.storage import lack_of_room
from itemdif.study.simulation.job import Job

_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    # glibc would hand the arrays of each replication back to the kernel, and fault them in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
_IDLE: defaultdict[Path, list[ProcessPoolExecutor]] = defaultdict(list)
"""By the folder of the study file, as users' modules in different folders may have the same name."""


class JobError(RuntimeError):
    """A job failed, and its log says why."""


def simulate(job: Job, log: str) -> None:
    if stopping.cause():
        raise JobError("The run is stopping.")
    try:
        worker = _IDLE[job.folder].pop()
    except IndexError:
        worker = ProcessPoolExecutor(max_workers=1, initializer=_start_worker, env=_ENVIRONMENT)
    try:
        worker.submit(_run, job, log).result()
    except SystemExit:
        # The failure may have left the user's modules in any state.
        worker.shutdown()
    except BrokenProcessPool as error:
        _log_crash(job, log, error)
    except OSError as error:  # The log itself could not be written, so it cannot tell of this.
        worker.shutdown()
        if storage_problem(error):
            stopping.stop(error)
        raise
    else:
        _IDLE[job.folder].append(worker)
        return
    # Every further job would do its work and then fail in the same way.
    if full := lack_of_room(last_line(Path(log)), [job.path.parent]):
        stopping.stop(full)
    raise JobError(f"Failed: {job.title}. See {log}")


def dismiss() -> None:
    """End the idle workers, which are bound to the folder and the output of one run."""
    while _IDLE:
        for worker in _IDLE.popitem()[1]:
            worker.shutdown()


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    end_with_parent()


def _run(job: Job, log: str) -> None:
    with logged(log, job.title):
        run_job(job)


def _log_crash(job: Job, log: str, error: BrokenProcessPool) -> None:
    ended_by = re.search(r"(SIG\w+)\(-(\d+)\)", str(error))
    cause = f"The process was ended by signal {ended_by[2]}." if ended_by else f"{error.__cause__ or error}".strip()
    if ended_by and ended_by[1] == "SIGKILL":
        cause += " That often means too little memory."
    with open(log, "a", encoding="utf-8") as file:
        if not file.tell():
            print(job.title, file=file)
        print(cause, file=file)
