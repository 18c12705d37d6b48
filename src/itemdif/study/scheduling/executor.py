"""Snakemake's Slurm executor, with its submitting and watching replaced. Its settings and resources stay as they are.

Version 2.8 waits for ever on a cancelled or preempted job and on a cluster without accounting, retries every failure
alike, starts two Snakemakes for each job, and quotes paths and wildcards in ways that the shell misreads.
"""

import asyncio
import logging
import os
import re
import shlex
import shutil
import sys
import threading
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import snakemake_executor_plugin_slurm as plugin
from snakemake.iocontainers import ResourceList
from snakemake_executor_plugin_slurm.submit_string import get_submit_command
from snakemake_executor_plugin_slurm.utils import set_gres_string
from snakemake_executor_plugin_slurm.validation import validate_slurm_extra
from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry
from snakemake_interface_executor_plugins.utils import format_cli_arg

from itemdif.study import slurm
from itemdif.study.scheduling import leftovers, stopping, usage
from itemdif.study.scheduling.logs import last_line
from itemdif.study.scheduling.retries import Ending, can_never_start, ending_of, enlarged
from itemdif.study.scheduling.storage import lack_of_room

_EXIT_STATUS = "The submission ended with status"
_SCRIPT = f"""#!/bin/sh
export {usage.ON_A_NODE}=1
{{command}}
status=$?
echo {_EXIT_STATUS} $status
exit $status
"""


def replace_slurm_executor() -> None:
    """Called by the workflow, so that `executor: slurm` means this one under plain Snakemake too."""
    ExecutorPluginRegistry().get_plugin("slurm").executor = Executor


@dataclass
class _Submission:
    """One of Snakemake's jobs or groups, through all its attempts."""

    job: Any
    unfinished: list[Any]
    """The single jobs that the next attempt is to run."""
    endings: Counter[Ending] = field(default_factory=Counter)
    number: str = ""
    """Slurm's, of the latest attempt."""

    @property
    def resources(self) -> dict[str, Any]:
        return enlarged(dict(self.job.resources.items()), self.endings)

    @property
    def request(self) -> str:
        asked = self.resources
        memory = asked.get("mem_mb_per_cpu") or asked.get("mem_mb")
        return f"{memory or 'the default'} MB and {asked.get('runtime') or 'the default'} min"


