"""What a run does before its first job, so that no earlier result can pass for one of its own."""

import atexit
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from itemdif.errors import InputError
from itemdif.study.planning.plan import Plan
from itemdif.study.results import outputs
from itemdif.study.results.lock import holding
from itemdif.study.results.study import Study, holds_format_1, read_study
from itemdif.study.scheduling import leftovers, stopping, workers
from itemdif.study.scheduling.targets import markers

_RUN = ExitStack()
atexit.register(_RUN.close)
_STARTED: list[Plan] = []


def start_run(plans: Iterable[Plan], say: Callable[[str], None] = print) -> None:
    """Hold the studies' folders until `end_run` or the end of the process, and set aside what is out of date."""
    plans = list(plans)
    _RUN.enter_context(stopping.on_signals())
    for plan in plans:
        _RUN.enter_context(holding(plan.folder))
    for plan in plans:
        if count := leftovers.cancel(plan.folder):
            say(f"{plan.name}: cancelled what an earlier run left in Slurm's queue ({count:,} in all).")
    for plan in plans:
        _set_aside_outdated(plan)
        _remove_earlier_markers(plan)
    _STARTED.extend(plans)


def end_run() -> bool:
    """Whether the run came as far as its jobs."""
    had_started = bool(_STARTED)
    _STARTED.clear()
    _RUN.close()
    workers.dismiss()
    return had_started


def _set_aside_outdated(plan: Plan) -> None:
    new = {stage for stage, path in markers(plan).items() if not path.exists()}
    if "study" not in new:
        return
    earlier = _described(plan.folder)
    # A run that never finished must not push a finished one out of outdated/.
    if outputs.has_results(plan.folder) or (earlier and not earlier.missing_files()):
        model_stays = "training" in markers(plan) and "training" not in new
        outputs.set_aside(plan.folder, [step for step in outputs.STEPS if not (model_stays and step == "train")])
    if earlier.is_of_format_1 if earlier else holds_format_1(plan.folder):
        outputs.set_aside_format_1(plan.folder)


def _described(folder: Path) -> Study | None:
    with suppress(FileNotFoundError, InputError):
        return read_study(folder / outputs.DESCRIPTION)
    return None


def _remove_earlier_markers(plan: Plan) -> None:
    """Going back to earlier settings then renews the results too."""
    for path in plan.folder.glob(f"keys/*.{'[0-9a-f]' * 16}"):
        if path not in markers(plan).values():
            path.unlink()
