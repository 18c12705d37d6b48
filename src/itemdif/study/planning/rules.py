"""The decision rules and the label of each method of a study, from its `Detector` record and the study file."""

from collections.abc import Mapping
from dataclasses import replace

from itemdif.detect.detector import Detector
from itemdif.detect.rule import Rule
from itemdif.errors import ConfigError
from itemdif.study.config.settings import RuleSettings


def default_rules(record: Detector, alpha: float) -> dict[str, Rule]:
    """An estimator is scored by its errors, and flags nothing unless the study gives it a rule."""
    return {} if record.estimator else {"default": replace(record.rule, alpha=alpha)}


def as_written(given: RuleSettings, alpha: float) -> Rule:
    return Rule(**given.model_dump(exclude={"alpha"}), alpha=given.alpha or alpha)


def checked_rule(record: Detector, given: RuleSettings, alpha: float) -> Rule:
    """The rule that the study file spells out.

    If the method has no such rows, `test` and `by_group` default to those of its own rule.
    """
    rule = as_written(given, alpha)
    if rule.min_class and not record.classes:
        raise ConfigError("this method has no classes. To join significance with a size, give it `min_effect`.")
    if rule.min_class or not _has_rows(record, rule):
        unset = [key for key in ("test", "by_group") if key not in given.model_fields_set]
        rule = replace(rule, **{key: getattr(record.rule, key) for key in unset})
    if not _has_rows(record, rule):
        choices = [f"{{test: {test}, by_group: false}}" for test in record.tests]
        choices += [f"{{test: {test}, by_group: true}}" for test in record.group_tests]
        raise ConfigError(f"the rule matches none of the method's rows. Give it one of {', '.join(choices)}.")
    return record.own(rule)


def labels_of(records: Mapping[str, Detector]) -> dict[str, str]:
    """A method that the study has renamed goes by that name, and so do any whose labels are alike."""
    labels = {method: record.label if method == record.name else method for method, record in records.items()}
    taken = list(labels.values())
    return {method: label if taken.count(label) == 1 else method for method, label in labels.items()}


def is_ours(record: Detector) -> bool:
    """Whether it is built in, and cites no source."""
    return record.function.__module__.startswith("itemdif.") and not record.references


def _has_rows(record: Detector, rule: Rule) -> bool:
    declares_tests = bool(record.tests or record.group_tests)
    if rule.test == "auto" or not declares_tests:
        return True
    return rule.test in (record.group_tests if rule.by_group else record.tests)