class Executor(plugin.Executor):
    def __init__(self, workflow: Any, logger: logging.Logger) -> None:
        if not shutil.which("sbatch"):
            raise WorkflowError("This machine has no sbatch. Run on the cluster, or leave out the profile slurm.")
        self._ending = threading.Event()
        self._submitting = threading.RLock()
        self._folders: set[Path] = set()
        self._said: set[str] = set()
        workflow.executor_settings.status_command = None  # It is not used, so its warnings would mislead.
        # Inside a batch job the plugin would delete every SLURM_ variable, even the one that leads to the cluster.
        own_job = os.environ.pop("SLURM_JOB_ID", None)
        super().__init__(workflow, logger)
        if own_job:
            os.environ["SLURM_JOB_ID"] = own_job
        self._queue = slurm.Queue(self.run_uuid)

    # Submitting

    def run_jobs(self, jobs: list[Any]) -> None:
        """Never as an array, whose tasks all depend on the first."""
        for job in jobs:
            self.run_job_pre(job)
            self.run_job(job)

    def run_job(self, job: Any) -> None:
        submission = _Submission(job, list(job) if job.is_group() else [job])
        if self._submit(submission):
            # The Snakemake on the node marks each file while it is made. Marks from here would outlive a kill, and
            # condemn the group's finished blocks.
            self.report_job_submission(SubmittedJobInfo(job, aux={"submission": submission}), register_job=False)

    def _submit(self, submission: _Submission) -> bool:
        with self._submitting:
            self._record(submission)
            # What an attempt leaves behind is then its own work.
            for job in submission.unfinished:
                for path in [*job.log, *(job.output if _is_block(job) else [])]:
                    Path(path).unlink(missing_ok=True)
            try:
                submission.number = slurm.submit(self._sbatch(submission), self._script(submission))
            except (slurm.SlurmError, WorkflowError) as error:
                self._give_up(submission, f"Slurm refused a submission: {error}.")
                return False
        self.logger.info(f"Job {submission.job.jobid} is Slurm job {submission.number}.")
        return True

    def _record(self, submission: _Submission) -> None:
        asked, queue = submission.resources, self._queue
        if cluster := asked.get("cluster") or asked.get("clusters") or asked.get("slurm_cluster"):
            clusters = {*queue.clusters.split(","), *cluster.split(",")} - {""}
            queue = slurm.Queue(queue.name, ",".join(sorted(clusters)))
        studies = {job.wildcards_dict.get("study") for job in submission.unfinished}
        folders = self._folders | {Path("results", study) for study in studies if study}
        if (queue, folders) != (self._queue, self._folders):
            self._queue, self._folders = queue, folders
            for folder in folders:
                folder.mkdir(parents=True, exist_ok=True)
                leftovers.record(folder, queue)

    def _sbatch(self, submission: _Submission) -> str:
        job, asked = submission.job, submission.resources
        validate_slurm_extra(job)
        self.slurm_logdir.mkdir(parents=True, exist_ok=True)
        first = submission.unfinished[0]
        account = asked.get("slurm_account")
        details = {
            "run_uuid": self._queue.name,
            "slurm_logfile": f"{str(self.slurm_logdir).replace('%', '%%')}/%j.log",
            "comment_str": f"{first.rule.name} {first.wildcards_dict.get('study', '')}".strip(),
            # Slurm judges the account itself. The plugin's check needs an accounting database.
            "account": f"--account={shlex.quote(str(account))}" if account else "",
            "partition": self.get_partition_arg(job),
            "workdir": Path.cwd(),
        }
        request = SimpleNamespace(name=job.name, threads=job.threads, resources=ResourceList(fromdict=asked))
        command = get_submit_command(request, details, self.workflow.executor_settings, self._failed_nodes)
        # A job that Slurm requeued would run beside the retry, and repeat its finished blocks.
        return f"{command} {set_gres_string(job)} --no-requeue"

    def _script(self, submission: _Submission) -> str:
        """One Snakemake runs all the jobs in turn, so they share a warm worker."""
        jobs = submission.unfinished
        inputs = Path(self.tmpdir, f"{submission.job.jobid}.inputs")
        inputs.write_text("".join(f"{path}\n" for job in jobs for path in job.input), "utf-8")
        words = [sys.executable, "-m", "snakemake"]
        # By file, because Snakemake cannot read back a wildcard with a comma.
        words += [str(job.output[0]) if job.output else job.rule.name for job in jobs]
        words += ["--allowed-rules", *{job.rule.name for job in jobs}]
        words += [f"--snakefile={self.snakefile}", f"--wait-for-files-file={inputs}", "--mode=remote"]
        words += [f"--cores={submission.job.threads}", "--keep-going", "--force-use-threads"]
        command = f"{shlex.join(words)} {self._general_options()}"
        return _SCRIPT.format(command=command)

    def _general_options(self) -> str:
        """Those that Snakemake hands on to any job. It quotes as Python does, which fails on a path with a ' or $."""
        options: str = self.workflow.spawned_job_args_factory.general_args(self.common_settings)
        quoted = {
            "--config": self.workflow.config_settings.config_args,
            "--scheduler-solver-path": [os.path.dirname(sys.executable)],
        }
        for flag, values in quoted.items():
            if values:
                options = options.replace(format_cli_arg(flag, values), shlex.join([flag, *values]))
        return options

    # Watching

    async def sleep(self) -> None:
        seconds = self.workflow.remote_execution_settings.seconds_between_status_checks
        await asyncio.to_thread(self._ending.wait, seconds)

    async def check_active_jobs(self, active_jobs: list[SubmittedJobInfo]) -> AsyncIterator[SubmittedJobInfo]:
        submissions = [info.aux["submission"] for info in active_jobs if info.aux]
        statuses = self._statuses([submission.number for submission in submissions])
        for info, submission in zip(active_jobs, submissions, strict=True):
            if self._ending.is_set() or not statuses or self._goes_on(submission, statuses[submission.number]):
                yield info

    def _statuses(self, numbers: list[str]) -> dict[str, slurm.Status]:
        try:
            return self._queue.statuses(numbers) if numbers else {}
        except slurm.SlurmError as error:
            self._say(f"Slurm's queue cannot be read: {error}. The run waits, and tries again.")
            return {}

    def _goes_on(self, submission: _Submission, status: slurm.Status) -> bool:
        """Whether it is still in the queue, or there again. If not, Snakemake has been told how it ended."""
        if can_never_start(status):
            with suppress(slurm.SlurmError):  # The end of the run cancels it in any case.
                self._queue.cancel(submission.number)
            self._give_up(submission, f"A job of {submission.request} is beyond the cluster's {status.reason}.")
            return False
        if status.state not in slurm.ENDED and status.state != slurm.FORGOTTEN:
            return True
        log = self.slurm_logdir / f"{submission.number}.log"
        output = log.read_text("utf-8", errors="replace") if log.exists() else ""
        state = _logged_state(output) if status.state == slurm.FORGOTTEN else status.state
        submission.unfinished = [job for job in submission.unfinished if not _is_finished_block(job)]
        if state == "COMPLETED" or not submission.unfinished:
            if not self.workflow.executor_settings.keep_successful_logs:
                log.unlink(missing_ok=True)
            self.report_job_success(SubmittedJobInfo(submission.job))
            return False
        causes = [last_line(Path(path)) for job in submission.unfinished for path in job.log]
        output = "\n".join([output, *causes])
        if error := lack_of_room(output, self._folders):
            stopping.stop(error)
            return True
        return self._retry(submission, ending_of(state, output), log)

    def _retry(self, submission: _Submission, ending: Ending, log: Path) -> bool:
        what = f"Slurm job {submission.number} {ending.words}"
        if submission.endings[ending] >= ending.retries:
            if ending.retries:
                what += f", in attempt {submission.endings.total() + 1}, with {submission.request}"
            self._give_up(submission, f"{what}. Its output is in {log}")
            return False
        submission.endings[ending] += 1
        self._say(f"{what}. What it left unfinished is submitted again, with {submission.request}.")
        return self._submit(submission)

    def _give_up(self, submission: _Submission, why: str) -> None:
        self._say(why)
        if submission.job.is_group():
            # Snakemake deletes the files of every job that it finds here.
            submission.job.toposorted = [submission.unfinished]
        self.workflow.scheduler.error_callback(submission.job)

    def _say(self, message: str) -> None:
        if message not in self._said and not stopping.cause():
            self._said.add(message)
            self.logger.warning(message)

    # Ending

    def cancel(self) -> None:
        self._end(is_early=True)

    def shutdown(self) -> None:
        self._end(is_early=False)

    def _end(self, is_early: bool) -> None:
        # The watching stops first, or it would retry the jobs that are cancelled here.
        with self.lock:
            self.wait = False
        self._ending.set()
        self.wait_thread.join()
        try:
            if is_early or self._queue.unfinished():
                # The record stays, so that the next run waits until they have really ended.
                self._queue.cancel()
            else:
                for folder in self._folders:
                    leftovers.forget(folder)
        except slurm.SlurmError as error:
            if self._folders and is_early:
                self.logger.warning(f"The submissions could not be cancelled: {error}. The next run will do it.")
        super().shutdown()


def _logged_state(output: str) -> str:
    """A script that Slurm ended has written no status."""
    if ended := re.search(rf"{_EXIT_STATUS} (\d+)", output):
        return "COMPLETED" if ended[1] == "0" else "FAILED"
    return slurm.FORGOTTEN


def _is_block(job: Any) -> bool:
    return bool(job.rule.name == "simulate")


def _is_finished_block(job: Any) -> bool:
    """A raw file appears only when it is whole."""
    return _is_block(job) and os.path.exists(job.output[0])
