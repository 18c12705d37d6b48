"""Runs the workflow's steps in worker processes.

Importing NumPy, SciPy and pyarrow takes longer than a small cell does. So a worker that has run a simulation job
stays for the next one. Each step still has its own log, and a crash fails that step alone.
"""

import atexit
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from itemdif.errors import InputError

DONE = "done"
"""The last line of the log of a step that succeeded."""

_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    # glibc would hand the arrays of each replication back to the kernel, and fault them in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "PYTHONIOENCODING": "utf-8",
}
_idle: defaultdict[Hashable, list["subprocess.Popen[bytes]"]] = defaultdict(list)


class StepError(RuntimeError):
    """A step failed, and its log says why."""


def call(target: str, *args: Any, title: str, log: Path, pool: Hashable = None, **options: Any) -> None:
    """Call `module:function` in a worker. Calls that name the same `pool` reuse workers; others get a new one."""
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text(f"{title}\n", encoding="utf-8")
    try:
        worker = _idle[pool].pop()
    except IndexError:
        command = [sys.executable, "-P", "-u", "-m", __name__]
        worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | _ENVIRONMENT)
    assert worker.stdin and worker.stdout
    with suppress(BrokenPipeError):
        pickle.dump((str(log.absolute()), pickle.dumps((target, args, options))), worker.stdin)
        worker.stdin.flush()
    succeeded = worker.stdout.read(1) == b"1"
    if succeeded and pool is not None:
        _idle[pool].append(worker)
    else:
        _stop(worker)
    with open(log, "a", encoding="utf-8") as file:
        if succeeded:
            print(DONE, file=file)
            return
        if worker.returncode < 0:
            cause = " That often means too little memory." * (worker.returncode == -signal.SIGKILL)
            print(f"The process was ended by signal {-worker.returncode}.{cause}", file=file)
    raise StepError(f"Failed: {title}. See {log}")


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    """Closing its input ends a worker."""
    worker.communicate()


@atexit.register
def _stop_idle() -> None:
    for workers in _idle.values():
        while workers:
            _stop(workers.pop())


def _serve() -> None:
    # The pipes move off the standard streams, which a user's detector may print to or read.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    while requests.peek(1):
        log, request = pickle.load(requests)
        with open(log, "ab") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        start = time.process_time()
        try:
            target, args, options = pickle.loads(request)
            resolve_name(target)(*args, **options)
        except InputError as error:
            sys.exit(f"Error: {error}")
        except BaseException:
            traceback.print_exc()
            sys.exit(1)
        print(f"{time.process_time() - start:.1f} CPU seconds{_peak_memory()}")
        os.write(replies, b"1")


def _peak_memory() -> str:
    """From Linux's own record, because getrusage starts a process at its parent's peak."""
    with suppress(OSError):
        if peak := re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text()):
            return f", peak {int(peak[1]) // 1024} MB"
    return ""


def _end_with_parent(parent: int) -> None:
    """After `kill -9`, no orphan may write beside the run that takes over."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)


if __name__ == "__main__":
    _serve()
