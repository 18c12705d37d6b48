"""The report of one analysis, written for a fairness review panel."""

from collections import Counter, defaultdict
from functools import partial

from itemdif.report import analysis_text as text
from itemdif.report import analysis_views as views
from itemdif.report.html import render
from itemdif.review.categories import NEGLIGIBLE
from itemdif.review.findings import SPLITS, Findings, spoken_names
from itemdif.review.verdicts import NOT_REACHED

_SUMMARY_ITEMS = 8


def analysis_report(findings: Findings, version: str) -> str:
    """One self-contained page."""
    responses, settings, account = findings.responses, findings.settings, findings.account
    position = {name: at for at, name in enumerate(responses.items)}
    ranked = findings.ranked().to_dict("records")
    order = [position[row["item"]] for row in ranked if row["item"] in position]
    flagged = [row | {"plot": views.curve_plot(findings, row["item"])} for row in ranked if row["flagged"]]
    for_review = [row for row in flagged if row["category"] != NEGLIGIBLE]
    paragraph = text.methods_paragraph(findings, version)
    anchors = findings.anchors
    reasons = Counter(row["reason"] for row in ranked if row["status"] == "ok")
    return render(
        "analysis.html",
        title=f"Item fairness review by {findings.account.variable}",
        findings=findings,
        responses=responses,
        settings=settings,
        account=account,
        text=text,
        signed=text.signed,
        size_text=partial(text.size_text, cut_points=settings.cut_points),
        spoken=dict(zip(responses.groups, spoken_names(responses, findings.account), strict=True)),
        p_text=partial(text.p_text, alpha=settings.alpha),
        ranked=ranked,
        tested=[row for row in ranked if row["status"] == "ok"],
        flagged=flagged,
        for_review=for_review,
        summary_items=_SUMMARY_ITEMS,
        position=position,
        sized=findings.gaps is not None,
        has_p=bool(findings.items.p_value.notna().any()),
        ruler=views.Ruler.of(findings),
        heat=views.heat_map(findings, order),
        relative=views.relative_shifts(findings),
        not_reached=NOT_REACHED,
        numbered=responses.n_groups <= views.NUMBERED_COLUMNS,
        methods=views.side_by_side(findings, order),
        groups=views.group_rows(findings),
        anchor_names=[] if anchors is None else [name for name in position if anchors.trusted[position[name]]],
        failures=_failures(findings),
        common_reasons=[reason for reason, n in reasons.items() if reason and n > max(len(position) / 2, 3)],
        splits=SPLITS,
        paragraph=paragraph,
        references=text.references(findings, paragraph),
    )


def _failures(findings: Findings) -> list[tuple[str, str, list[str]]]:
    """The methods, the reason and the items of each kind of result that is missing."""
    statistics = findings.statistics
    failed = statistics[(statistics.status == "failed") & ~statistics["item"].isin(findings.account.items_left_out)]
    methods = defaultdict(list)
    for (method, reason), items in failed.groupby(["method", "reason"], sort=False)["item"]:
        methods[reason, tuple(items.unique())].append(findings.evidence[str(method)].detector.label)
    return [(", ".join(names), str(reason), list(items)) for (reason, items), names in methods.items()]
