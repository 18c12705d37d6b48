"""What a process costs, its children included."""

import os
import subprocess
import sys
from typing import NamedTuple

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
ITEMDIF = (sys.executable, "-m", "itemdif.cli")
# The smallest parent, because a child's peak memory starts from its parent's.
_LAUNCH = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=sys.stderr).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


class Cost(NamedTuple):
    cpu_seconds: float
    peak_mb: float
    """Of the largest process."""

    @property
    def peak_gb(self) -> float:
        return self.peak_mb / 1000


def cost_of(*command, status=0, folder=None, **environment) -> Cost:
    """On one thread, from its start to its exit, which must have this `status`."""
    launch = [sys.executable, "-c", _LAUNCH, *map(str, command)]
    done = subprocess.run(launch, cwd=folder, env=ONE_THREAD | environment, capture_output=True, text=True, check=True)
    ended, seconds, peak = map(float, done.stdout.split())
    if ended != status:
        raise RuntimeError(done.stderr)
    return Cost(seconds, peak / 1e6)
