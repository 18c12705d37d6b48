"""Slurm's commands: submitting a script, and finding and cancelling the submissions of one run."""

import os
import re
import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

ENDED = frozenset(
    {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}
)
FORGOTTEN = "FORGOTTEN"
"""The state of a job that has left the queue, if no accounting database says how."""

_SECONDS_TO_ANSWER = 120
_WAYS_TO_THE_CLUSTER = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT")


class SlurmError(RuntimeError):
    """A command is missing, or failed. The message has its own words."""


class Status(NamedTuple):
    state: str
    reason: str = ""
    """Why a pending job waits."""


@dataclass(frozen=True)
class Queue:
    """This user's jobs of one name."""

    name: str
    clusters: str = ""
    """Separated by commas. Empty for the cluster of this machine."""

    def statuses(self, jobs: Collection[str]) -> dict[str, Status]:
        """The queue knows of a job until some minutes after its end, and needs no database. So it is asked first."""
        known = self._listed()
        if gone := [job for job in jobs if job not in known]:
            known |= self._accounted(gone)
        return {job: known.get(job, Status(FORGOTTEN)) for job in jobs}

    def unfinished(self) -> list[str]:
        return [job for job, status in self._listed().items() if status.state not in ENDED]

    def cancel(self, *jobs: str) -> None:
        """These jobs, or else all."""
        _run("scancel", *self._selection(), *jobs)

    def _listed(self) -> dict[str, Status]:
        rows = _rows(_run("squeue", *self._selection(), "--all", "--states=all", "--noheader", "--format=%i|%T|%r"))
        return {job: Status(state, reason) for job, state, reason, *_ in rows}

    def _accounted(self, jobs: list[str]) -> dict[str, Status]:
        options = ["--allocations", "--noheader", "--parsable2", "--format=JobIDRaw,State", f"--jobs={','.join(jobs)}"]
        try:
            rows = _rows(_run("sacct", *self._selection(), *options))
        except SlurmError:
            return {}
        # A state may have more words, as `CANCELLED by 1000` has. A database that lags still says RUNNING.
        states = {job: state.partition(" ")[0] for job, state in rows}
        return {job: Status(state) for job, state in states.items() if state in ENDED}

    def _selection(self) -> list[str]:
        options = [f"--name={self.name}", f"--user={os.getuid()}"]
        return [*options, f"--clusters={self.clusters}"] if self.clusters else options


def submit(sbatch: str, script: str) -> str:
    """Give `script` to the shell command `sbatch`, which has the option --parsable. Returns the job's number."""
    answer = _run("sh", "-c", sbatch, given=script)
    # Some sites print a notice or a quota before it.
    if numbers := re.findall(r"^(\d+)(?:;\S+)?$", answer, re.MULTILINE):
        return str(numbers[-1])
    raise SlurmError(f"sbatch gave no job number: {answer.strip()}")


def this_job() -> str:
    """The cluster and number of the job that this process is part of. Empty outside Slurm."""
    if "SLURM_JOB_ID" not in os.environ:
        return ""
    return f"{os.environ.get('SLURM_CLUSTER_NAME', '')}:{os.environ['SLURM_JOB_ID']}"


def has_ended(job: str) -> bool:
    """Of what `this_job` gave, in this process or another. False unless Slurm vouches for it."""
    cluster, _, number = job.partition(":")
    if not number.isdecimal():
        return False
    try:
        if not re.search(rf"^ClusterName\s*= {re.escape(cluster)}$", _run("scontrol", "show", "config"), re.MULTILINE):
            return False
        answer = _run("squeue", "--all", "--states=all", "--noheader", "--format=%T", f"--jobs={number}")
    except SlurmError as error:
        return "Invalid job id" in str(error)
    # No row at all means that another user's job is hidden.
    return answer.strip() in ENDED


def _run(*command: str, given: str = "") -> str:
    try:
        done = subprocess.run(
            command,
            input=given,
            capture_output=True,
            text=True,
            errors="surrogateescape",
            env=_environment(),
            timeout=_SECONDS_TO_ANSWER,
        )
    except FileNotFoundError:
        raise SlurmError(f"this machine has no {command[0]}") from None
    except subprocess.TimeoutExpired:
        raise SlurmError(f"no answer came in {_SECONDS_TO_ANSWER} seconds") from None
    if done.returncode:
        raise SlurmError(" ".join(done.stderr.split()).rstrip(".") or f"{command[0]} failed")
    return done.stdout


def _environment() -> dict[str, str]:
    """Without a user's defaults for listing jobs, and without what describes the job that this process is part of."""
    dropped: tuple[str, ...] = ("SQUEUE_", "SCANCEL_", "SACCT_")
    if this_job():
        dropped += ("SLURM_", "TMPDIR")
    return {
        name: value
        for name, value in os.environ.items()
        if name in _WAYS_TO_THE_CLUSTER or not name.startswith(dropped)
    }


def _rows(table: str) -> list[list[str]]:
    return [line.strip().split("|") for line in table.splitlines() if re.match(r"\s*\d+\|", line)]
