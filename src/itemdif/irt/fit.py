"""Multi-group marginal ML and MAP estimation by EM (Bock and Aitkin, 1981).

Each cycle lets the reference's mean and SD move and then rescales it to N(0, 1). This parameter expansion (Liu, Rubin
and Wu, 1998) removes the slowest modes of EM, and Anderson acceleration removes most of the others.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itemdif.data import Array, ItemBank
from itemdif.errors import FitError
from itemdif.irt import quadrature
from itemdif.irt.items import ABSENT, Curves, Layout, gradient_and_information
from itemdif.irt.parameters import FitSpec, Parameters
from itemdif.irt.sample import Counts, Expectation, Sample
from itemdif.stats.fixed_point import Cycle, ascend

TOLERANCE = 1e-5
"""Of the gain in twice the log-likelihood from one more cycle. Estimates are then within about 0.01 SE of the top."""
_WARM_UP = 2
# A group of a few people can look as if it had no spread at all, which no grid resolves.
_SD_RANGE = (0.15, 8.0)


@dataclass(frozen=True, eq=False)
class Fit:
    """Estimates on the scale where the reference is N(0, 1)."""

    sample: Sample
    parameters: Parameters
    values: Array
    """(rows, slots), as `parameters` lays them out."""
    mean: Array
    sd: Array
    nodes: Array
    cycles: int

    @property
    def layout(self) -> Layout:
        return self.parameters.layout

    @cached_property
    def by_group(self) -> Array:
        """(groups, items, slots) the parameters that each group uses."""
        return self.values[self.parameters.rows]

    @cached_property
    def log_density(self) -> Array:
        return quadrature.log_density(self.nodes, self.mean, self.sd)

    @cached_property
    def curves(self) -> Curves:
        """A row for each (group, item), group by group."""
        curves, rows = self.layout.curves(self.values, self.nodes), self.parameters.rows.ravel()
        return Curves._make(None if part is None else part[rows] for part in curves)

    @cached_property
    def expectation(self) -> Expectation:
        """The E-step that goes with `curves`."""
        rows = self.parameters.rows
        return Expectation(self.sample, np.arange(rows.size).reshape(rows.shape), rows.size)

    @cached_property
    def counts(self) -> Counts:
        return self.expectation.counts(self.curves, self.log_density)

    @property
    def log_likelihood(self) -> float:
        return self.counts.log_likelihood

    def bank(self) -> ItemBank:
        """The shared items, as slopes, difficulties and asymptotes."""
        layout, values = self.layout, self.values[: self.parameters.n_items]
        intercepts = np.where(layout.active, values, np.nan)[:, 1 : layout.steps + 1]
        difficulties = -np.diff(intercepts, axis=1, prepend=0) / values[:, :1]
        b = np.nanmean(difficulties, axis=1)
        c = values[:, -1] if layout.has_guessing else np.zeros(len(b))
        steps = difficulties - b[:, None] if layout.steps > 1 else None
        return ItemBank(self.sample.responses.items, layout.models, values[:, 0], b, c, steps)


def fit(sample: Sample, spec: FitSpec, start: Fit | None = None, tolerance: float = TOLERANCE) -> Fit:
    """Fit `spec`. A `start` is a fit of the same item models; its grid is kept unless the groups outgrow it."""
    em = _EM(sample, Parameters(sample, spec))
    if start is None:
        point, cycles = em.pack(_first_guess(sample, em.parameters), *np.outer([0, 1], np.ones(em.n_groups))), _WARM_UP
        for _ in range(_WARM_UP):
            point = em.cycle(point).image
        em.nodes = em.wanted_nodes(point)
    else:
        values = start.by_group[em.parameters.group, em.parameters.item]
        values[: em.parameters.n_items] = start.values[: em.parameters.n_items]
        if spec.guessing_prior and not start.parameters.spec.guessing_prior and start.layout.has_guessing:
            # From an asymptote near 0, the climb towards its prior takes many cycles.
            values[:, -1] = np.maximum(values[:, -1], 0.08) * em.parameters.active[:, -1]
        point, cycles, em.nodes = em.pack(values, start.mean, start.sd), 0, start.nodes
    for _ in range(4):
        try:
            point, more = ascend(em.cycle, point, tolerance)
        except np.linalg.LinAlgError:
            raise FitError("the data do not determine the IRT model") from None
        cycles += more
        wanted = em.wanted_nodes(point)
        if quadrature.suffices(em.nodes, wanted):
            break
        em.nodes = wanted
    return Fit(sample, em.parameters, *em.unpack(point), em.nodes, cycles)


class _EM:
    """One cycle, as a map on the vector of item parameters, group means and log SDs."""

    def __init__(self, sample: Sample, parameters: Parameters) -> None:
        self.sample, self.parameters = sample, parameters
        self.n_groups = sample.responses.n_groups
        self.expectation = Expectation(sample, parameters.rows, len(parameters.item))
        self.nodes = np.linspace(-4.5, 5.5, 21)
        self._group_precision = np.concatenate([sample.group_weights, 2 * sample.group_weights])
        self._unanchored = (parameters.own | (sample.responses.answered == 0)).all(axis=1) & parameters.tied

    def pack(self, values: Array, mean: Array, sd: Array) -> Array:
        return np.concatenate([values.ravel(), mean, np.log(sd)])

    def unpack(self, point: Array) -> tuple[Array, Array, Array]:
        mean, log_sd = point[-2 * self.n_groups :].reshape(2, -1)
        values = self.parameters.bounded(point[: -2 * self.n_groups].reshape(self.parameters.active.shape))
        return values, mean, np.exp(np.clip(log_sd, *np.log(_SD_RANGE)))

    def wanted_nodes(self, point: Array) -> Array:
        values, mean, sd = self.unpack(point)
        shared = values[: self.parameters.n_items]
        return quadrature.choose_nodes(self.parameters.layout, shared, mean, sd, self.sample.longest)

    def cycle(self, point: Array) -> Cycle:
        parameters, layout, nodes = self.parameters, self.parameters.layout, self.nodes
        values, mean, sd = self.unpack(point)
        curves = layout.curves(values, nodes)
        density = quadrature.log_density(nodes, mean, sd)
        counts = self.expectation.counts(curves, density)

        derivatives = layout.derivatives(values, curves, nodes)
        gradient, information = gradient_and_information(curves, derivatives, counts.scored, counts.given)
        log_prior, prior_gradient, prior_curvature = parameters.prior(values)
        np.einsum("rss->rs", information)[:] += prior_curvature
        step = parameters.step(values, gradient + prior_gradient, information)

        # Moments are compared with the grid's own, so that its ends do not bias them.
        excess = counts.people / self.sample.group_weights[:, None] - np.exp(density)
        z = (nodes - mean[:, None]) / sd[:, None]
        first, second = (excess * z).sum(axis=1), (excess * z**2).sum(axis=1)
        first, second = self._with_priors(first, second, values, prior_gradient, prior_curvature, mean, sd)
        new_sd = np.clip(sd * np.sqrt(np.maximum(1 + second - first**2, 0.01)), *_SD_RANGE)
        new_values, new_mean, new_sd = self._rescale(values + step, mean + sd * first, new_sd, mean, sd)

        image = self.pack(parameters.bounded(new_values), new_mean, new_sd)
        # The step times the information is the gradient, less the parts that bounds and rescaling take away.
        moved = image - self.pack(values, mean, sd)
        by_item = information @ moved[: values.size].reshape(*values.shape, 1)
        gradient = np.concatenate([by_item.ravel(), self._group_precision * moved[values.size :]])
        return Cycle(image, counts.log_likelihood + log_prior, gradient, float(gradient @ moved))

    def _with_priors(
        self, first: Array, second: Array, values: Array, gradient: Array, curvature: Array, mean: Array, sd: Array
    ) -> tuple[Array, Array]:
        """The moments that set the scale move the items too, so the items' priors have a say in them."""
        parameters = self.parameters
        family, slope = parameters.group * parameters.spec.fixed_groups, values[:, 0]
        shifted = -np.vecdot(gradient, parameters.harder) * slope
        first_pull, second_pull, resistance = (
            np.bincount(family, part, self.n_groups) / self.sample.group_weights
            for part in (
                shifted * sd[family],
                gradient[:, 0] * slope - shifted * mean[family],
                curvature[:, 0] * slope**2,
            )
        )
        return first + first_pull, (second + second_pull) / (1 + resistance / 2)

    def _rescale(
        self, values: Array, mean: Array, sd: Array, old_mean: Array, old_sd: Array
    ) -> tuple[Array, Array, Array]:
        """Undo the moves that only change the scale, and let the items absorb them."""
        parameters = self.parameters
        held = slice(None) if parameters.spec.fixed_groups else np.zeros(self.n_groups, int)
        scale = sd[held] / old_sd[held]
        offset = mean[held] - scale * old_mean[held]
        if self._unanchored.any():
            # Only the shifts' prior places a group that shares no item, and it wants them centred.
            group, slope = parameters.group[parameters.n_items :], values[parameters.n_items :, 0]
            pull = np.bincount(group, slope * parameters.shifts(values), self.n_groups)
            offset += self._unanchored * pull / (np.bincount(group, slope**2, self.n_groups) + 1e-12)
        values -= parameters.harder * (values[:, 0] * offset[parameters.group])[:, None]
        values[:, 0] *= scale[parameters.group]
        return values, (mean - offset) / scale, sd / scale


def _first_guess(sample: Sample, parameters: Parameters) -> Array:
    layout = parameters.layout
    counts = np.full((parameters.n_items, layout.steps + 1), 0.5)
    for block in sample.blocks:
        totals = block.design @ block.weights
        counts[block.item, block.step + 1] += totals[: len(block.item)]
        counts[block.partial, 0] += totals[len(block.item) : -1]
        counts[block.always, 0] += totals[-1]
    counts[:, 0] = np.maximum(counts[:, 0] - (counts[:, 1:] - 0.5).sum(axis=1), 0.5)
    odds = counts[:, 1:] / counts[:, :1]
    values = np.ones(layout.active.shape)
    if layout.has_guessing:
        values[:, -1] = c = np.minimum(0.17, 0.6 * odds[:, 0] / (1 + odds[:, 0])) * layout.guesses
        odds[:, 0] = odds[:, 0] * (1 - c) - c
    values[:, 0] += 0.3 * layout.guesses
    values[:, 1 : layout.steps + 1] = np.where(layout.active[:, 1 : layout.steps + 1], 1.2 * np.log(odds), ABSENT)
    return values[parameters.item]
