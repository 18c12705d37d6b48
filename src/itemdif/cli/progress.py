"""Shows a run as one progress bar, in place of Snakemake's paragraph for each job."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

_SECONDS_BETWEEN_LINES = 15
_ABOUT_FAILED_STEPS = ("JobError", "CalledProcessError", "Exiting because a job", "At least one job did not")


@contextmanager
def condensed_log(logger: logging.Logger, local: bool) -> Iterator[None]:
    """Warnings and errors still show. The workflow lists failed steps at its end, so a `local` run drops those.

    On a cluster they stay, as only they tell of a job that the scheduler ended.
    """
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), "jobs", TimeElapsedColumn())
    bar = Progress(*columns, console=console, refresh_per_second=2, disable=not console.is_terminal)
    task = bar.add_task("", total=None)
    last_line = -float("inf")

    def condense(record: logging.LogRecord) -> bool:
        nonlocal last_line
        event, message = getattr(record, "event", None), record.getMessage()
        if event == "progress":
            done, total = vars(record)["done"], vars(record)["total"]
            bar.update(task, completed=done, total=total)
            if bar.disable and (done == total or time.monotonic() - last_line > _SECONDS_BETWEEN_LINES):
                console.print(f"{done:,} of {total:,} jobs done")
                last_line = time.monotonic()
        if local and (event == "job_error" or any(text in message for text in _ABOUT_FAILED_STEPS)):
            return False
        return record.levelno >= logging.WARNING

    logger.addFilter(condense)
    try:
        with nullcontext() if bar.disable else bar:
            yield
    finally:
        logger.removeFilter(condense)
