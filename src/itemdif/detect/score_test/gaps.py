"""The size of DIF in log odds, from the model that the score test arrives at. It needs no reference group."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from itemdif.data import Array
from itemdif.detect.score_test.alpha_shares import p_values
from itemdif.detect.score_test.efficient_scores import ScoreTests
from itemdif.detect.score_test.purification import Purified, candidate_pairs, leaving_one, refit, score_tests
from itemdif.detect.score_test.shapes import attenuation
from itemdif.irt.fit import Fit
from itemdif.irt.items import SLOPE
from itemdif.irt.sample import Sample

_TOLERANCE = 1e-3
_MOST_CONTENDERS = 5
"""Among many groups, the widest gap is sought between this many at each end."""


class Gap(NamedTuple):
    """Between the curves of two groups on one item, in log odds."""

    group: int
    against: int
    shift: float
    """The mean gap, positive where `group` scores lower."""
    lower: float
    upper: float
    size: float
    """The root mean square gap, less the part of a change in shape that is noise."""
    least_size: float
    """The lower limit of `size`."""

    def turned(self) -> "Gap":
        """The same gap, seen from the other group."""
        return Gap(self.against, self.group, -self.shift, -self.upper, -self.lower, self.size, self.least_size)


@dataclass(frozen=True, eq=False)
class Gaps:
    """Arrays are (groups, items): each group against the item's shared curve, as in `Gap`. NaN marks no estimate."""

    shift: Array
    lower: Array
    upper: Array
    size: Array
    least_size: Array
    attenuation: Array
    """What guessing leaves of a gap. The numbers above have been multiplied by it."""
    shifted: Array
    """True where the test singles the group out for a shift."""
    steeper: Array
    """1 or −1 where it does so for a steeper or a flatter curve, and else 0."""
    other_steps: Array
    """True where it does so for the steps."""
    values: Array
    """(groups, items, slots) the parameters of each group's curve. Only groups that stand out have their own."""
    widest: tuple[Gap | None, ...]
    """For each item, the widest gap between two groups that the data establish."""
    fit: Fit

    @cached_property
    def reshaped(self) -> Array:
        return (self.steeper != 0) | self.other_steps


def estimate_gaps(purified: Purified, anchors: Array | None, alpha: float) -> Gaps:
    """Fit the pairs that purification freed, and give a pair that is flagged for its shape its own slope and steps.

    Nothing is shrunk. Intervals have the level 1 − alpha, and that of a pair flagged for its shift excludes 0.
    """
    sample, found = purified.fit.sample, p_values(purified)
    candidates = candidate_pairs(sample, anchors)
    reshaped = (found.shape <= alpha) & candidates
    # Mirrored tests differ only by rounding, which must not choose between them.
    evidence = np.nansum(purified.z**2, axis=2).round(6)
    freed = leaving_one(purified.freed | reshaped, sample, evidence)
    fit = refit(purified.fit, freed, reshaped & freed, _TOLERANCE)
    tests = score_tests(fit, freed, candidates)

    one_step, se = tests.shifts(freed).estimate, tests.wald_se(freed)
    shift = np.where(np.isfinite(purified.z[..., 0] + se), np.where(freed, tests.shapes.shift, one_step), np.nan)
    z = np.where(fit.parameters.reshaped, np.nan, purified.z[..., 0])
    lower, upper = _interval(shift, se, z, _tail_areas(found.shift_shares, alpha), tests.df)
    critical = stdtrit(tests.df, 1 - alpha / 2)
    size, least_size = _whole_size(tests, freed, shift, se, np.maximum(lower, -upper), critical)

    shifted = (found.shift <= alpha) & (lower * upper > 0)
    shifted &= ~_second_of_two(shifted, freed, sample)
    values = fit.by_group + fit.layout.harder * _unfitted_shifts(shift, shifted, freed, sample)[..., None]
    steeper = np.sign(values[..., SLOPE] - fit.slopes) * (found.slope <= alpha)
    other_steps = fit.parameters.reshaped & (found.steps <= alpha)
    share = attenuation(fit, shift)
    shift, lower, upper, size, least_size = share * np.stack([shift, lower, upper, size, least_size])
    gaps = Gaps(shift, lower, upper, size, least_size, share, shifted, steeper, other_steps, values, (), fit)
    _mirror(gaps)
    widest = tuple(_widest(gaps, tests, item, critical) for item in range(shift.shape[1]))
    return replace(gaps, widest=widest)


def _second_of_two(shifted: Array, freed: Array, sample: Sample) -> Array:
    """Where two groups are left on an item's curve, each differs from the other. The larger stands for the curve."""
    on_the_curve = (sample.responses.answered > 0) & ~freed
    rank = np.where(on_the_curve, sample.precedence[:, None], -1)
    both_shifted = (on_the_curve.sum(axis=0) == 2) & ((on_the_curve & shifted).sum(axis=0) == 2)
    return both_shifted & (rank == rank.max(axis=0))


def _unfitted_shifts(shift: Array, shifted: Array, freed: Array, sample: Sample) -> Array:
    """(groups, items) how far from the shared curve lie the flagged pairs that the fit leaves on it.

    Each one's shift is from the others on the curve. Where several are flagged, the curve lies between them.
    """
    answers = sample.responses.answered * ~freed
    unfitted = shifted & ~freed & (np.count_nonzero(answers, axis=0) > 1)
    own_share = answers / answers.sum(axis=0) * (unfitted.sum(axis=0) > 1)
    return np.where(unfitted, shift * (1 - own_share), 0)


