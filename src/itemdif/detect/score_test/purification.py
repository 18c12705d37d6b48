"""The search for the (group, item) pairs that stand out. The other pairs link the groups."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from itemdif.data import Array
from itemdif.detect.score_test.averaged_link import with_averaged_link
from itemdif.detect.score_test.blocks import shifted_blocks
from itemdif.detect.score_test.efficient_scores import ScoreTests, Shifts
from itemdif.detect.score_test.link import STANDS_OUT, Link, judge_link
from itemdif.errors import FitError
from itemdif.irt.fit import Fit, fit_flexible
from itemdif.irt.sample import Sample

TOLERANCE = 0.02
"""Of the fits. A test takes one more scoring step itself, so they need not be close."""
_LINEAR_UP_TO = 12.0
"""The tests are linear about the fit. What that misses grows as a shift's z times its size in logits."""
_MOST_REFITS = 4
_BEYOND_DOUBT = 2 * STANDS_OUT
_BROKEN = 5.0
"""A slope or step with a |z| past this, as in a miskeyed item, distorts its group's abilities however it is shifted."""
_MOST_RESHAPINGS = 2
_MOST_UNTESTED = 0.2
_MOST_ROUNDS = 60
# Each round may free this share of a group's items and of an item's groups more than the last.
_ITEMS_A_ROUND, _GROUPS_A_ROUND = 1 / 25, 1 / 16
_FEW_GROUPS = 15
_TIE_BREAK = 1e-3


@dataclass(frozen=True, eq=False)
class Purified:
    """Arrays are (groups, items), and NaN where there is no test. With two groups, the rows mirror each other."""

    z: Array
    """(groups, items, ways) for a shift, positive where the item is harder for the group than for the others; for a
    steeper curve, given the shift; and for each later step, given those. A shift's z is averaged over the plausible
    links, so it differs a little from that of `shifts`."""
    shifts: Shifts
    """In logits. A group that cannot be linked has them too, but only their differences mean anything."""
    freed: Array
    link: Link
    cycled: bool
    fit: Fit
    """The one that the tests were taken about."""

    @property
    def shift_se(self) -> Array:
        """Of the shift in difficulty, in SDs of the largest group."""
        return self.shifts.se / np.abs(self.fit.slopes)


def purified_tests(shared: Fit, anchors: Array | None) -> Purified:
    """From a shared fit with flexible groups. Declared `anchors` are never freed.

    A broken pair keeps its own results. It then gets its own slope and steps, and the other pairs are tested again.
    """
    candidates = candidate_pairs(shared.sample, anchors)
    if not candidates.any():
        raise FitError("no studied item was given to more than one group")
    result = _free_shifts(shared, candidates, anchors is not None)
    for _ in range(_MOST_RESHAPINGS):
        broken = _broken_pairs(result, candidates)
        if not broken.any():
            break
        reshaped = result.fit.parameters.reshaped | broken
        start = refit(result.fit, result.fit.parameters.own | broken, reshaped)
        again = _free_shifts(start, candidates, anchors is not None)
        kept = with_mirrors(reshaped, shared.sample)
        result = replace(again, z=np.where(kept[..., None], result.z, again.z))
    z = result.z if anchors is not None else _z_over_links(result)
    return replace(result, z=np.where(result.link.linked[:, None, None], z, np.nan))


def refit(start: Fit, shifted: Array, reshaped: Array, tolerance: float = TOLERANCE) -> Fit:
    """The model of `start`, in which these pairs have their own locations, and some their own shapes too."""
    spec = replace(start.parameters.spec, own=shifted, differs="location", reshaped=reshaped)
    return fit_flexible(start.sample, spec, start, tolerance)


def candidate_pairs(sample: Sample, anchors: Array | None) -> Array:
    """The pairs that can be freed."""
    given = sample.responses.answered > 0
    candidates = given & (given.sum(axis=0) > 1)
    # Where two groups alone were given an item, a shift in one is a shift in the other.
    candidates[sample.keepers, np.arange(given.shape[1])] &= given.sum(axis=0) > 2
    return candidates if anchors is None else candidates & ~anchors


