"""The M-DIF features of one data set beside the same work in R, and the share of start-up in the M-DIF study.

Needs `Rscript` on the PATH, with TAM (conda-forge: r-tam).
"""

import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from processes import ONE_THREAD
from threadpoolctl import threadpool_limits

from itemdif.designs.mdif import mdif
from itemdif.designs.mdif_factors import Factors
from itemdif.detect.analysis import Analysis
from itemdif.magnitude.features import paper_features
from itemdif.study.load import load_study

HERE = Path(__file__).parent
CONDITION = Factors(sample_size=1000, n_items=40, studied_share=0.4, impact=1).model_dump()
DATA_SETS, REPEATS = 11, 20


def beside_r(folder: Path) -> tuple[float, float, np.ndarray]:
    """Our median CPU seconds for a data set, R's, and the largest differences in three of the results."""
    rng = np.random.default_rng(1)
    data_sets = [mdif(CONDITION, rng)[0] for _ in range(DATA_SETS)]
    ours = []
    for responses in data_sets:
        start = time.process_time()
        for _ in range(REPEATS):
            rows = paper_features(Analysis(replace(responses)))  # The copy has nothing cached.
        seconds = (time.process_time() - start) / REPEATS
        ours.append([seconds, *(rows[name][0] for name in ("b_reference", "mh_chi2", "logistic_chi2"))])

    table = [np.column_stack([np.full(len(d.group), at), d.group, d.scores]) for at, d in enumerate(data_sets)]
    np.savetxt(folder / "data.csv", np.vstack(table), "%d", ",")
    command = ["Rscript", HERE / "peers" / "features.R", folder / "data.csv", str(len(rows["item"]))]
    printed = subprocess.run(command, env=ONE_THREAD, check=True, stdout=subprocess.PIPE, text=True).stdout
    theirs = np.loadtxt(printed.splitlines())
    return np.median(ours, axis=0)[0], np.median(theirs[:, 0]), np.abs(ours - theirs).max(axis=0)[1:]


def start_up(folder: Path) -> tuple[float, float]:
    """CPU seconds of the whole study at one replication, and of drawing and describing the full study's data sets.

    The first has every process and every job of the full study, so it bounds their start-up from above.
    """
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [Path(sys.executable).with_name("itemdif"), "run", "mdif", "--replications", "1", "--cores", "2"]
    subprocess.run(command, cwd=folder, env=ONE_THREAD, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)

    work, rng = 0.0, np.random.default_rng(1)
    for cell in load_study(HERE.parent / "config" / "studies" / "mdif.yaml").cells:
        start = time.process_time()
        paper_features(Analysis(mdif(cell.condition, rng)[0]))
        work += (time.process_time() - start) * (cell.replications - 1)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, work


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        ours, theirs, gaps = beside_r(Path(folder))
        fixed, work = start_up(Path(folder))
    return f"""## M-DIF features

One data set of 1,000 people and 40 items, 16 of them studied. Times are median CPU times over {DATA_SETS} data sets.

| | Work | Milliseconds | Ratio |
|---|---|--:|--:|
| itemdif | All 29 features | {1000 * ours:.1f} | 1 |
| R | Three Rasch fits by TAM; `mantelhaen.test` and two `glm` fits for each item | {1000 * theirs:.0f} | \
{theirs / ours:.0f} |

On the first item of each data set, the two differ by at most {gaps[0]:.0e} in difficulty, {gaps[1]:.0e} in the
Mantel-Haenszel χ² and {gaps[2]:.0e} in the likelihood ratio.

Process start-up is at most {fixed / (fixed + work):.0%} of the `mdif` study's CPU time. The bound is the whole study at
one replication, with all its jobs, training and report ({fixed:.0f} s), over that plus the other 99 replications
({work:.0f} s, from one data set of each cell).
"""


if __name__ == "__main__":
    print(measure())
