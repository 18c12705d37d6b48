"""Score tests of each item in each group, with the pairs that stand out set free. See docs/our-methods.md."""

from dataclasses import dataclass, replace

import numpy as np

from itemdif.data import MISSING, Array, Responses
from itemdif.detect.score_tests import ScoreTests
from itemdif.errors import FitError
from itemdif.irt.fit import Fit, fit
from itemdif.irt.parameters import FitSpec
from itemdif.irt.sample import Sample

STANDS_OUT = 2.3
"""The |z| past which a pair is freed."""
# The tests are linear about the fit. What that misses grows as a shift's z times its size in logits.
_BENDS, _MOST_REFITS = 12.0, 4
# In logits. In a huge sample every item stands out, yet those within this of the link still agree on it.
_SAME_LINK = 0.3
_BROKEN_SLOPE, _MOST_DROPS = 5.0, 2
_BY_PAIR = ("location", "slope", "shift_se")


@dataclass(frozen=True, eq=False)
class Purified:
    """Arrays are (groups, items). A z is NaN where there is no test. With two groups, the rows mirror each other."""

    location: Array
    """z for a shift in difficulty; positive is harder for the group than for the others."""
    slope: Array
    """z for a steeper curve, given the shift."""
    shift_se: Array
    """Of the shift in difficulty, on the reference's standard scale."""
    freed: Array
    linked: Array
    """(groups,) false where too few items agree on the group's place on the scale."""
    cycled: bool


def purify(shared: Fit, anchors: Array | None) -> Purified:
    """Declared `anchors` are never freed, and the search then starts from all other items free.

    A pair whose slope is far off, such as a miskeyed item, distorts its group's SD however it is shifted. It keeps its
    own results, and the other pairs are tested again without its answers.
    """
    responses = shared.sample.responses
    result = _free_shifts(shared, anchors)
    dropped = np.zeros_like(result.freed)
    for _ in range(_MOST_DROPS):
        size = np.where(dropped | ~_candidates(responses, anchors), 0, np.nan_to_num(np.abs(result.slope)))
        worst = (size > _BROKEN_SLOPE) & (size >= size.max(axis=1, keepdims=True) / 2) & (size == size.max(axis=0))
        worst &= _rank(size) < (responses.answered > 0).sum(axis=1, keepdims=True) // 3 - dropped.sum(axis=1)[:, None]
        if not worst.any():
            break
        dropped |= worst
        rest = responses.with_scores(np.where(dropped[responses.group], np.int8(MISSING), responses.scores))
        if not _candidates(rest, anchors).any():
            break
        again = _free_shifts(fit(Sample(rest), shared.parameters.spec, shared, tolerance=1e-2), anchors)
        # With two groups, the other one has nobody left to be compared with.
        kept = dropped | (dropped.any(axis=0) & np.isnan(again.location))
        merged = {name: np.where(kept, getattr(result, name), getattr(again, name)) for name in _BY_PAIR}
        result = replace(again, **merged, freed=again.freed | dropped)
    return result


def _candidates(responses: Responses, anchors: Array | None) -> Array:
    given = responses.answered > 0
    candidates = given & (given.sum(axis=0) > 1)
    # Where two groups alone were given an item, a shift in one is a shift in the other.
    candidates[given.argmax(axis=0), np.arange(responses.n_items)] &= given.sum(axis=0) > 2
    return candidates if anchors is None else candidates & ~anchors


def _free_shifts(shared: Fit, anchors: Array | None) -> Purified:
    responses = shared.sample.responses
    given, candidates = responses.answered > 0, _candidates(responses, anchors)
    if not candidates.any():
        raise FitError("no studied item was given to more than one group")
    most = np.maximum(candidates.sum(axis=1) // 2, 1)
    freed = np.zeros_like(candidates)
    if anchors is not None:
        freed, most = _leaving_one(candidates, given, np.zeros(given.shape)), candidates.sum(axis=1)

    current = shared
    for refits in range(_MOST_REFITS + 1):
        tests = ScoreTests(current, "fisher")
        if np.isnan(tests.shifts(freed)[1][candidates]).mean() > 0.2:
            # Gross misfit can leave Louis's information indefinite, which a cross product never is.
            tests = ScoreTests(current, "cross_product")
        freed, cycled = _search(tests, freed, candidates, most)
        shift, se = tests.shifts(freed)
        if refits == _MOST_REFITS or not (freed & ((shift - tests.fitted_shift) ** 2 > _BENDS * se)).any():
            break
        plain = freed & (np.abs(shift) > 2 * STANDS_OUT * se)
        spec = FitSpec(shared.layout.models, shared.parameters.spec.guessing_prior, plain, "location")
        current = fit(shared.sample, spec, current, tolerance=1e-2)

    location, slope = tests.final(freed)
    linked = np.ones(responses.n_groups, bool) if anchors is not None else _linked(shift, se, current.values[:, 0])
    if not linked[1:].any():
        raise FitError("too few items agree on the difference in ability, so the groups cannot be linked")
    location[~linked] = slope[~linked] = np.nan
    return Purified(location, slope, se / np.abs(current.values[: responses.n_items, 0]), freed, linked, cycled)


def _search(tests: ScoreTests, freed: Array, candidates: Array, most: Array) -> tuple[Array, bool]:
    """Free the pairs that stand out, a few more each round, and take back those that no longer do."""
    seen = {freed.tobytes()}
    for round_ in range(1, 60):
        shift, se = tests.shifts(freed)
        size = np.where(candidates, np.nan_to_num(np.abs(shift / se)), 0)
        # One group's DIF pulls the shared curve away from the others, so an item frees its worst groups first.
        new = np.where(freed, 0, size)
        size[~freed & (max(1, len(size) * round_ // 16) <= _rank(new.T).T)] = 0
        allowed = np.minimum(freed.sum(axis=1) + round_ * max(1, freed.shape[1] // 25), most)
        chosen = _leaving_one((size > STANDS_OUT) & (_rank(size) < allowed[:, None]), tests.given, size)
        if (chosen == freed).all():
            return freed, False
        if chosen.tobytes() in seen:
            break
        seen.add(chosen.tobytes())
        freed = chosen
    return freed, True


def _rank(values: Array) -> Array:
    """Along each row, 0 for the largest."""
    return np.argsort(np.argsort(-values, axis=1, kind="stable"), axis=1)


def _leaving_one(freed: Array, given: Array, size: Array) -> Array:
    """Some group must keep each shared item: the one that stands out least."""
    orphans = np.flatnonzero((freed == given).all(axis=0))
    freed = freed.copy()
    freed[np.where(given, size, np.inf).argmin(axis=0)[orphans], orphans] = False
    return freed


def _linked(shift: Array, se: Array, slopes: Array) -> Array:
    """A group is linked if a third of its items agree with the link, and no other link has as many behind it."""
    result = np.ones(len(shift), bool)
    slopes = np.abs(slopes[: shift.shape[1]])
    for g, tested in enumerate(np.isfinite(shift)):
        reach = np.maximum(STANDS_OUT * se[g, tested], _SAME_LINK) / slopes[tested]
        place = shift[g, tested] / slopes[tested]
        agree = np.abs(place) <= reach
        others = place[~agree]
        rivals = (np.abs(others[:, None] - others) <= reach[~agree]).sum(axis=1).max(initial=0)
        result[g] = agree.sum() >= len(agree) / 3 and (rivals < agree.sum() or rivals == 0)
    return result
