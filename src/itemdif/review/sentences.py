"""What was found in a flagged item, in plain words."""

from collections.abc import Sequence

import numpy as np

from itemdif.data import Array
from itemdif.review.departures import Departures

_MOST_NAMES = 4
_NO_DIRECTION = "Works differently between the groups; this method does not say in whose favour."


def finding(departures: Departures, item: int, leading: int | None, names: Sequence[str], given: Array) -> str:
    """`leading` is the group to name first, and `given` (groups,) says who answered the item."""
    order = np.argsort(-departures.strength[:, item], kind="stable").tolist()
    order.sort(key=lambda group: group != leading)

    def those(mask: Array) -> str:
        return in_words([names[group] for group in order if mask[group]])

    harder, steeper = departures.harder[:, item], departures.steeper[:, item]
    rest = np.flatnonzero(given & (harder == 0)).tolist()
    if departures.against_reference:
        others = names[0]
    elif 0 < len(rest) < _MOST_NAMES:
        others = in_words([names[group] for group in rest])
    else:
        others = "the other groups"

    shift = _of_shift(those(harder > 0), those(harder < 0), others)
    slope = _of_slope(those(steeper < 0), those(steeper > 0), follows=bool(shift))
    steps = _of_steps(those(departures.other_steps[:, item]), follows=bool(shift or slope))
    return " ".join(filter(None, [shift, slope, steps])) or _NO_DIRECTION


def in_words(names: list[str]) -> str:
    """A, B and C. A long list of groups is cut short."""
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} more groups"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _of_shift(harder: str, easier: str, others: str) -> str:
    if harder and easier:
        return f"Disadvantages {harder}, and favours {easier}, among people of equal ability."
    if harder:
        return f"Disadvantages {harder}: it is harder there than for equally able people in {others}."
    if easier:
        return f"Disadvantages {others}: it is easier for equally able people in {easier}."
    return ""


def _of_slope(flatter: str, steeper: str, follows: bool) -> str:
    how, losers = [], []
    if flatter:
        how.append(f"less sharply in {flatter}")
        losers.append(f"stronger people in {flatter}")
    if steeper:
        how.append(f"more sharply in {steeper}")
        losers.append(f"weaker people in {steeper}")
    if not how:
        return ""
    if follows:
        return f"It also separates strong from weak people {' and '.join(how)}."
    return (
        f"Separates strong from weak people {' and '.join(how)}. "
        f"This tends to disadvantage {' and '.join(losers)}, and no group clearly as a whole."
    )


def _of_steps(groups: str, follows: bool) -> str:
    if not groups:
        return ""
    if follows:
        return f"Its scores are also used differently in {groups}."
    return f"Its scores are used differently in {groups}: at equal ability, some are given more often and others less."
