"""Plans the studies, and holds the functions that the rules share."""

import math
import re
import sys
import time
from functools import cache
from pathlib import Path

from itemdif.errors import InputError
from itemdif.study import recovery, workers
from itemdif.study.keys import code_key, key_of
from itemdif.study.snapshot import snapshot
from itemdif.study.studies import Studies

try:
    STUDIES = Studies(config, Path.cwd())
    # A job on a cluster loads only its own study.
    if workflow.is_main_process:
        STUDIES.check()
except InputError as error:
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(2)

STARTED = time.time()
if workflow.is_main_process:
    recovery.clear_stale_locks()


wildcard_constraints:
    study="|".join(map(re.escape, STUDIES)),


onstart:
    set_aside_old_results()
    if workflow.local_exec:
        # Snakemake's limit on submissions adds a timer for each job that goes on to wake the scheduler every second.
        workflow.scheduler.job_rate_limiter = None


onerror:
    logs = [Path(log) for job in workflow.dag.jobs for log in job.log]
    print(recovery.failure_report(logs, STARTED), file=sys.stderr)


def results(wildcards):
    return [path for study in STUDIES.values() for path in (f"results/{study.name}/report.html", *summaries(study))]


@cache
def raw_files(study, grid=None, suite=None):
    return list(dict.fromkeys(str(job.path) for job in study.jobs(grid, suite)))


@cache
def jobs_by_path(name):
    return {str(job.path): job for job in STUDIES[name].jobs()}


def job_of(wildcards):
    path = f"results/{wildcards.study}/raw/{wildcards.cell}/{wildcards.suite}/{wildcards.block}.parquet"
    if path not in jobs_by_path(wildcards.study):
        raise WorkflowError(f"No job makes {path}. If the study or the code changed during this run, start it again.")
    return jobs_by_path(wildcards.study)[path]


def job_minutes(wildcards):
    """Twice the study's own estimate, for slower nodes, and half a minute to start."""
    seconds = STUDIES[wildcards.study].settings.resources.seconds_per_replication * len(job_of(wildcards).block)
    return math.ceil((2 * seconds + 30) / 60)


def job_priority(wildcards):
    """Studies that train go first, so that other simulations fill the cores while they do."""
    return 0.5 if STUDIES[wildcards.study].settings.magnitude else 0


def stamp(study, stage, *parts, code, data_under=None):
    """An input that is renewed when `parts` or the module `code` change. Unlike params, it outlives .snakemake/."""
    path = f"results/{study.name}/keys/{stage}.{key_of(parts, code_key(code, data_under=data_under))}"
    if not Path(path).exists():
        # Snakemake would not make a missing input while the file that is made from it exists.
        workflow.dag.forcefiles.add(path)
    return path


def study_stamp(wildcards, stage, **code):
    study = STUDIES[wildcards.study]
    return stamp(study, stage, study.settings.model_dump_json(), raw_files(study), **code)


def renew_stamp(wildcards, path):
    """A stage has one stamp, so that going back to earlier settings renews it too."""
    for old in Path(path).parent.glob(f"{wildcards.stage}.*"):
        old.unlink()
    Path(path).touch()


def summaries(study):
    names = ["rates.csv"] * bool(study.decisions) + ["models.csv", "conditions.csv"] * bool(study.settings.magnitude)
    return [f"results/{study.name}/{name}" for name in names]


def simulate(wildcards, log):
    job = job_of(wildcards)
    # Users' modules in different folders may have the same name, so each folder has its own workers.
    pool = STUDIES[wildcards.study].path.parent
    workers.call("itemdif.study.run:run_job", job, title=job.description, log=Path(log[0]), pool=pool)


def step(target, wildcards, log, **options):
    """Call `module:function` with the study and `options`, in a process of its own."""
    title = f"study {wildcards.study}, step {target.partition(':')[2]}"
    workers.call(target, STUDIES[wildcards.study], title=title, log=Path(log[0]), **options)


def set_aside_old_results():
    stale = {Path(path) for job in workflow.dag.needrun_jobs() for path in job.output}
    current = {Path(path) for job in workflow.dag.jobs for path in job.output} - stale
    for study in STUDIES.values():
        recovery.set_aside(study.folder, stale, current)


def full_results(wildcards):
    if config.get("replications"):
        raise WorkflowError("A snapshot is of a full run. Leave out the override of replications.")
    return results(wildcards)