def with_mirrors(pairs: Array, sample: Sample) -> Array:
    """The mask, with both pairs of any item that two groups alone were given."""
    given = sample.responses.answered > 0
    return pairs | (given & pairs.any(axis=0) & (given.sum(axis=0) == 2))


def leaving_one(freed: Array, sample: Sample, evidence: Array) -> Array:
    """Some group must keep each shared curve: the one that stands out least, and of equals the largest."""
    given = sample.responses.answered > 0
    orphans = np.flatnonzero((freed == given).all(axis=0))
    freed = freed.copy()
    for item in orphans:
        keeper = np.lexsort([-sample.precedence, evidence[:, item], ~given[:, item]])[0]
        freed[keeper, item] = False
    return freed


def _free_shifts(current: Fit, candidates: Array, anchored: bool) -> Purified:
    """Search on the quadratic, and refit while a freed shift is too large for it."""
    reshaped = current.parameters.reshaped
    freed = current.parameters.own
    if anchored:
        # The anchors alone set the first link.
        freed = candidates.copy()
        freed[current.sample.keepers, np.arange(freed.shape[1])] = False
        freed = leaving_one(freed | reshaped, current.sample, reshaped)
    for refits in range(_MOST_REFITS + 1):
        tests = score_tests(current, freed, candidates)
        freed, cycled = _search(tests, freed, candidates, anchored)
        if not anchored:
            freed, cycled = _search_with_blocks(tests, freed, candidates) or (freed, cycled)
        shift, se = tests.shifts(freed)
        too_far = freed & ((shift - tests.shapes.shift) ** 2 > _LINEAR_UP_TO * se)
        if refits == _MOST_REFITS or not too_far.any():
            break
        beyond_doubt = freed & (np.abs(shift) > _BEYOND_DOUBT * se)
        current = refit(current, beyond_doubt | reshaped, reshaped)
    z, shifts = tests.z_values(freed), tests.shifts(freed)
    return Purified(z, shifts, freed, judge_link(shifts, current.slopes, anchored), cycled, current)


def _z_over_links(result: Purified) -> Array:
    """The z's, with each shift's taken over all the links that the other items allow."""
    sample = result.fit.sample
    freed, reshaped = with_mirrors(result.freed, sample), with_mirrors(result.fit.parameters.reshaped, sample)
    shift = with_averaged_link(result.z[..., 0], result.shifts, result.fit.slopes, freed, ~reshaped)
    # Two groups that alone were given an item have one test between them.
    items, one, other = sample.mirrors
    shift[one, items] = (shift[one, items] - shift[other, items]) / 2
    shift[other, items] = -shift[one, items]
    return np.concatenate([shift[..., None], result.z[..., 1:]], axis=2)


def score_tests(fit: Fit, freed: Array, candidates: Array) -> ScoreTests:
    tests = ScoreTests(fit)
    if np.isnan(tests.shifts(freed).se[candidates]).mean() > _MOST_UNTESTED:
        # Gross misfit can leave Louis's information indefinite, which a cross product never is.
        return ScoreTests(fit, "cross_product")
    return tests


def _search_with_blocks(tests: ScoreTests, freed: Array, candidates: Array) -> tuple[Array, bool] | None:
    """Search again from the blocks of items that are shifted together, if some group has one."""
    blocks = shifted_blocks(tests.shifts(freed), tests.fit.slopes) & candidates
    if not blocks.any():
        return None
    reshaped = tests.fit.parameters.reshaped
    start = np.where(blocks.any(axis=1, keepdims=True), blocks, freed) | reshaped
    return _search(tests, leaving_one(start, tests.fit.sample, reshaped), candidates, False, blocks)


