"""The shared fit beside its peers."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from processes import ONE_THREAD
from threadpoolctl import threadpool_limits
from workloads import PAPER_METHODS, cpu_seconds, draw, replication

from itemdif.detect.methods.rmsd import rmsd

HERE = Path(__file__).resolve().parent
PEERS = {
    "TAM": ["Rscript", HERE / "peers" / "shared_fit.R", "TAM"],
    "R mirt": ["Rscript", HERE / "peers" / "shared_fit.R", "mirt"],
    "PyPI mirt": [sys.executable, HERE / "peers" / "shared_fit.py"],
}
SAME_LOG_LIKELIHOOD = 5.0


def peer_fit(peer, responses, path):
    table = np.column_stack([responses.group + 1, responses.scores])
    np.savetxt(path, table, "%d", ",", header=",".join(["group", *responses.items]), comments="")
    command = [*PEERS[peer], path, ",".join(responses.models)]
    env = ONE_THREAD | {"RAYON_NUM_THREADS": "1"}
    printed = subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout
    return tuple(map(float, printed.split()[-2:]))


def fits(path):
    """Table rows, and R mirt's seconds for the 15-group fit with guessing."""
    rows, seconds, short = [], {}, set()
    for n_groups in (5, 15):
        drawn = draw(n_groups=n_groups)
        for model in ("2PL", "guessing"):
            for peer in PEERS:
                if (peer, model) in short:
                    continue
                # PyPI's mirt cannot mix models, so there both sides give every item an asymptote.
                uniform = "2PL" if model == "2PL" else "3PL" if peer == "PyPI mirt" else None
                responses = replace(drawn, models=(uniform,) * drawn.n_items) if uniform else drawn
                theirs, log_likelihood = peer_fit(peer, responses, path)
                ours = cpu_seconds(partial(replication, responses, [rmsd]), 31)
                gap = log_likelihood - replication(responses, [rmsd]).shared_fit().log_likelihood
                if gap < -SAME_LOG_LIKELIHOOD:
                    short.add((peer, model))
                seconds[n_groups, model, peer] = theirs
                rows.append(
                    f"| {n_groups} | {uniform or '2PL and 3PL'} | {peer} | {theirs:.1f} | {1000 * ours:.1f} "
                    f"| {theirs / ours:,.0f} | {gap:+.2f} |"
                )
                print(rows[-1], file=sys.stderr, flush=True)
    return rows, seconds[15, "guessing", "R mirt"]


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        rows, mirt = fits(Path(folder) / "data.csv")
        data_sets = [draw(seed, n_groups=15) for seed in range(20)]
        whole = cpu_seconds(lambda: [replication(each, PAPER_METHODS) for each in data_sets]) / len(data_sets)
    table = "\n".join(rows)
    return f"""## The shared fit beside its peers

One fit with all items shared and free group means and variances, then RMSD, on a data set of the multi-group study.
CPU time on one thread, without start-up: one run of each peer at its defaults, and the median of 31 of ours just after.
PyPI's `mirt` gets 61 nodes and computes no RMSD. A peer that stops more than {SAME_LOG_LIKELIHOOD:g} short of our
log-likelihood at 5 groups is not run at 15.

| Groups | Items | Peer | Peer, s | itemdif, ms | Ratio | Peer's log-likelihood less ours |
|--:|---|---|--:|--:|--:|--:|
{table}

A whole 15-group replication, with RMSD, Wald-2, Wald-1, GLR and GMH, takes {1000 * whole:.0f} ms on average over 20
data sets. That is 1/{mirt / whole:,.0f} of R mirt's one 15-group fit with guessing.
"""
