"""Tells why a submission ended unfinished, and what to ask for if it is worth another try."""

import re
from collections import Counter
from collections.abc import Mapping
from enum import Enum
from typing import Any

from itemdif.study.slurm import FORGOTTEN, Status


class Ending(Enum):
    """In the words of a message, and with the number of times that a submission may be repeated after it."""

    MEMORY = ("ran out of memory", 3)
    TIME = ("ran out of time", 3)
    PREEMPTED = ("was preempted", 10)
    NODE = ("lost its node", 3)
    CANCELLED = ("was cancelled", 1)
    UNKNOWN = ("left the queue unfinished", 1)
    ERROR = ("failed", 0)

    def __init__(self, words: str, retries: int) -> None:
        self.words, self.retries = words, retries


_BY_STATE = {
    "OUT_OF_MEMORY": Ending.MEMORY,
    "TIMEOUT": Ending.TIME,
    "PREEMPTED": Ending.PREEMPTED,
    "NODE_FAIL": Ending.NODE,
    "BOOT_FAIL": Ending.NODE,
}
# Many clusters give such jobs the state FAILED or CANCELLED, and the cause only in their output.
_BY_OUTPUT = {
    r"oom[-_]kill|[Ee]xceeded (\w+ )?memory limit": Ending.MEMORY,
    r"DUE TO TIME LIMIT": Ending.TIME,
    r"DUE TO PREEMPTION": Ending.PREEMPTED,
    r"DUE TO NODE FAILURE": Ending.NODE,
}
_LIKELY_MEMORY = re.compile(r"MemoryError|ended by signal 9\b|Signals\.SIGKILL|\bKilled\b")
_BEYOND_A_LIMIT = re.compile(r"PartitionTimeLimit|PartitionNodeLimit|MaxMemPerLimit|Max\w+Per(Job|Node)")
_LACKED = {"mem_mb": Ending.MEMORY, "mem_mb_per_cpu": Ending.MEMORY, "runtime": Ending.TIME}


def ending_of(state: str, output: str) -> Ending:
    """`output` is the submission's own, with the last line of each of its jobs' logs."""
    if state in _BY_STATE:
        return _BY_STATE[state]
    for pattern, ending in _BY_OUTPUT.items():
        if re.search(pattern, output):
            return ending
    if state == "CANCELLED":
        return Ending.CANCELLED
    if _LIKELY_MEMORY.search(output):
        return Ending.MEMORY
    return Ending.UNKNOWN if state == FORGOTTEN else Ending.ERROR


def can_never_start(status: Status) -> bool:
    """By default, Slurm accepts a job that asks for more than a limit, and leaves it pending for ever."""
    return status.state == "PENDING" and bool(_BEYOND_A_LIMIT.search(status.reason))


def enlarged(resources: Mapping[str, Any], endings: Counter[Ending]) -> dict[str, Any]:
    """Memory and time are doubled for each time that they ran out."""
    larger = dict(resources)
    for name, ending in _LACKED.items():
        if larger.get(name):
            larger[name] *= 2 ** endings[ending]
    return larger
