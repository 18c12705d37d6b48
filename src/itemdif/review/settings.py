"""The options of an analysis, checked before the file is opened."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any

import numpy as np

from itemdif.data import Responses
from itemdif.errors import InputError
from itemdif.reading.account import Account
from itemdif.reading.cells import did_you_mean, listed, numbers_of, text_of
from itemdif.reading.layout import Layout, Names, entries, select

METHODS = ("score", "rmsd", "wald", "glr", "gmh", "mh", "standardization", "logistic", "lord", "mdif")
ANCHOR_RULES = ("auto", "none", "wald2")
CHOICES = {
    "model": ("auto", "1pl", "2pl", "3pl"),
    "magnitude_model": ("general", "paper"),
    "adjust": ("none", "holm"),
}


@dataclass(frozen=True, kw_only=True)
class Settings(Layout):
    """The options of `itemdif analyze`. `checked` gives each one form."""

    anchors: Names = "auto"
    methods: Any = METHODS
    model: str = "auto"
    rmsd_cutoff: Any = "simulated"
    magnitude_model: str = "general"
    cut_points: Any = (0.4, 0.8)
    alpha: float = 0.05
    adjust: str = "none"
    split_half: bool = False
    seed: int = 0

    @classmethod
    def checked(cls, **options: Any) -> "Settings":
        """Settings from options as people type them, where None means the default."""
        known = [field.name for field in fields(cls)]
        problems = [f'There is no option "{name}".{did_you_mean(name, known)}' for name in options if name not in known]
        if options.get("group") is None:
            problems.append("--group must name the column that holds each person's group.")
        if not problems:
            given = cls(**{name: value for name, value in options.items() if value is not None})
            cutoff = text_of(given.rmsd_cutoff).lower()
            methods = [name.lower() for name in entries(given.methods)]
            anchors = entries(given.anchors)
            settings = replace(
                given,
                methods=(*(name for name in METHODS if name in methods), *(n for n in methods if n not in METHODS)),
                anchors=anchors[0].lower()
                if len(anchors) == 1 and anchors[0].lower() in ANCHOR_RULES
                else given.anchors,
                rmsd_cutoff=cutoff if cutoff in ("simulated", "predicted") else _number(cutoff),
                cut_points=tuple(map(_number, entries(given.cut_points))),
                alpha=_number(given.alpha),
                **{name: text_of(getattr(given, name)).lower() for name in CHOICES},  # type: ignore[arg-type]
            )
            problems = list(settings._problems(given))
        if problems:
            raise InputError(problems[0]) if len(problems) == 1 else InputError.listing("The command", problems)
        return settings

    @property
    def anchor_rule(self) -> str | None:
        """auto, none or wald2; None where the anchors are named."""
        return self.anchors if isinstance(self.anchors, str) and self.anchors in ANCHOR_RULES else None

    def _problems(self, given: "Settings") -> Iterator[str]:
        for name in self.methods:
            if name not in METHODS:
                yield _not_among("--methods", name, METHODS)
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                yield _not_among("--" + name.replace("_", "-"), getattr(given, name), choices)
        for name in ("methods", "anchors", "items", "groups"):
            if getattr(self, name) is not None and not entries(getattr(self, name)):
                yield f"--{name} is empty. Give it a value, or leave it out."
        if not isinstance(self.rmsd_cutoff, str) and not 0 < self.rmsd_cutoff < 1:
            yield f'--rmsd-cutoff must be simulated, predicted or a number between 0 and 1, not "{given.rmsd_cutoff}".'
        if len(self.cut_points) != 2 or not 0 < self.cut_points[0] < self.cut_points[1]:
            yield f'--cut-points must be two rising positive numbers, such as 0.4,0.8, not "{given.cut_points}".'
        if not 0 < self.alpha <= 0.5:
            yield f'--alpha must be above 0 and at most 0.5, such as 0.05, not "{given.alpha}".'
        if not isinstance(self.seed, Integral) or self.seed < 0:
            yield f'--seed must be a whole number from 0 up, not "{self.seed}".'


def with_anchors(responses: Responses, account: Account, settings: Settings) -> Responses:
    """The responses with the anchors that the user named, if any."""
    if settings.anchor_rule:
        return responses
    problems: list[str] = []
    named = select("--anchors", settings.anchors, account.items, "item", problems)
    mask = np.array([name in named for name in responses.items])
    if problems:
        problems[-1] += f" Or give one of {', '.join(ANCHOR_RULES)}."
    elif mask.all():
        problems.append("--anchors names every item, so nothing is left to test. To test them all, use --anchors none.")
    elif not mask.any():
        problems.append(f"--anchors: nobody varies on {listed(named)}, so they link nothing. Name other items.")
    if problems:
        raise InputError.listing(account.source, problems)
    return replace(responses, anchors=mask)


def _number(value: Any) -> float:
    return float(numbers_of([text_of(value)], decimal_comma=True)[0]) if value is not None else math.nan


def _not_among(option: str, value: str, choices: Sequence[str]) -> str:
    return f'{option} has no choice "{value}".{did_you_mean(str(value), choices)} The choices are {", ".join(choices)}.'
