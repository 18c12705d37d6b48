"""Who can be matched with whom: the test form of each person, and a score that is comparable within it."""

import numpy as np
from scipy.special import expit, logit

from itemdif.data import MISSING, Array, Responses
from itemdif.errors import FitError
from itemdif.stats.patterns import distinct_patterns

_FEWEST_PEOPLE = 20
"""A rarer pattern of missing items is no form of its own."""
_MOST_FORMS = 100
_MANY_GROUPS = 6
_RARER = 5
"""A pattern is a form with stray blanks if a pattern that contains it is this many times as common."""
_ROWS = 8192
"""People handled at once, which bounds the memory."""


def matching_items(responses: Responses, anchors: Array) -> Array:
    """(items,) the anchors that make up the matching score.

    An anchor that some group never saw is left out, or that group would share no form with the others. Among many
    groups, each short of a few items, this could empty the score. Those items then count as stray blanks.
    """
    common = anchors & (responses.answered > 0).all(axis=0)
    if responses.n_groups >= _MANY_GROUPS and 2 * common.sum() < anchors.sum():
        return anchors
    if not common.any():
        raise FitError("no anchor item was given to every group, so people cannot be matched")
    return common


def forms_and_scores(responses: Responses, items: Array) -> tuple[Array, Array]:
    """Each person's form and total on the mask `items`, both (persons,). The form is -1 if they answered none.

    Forms are the declared booklets, or else the common patterns of missing items. A blank within a person's form is
    not wrong: it counts as the score that their other answers predict.
    """
    if responses.answered[:, items].sum() == len(responses.group) * items.sum():
        total = np.einsum("pi,i->p", responses.scores, items, dtype=np.int16, casting="unsafe").astype(np.intp)
        return np.zeros_like(total) if responses.booklet is None else responses.booklet.astype(np.intp), total

    scores = responses.scores.compress(items, axis=1)
    given = scores != MISSING
    form = (
        _forms_from_patterns(given, responses.group) if responses.booklet is None else responses.booklet.astype(np.intp)
    )
    form[~given.any(axis=1)] = -1
    np.maximum(scores, 0, out=scores)
    total = scores.sum(axis=1, dtype=np.intp)
    top = responses.max_scores[items]
    weights = responses.unit_weights
    earned, offered = (np.einsum("p,pi->i", weights, table) for table in (scores, given))
    easiness = logit(np.clip(earned / np.maximum(offered * top, 1e-300), 1e-3, 1 - 1e-3))
    for code in np.unique(form[form >= 0]):
        members = np.flatnonzero(form == code)
        seen = given[members]
        asked = seen.any(axis=0)
        short = members[seen.sum(axis=1) < asked.sum()]
        for start in range(0, len(short), _ROWS):
            rows = short[start : start + _ROWS]
            total[rows] += _predicted_points(total[rows], given[rows][:, asked], easiness[asked], top[asked])
    return form, total


def _forms_from_patterns(given: Array, group: Array) -> Array:
    """(persons,) the shortest common pattern that covers each person's answers. Those with none share a last form."""
    patterns, pattern = distinct_patterns(given)
    people = np.bincount(pattern)
    # As a form, a pattern that most groups lack would cut its people off from those groups.
    n_groups = group.max() + 1
    groups = np.bincount(np.unique(pattern * n_groups + group) // n_groups)
    common = np.flatnonzero((people >= _FEWEST_PEOPLE) & (2 * groups > n_groups))
    common = common[np.argsort(-people[common], kind="stable")][: 10 * _MOST_FORMS]
    within = _lacking(patterns[common], patterns[common]) == 0
    stray = (within & (people[common] >= _RARER * people[common, None])).any(axis=1)
    forms = patterns[common[~stray][:_MOST_FORMS]]
    forms = np.vstack([forms[np.argsort(forms.sum(axis=1), kind="stable")], np.ones(given.shape[1], bool)])
    blocks = (patterns[start : start + _ROWS] for start in range(0, len(patterns), _ROWS))
    return np.concatenate([(_lacking(block, forms) == 0).argmax(axis=1) for block in blocks])[pattern]


def _lacking(patterns: Array, forms: Array) -> Array:
    """(patterns, forms) how many of a pattern's items the form lacks."""
    return patterns.astype(np.float32) @ (~forms).T.astype(np.float32)


def _predicted_points(total: Array, given: Array, easiness: Array, top: Array) -> Array:
    """(persons,) the rounded points expected on the blanks, at the level that reproduces the total on the rest."""
    possible = given * top.astype(np.float32)
    most = possible.sum(axis=1)
    target = np.clip(total, 0.25, most - 0.25)
    level = logit(target / most) - possible @ easiness / most
    easiness = easiness.astype(np.float32)
    for _ in range(3):
        right = expit(level.astype(np.float32)[:, None] + easiness)
        expected = possible * right
        slope = np.einsum("pi,pi->p", expected, 1 - right)
        level += np.clip((target - expected.sum(axis=1)) / slope, -1, 1)
    right = expit(level.astype(np.float32)[:, None] + easiness)
    return np.rint((right * ~given) @ top).astype(np.intp)
