"""Lets one run at a time work in a results folder."""

import fcntl
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from itemdif.errors import InputError


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Hold the folder by a lock that the kernel releases however the process ends, so a kill leaves none behind.

    Some file systems have no such locks, or none between machines. So the file also names the machine of a run until
    that run ends, and a name that the lock cannot vouch for stops this run.
    """
    folder.mkdir(parents=True, exist_ok=True)
    path, here = folder / ".lock", socket.gethostname()
    with open(path, "a+", encoding="utf-8") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            can_lock = True
        except BlockingIOError:
            raise InputError(f"Another run is working in {folder}. Wait for it, or stop it.") from None
        except OSError:
            can_lock = False
        file.seek(0)
        holder = file.read()
        if holder and not (can_lock and holder == here):
            raise InputError(f"A run on {holder} may still be working in {folder}. If it has ended, delete {path}.")
        file.truncate(0)
        file.write(here)
        file.flush()
        try:
            yield
        finally:
            file.truncate(0)