def _search(
    tests: ScoreTests, freed: Array, candidates: Array, anchored: bool, blocks: Array | None = None
) -> tuple[Array, bool]:
    """Free the pairs that stand out, a few more each round, and take back those that no longer do.

    The pairs in `blocks` always stand out. Also says whether the search came back to an earlier set.
    """
    sample, (n_groups, n_items) = tests.fit.sample, freed.shape
    most = candidates.sum(axis=1) if anchored else np.maximum(candidates.sum(axis=1) // 2, 1)
    threshold = _freeing_threshold(n_groups)
    seen = {freed.tobytes()}
    for round_ in range(1, _MOST_ROUNDS):
        evidence = _evidence(tests, freed, candidates)
        if blocks is not None:
            evidence[blocks] += threshold
        # One group's DIF pulls the shared curve away from the others, so an item frees its worst groups first.
        place_in_item = _rank(np.where(freed, 0, evidence).T).T
        evidence[~freed & (place_in_item >= max(1, int(n_groups * round_ * _GROUPS_A_ROUND)))] = 0
        allowed = np.minimum(freed.sum(axis=1) + round_ * max(1, int(n_items * _ITEMS_A_ROUND)), most)
        chosen = (evidence > threshold) & (_rank(evidence) < allowed[:, None])
        if not anchored:
            chosen = _leaving_most(chosen, sample, evidence)
        chosen = leaving_one(chosen | tests.fit.parameters.reshaped, sample, evidence)
        if (chosen == freed).all():
            return freed, False
        if chosen.tobytes() in seen:
            break
        seen.add(chosen.tobytes())
        freed = chosen
    return freed, True


def _freeing_threshold(n_groups: int) -> float:
    """The |z| past which a pair is freed. Among many groups it rises, so that chance frees no more than among few.

    A pair that chance frees moves its group's link, and draws the alpha to that group and direction as well.
    """
    return float(-ndtri(ndtr(-STANDS_OUT) * min(_FEW_GROUPS / n_groups, 1)))


def _evidence(tests: ScoreTests, freed: Array, candidates: Array) -> Array:
    """|z| of each candidate's shift."""
    shift, se = tests.shifts(freed)
    evidence = np.where(candidates, np.nan_to_num(np.abs(shift / se)), 0)
    evidence *= _tie_break(tests.fit.sample)
    evidence[tests.fit.parameters.reshaped] = np.finfo(float).max
    return evidence


def _tie_break(sample: Sample) -> Array:
    """(groups, 1) The last two groups on an item's curve have the same |z|, and the larger should stay."""
    return 1 - _TIE_BREAK * sample.precedence[:, None] / len(sample.precedence)


def _leaving_most(chosen: Array, sample: Sample, evidence: Array) -> Array:
    """Past its first, an item frees only so many groups as leave half its answers on the shared curve.

    Otherwise two large groups that differ could both be set against a small third, and neither seem to. A shift that is
    beyond doubt may go past the half while two groups stay. Left on the curve, it would drag its group's link.
    """
    answered = sample.responses.answered
    order = np.argsort(-np.where(chosen, evidence, 0), axis=0, kind="stable")
    so_far = np.cumsum(np.take_along_axis(answered * chosen, order, axis=0), axis=0)
    fits = 2 * so_far <= answered.sum(axis=0)
    fits[0] = True
    groups_left = (answered > 0).sum(axis=0) - np.arange(1, len(chosen) + 1)[:, None]
    fits |= (np.take_along_axis(evidence, order, axis=0) > _BEYOND_DOUBT) & (groups_left >= 2)
    return chosen & np.take_along_axis(fits, np.argsort(order, axis=0), axis=0)


def _broken_pairs(result: Purified, candidates: Array) -> Array:
    """The worst ones: at most one of each item, and a third of a group's items in all."""
    sample, reshaped = result.fit.sample, result.fit.parameters.reshaped
    evidence = np.where(candidates & ~reshaped, np.nan_to_num(np.abs(result.z[..., 1:])).max(axis=2), 0)
    evidence *= _tie_break(sample)
    worst = (evidence > _BROKEN) & (evidence == evidence.max(axis=0))
    # A broken item makes its neighbours look broken too.
    worst &= evidence >= evidence.max(axis=1, keepdims=True) / 2
    given = sample.responses.answered > 0
    room = given.sum(axis=1) // 3 - reshaped.sum(axis=1)
    keeps_a_curve = (given & ~result.fit.parameters.own & ~worst).any(axis=0)
    return worst & keeps_a_curve & (_rank(evidence) < room[:, None])


def _rank(values: Array) -> Array:
    """Along each row, 0 for the largest."""
    return np.argsort(np.argsort(-values, axis=1, kind="stable"), axis=1)
