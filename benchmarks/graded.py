"""The multi-group graded fit beside R mirt's."""

import tempfile
from dataclasses import replace
from pathlib import Path

from against_peers import peer_fit
from threadpoolctl import threadpool_limits
from workloads import cpu_seconds

import itemdif
from itemdif.detect.analysis import Analysis
from itemdif.detect.methods.rmsd import rmsd

SIZES = ((2, 1000, 15), (5, 500, 20))
"""Groups, people in each, and items."""


def row(n_groups, size, n_items, path):
    factors = {"n_groups": n_groups, "sizes": size, "n_items": n_items, "means": {"normal": [0, 0.5]}}
    responses, _ = itemdif.simulate("standard", seed=1, model="graded", categories=5, **factors)
    theirs, log_likelihood = peer_fit("R mirt", responses, path)
    # A copy of the data has nothing cached.
    ours = cpu_seconds(lambda: rmsd(Analysis(replace(responses))), 31)
    gap = log_likelihood - Analysis(responses).shared_fit().log_likelihood
    return (
        f"| {n_groups} × {size:,} | {n_items} | {theirs:.1f} | {1000 * ours:.1f} | {theirs / ours:,.0f} | {gap:+.2f} |"
    )


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        table = "\n".join(row(*size, Path(folder) / "data.csv") for size in SIZES)
    return f"""## The graded fit

The same work for graded items of five categories, beside R mirt at its defaults.

| Groups × people | Items | R mirt, s | itemdif, ms | Ratio | mirt's log-likelihood less ours |
|---|--:|--:|--:|--:|--:|
{table}
"""
