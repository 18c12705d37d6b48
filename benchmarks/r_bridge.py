"""What it costs a data set to reach a method in R: one that does nothing, in R and in Python."""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

import itemdif
from itemdif.detect.analysis import Analysis
from itemdif.detect.result import DetectorResult
from itemdif.r.function import r_function, versions_text
from itemdif.r.session import close_sessions

SIZES = ((2, 500, 20), (5, 1000, 40), (40, 500, 30))
"""Groups, people in each, and items."""
REPEATS = 201
IN_R = "nothing <- function(scores, group, anchors, ...) data.frame(item = colnames(scores), p_value = anchors / 2)"


def in_python(analysis):
    return DetectorResult.of("any", p_value=analysis.anchors().mask / 2)


def wall_seconds(method, responses):
    """The other process's time and the waits count too."""
    start = time.perf_counter()
    Analysis(responses, anchors="none").run(method)
    return time.perf_counter() - start


def row(in_r, n_groups, size, n_items):
    responses, _ = itemdif.simulate(seed=1, n_groups=n_groups, sizes=size, n_items=n_items)
    close_sessions()
    start = wall_seconds(in_r, responses)
    added = [1000 * (wall_seconds(in_r, responses) - wall_seconds(in_python, responses)) for _ in range(REPEATS)]
    times = f"{statistics.median(added):.1f} | {np.mean(added):.1f} | {start:.2f}"
    return f"| {n_groups} × {size:,} | {n_items} | {times} |"


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nothing.R").write_text(IN_R)
        function = r_function(f"{folder}/nothing.R:nothing")
        table = "\n".join(row(function.load(), *size) for size in SIZES)
        close_sessions()
    return f"""## The bridge to R

A method that reads the anchors and returns a constant, in {versions_text(function.versions)}, less the same
in Python: elapsed time, over {REPEATS} alternating pairs. R starts once for each job, and a script's packages add
their own time to load.

| Groups × people | Items | Added to a data set, median ms | Mean ms | Starting R, s |
|---|--:|--:|--:|--:|
{table}
"""
