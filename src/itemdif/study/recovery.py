"""What keeps a folder truthful when a run is killed or a job fails."""

import fcntl
import os
import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from itemdif.study.workers import DONE

_SHOWN = 5


def clear_stale_locks(state: Path = Path(".snakemake")) -> None:
    """Remove the locks of dead runs, and mark this run as alive until its process ends.

    Every run holds a shared lock on one file, which the kernel releases however the run ends. So whoever can lock
    that file exclusively is alone. On a file system without such locks, nothing is removed.
    """
    state.mkdir(exist_ok=True)
    alive = os.open(state / "itemdif.alive", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        pass
    except OSError:
        return
    else:
        for lock in state.glob("locks/*.lock"):
            # Another workflow in this folder would not hold the file, so its locks stay.
            if re.search(rb"(?m)^results/[^/\n]+/(raw|keys)/", lock.read_bytes()):
                lock.unlink()
    fcntl.flock(alive, fcntl.LOCK_SH)


def set_aside(folder: Path, stale: Collection[Path], current: Collection[Path]) -> None:
    """Move a study's results to `outdated/` before the jobs run that replace them.

    `stale` and `current` are the declared outputs of the jobs that will and will not run. When no declared table
    stays, neither do the undeclared ones or the report.
    """
    outdated = {path for path in stale if path.parent == folder}
    if outdated and not any(path.parent == folder and path.suffix == ".csv" for path in current):
        outdated.update(folder.glob("*.csv"), (folder / name for name in ("report.html", "tables", "figures")))
    for path in filter(Path.exists, outdated):
        place = folder / "outdated" / path.name
        place.parent.mkdir(exist_ok=True)
        shutil.rmtree(place, ignore_errors=True)
        path.replace(place)


def failure_report(logs: Iterable[Path], since: float) -> str:
    """Which of the steps that began after `since` failed, where and why. Empty if none did."""
    failures = []
    for log in logs:
        if log.exists() and log.stat().st_mtime >= since:
            lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
            if lines and lines[-1] != DONE:
                reached = [line for line in lines if re.fullmatch(r"replication \d+", line)]
                cause = "It was stopped." if lines[-1] in (lines[0], *reached[-1:]) else lines[-1]
                failures.append(f"  - {', '.join([lines[0], *reached[-1:]])}\n    {cause}\n    Log: {log.absolute()}")
    if not failures:
        return ""
    more = [f"  ... and {len(failures) - _SHOWN} more."] * (len(failures) > _SHOWN)
    return "\n".join([f"{len(failures)} job{'s' * (len(failures) > 1)} failed.", *sorted(failures)[:_SHOWN], *more])
