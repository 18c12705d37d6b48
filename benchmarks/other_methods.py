"""`lrt` and `sibtest` beside mirt's."""

import subprocess
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from processes import ONE_THREAD
from threadpoolctl import threadpool_limits
from workloads import cpu_seconds

import itemdif
from itemdif.detect.analysis import Analysis
from itemdif.detectors import find_detector

PEER = Path(__file__).resolve().parent / "peers" / "other_methods.R"
THEIRS = {"lrt": "mirt::DIF", "sibtest": "mirt::SIBTEST"}
ROUNDS = 3


def our_chi2(responses, detector):
    """From a copy of the data, which has nothing cached."""
    return Analysis(replace(responses), anchors="none").run(detector).statistic[: responses.n_items]


def one_round(method, responses, path):
    """The ratio, mirt's seconds, ours, and the largest gap between the two sides' χ²."""
    command = ["Rscript", PEER, method, path]
    printed = subprocess.run(command, env=ONE_THREAD, check=True, stdout=subprocess.PIPE, text=True).stdout
    theirs, *chi2 = map(float, printed.strip().splitlines()[-1].split())
    work = partial(our_chi2, responses, find_detector(method))
    ours = cpu_seconds(work, 31)
    return theirs / ours, theirs, ours, np.abs(work() - chi2).max()


def measure() -> str:
    responses, _ = itemdif.simulate("standard", seed=1, n_items=20, sizes=[500, 500], means=[0, -0.5], dif_items=4)
    rows = []
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        path = Path(folder) / "data.csv"
        header = ",".join(["group", *responses.items])
        np.savetxt(path, np.column_stack([responses.group, responses.scores]), "%d", ",", header=header, comments="")
        for method, peer in THEIRS.items():
            ratio, theirs, ours, gap = sorted(one_round(method, responses, path) for _ in range(ROUNDS))[ROUNDS // 2]
            rows.append(f"| `{method}` | `{peer}` | {theirs:.2f} | {1000 * ours:.1f} | {ratio:,.0f} | {gap:.3f} |")
    table = "\n".join(rows)
    return f"""## The likelihood-ratio test and SIBTEST beside mirt's

Each of 20 2PL items against all the others, in two groups of 500. Both sides of `lrt` make the shared fit and 20
refits, and both sides of `sibtest` the crossing test too. CPU time on one thread, without start-up: one run of mirt at
its defaults, and the median of 31 of ours just after. The table has the middle ratio of {ROUNDS} such rounds.

| Method | Peer | Peer, s | itemdif, ms | Ratio | Largest gap in χ² |
|---|---|--:|--:|--:|--:|
{table}
"""