def _tail_areas(shares: Array, alpha: float) -> Array:
    """(below and above, groups, items) what an interval leaves out on each side, alpha in all.

    The other items can give one side's test over half the alpha. The interval then leans the same way.
    """
    tested_at = -np.expm1(shares * np.log1p(-alpha))
    leaning = np.maximum(tested_at - alpha / 2, 0)
    return alpha / 2 + leaning - leaning[::-1]


def _interval(shift: Array, se: Array, z: Array, tails: Array, df: Array) -> tuple[Array, Array]:
    """The limits of each shift. They exclude 0 just where the test's z, if there is one, is significant."""
    below, above = stdtrit(df[:, None], 1 - tails) * se
    harder = shift > 0
    inner, critical = np.where(harder, below, above), -ndtri(np.where(harder, tails[0], tails[1]))
    # Like a profile likelihood's, the SE changes on the way from the estimate to 0, where the test's holds.
    significant = np.sign(shift) * z > critical
    share_at_zero = critical / np.where(significant, np.abs(z), np.inf)
    matched = inner / (1 - share_at_zero + inner / np.maximum(np.abs(shift), 1e-300))
    inner = np.where(significant, matched, np.maximum(inner, np.abs(shift) * np.isfinite(z)))
    return shift - np.where(harder, inner, below), shift + np.where(harder, above, inner)


def _whole_size(
    tests: ScoreTests, freed: Array, shift: Array, se: Array, least_shift: Array, critical: Array
) -> tuple[Array, Array]:
    """The size of each gap, and its lower limit."""
    squares, variances = tests.shapes.sizes**2, tests.shape_variances(freed)
    size = np.sqrt(shift**2 + np.maximum((squares - variances).sum(axis=2), 0))
    # By the delta method.
    weighted = shift**2 * se**2 + np.vecdot(squares, variances)
    size_se = np.sqrt(weighted / np.maximum(shift**2 + squares.sum(axis=2), 1e-300))
    by_shape = np.where(tests.fit.parameters.reshaped, size - critical[:, None] * size_se, -np.inf)
    return size, np.maximum(least_shift, by_shape)


def _mirror(gaps: Gaps) -> None:
    """Where two groups alone were given an item, the larger one's gap is the other's, turned round."""
    items, keeper, other = gaps.fit.sample.mirrors
    for opposite in (gaps.shift, gaps.steeper):
        opposite[keeper, items] = -opposite[other, items]
    gaps.lower[keeper, items], gaps.upper[keeper, items] = -gaps.upper[other, items], -gaps.lower[other, items]
    for alike in (gaps.size, gaps.least_size, gaps.attenuation, gaps.shifted, gaps.other_steps):
        alike[keeper, items] = alike[other, items]


def _widest(gaps: Gaps, tests: ScoreTests, item: int, critical: Array) -> Gap | None:
    """The gap whose size has the highest lower limit, among the groups that the test singles out if there are any.

    So neither a small group's noise nor the largest of many estimates sets an item's category.
    """
    known = np.isfinite(gaps.size[:, item])
    named = known & (gaps.shifted[:, item] | gaps.reshaped[:, item])
    # Of two groups that mirror each other, the smaller comes first and so is the one that departs.
    by_size = np.argsort(gaps.fit.sample.precedence)
    contenders = by_size[(named if named.any() else known)[by_size]].tolist()
    found = [_against_shared(gaps, item, group, named) for group in contenders]

    fitted = named & gaps.fit.parameters.own[:, item]
    by_shift = sorted(np.flatnonzero(fitted).tolist(), key=lambda group: gaps.shift[group, item])
    ends = sorted({*by_shift[:_MOST_CONTENDERS], *by_shift[-_MOST_CONTENDERS:]}, key=by_size.tolist().index)
    found += [_between(gaps, tests, item, pair, critical) for pair in combinations(ends, 2)]
    return max(found, key=lambda gap: round(gap.least_size, 3), default=None)


def _against_shared(gaps: Gaps, item: int, group: int, named: Array) -> Gap:
    """The groups that stay on the shared curve all have it. The largest that is not singled out stands for them."""
    sample = gaps.fit.sample
    answered = sample.responses.answered[:, item]
    others = (answered > 0) & (np.arange(len(answered)) != group)
    on_the_curve = ~gaps.fit.parameters.own[:, item]
    against = int(np.lexsort([sample.precedence, answered, ~named, on_the_curve, others])[-1])
    numbers = (gaps.shift, gaps.lower, gaps.upper, gaps.size, gaps.least_size)
    return Gap(group, against, *(float(values[group, item]) for values in numbers))


def _between(gaps: Gaps, tests: ScoreTests, item: int, pair: tuple[int, int], critical: Array) -> Gap:
    """The shift between two groups that both have their own curves. The one farther from the shared curve is first."""
    group, against = sorted(pair, key=lambda one: -abs(gaps.shift[one, item]))
    freed = gaps.fit.parameters.own
    share = gaps.attenuation[[group, against], item]
    se = share * tests.wald_se(freed)[[group, against], item]
    variance = max(se @ se - 2 * share.prod() * tests.covariance(freed, item, group, against), 0)
    shift = float(gaps.shift[group, item] - gaps.shift[against, item])
    half = float(critical[[group, against]].max() * np.sqrt(variance))
    return Gap(group, against, shift, shift - half, shift + half, abs(shift), abs(shift) - half)
