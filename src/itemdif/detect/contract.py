"""What every detector's input and rows must satisfy, whoever made them. `Detector.run` applies these steps."""

from dataclasses import replace

import numpy as np

from itemdif.data import Array, Responses
from itemdif.detect.reasons import PARTIAL_CREDIT
from itemdif.detect.result import ALL_GROUPS, ANCHOR, FAILED, NOT_ADMINISTERED, OK, TESTS, DetectorResult
from itemdif.detect.rule import Rule
from itemdif.errors import DetectorError, InputError
from itemdif.irt.models import MODELS


def check_declared_models(responses: Responses) -> None:
    """`Responses` lies below the item models, so it cannot check their names itself."""
    if responses.models is None:
        return
    for item, name, top in zip(responses.items, responses.models, responses.max_scores, strict=True):
        if name not in MODELS:
            raise InputError(f'Responses: {item} has the model "{name}". The models are {", ".join(MODELS)}.')
        if top > 1 and not MODELS[name].ordinal:
            ordinal = " or ".join(model.name for model in MODELS.values() if model.ordinal)
            raise InputError(f"Responses: {item} has scores up to {top}, and {name} is for 0/1 items. Use {ordinal}.")


def checked_rows(result: object, responses: Responses) -> DetectorResult:
    """The rows, once it is sure that each test covers every item once, and belongs to groups that exist."""
    if not isinstance(result, DetectorResult):
        raise DetectorError(
            f"it returned a {type(result).__name__}, not a DetectorResult. "
            "Build one with DetectorResult.of or DetectorResult.from_chi2."
        )
    if not len(result.item):
        raise DetectorError("it returned no rows. Give one value for each item, with NaN where there is no test.")
    group = result.group.copy()
    for test in TESTS:
        of_test = result.test == test
        _check_items(test, result.item[of_test], group[of_test], responses)
        of_groups = of_test & (group != ALL_GROUPS)
        if _is_one_row_for_each_focal_group(group[of_groups], responses):
            group[of_groups] += 1
    outside = (result.p_value < 0) | (result.p_value > 1 + 1e-9)
    if outside.any():
        name, value = responses.items[result.item[outside][0]], result.p_value[outside][0]
        raise DetectorError(f"the p-value of {name} is {value:g}. P-values lie between 0 and 1.")
    has_no_steps = (result.test == "steps") & (responses.max_scores[result.item] == 1)
    return replace(result, group=group).rows(~has_no_steps)


def check_rule_has_rows(rule: Rule, rows: DetectorResult) -> None:
    """A default rule that reads none of its detector's rows would never flag."""
    if rule.test == "auto" or not (rows.status == OK).any():
        return
    by_group = rows.group[rows.test == rule.test] != ALL_GROUPS
    if rule.by_group not in by_group:
        kind = "of single groups" if rule.by_group else "over all groups"
        raise DetectorError(f'its rule reads the test "{rule.test}" {kind}, and it returned no such rows.')


def without_partial_credit(rows: DetectorResult, responses: Responses) -> DetectorResult:
    """For a method that covers 0/1 items only."""
    ordinal = responses.max_scores[rows.item] > 1
    if not ordinal.any():
        return rows
    return rows.blanked(ordinal & (rows.status != ANCHOR), FAILED, PARTIAL_CREDIT)


def mark_not_administered(rows: DetectorResult, responses: Responses, against_reference: bool) -> DetectorResult:
    """Give one status to the rows for which the test design, and not the method, leaves nothing to compare."""
    given = responses.answered > 0
    if given.all():
        return rows
    over_all_groups = rows.group == ALL_GROUPS
    in_one_group = given.sum(axis=0)[rows.item] < 2
    no_answers = np.where(over_all_groups, in_one_group, ~given[rows.group, rows.item])
    no_comparison = in_one_group
    if against_reference:
        no_comparison = in_one_group | (~over_all_groups & ~given[0, rows.item])
    absent = (no_answers & (rows.status != ANCHOR)) | (no_comparison & (rows.status == FAILED))
    return rows.blanked(absent, NOT_ADMINISTERED, NOT_ADMINISTERED)


def _check_items(test: str, item: Array, group: Array, responses: Responses) -> None:
    if not len(item):
        return
    n_items, n_groups = responses.n_items, responses.n_groups
    shapes = f"Give values shaped ({n_items},), ({n_groups}, {n_items}) or, for the focal groups, "
    shapes += f"({n_groups - 1}, {n_items}), with NaN where there is no test."
    if item.max() + 1 != n_items:
        raise DetectorError(f'its test "{test}" has values for {item.max() + 1} items, not {n_items}. {shapes}')
    if group.max() >= n_groups:
        raise DetectorError(f'its test "{test}" has values for {group.max() + 1} groups, not {n_groups}. {shapes}')
    counts = np.bincount((group - ALL_GROUPS) * n_items + item, minlength=(n_groups + 1) * n_items)
    counts = counts.reshape(n_groups + 1, n_items)
    has_rows: Array = counts.sum(axis=1) > 0
    if (counts[has_rows] != 1).any():
        raise DetectorError(f'its test "{test}" repeats or lacks some items. {shapes}')
    n_with_rows = has_rows[1:].sum()
    if 0 < n_with_rows < n_groups - 1:
        raise DetectorError(f'its test "{test}" has values for {n_with_rows} of the {n_groups} groups. {shapes}')


def _is_one_row_for_each_focal_group(group: Array, responses: Responses) -> bool:
    """`DetectorResult.of` cannot know the number of groups, so it numbers such rows from the reference on."""
    return len(group) > 0 and group.max() == responses.n_groups - 2
