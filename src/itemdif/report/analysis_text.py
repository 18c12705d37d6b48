"""The words of an analysis report, which the terminal shares."""

import math
from collections import Counter

from itemdif.irt.models import MODELS
from itemdif.reading.account import Account
from itemdif.review.categories import INCONCLUSIVE
from itemdif.review.findings import Findings, spoken_names


def signed(value: float, digits: int = 2) -> str:
    if math.isnan(value):
        return ""
    return f"{value:+.{digits}f}".replace("-", "−") if round(value, digits) else f"{0:.{digits}f}"


def size_text(value: float, cut_points: tuple[float, float]) -> str:
    """A size with enough digits that it never seems to reach a cut point that it misses."""
    size = abs(value)
    true = (n for n in range(2, 8) if all((round(size, n) >= cut) == (size >= cut) for cut in cut_points))
    return signed(value, next(true, 8))


def p_text(value: float, alpha: float) -> str:
    """A p-value with enough digits that it never seems to lie on the wrong side of alpha."""
    if math.isnan(value):
        return ""
    if value < 0.001 <= alpha:
        return "<.001"
    digits = next((n for n in range(3, 12) if (round(value, n) <= alpha) == (value <= alpha)), 12)
    return f"{value:.{digits}f}".removeprefix("0")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def joined(parts: list[str], separator: str = ", ") -> str:
    return parts[0] if len(parts) == 1 else f"{separator.join(parts[:-1])}{separator.strip(', ')} and {parts[-1]}"


def headline(findings: Findings) -> str:
    items = findings.items
    tested, flagged = int((items.status == "ok").sum()), items[items.flagged]
    if not tested:
        return f"None of the {len(items)} items could be tested."
    if flagged.empty:
        unsure = int((items.category == INCONCLUSIVE).sum())
        doubt = f" For {unsure}, the data cannot rule out a large difference." if unsure else ""
        return f"No item is flagged among the {count(tested, 'item')} tested.{doubt}"
    sizes = Counter(flagged.category)
    parts = [f"{sizes[name]} {name}" for name in ("large", "moderate", "negligible") if sizes[name]]
    parts += [f"{sizes['']} of unknown size"] * bool(parts and sizes[""])
    verb = "is" if len(flagged) == 1 else "are"
    return f"{len(flagged)} of {count(tested, 'item')} tested {verb} flagged{': ' + joined(parts) if parts else ''}."


def left_out(account: Account) -> list[str]:
    """One line for each kind of thing that was set aside."""
    lines = []
    for kind, lost in (("Columns that are not items", account.columns_left_out), ("Items", account.items_left_out)):
        if lost:
            lines.append(f"{kind}, left out: {_some(list(lost))}.")
    if account.groups_left_out:
        lines.append(f"Groups left out: {_some([f'{name} ({why})' for name, why in account.groups_left_out.items()])}.")
    lines += [f"Left out: {people(number)} {reason}." for reason, number in account.people_left_out.items()]
    return lines


def people(number: int) -> str:
    return "1 person" if number == 1 else f"{number:,} people"


