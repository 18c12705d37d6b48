"""The cost of one replication against people, items and groups; a job's memory; and the share of time in BLAS."""

import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

from large_file import ONE_THREAD
from planning import cost
from threadpoolctl import threadpool_limits
from workloads import cpu_seconds, draw, replication

HERE = Path(__file__).resolve().parent
USUAL = {"n_groups": 10, "n_items": 29, "sample_scale": 1}
SIZES = [{}, *({name: times * usual} for name, usual in USUAL.items() for times in (3, 10))]
ONE_JOB = """
import os, sys
from itemdif.study.load import load_study
from itemdif.study.project import BUNDLED
from itemdif.study.run import run_job
os.chdir(sys.argv[1])
study = load_study(BUNDLED / "config" / "studies" / "multigroup.yaml")
run_job(max(study.jobs(), key=lambda job: job.condition["n_groups"]))
"""
ONE_OF_EACH = f"""
import sys
sys.path.insert(0, {str(HERE)!r})
from workloads import conditions, draw, replication
for responses in [draw(**condition) for condition in conditions()] * 2:
    replication(responses)
"""


def sizes():
    rows, usual = [], None
    for change in SIZES:
        data_sets = [draw(seed, **USUAL | change) for seed in range(3)]
        seconds = cpu_seconds(lambda each=data_sets: [replication(responses) for responses in each]) / len(data_sets)
        usual = usual or seconds
        tracemalloc.start()
        replication(first := data_sets[0])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        shape = f"{first.n_groups} | {first.n_items} | {len(first.group):,}"
        rows.append(f"| {shape} | {1000 * seconds:,.0f} | {seconds / usual:.1f} | {peak / 1e6:.0f} |")
    return "\n".join(rows)


def native_shares(folder):
    """Of the samples inside a replication, the shares in BLAS and LAPACK, and in NumPy's other compiled code."""
    spy, samples = Path(sys.executable).with_name("py-spy"), folder / "samples.txt"
    command = [spy, "record", "--native", "--rate", "40", "--format", "raw", "--output", samples, "--", sys.executable]
    subprocess.run([*command, "-c", ONE_OF_EACH], env=ONE_THREAD, capture_output=True)
    counts = {"blas": 0, "numpy": 0, "python": 0}
    for line in samples.read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        if "replication (" in stack:
            native = stack.rpartition(".py:")[2]
            counts["blas" if "openblas" in native else "numpy" if "umath" in native else "python"] += int(count)
    return [count / sum(counts.values()) for count in counts.values()], sum(counts.values())


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        table = sizes()
        _, megabytes = cost("-c", ONE_JOB, folder)
        (blas, numpy, python), samples = native_shares(Path(folder))
    return f"""## Cost against size

One replication with all five methods, up to ten times the usual groups, items and people. CPU time is the mean of three
data sets, and memory is the peak of the arrays.

| Groups | Items | People | ms | Times the first row | MB |
|--:|--:|--:|--:|--:|--:|
{table}

A whole job of 100 replications with 15 groups peaks at {megabytes:.0f} MB, interpreter included.

Over the study's 80 conditions, {blas:.0%} of a replication is spent in BLAS and LAPACK, {numpy:.0%} in NumPy's other
compiled loops, such as the E-step's exponentials, and {python:.0%} elsewhere ({samples:,} samples by py-spy).
"""
