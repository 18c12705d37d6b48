"""One verdict for each item: whether it is flagged, which group departs, by how much, and whom that disadvantages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from itemdif.data import Array, Responses
from itemdif.detect.result import NOT_ADMINISTERED
from itemdif.magnitude.applied import categories
from itemdif.review.evidence import Evidence


@dataclass(frozen=True, eq=False)
class Departures:
    """What the deciding method and the magnitude model say of each group. Arrays are (groups, items)."""

    shifted: Array
    """True where the deciding method flags this group, other than for its slope."""
    tilted: Array
    """True where it flags this group's slope."""
    strength: Array
    """Higher where the evidence of a departure is stronger; NaN where the method does not tell groups apart."""
    harder: Array
    """Positive where the item is harder for the group."""
    steeper: Array
    estimate: Array
    """The shift in difficulty against the group `against`."""
    lower: Array
    upper: Array
    against: Array
    """The reference, for a focal group. For the reference itself, the middle one of the groups that do not depart."""
    against_all: bool
    """Whether `harder` compares a group with all the others, as the score test does, and not with the reference."""

    @classmethod
    def of(cls, deciding: Evidence, sizes: Evidence | None) -> "Departures":
        rows, blank = deciding.rows, np.full(deciding.shape, np.nan)
        # Wald's single contrasts never decide; its verdict is the test over all groups.
        test = "uniform" if deciding.of_test("uniform", by_group=True).any() else "any"
        slope_test = "nonuniform"
        flagged = deciding.flagged
        # Far out in the tail p-values are all 0, and the statistic breaks the tie.
        strength = np.where(
            np.isnan(deciding.p_adjusted),
            np.fmax(rows.statistic, np.abs(rows.effect)),
            -np.log(np.maximum(deciding.p_adjusted, 1e-300)) + 1e-6 * np.nan_to_num(rows.statistic),
        )
        shifted, tilted = (deciding.by_group(flagged, name, False) for name in (test, slope_test))
        by_group = np.fmax(deciding.by_group(strength, test), deciding.by_group(strength, slope_test))
        estimate, lower, upper = (
            blank.copy() if sizes is None else sizes.by_group(getattr(sizes.rows, name), "uniform")
            for name in ("effect", "lower", "upper")
        )
        against = np.zeros(deciding.shape, np.intp)
        # The groups that the test leaves alone are the standard from which the reference departs.
        calm = np.where(shifted, np.nan, estimate)
        against[0] = _middle_group(np.where(np.isnan(calm).all(axis=0), estimate, calm))
        middle = (against[0], np.arange(deciding.shape[1]))
        estimate[0], lower[0], upper[0] = -estimate[middle], -upper[middle], -lower[middle]
        sign = deciding.detector.harder_sign
        harder = estimate.copy() if sign == 0 else sign * deciding.by_group(rows.effect, test)
        steeper = deciding.by_group(rows.effect, slope_test)
        against_all = sign != 0 and not deciding.detector.against_reference
        if deciding.shape[0] == 2:
            # Of two groups neither is the odd one out, so the focal group stands for the pair.
            for flags in (shifted, tilted):
                flags[1], flags[0] = flags.any(axis=0), False
            by_group[1], by_group[0] = np.fmax(*by_group), np.nan
            estimate[0] = lower[0] = upper[0] = np.nan
            harder[1] = np.where(np.isnan(harder[1]), -harder[0], harder[1])
            steeper[1] = np.where(np.isnan(steeper[1]), -steeper[0], steeper[1])
        return cls(
            shifted,
            tilted,
            by_group,
            harder,
            steeper,
            estimate,
            lower,
            upper,
            against,
            against_all,
        )

    def leading_group(self, item: int) -> int | None:
        """The group that departs most.

        The largest of many noisy estimates overstates, so size only chooses among the groups that the test names.
        """
        shifted, strength = self.shifted[:, item], self.strength[:, item]
        estimate, lower, upper = self.estimate[:, item], self.lower[:, item], self.upper[:, item]
        clear = (lower * upper > 0) & (estimate * self.harder[:, item] > 0)
        # Under a test that names no group, take the shift that is most surely large.
        sure = np.maximum(lower, -upper)
        for among, values in (
            (shifted & clear, np.abs(estimate)),
            (shifted, strength),
            (self.tilted[:, item], strength),
            (~np.isnan(strength), strength),
            (~np.isnan(sure), sure),
        ):
            if among.any():
                return int(np.flatnonzero(among)[np.argmax(values[among])])
        return 1 if len(sure) == 2 else None


