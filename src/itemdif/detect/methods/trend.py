"""The trend test, itemdif's detector of DIF along a covariate. It is derived in docs/impact-and-covariates.md."""

from dataclasses import replace
from itertools import pairwise

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.detector import detector
from itemdif.detect.result import DetectorResult
from itemdif.detect.rule import Rule
from itemdif.detect.score_test.trend import Trends, purified_trends
from itemdif.errors import FitError
from itemdif.reading.variables import quantile_bins


@detector(
    label="Trend test",
    description="itemdif's purified score test of a shift that grows with the covariate, over its quantile bins",
    tests=("uniform",),
    against_reference=False,
    harder_sign=1,
    gives_sizes=True,
    survey=True,
    needs_covariate=True,
    rule=Rule("uniform"),
    rank=5,
)
def trend(analysis: Analysis) -> DetectorResult:
    """One test for each item. `effect` is the z: positive where the item grows harder as the covariate rises."""
    found = trends_of(analysis)
    z = found.shift / found.se
    return DetectorResult.of(
        "uniform", statistic=z**2, df=1, effect=z, p_value=found.p_value, studied=analysis.undeclared
    )


def trends_of(analysis: Analysis) -> Trends:
    return analysis.memo("trends", lambda: purified_trends(_by_bin(analysis).flexible_fit(), analysis.declared_anchors))


def _by_bin(analysis: Analysis) -> Analysis:
    """The analysis itself if its groups are the covariate's bins. Other groups are pooled."""
    responses = analysis.responses
    if responses.covariate is None:
        raise FitError("these data have no covariate")
    if _rise_in_turn([responses.covariate[responses.group == at] for at in range(responses.n_groups)]):
        return analysis
    bins = quantile_bins(responses.covariate)
    if len(bins.names) < 2:
        raise FitError("the covariate does not divide the people into a lower and a higher bin")
    return analysis.of_part(replace(responses, group=bins.codes, groups=tuple(bins.names)))


def _rise_in_turn(values_by_group: list[Array]) -> bool:
    return all(lower.max() < higher.min() for lower, higher in pairwise(values_by_group))
