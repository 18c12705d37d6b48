"""Finds groups that ran out of time, in a file that scores the items that they never reached as wrong."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from itemdif.data import MISSING, Array, Responses

_SHORTEST_RUN = 3
_FEWEST_EARLIER = 5
"""Ability is judged from at least this many earlier answers."""
_WHOLE_TEST = 0.8
"""Those who were given less of the test had a booklet or an adaptive test, whose order the file does not show."""
_LEAST_EXCESS = 0.08
"""The share of a group by which its runs of zeros must pass the expected ones."""
_SURE_Z = 4.0
_STOPPING_SHARE = 0.15
"""At least this share of the excess must come from zeros that gather in the same people. Harder items give none."""
_ITEM_EXCESS, _ITEM_Z = 0.1, 3.0
"""How far, and how surely, zeros must gather just before a run for the item there to be part of it."""
_BINS = np.linspace(-4, 4, 81)
"""Ability is rounded to these, so that a regression costs the same for any number of people."""


@dataclass(frozen=True)
class NotReached:
    group: str
    items: tuple[str, ...]
    """The items at the end of the test that some of the group possibly never reached."""
    run: int
    share: float
    """The share of the group whose last `run` scores are all 0."""
    expected: float
    """That share among people of the other groups whose earlier answers are as good."""


def not_reached(responses: Responses) -> list[NotReached]:
    """The groups in which far more people end in a run of zeros than their earlier answers explain.

    The items must be in the order in which they were given. Weights are ignored. A group is named only if its runs are
    too many beside those of other groups, and also too many for its own rates of zeros on those items: items that are
    just harder for it give more zeros, but do not gather them in the same people.
    """
    longest = min(responses.n_items // 2, responses.n_items - _FEWEST_EARLIER)
    if longest < _SHORTEST_RUN:
        return []
    lengths = np.unique(np.geomspace(_SHORTEST_RUN, longest, 8).round().astype(int))
    found: dict[int, tuple[float, float, int]] = {}
    for length in lengths:
        ending = _Ending(responses, length)
        for group in range(responses.n_groups):
            if (shares := ending.excess(group)) is None:
                continue
            share, expected = shares
            if group not in found or share - expected > found[group][0] - found[group][1]:
                found[group] = (share, expected, int(length))
    return [
        NotReached(responses.groups[group], responses.items[-_extent(responses, group, run) :], run, share, expected)
        for group, (share, expected, run) in sorted(found.items())
    ]


class _Ending:
    """The last items, among the people who were given all of them and nearly all earlier ones."""

    def __init__(self, responses: Responses, length: int) -> None:
        earlier, last = responses.scores[:, :-length], responses.scores[:, -length:]
        people = (last != MISSING).all(axis=1) & ((earlier != MISSING).mean(axis=1) >= _WHOLE_TEST)
        self.group, self.zero = responses.group[people], last[people] == 0
        self.run = self.zero.all(axis=1)
        self.ability = _ability(earlier[people], self.group)

    def excess(self, group: int) -> tuple[float, float] | None:
        """The group's share of runs and the expected share, if the first is far greater."""
        own = self.group == group
        if own.all() or self.run[own].sum() <= _LEAST_EXCESS * own.sum():
            return None
        share = float(self.run[own].mean())
        expected, error = _prediction(self.run[~own], self.ability[~own], self.ability[own])
        excess = share - expected.mean()
        if excess < max(_LEAST_EXCESS, _SURE_Z * np.hypot(error, np.sqrt(share * (1 - share) / own.sum()))):
            return None
        # Zeros gather in any group, as the earlier answers do not tell all of a person's ability.
        gathered = share - self._unrelated_runs(own, own)
        usually_gathered = expected.mean() - self._unrelated_runs(~own, own)
        if gathered - usually_gathered < _STOPPING_SHARE * excess:
            return None
        return share, float(expected.mean())

    def _unrelated_runs(self, like: Array, people: Array) -> float:
        """The share of runs among `people`, if each zero came by itself and as often as among the people `like`."""
        each = [_prediction(zero, self.ability[like], self.ability[people])[0] for zero in self.zero[like].T]
        return float(np.prod(each, axis=0).mean())

    def start_excess(self, group: int) -> tuple[float, float]:
        """How much more often the first of these items is 0 before a run than among those who went on, and its z."""
        own, later = self.group == group, self.zero[:, 1:].all(axis=1)
        stopped, went_on = own & later, own & ~later
        if not stopped.any() or not went_on.any():
            return 0.0, 0.0
        expected, error = _prediction(self.zero[went_on, 0], self.ability[went_on], self.ability[stopped])
        chance = np.sqrt((expected * (1 - expected)).sum()) / stopped.sum()
        excess = float(self.zero[stopped, 0].mean() - expected.mean())
        return excess, excess / float(np.hypot(error, chance))


def _extent(responses: Responses, group: int, run: int) -> int:
    """How many items the runs reach back over. People stop at different places, and some well before the usual one."""
    while run > _SHORTEST_RUN and _Ending(responses, run).start_excess(group)[1] < _ITEM_Z:
        run -= 1
    while run < responses.n_items - _FEWEST_EARLIER:
        excess, z = _Ending(responses, run + 1).start_excess(group)
        if excess < _ITEM_EXCESS or z < _ITEM_Z:
            break
        run += 1
    return run


def _ability(scores: Array, group: Array) -> Array:
    """(persons,) positions in _BINS of the mean score, drawn toward the group's mean as far as it is unreliable.

    Without this step, Kelley's, a weaker group would be weaker than its matches in the others, and end in more zeros.
    """
    if not len(scores):
        return np.empty(0, np.intp)
    given = scores != MISSING
    lengths = given.sum(axis=1)
    centred = np.where(
        given, scores - np.float32(scores.sum(axis=0, where=given) / np.maximum(given.sum(axis=0), 1)), 0
    )
    mean = centred.sum(axis=1) / lengths
    error = ((centred**2).sum(axis=1) / lengths - mean**2) / (lengths - 1)
    estimate = np.empty(len(mean))
    for own in (group == code for code in np.unique(group)):
        reliability = np.clip(1 - error[own].mean() / max(mean[own].var(), 1e-9), 0.1, 1)
        estimate[own] = mean[own].mean() + reliability * (mean[own] - mean[own].mean())
    return np.searchsorted(_BINS[:-1], (estimate - estimate.mean()) / max(estimate.std(), 1e-9))


def _prediction(event: Array, ability: Array, at: Array) -> tuple[Array, float]:
    """The chance of an event at each of the abilities `at`, by logistic regression; and the error of their mean."""
    people, events = np.bincount(ability, minlength=len(_BINS)), np.bincount(ability, event, len(_BINS))
    design = np.column_stack([np.ones(len(_BINS)), _BINS])
    line, prior = np.zeros(2), np.eye(2) / 25  # A wide prior keeps the line finite where the event is never seen.
    for _ in range(25):
        chance = expit(design @ line)
        information = design.T * (people * chance * (1 - chance)) @ design + prior
        line += np.clip(np.linalg.solve(information, design.T @ (events - people * chance) - prior @ line), -1, 1)
    gradient = (design.T * (chance * (1 - chance)))[:, at].mean(axis=1)
    return chance[at], float(np.sqrt(gradient @ np.linalg.solve(information, gradient)))
