"""Stops at items that do not form one scale as they stand, and prints the options that mend it."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from itemdif.data import Array
from itemdif.reading.cells import listed
from itemdif.reading.layout import MIN_ITEMS, as_ranges, option_text, scale_option
from itemdif.reading.rises import Answers
from itemdif.reading.structure import are_separate, has_no_common_trait


def trait_problems(answers: Answers, names: Sequence[str]) -> list[str]:
    """The problem of a file that plainly measures several things. `names` are all the table's columns."""
    if not answers.traits:
        return []
    scales = _scales_by_name(answers) or {f"S{number}": items for number, items in enumerate(answers.traits, 1)}
    options = [scale_option(name, as_ranges(_names(answers, items), names)) for name, items in scales.items()]
    backward = np.sort(np.concatenate([answers.reverse_keyed(items) for items in scales.values()]))
    turned = [answers.items[at].name for at in backward if not answers.items[at].is_reversed]
    lines = [f"The items measure {len(scales)} different things, and DIF on their total would mean nothing."]
    if turned:
        lines.append(f"Also, {listed(turned)} run against the other items of their scales.")
        options.append(option_text("--reverse", as_ranges(turned, names)))
    lines.append(f"Check these scales against the test's manual, and add {' '.join(options)}")
    if len(scales) == 2 and min(answers.traits[1]) > max(answers.traits[0]) and answers.scores.max() == 1:
        lines.append("The last items of an exam may also hang together only because people ran out of time.")
    lines.append("If the items are meant to form one scale, confirm it with one scale that holds them all.")
    return ["\n    ".join(lines)]


def _names(answers: Answers, positions: Array) -> list[str]:
    return [answers.items[at].name for at in positions]


def _scales_by_name(answers: Answers) -> dict[str, Array]:
    """The scales that the items' names give, as A1, A2, ... and C1, C2, ..., if the answers bear them out."""
    by_stem = defaultdict(list)
    for at, item in enumerate(answers.items):
        by_stem[re.split(r"[\d_=]", item.name)[0].strip(" .-")].append(at)
    scales = {stem: np.array(positions) for stem, positions in by_stem.items()}
    are_scales = "" not in scales and min(map(len, scales.values())) >= MIN_ITEMS and len(scales) >= len(answers.traits)
    return scales if are_scales and are_separate(answers.correlations, list(scales.values())) else {}


def reversal_problems(answers: Answers, scale: str, names: Sequence[str]) -> list[str]:
    """The problem of items that run against the others."""
    everything = np.arange(len(answers.items))
    # Between separate traits that the user joins in one scale, there is no direction to get wrong.
    backward = np.sort(np.concatenate([answers.reverse_keyed(items) for items in answers.traits or [everything]]))
    if not len(backward):
        return []
    found = _names(answers, backward)
    lines = [f"Scores on {listed(found)} fall as those on the other items{_of(scale)} rise."]
    if undone := [answers.items[at].name for at in backward if answers.items[at].is_reversed]:
        lines.append(f"Take {listed(undone)} out of --reverse, or out of the codebook's reversed items.")
    if turned := [name for name in found if name not in undone]:
        lines.append(f"If they are reverse-keyed, add {option_text('--reverse', as_ranges(turned, names))}")
    if not any(item.is_reversed for item in answers.items):
        others = as_ranges(_names(answers, np.setdiff1d(everything, backward)), names)
        lines.append(
            "The direction of the scale sets the sign of every size. If it is the others that are reverse-keyed, "
            f"name those instead: {','.join(others)}"
        )
    return ["\n    ".join(lines)]


def no_trait_problems(answers: Answers, scale: str) -> list[str]:
    if answers.is_tailored or not has_no_common_trait(answers.correlations):
        return []
    if any(item.key is not None for item in answers.items):
        advice = "Check that the key is this test's, and in the order of its items."
    else:
        advice = (
            "Check that each row is one person, and that the columns are the scored items of one test (--items). "
            "Options need a --key."
        )
    return [
        f"The items{_of(scale)} measure nothing in common: those who do well on one do no better on the others. "
        f"People cannot then be matched on ability, so DIF cannot be tested.\n    {advice}"
    ]


def _of(scale: str) -> str:
    return f' of scale "{scale}"' if scale else ""