def _middle_group(estimate: Array) -> Array:
    """(items,) the focal group with the median shift; of two, the one nearer zero."""
    order = np.argsort(estimate[1:], axis=0, kind="stable") + 1
    count, items = np.isfinite(estimate[1:]).sum(axis=0), np.arange(estimate.shape[1])
    low, high = order[np.maximum(count - 1, 0) // 2, items], order[count // 2, items]
    return np.where(np.abs(estimate[high, items]) < np.abs(estimate[low, items]), high, low)


@dataclass(frozen=True)
class Verdict:
    """A row of items.csv."""

    item: str
    flagged: bool = False
    group: str = ""
    magnitude: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    category: str = ""
    status: str = "failed"
    reason: str = ""
    p_value: float = np.nan
    """The value that was compared with alpha."""
    kind: str = ""
    against: str = ""
    finding: str = ""


def verdicts(
    responses: Responses,
    deciding: Evidence,
    sizes: Evidence | None,
    departures: Departures,
    cut_points: tuple[float, float],
    group_names: Sequence[str],
) -> list[Verdict]:
    """A verdict for each item of `responses`. `group_names` are the groups as a sentence should call them."""
    rows, speaking = deciding.rows, deciding.speaking
    flagged = deciding.by_item(deciding.flagged, speaking) == 1
    tested = deciding.by_item(rows.status == "ok", speaking) == 1
    p_value = deciding.by_item(deciding.p_adjusted, speaking, np.fmin)
    first = {item: at for at, item in reversed(list(enumerate(rows.item))) if speaking[at]}
    size_notes = _size_notes(sizes, deciding.shape)
    found = []
    for item, name in enumerate(responses.items):
        if not tested[item]:
            status = rows.status[first[item]]
            reason = "taken to be free of DIF, so not tested" if status == "anchor" else rows.reason[first[item]]
            if status == NOT_ADMINISTERED:
                reason = _absent_note(responses, item)
            found.append(Verdict(name, status=status, reason=reason, category="negligible" * (status == "anchor")))
            continue
        group = departures.leading_group(item)
        at = (group or 0, item)
        size = [
            np.nan if group is None else float(part[at])
            for part in (departures.estimate, departures.lower, departures.upper)
        ]
        sized = not np.isnan(size[0])
        kinds = [departures.shifted[:, item].any(), departures.tilted[:, item].any()]
        told_apart = flagged[item] and any(kinds) and deciding.of_test("nonuniform", by_group=True).any()
        notes = [size_notes[group or departures.against[at], item]]
        if (absent := responses.answered[:, item] == 0).any():
            notes.append(_absent_note(responses, item))
        found.append(
            Verdict(
                name,
                bool(flagged[item]),
                "" if group is None else responses.groups[group],
                size[0],
                size[1],
                size[2],
                category=_category(flagged[item], size[0], cut_points),
                status="ok",
                reason="; ".join(dict.fromkeys(note for note in notes if note)),
                p_value=float(p_value[item]),
                kind=("", "uniform", "nonuniform", "both")[kinds[0] + 2 * kinds[1]] if told_apart else "",
                against=responses.groups[departures.against[at]] if sized else "",
                finding=_finding(departures, item, group, group_names, ~absent) if flagged[item] else "",
            )
        )
    return found


def _absent_note(responses: Responses, item: int) -> str:
    absent = np.flatnonzero(responses.answered[:, item] == 0)
    return f"{NOT_ADMINISTERED} in {_and([responses.groups[group] for group in absent])}"


def _category(flagged: bool, size: float, cut_points: tuple[float, float]) -> str:
    if not flagged:
        return "negligible"
    return "" if np.isnan(size) else str(categories(np.array([size]), cut_points)[0])


def _size_notes(sizes: Evidence | None, shape: tuple[int, int]) -> Array:
    """(groups, items) what the magnitude model says about its own rows."""
    if sizes is None:
        return np.full(shape, "", object)
    if not sizes.ran:
        return np.full(shape, f"no size: {sizes.rows.reason[0]}", object)
    rows = sizes.rows
    notes = np.where(rows.status != "ok", "no size: " + rows.reason, rows.reason)
    return sizes.by_group(np.where(rows.status == "anchor", "no size: an anchor", notes), "uniform", "")


def _finding(departures: Departures, item: int, leading: int | None, names: Sequence[str], given: Array) -> str:
    """Whom a flagged item disadvantages. The direction is the test's, so it holds whichever group is the reference."""
    shifted, tilted = departures.shifted[:, item].copy(), departures.tilted[:, item]
    if leading is not None and not (shifted.any() or tilted.any()):
        shifted[leading] = True
    by_strength = np.argsort(-np.nan_to_num(departures.strength[:, item]), kind="stable").tolist()
    order = sorted(by_strength, key=lambda group: group != leading)

    def those(mask: Array) -> str:
        return _and([names[group] for group in order if mask[group]])

    harder, easier = (those(shifted & (sign * departures.harder[:, item] > 0)) for sign in (1, -1))
    steeper, flatter = (those(tilted & (sign * departures.steeper[:, item] > 0)) for sign in (1, -1))
    rest = given & ~shifted
    others = names[0]
    if departures.against_all or shifted[0]:
        others = (
            _and([names[group] for group in np.flatnonzero(rest).tolist()])
            if 0 < rest.sum() <= 3
            else "the other groups"
        )
    sentences = []
    if harder and easier:
        sentences.append(f"Disadvantages {harder}, and favours {easier}, among people of equal ability.")
    elif harder:
        sentences.append(f"Disadvantages {harder}: it is harder there than for equally able people in {others}.")
    elif easier:
        sentences.append(f"Disadvantages {others}: it is easier for equally able people in {easier}.")
    slopes = [f"{how} sharply in {groups}" for groups, how in ((flatter, "less"), (steeper, "more")) if groups]
    if slopes and sentences:
        sentences.append(f"It also separates strong from weak people {' and '.join(slopes)}.")
    elif slopes:
        losers = [f"{who} people in {groups}" for groups, who in ((flatter, "stronger"), (steeper, "weaker")) if groups]
        sentences.append(
            f"Separates strong from weak people {' and '.join(slopes)}. This tends to disadvantage "
            f"{' and '.join(losers)}, and no group as a whole."
        )
    return " ".join(sentences) or "Works differently between the groups; this method does not say in whose favour."


def _and(names: list[str], most: int = 4) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more groups"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
