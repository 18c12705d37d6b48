"""What was found in a flagged item, in plain words."""

from collections.abc import Sequence

import numpy as np

from itemdif.data import Array
from itemdif.review.departures import Departures
from itemdif.review.wording import Wording

_MOST_NAMES = 4
_NO_DIRECTION = "Works differently between the groups; this method does not say in which direction."


def finding(
    departures: Departures, item: int, leading: int | None, names: Sequence[str], given: Array, wording: Wording
) -> str:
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

    if wording.has_right_answers:
        shift = _of_difficulty(those(harder > 0), those(harder < 0), others)
        slope = _of_discrimination(those(steeper < 0), those(steeper > 0), follows=bool(shift))
    else:
        shift = _of_level(those(harder > 0), those(harder < 0), others)
        slope = _of_closeness(those(steeper < 0), those(steeper > 0), follows=bool(shift))
    steps = _of_steps(those(departures.other_steps[:, item]), wording, follows=bool(shift or slope))
    return " ".join(filter(None, [shift, slope, steps])) or _NO_DIRECTION


def trend_finding(covariate: str, falls: bool, bins: Sequence[str], wording: Wording) -> str:
    """`falls` says whether scores on the item fall as the covariate rises."""
    lowest, highest = bins[0], bins[-1]
    worse, better = (highest, lowest) if falls else (lowest, highest)
    if wording.has_right_answers:
        how = wording.lower if falls else wording.higher
        return f"Grows {how} as {covariate} rises: it disadvantages {worse} against equally able people of {better}."
    how = "fall" if falls else "rise"
    return f"At the same trait level, scores {how} with {covariate}: {better} scores higher than {worse}."


def in_words(names: list[str]) -> str:
    """A, B and C. A long list of groups is cut short."""
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} more groups"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _of_difficulty(harder: str, easier: str, others: str) -> str:
    if harder and easier:
        return f"Disadvantages {harder}, and favours {easier}, among people of equal ability."
    if harder:
        return f"Disadvantages {harder}: it is harder there than for equally able people in {others}."
    if easier:
        return f"Disadvantages {others}: it is easier for equally able people in {easier}."
    return ""


def _of_level(lower: str, higher: str, others: str) -> str:
    if not (lower or higher):
        return ""
    return f"At the same trait level, it scores higher in {higher or others} than in {lower or others}."


def _of_discrimination(flatter: str, steeper: str, follows: bool) -> str:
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


def _of_closeness(flatter: str, steeper: str, follows: bool) -> str:
    how = [f"{degree} closely in {groups}" for degree, groups in (("less", flatter), ("more", steeper)) if groups]
    if not how:
        return ""
    return f"{'It also follows' if follows else 'Follows'} the trait {' and '.join(how)}."


def _of_steps(groups: str, wording: Wording, follows: bool) -> str:
    if not groups:
        return ""
    if follows:
        return f"Its scores are also used differently in {groups}."
    return (
        f"Its scores are used differently in {groups}: at the same {wording.trait}, some are given more often and "
        "others less."
    )
