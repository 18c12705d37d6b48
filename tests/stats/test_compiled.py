import os
import subprocess
import sys

import numpy as np
from numpy.testing import assert_allclose

from itemdif.detect.stopwatch import Stopwatch
from itemdif.stats import lanes
from itemdif.stats.compiled import COMPILING, compiled

LOOP = """
from itemdif.stats.compiled import compiled
from constants import FACTOR

@compiled
def times(number):
    return FACTOR * number

print(times(2), times(0.25), sum(times.stats.cache_misses.values()))
"""


def test_the_exponential_of_lanes_is_numpy_s():
    @compiled
    def exponentiate(values):
        for row in range(len(values)):
            lanes.store(values, row, 0, lanes.exp(lanes.load(values, row, 0)))

    values = np.linspace(-45, 0, 100 * lanes.WIDTH, dtype=np.float32).reshape(100, -1)
    wanted = np.exp(values.astype(float))
    exponentiate(values)

    assert_allclose(values, wanted, rtol=5e-6)


def run_loop(folder, factor=3, before="", **environment):
    """Two results, and how many versions of the loop had to be compiled."""
    (folder / "constants.py").write_text(f"FACTOR = {factor}")
    if not (folder / "loop.py").exists():
        (folder / "loop.py").write_text(LOOP)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kept"), **environment}
    command = [sys.executable, "-B", "-c", f"{before}\nimport loop"]
    return subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True, text=True).stdout


def test_machine_code_is_kept_for_each_processor_until_a_constant_changes(tmp_path):
    assert run_loop(tmp_path) == "6 0.75 2\n"
    assert run_loop(tmp_path, NUMBA_CPU_NAME="generic") == "6 0.75 2\n"
    # No two versions share an index, so jobs that start together cannot mix them up.
    assert len(list(tmp_path.rglob("*.nbi"))) == 4
    assert run_loop(tmp_path) == "6 0.75 0\n"
    assert run_loop(tmp_path, factor=4) == "8 1.0 2\n"


def test_a_loop_runs_where_nothing_can_be_kept(tmp_path):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    assert run_loop(tmp_path, before=no_room) == "6 0.75 2\n"

    (tmp_path / "__pycache__").touch()
    no_folder = str(tmp_path / "__pycache__" / "kept")
    homes = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], no_folder)
    assert run_loop(tmp_path, **homes) == "6 0.75 2\n"


def test_no_detector_is_charged_for_compiling():
    @compiled
    def double(number):
        return 2 * number

    before = COMPILING.seconds
    with Stopwatch().timing() as cost:
        double(1)

    assert sum(cost.values()) < COMPILING.seconds - before
