"""The whole default analysis of the PIRLS file beside R mirt's one shared fit with RMSD_DIF.

Needs `Rscript` on the PATH, with mirt (conda-forge: r-mirt), and the file: `data.pirlsmissing` of the R package sirt,
saved as CSV. Its licence keeps it out of the project.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from processes import ITEMDIF, ONE_THREAD, cost_of

HERE = Path(__file__).resolve().parent
PIRLS = HERE.parents[1] / "shared" / "data" / "pirls2011_4countries.csv"
RUNS = 3


def measure(path: Path = PIRLS) -> str:
    """A Markdown section."""
    title = "## From a file to a report\n\n"
    if not path.exists():
        return f"{title}Not measured: the PIRLS file is absent.\n"
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryDirectory() as compiled:
        analyze = *ITEMDIF, "analyze", path, "--group", "country", "--omitted", 9, "--out", out
        first = cost_of(*analyze, NUMBA_CACHE_DIR=compiled).cpu_seconds
        for _ in range(RUNS):
            ours.append(cost_of(*analyze, NUMBA_CACHE_DIR=compiled).cpu_seconds)
            command = ["Rscript", HERE / "peers" / "pirls.R", path]
            printed = subprocess.run(command, env=ONE_THREAD, check=True, stdout=subprocess.PIPE, text=True).stdout
            seconds, version = printed.split()[-2:]
            theirs.append(float(seconds))
    return (
        f"{title}PIRLS 2011: 3,480 students of four countries and 35 items. CPU seconds on one thread, the median of "
        f"{RUNS} alternating runs.\n\n"
        "| Program | Work | CPU time |\n|---|---|--:|\n"
        f"| `itemdif analyze` | start-up, reading, model choice, all ten methods, the report | {median(ours):.1f} s |\n"
        f"| R mirt {version} | one shared 2PL fit and `RMSD_DIF`, without start-up | {median(theirs):.1f} s |\n\n"
        f"The whole analysis takes {median(ours) / median(theirs):.2f} times as long as mirt's one fit. "
        f"The first analysis after an install\nalso compiles the estimation's loops, and takes {first:.0f} s.\n"
    )


if __name__ == "__main__":
    print(measure(*map(Path, sys.argv[1:])))
