"""Shows a run as one progress bar, in place of Snakemake's paragraph for each job."""

import io
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, suppress
from pathlib import Path
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from itemdif.plugins import PACKAGE

_SNAKEMAKE = logging.getLogger("snakemake.logging")
_SECONDS_BETWEEN_LINES = 15
_ABOUT_FAILED_STEPS = ("JobError", "CalledProcessError", "Exiting because a job", "At least one job did not")
_ABOUT_PROFILES = ("Using profile", "Using workflow specific profile")
_STANDARD_ERROR = 2
_END = "\0end\n"


@contextmanager
def condensed_log(held: io.StringIO, local: bool) -> Iterator[None]:
    """Our warnings show at once. Snakemake's, and errors, go to `held`: they are noise after Ctrl-C or a full disk.

    The workflow lists failed steps at its end, so a `local` run drops Snakemake's account of each.
    """
    with _holding_back(held) as terminal:
        console = Console(file=terminal, soft_wrap=True, markup=False, highlight=False, emoji=False)
        columns = (BarColumn(), MofNCompleteColumn(), "jobs", TimeElapsedColumn())
        bar = Progress(
            *columns, console=console, refresh_per_second=2, disable=not console.is_terminal, redirect_stderr=False
        )
        task = bar.add_task("", total=None)
        last_line = -float("inf")

        def say(line: str) -> None:
            with suppress(OSError):  # The terminal has closed, or its file is on the full disk.
                console.print(line)

        def condense(record: logging.LogRecord) -> bool:
            nonlocal last_line
            event, message = getattr(record, "event", None), record.getMessage()
            if event == "progress":
                done, total = vars(record)["done"], vars(record)["total"]
                bar.update(task, completed=done, total=total)
                if bar.disable and (done == total or time.monotonic() - last_line > _SECONDS_BETWEEN_LINES):
                    say(f"{done:,} of {total:,} jobs done")
                    last_line = time.monotonic()
            if record.levelno == logging.WARNING and Path(record.pathname).is_relative_to(PACKAGE):
                say(message)
                return False
            if (local and event == "job_error") or any(text in message for text in _ABOUT_FAILED_STEPS):
                return False
            return record.levelno >= logging.WARNING

        with _filtered(condense), nullcontext() if bar.disable else bar:
            yield


@contextmanager
def whole_log(errors: io.StringIO, submissions: list[str]) -> Iterator[None]:
    """Snakemake's log as it is. Its errors are copied, and each job or group for the cluster is noted."""

    def note(record: logging.LogRecord) -> bool:
        event, details = getattr(record, "event", None), vars(record)
        if record.levelno > logging.WARNING:
            print(record.getMessage(), file=errors)
        if event == "group_info":
            submissions.append(details["group_id"])
        elif event == "job_info" and not details["local"] and not details["indent"]:
            submissions.append(details["rule_name"])
        return True

    with _filtered(note):
        yield


@contextmanager
def _filtered(keep: Callable[[logging.LogRecord], bool]) -> Iterator[None]:
    _SNAKEMAKE.addFilter(keep)
    try:
        yield
    finally:
        _SNAKEMAKE.removeFilter(keep)


@contextmanager
def _holding_back(held: io.StringIO) -> Iterator[TextIO]:
    """Collect the standard error of this process and its children, and give the real one.

    Ctrl-C makes each child that is still starting print a traceback. A pipe needs no room on a disk.
    """
    reading, writing = os.pipe()
    is_complete = threading.Event()

    def collect() -> None:
        # A child may outlive the run, so the pipe is read until the last one has closed it.
        with open(reading, encoding="utf-8", errors="replace") as lines:
            for line in lines:
                if not is_complete.is_set() and not line.startswith(_ABOUT_PROFILES):
                    held.write(line.removesuffix(_END))
                if line.endswith(_END):
                    is_complete.set()

    threading.Thread(target=collect, daemon=True).start()
    with (
        open(os.dup(_STANDARD_ERROR), "w", errors="backslashreplace") as terminal,
        open(writing, "w", buffering=1, encoding="utf-8", errors="backslashreplace") as pipe,
        redirect_stderr(pipe),
    ):
        os.dup2(writing, _STANDARD_ERROR)
        try:
            yield terminal
        finally:
            os.dup2(terminal.fileno(), _STANDARD_ERROR)
            pipe.write(_END)
            is_complete.wait()