def _some(names: list[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def model_text(findings: Findings) -> str:
    if findings.scale is None:
        return "none could be fitted"
    models = Counter(findings.scale.models)
    names = [name if len(models) == 1 else f"{name} for {count(n, 'item')}" for name, n in sorted(models.items())]
    return joined(names) + (", chosen by BIC" if findings.scale.bic else "")


def methods_paragraph(findings: Findings, version: str) -> str:
    """What was done, for a technical report."""
    settings, responses, deciding = findings.settings, findings.responses, findings.evidence[findings.deciding]
    low, high = settings.cut_points
    sentences = [
        f"Differential item functioning (DIF) was examined with itemdif {version} in {responses.n_items} items "
        f"and {people(len(responses.group))}, in {responses.n_groups} groups defined by "
        f"{findings.account.variable}, with {spoken_names(responses, findings.account)[0]} as the reference."
    ]
    if findings.scale is not None:
        shape = "mean and spread" if findings.gaps is None else "distribution of ability, of any smooth shape"
        sentences.append(
            f"One item response model ({model_text(findings)}) was fitted to all groups by marginal likelihood "
            f"(Bock and Aitkin, 1981), each group with its own {shape}."
        )
        sentences += [f"{name} is {MODELS[name].description}." for name in sorted(set(findings.scale.models))]
    if responses.answered.sum() < responses.scores.size:
        sentences.append("Items not administered were left out of the likelihood, and scores matched within booklet.")
    if responses.is_survey:
        design = [f"the weights in {settings.weights}"] * bool(settings.weights)
        design += [f"the clusters in {settings.cluster}"] * bool(settings.cluster)
        sentences.append(f"Tests used a design-based variance, which allows for {joined(design)}.")
    level = _LEVELS[settings.adjust]
    by_cutoff = findings.items.p_value.isna().all()
    rule = "" if by_cutoff else f", with α = {settings.alpha:g} {level}"
    sentences.append(f"Items were flagged by {deciding.detector.description}{rule}.")
    if findings.gaps is not None:
        sentences.append(
            "Size is the root mean square gap in log odds between two groups' curves in that model. A flagged item is "
            f"moderate from {low:g}, and large from {high:g} if its interval also rules out a size under {low:g}. An "
            f"item that is not flagged is inconclusive if its interval reaches {high:g}."
        )
    if findings.magnitudes.estimate.notna().any():
        source = _MAGNITUDE_SOURCES.get(settings.magnitude_model, "by a model that was trained for the purpose")
        sentences.append(f"Shifts in difficulty were estimated {source}.")
    ran = [found.detector for found in findings.evidence.values() if found.ran]
    beside = [detector for detector in ran if detector is not deciding.detector and not detector.estimator]
    if beside:
        sentences.append(f"Shown as further evidence: {joined([each.description for each in beside], '; ')}.")
    if responses.n_groups > 2 and any(detector.tests for detector in beside):
        sentences.append("Chen Kaptur and Zhang (2024) compare the methods for more than two groups.")
    return " ".join(sentences)


def references(findings: Findings, paragraph: str) -> list[str]:
    """The works that the paragraph on methods cites."""
    works = {work for cited, work in _WORKS.items() if cited in paragraph}
    for found in findings.evidence.values():
        if found.detector.description in paragraph:
            works.update(found.detector.references)
    return sorted(works)


_MAGNITUDE_SOURCES = {
    "direct": "directly from the item response model",
    "general": "by itemdif's extension of the M-DIF model (Huang and Ishii), or directly where that does not apply",
    "paper": "by the M-DIF model (Huang and Ishii)",
}
_LEVELS = {
    "none": "for each item, over all its groups",
    "holm": "over the whole test (Holm, 1979)",
    "bh": "as the false discovery rate among the items (Benjamini and Hochberg, 1995)",
}

_WORKS = {
    "Benjamini and": "Benjamini, Y., and Hochberg, Y. (1995). Controlling the false discovery rate: A practical and "
    "powerful approach to multiple testing. Journal of the Royal Statistical Society B, 57, 289–300.",
    "Bock and Aitkin": "Bock, R. D., and Aitkin, M. (1981). Marginal maximum likelihood estimation of item parameters: "
    "Application of an EM algorithm. Psychometrika, 46, 443–459.",
    "Chen Kaptur": "Chen Kaptur, D., and Zhang, J. (2024). Evaluating four methods for detecting differential item "
    "functioning in large-scale assessments with more than two groups. arXiv:2408.11922.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics, 6, 65–70.",
    "Huang and Ishii": "Huang, S., and Ishii, H. Enhancing precision in predicting magnitude of differential item "
    "functioning: An M-DIF pretrained model approach. Educational and Psychological Measurement. "
    "doi:10.1177/00131644241279882.",
    "Muraki, 1992": "Muraki, E. (1992). A generalized partial credit model: Application of an EM algorithm. Applied "
    "Psychological Measurement, 16, 159–176.",
    "Samejima, 1969": "Samejima, F. (1969). Estimation of latent ability using a response pattern of graded scores. "
    "Psychometrika Monograph Supplement, 17.",
}
