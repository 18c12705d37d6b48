"""What a run on Slurm decides, over stand-ins for its commands. tests/workflow/test_slurm.py has the real ones."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from itemdif.errors import InputError
from itemdif.study import slurm
from itemdif.study.results.lock import holding
from itemdif.study.scheduling import leftovers
from itemdif.study.scheduling.retries import Ending, can_never_start, ending_of, enlarged
from itemdif.study.scheduling.storage import lack_of_permission, lack_of_room
from itemdif.study.slurm import FORGOTTEN, Queue, Status


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Makes a command from a line of shell. No other is on the PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "sh").symlink_to(shutil.which("sh"))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    monkeypatch.chdir(tmp_path)

    def make(name, body):
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)

    return make


def test_a_job_that_has_left_the_queue_is_looked_up_or_else_forgotten(command):
    command("squeue", "echo 'CLUSTER: east'; echo '1|PENDING|Priority'")
    command("sacct", "echo '2|CANCELLED by 1000'; echo '3|RUNNING'")
    expected = {"1": Status("PENDING", "Priority"), "2": Status("CANCELLED"), "3": Status(FORGOTTEN)}
    assert Queue("run").statuses(["1", "2", "3"]) == expected

    command("sacct", "echo 'Slurm accounting storage is disabled' >&2; exit 1")
    assert Queue("run").statuses(["2"]) == {"2": Status(FORGOTTEN)}


def test_a_queue_that_cannot_be_read_says_nothing_of_its_jobs(command):
    command("squeue", "echo 'Unable to contact slurm controller' >&2; exit 1")
    with pytest.raises(slurm.SlurmError, match="Unable to contact"):
        Queue("run").statuses(["1"])


def test_a_controller_in_a_batch_job_hands_on_only_the_way_to_the_cluster(command, monkeypatch):
    for name in ("SLURM_JOB_ID", "SLURM_MEM_PER_CPU", "SLURM_CONF", "TMPDIR"):
        monkeypatch.setenv(name, "7")
    command("sbatch", 'echo "Quota: 12 of 50 GB"; echo "4$SLURM_CONF$SLURM_JOB_ID$SLURM_MEM_PER_CPU$TMPDIR;east"')

    assert slurm.submit("sbatch", "") == "47"


@pytest.mark.parametrize(
    ("state", "output", "ending"),
    [
        ("OUT_OF_MEMORY", "", Ending.MEMORY),
        ("FAILED", "slurmstepd: error: Detected 1 oom_kill event in StepId=7.batch.", Ending.MEMORY),
        ("CANCELLED", "slurmstepd: error: Exceeded job memory limit", Ending.MEMORY),
        ("FAILED", "MemoryError: R was ended by signal 9.", Ending.MEMORY),
        ("TIMEOUT", "The process was ended by signal 9.", Ending.TIME),
        (FORGOTTEN, "*** JOB 7 ON node CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***", Ending.TIME),
        ("PREEMPTED", "", Ending.PREEMPTED),
        ("NODE_FAIL", "", Ending.NODE),
        ("CANCELLED", "The process was ended by signal 9.", Ending.CANCELLED),
        (FORGOTTEN, "", Ending.UNKNOWN),
        ("FAILED", "ZeroDivisionError: division by zero", Ending.ERROR),
    ],
)
def test_the_cause_of_an_end(state, output, ending):
    assert ending_of(state, output) is ending


def test_a_retry_gets_more_of_what_it_lacked_and_no_more_of_the_rest():
    asked = {"mem_mb": 600, "runtime": 8, "slurm_account": "lab"}

    assert enlarged(asked, Counter({Ending.MEMORY: 2, Ending.PREEMPTED: 5})) == asked | {"mem_mb": 2400}
    assert enlarged(asked, Counter({Ending.TIME: 1})) == asked | {"runtime": 16}


def test_only_a_limit_on_one_job_keeps_it_pending_for_ever():
    for reason in ("PartitionTimeLimit", "QOSMaxWallDurationPerJobLimit", "AssocMaxMemPerJob"):
        assert can_never_start(Status("PENDING", reason))
    for reason in ("Priority", "QOSMaxJobsPerUserLimit", "QOSMaxCpuPerUserLimit", "AssocGrpCpuLimit", "PartitionDown"):
        assert not can_never_start(Status("PENDING", reason))


def test_the_submissions_of_a_killed_run_are_cancelled_by_name_but_not_from_a_copy(command, tmp_path):
    command("squeue", "[ -e cancelled ] || echo '1|RUNNING|None'; echo '2|COMPLETED|None'")
    command("scancel", 'echo "$@" >cancelled')
    folder = tmp_path / "study"
    folder.mkdir()
    leftovers.record(folder, Queue("run"))

    assert leftovers.cancel(shutil.copytree(folder, tmp_path / "copy")) == 0
    assert not (tmp_path / "cancelled").exists()
    assert leftovers.cancel(folder) == 1
    assert (tmp_path / "cancelled").read_text() == f"--name=run --user={os.getuid()}\n"
    assert not list(folder.iterdir())


def test_a_machine_that_cannot_cancel_them_does_not_run_beside_them(command, tmp_path):
    leftovers.record(tmp_path, Queue("run"))

    with pytest.raises(InputError, match=r"this machine has no squeue. If they have ended, delete .*\.submissions"):
        leftovers.cancel(tmp_path)


@pytest.mark.parametrize(
    ("holder", "squeue", "is_free"),
    [
        ("node7 east:12", "echo RUNNING", False),
        ("node7 east:12", "echo 'Unable to contact slurm controller' >&2; exit 1", False),
        ("node7 east:12", "true", False),
        ("node7 west:12", "echo TIMEOUT", False),
        ("login2", "echo TIMEOUT", False),
        ("node7 east:12", "echo TIMEOUT", True),
        ("node7 east:12", "echo 'Invalid job id specified' >&2; exit 1", True),
    ],
)
def test_the_lock_of_another_machine_is_taken_only_if_slurm_says_that_its_job_has_ended(
    command, tmp_path, holder, squeue, is_free
):
    command("scontrol", "echo 'ClusterName             = east'")
    command("squeue", squeue)
    lock = tmp_path / ".lock"
    lock.write_text(f"{holder}\n")

    if is_free:
        with holding(tmp_path):
            assert holder not in lock.read_text()
    else:
        with pytest.raises(InputError, match="may still be working"), holding(tmp_path):
            pass
        assert lock.read_text() == f"{holder}\n"


def test_a_log_counts_the_time_and_memory_of_children_and_of_no_earlier_job(tmp_path):
    child = "import time\nballast = b'x' * 200_000_000\nwhile time.process_time() < 1: pass"
    code = f"""
import subprocess, sys
from itemdif.study.scheduling.logs import logged
with logged("first.log", "first"):
    subprocess.run([sys.executable, "-c", {json.dumps(child)}])
with logged("second.log", "second"):
    pass
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)

    def figures(log):
        return tuple(map(float, re.search(r"([\d.]+) CPU seconds, peak (\d+) MB", log.read_text()).groups()))

    (seconds, megabytes), (later_seconds, later_megabytes) = map(figures, sorted(tmp_path.glob("*.log")))
    assert seconds >= 1 > later_seconds
    assert megabytes >= 190 > later_megabytes


def test_trouble_with_the_run_s_own_files_is_told_from_a_method_s(tmp_path):
    assert lack_of_room("OSError: [Errno 28] Error writing bytes to file. Detail: [errno 28] No space", []).errno == 28
    assert lack_of_room("FileNotFoundError: [Errno 2] No such file or directory: 'norms.txt'", [tmp_path]) is None
    assert lack_of_permission("PermissionError: [Errno 13] Permission denied: 'results/a/raw/1'").errno == 13
    assert lack_of_permission("PermissionError: [Errno 13] Permission denied: 'norms.txt'") is None
