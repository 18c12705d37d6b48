"""The errors that itemdif raises on purpose. Any other exception is a bug."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user gave is wrong. The message says where, what, and how to mend it."""

    @classmethod
    def listing(cls, source: str, problems: list[str]) -> "InputError":
        """One error for all the problems of a file, so that the user mends them in one go."""
        count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        return cls("\n".join([f"{source} has {count}.", *(f"  - {problem}" for problem in problems)]))


class ConfigError(InputError):
    """A study file is wrong."""


class DetectorError(InputError):
    """A detector returned something that cannot be read as evidence about these items and groups."""


class FitError(RuntimeError):
    """These data cannot support a model. Studies count such failures, and reports give the reason."""


def hint(name: object, known: Iterable[str]) -> str:
    """A sentence for an error message: the known name that is nearest to `name`, or else all of them."""
    choices = {choice.lower(): choice for choice in known}
    if near := get_close_matches(str(name).lower(), choices, n=1):
        return f"Did you mean {choices[near[0]]!r}?"
    return f"The choices are {', '.join(choices.values())}." if choices else "There are none to choose from."


def some(names: Sequence[str], most: int = 6) -> str:
    """The first names of a list that may be too long for a sentence."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
