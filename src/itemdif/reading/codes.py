"""Stops at codes that may be no scores. The advice that keeps the answers comes before any that would discard them."""

from collections.abc import Sequence

import numpy as np

from itemdif.reading.cells import Table, listed, numbers_of, text_of
from itemdif.reading.layout import MAX_SCORE, Layout, entries, option_text
from itemdif.reading.rises import Answers
from itemdif.reading.scoring import USUAL_TOP, Coding, Scored

_SHOWN_CODES = 5
_MOST_CODES = 8
"""More strays than this are answers of some kind, and not codes for the lack of one."""
_MOST_UNANSWERED = 0.25
"""Words that fill more than this share of their columns are answers too."""
_RARE = 3
"""A top score that fewer people have may be a slip of the hand."""
_OUT_OF_ORDER_Z = 3.0
_OUT_OF_ORDER_DROP = 0.25
"""A code is out of order if the rest score surely drops at it, by this share of what it gains at a usual step."""


def stray_problems(items: Sequence[Scored], table: Table, layout: Layout, coding: Coding) -> list[str]:
    """One problem for the stray codes of all items, or one for each row that is plainly not a person."""
    strays: dict[str, list[Scored]] = {}
    for item in items:
        for at in np.flatnonzero(item.stray):
            strays.setdefault(item.cells.column.labels[at], []).append(item)
    if not strays:
        return []
    if rows := _rows_of_strays(items, table):
        found = f"{listed(strays, 3)} in its item columns"
        advice = "If it is a second header, a key or a total, delete it. If these are codes, add --omitted or --missing"
        return [f"Row {row} holds {found}. {advice} with them." for row in rows]

    lines = []
    for code, holders in list(strays.items())[:_SHOWN_CODES]:
        column = holders[0].cells.column
        where = table.where(column.codes == column.labels.index(code), column)
        meaning = f' (labelled "{column.meanings[code]}")' if code in column.meanings else ""
        others = f", and so do {len(holders) - 1} more columns" if len(holders) > 1 else ""
        lines.append(f'Column "{column.name}" holds "{code}"{meaning} {where}{others}.')
    if len(strays) > _SHOWN_CODES:
        lines.append(f"There are {len(strays) - _SHOWN_CODES:,} more such codes.")
    holders = [item for item in items if item.stray.any()]
    return ["\n    ".join(lines + _stray_advice(sorted(strays), holders, layout, coding))]


def _rows_of_strays(items: Sequence[Scored], table: Table) -> list[int]:
    """The rows that hold all the strays, if they are few and hold little else."""
    in_row = sum((item.stray[item.cells.column.codes] for item in items), np.zeros(len(table.rows), np.int32))
    rows = np.flatnonzero(in_row)
    is_no_person = len(rows) <= 3 and (in_row[rows] > max(len(items) / 2, 1)).all() and len(table.rows) > 20
    return table.rows[rows].tolist() if is_no_person else []


def _stray_advice(codes: list[str], holders: list[Scored], layout: Layout, coding: Coding) -> list[str]:
    if any(code.startswith("#") for code in codes):
        return ["That is a spreadsheet's error. Mend the formula, or empty the cell."]
    if all(item.key is not None for item in holders):
        return ["That is none of the options.", *code_advice(codes[:_MOST_CODES], layout, coding)]
    if all(item.cells.ranks for item in holders):
        keep = "If it is an answer, list all the answers in --levels, from the lowest score up."
        strays = sum(item.cells.column.counts[item.stray].sum() for item in holders)
        are_answers = strays > _MOST_UNANSWERED * len(holders) * len(holders[0].cells.column.codes)
        return [keep] if are_answers or len(codes) > _MOST_CODES else [keep, *code_advice(codes, layout, coding)]

    numbers = numbers_of(codes, decimal_comma=True)
    if any(any(map(str.isdigit, code)) for code, number in zip(codes, numbers, strict=True) if np.isnan(number)):
        return ["Write each score as a plain number, such as 2 or -1. For no answer, use --omitted or --missing."]
    if (numbers % 1 > 0).any():
        return ["Multiply partial scores until they are whole: 0, 0.25, 1 becomes 0, 1, 4."]
    if _are_two_digit(numbers):
        return [
            "These look like two-digit codes, in which the first digit gives the score: 20 to 29 are 2, 10 to 19 are "
            "1, and 70 to 79 are 0. Recode them so, or leave the columns out with --exclude."
        ]
    if len(codes) > _MOST_CODES:
        return ["Score the answers first, or leave these columns out with --exclude."]
    lines = [f"Scores must be whole numbers from {coding.lowest} up, or empty."]
    used = sorted({value for item in holders for value in item.cells.values})
    could_be_scores = _adjoining(numbers, used, coding)
    if could_be_scores.any():
        scores = [value for value in used if value not in numbers[~could_be_scores]]
        if scores[0] < coding.lowest:
            lines.append(f"If these are scores, add {option_text('--levels', map(text_of, scores))}")
        else:
            lines.append(f"If the scores run up to {scores[-1]:.0f}, add --max-score {scores[-1]:.0f}")
        # A mix would have the user discard the scores along with the codes.
        codes = np.array(codes)[~could_be_scores].tolist() or codes
    return lines + code_advice(codes, layout, coding)


def _are_two_digit(numbers: np.ndarray) -> bool:
    """Whether these are the diagnostic codes of TIMSS and PISA."""
    return len(numbers) > 1 and bool(((numbers >= 10) & (numbers < 30)).any() and (numbers >= 10).all())


def _adjoining(numbers: np.ndarray, used: list[float], coding: Coding) -> np.ndarray:
    """Which strays could be scores: the low ones, and those that continue the scale with no wide gap."""
    highest = float(USUAL_TOP)
    for value in used:
        below = max((other for other in used if other < value), default=coding.lowest)
        if value <= MAX_SCORE and below <= highest and (value - below <= 2 or value == MAX_SCORE):
            highest = max(highest, value)
    return (numbers >= coding.lowest - 1) & (numbers <= highest)


def code_advice(codes: list[str], layout: Layout, coding: Coding) -> list[str]:
    omitted = option_text("--omitted", [*entries(layout.omitted), *codes])
    missing = option_text("--missing", [*entries(layout.missing), *codes])
    return [
        f"For an answer left out, to be scored {'wrong' if coding.highest is None else 'lowest'}, add {omitted}",
        f"For an item that was not administered, or an answer that is not known, add {missing}",
    ]


def order_problems(answers: Answers, table: Table, layout: Layout, coding: Coding) -> list[str]:
    """The problem of a code that is read as a score, though those who have it are out of order on the other items."""
    several = [at for at, item in enumerate(answers.items) if item.top > 1 and not item.cells.column.full_marks]
    if layout.max_score is not None or not several:
        return []
    is_one_scale = coding.highest is not None or all(answers.items[at].cells.ranks for at in several)
    doubts = _disordered_on_scale(answers, several) if is_one_scale else _disordered_in_items(answers, several)
    if not doubts:
        return []
    item, score = doubts[0]
    code, column = item.code_of(score), item.cells.column
    others = f", as in {len(doubts) - 1} more columns" if len(doubts) > 1 else ""
    highest = min(int(np.ceil(max(answers.items[at].points[-1] for at in several))), MAX_SCORE)
    lines = [
        f'Column "{item.name}" holds "{code}" {table.where(item.scores() == score, column)}{others}. It does not act '
        "as a score: it is very rare, or those who have it are out of order on the rest of the test.",
        f"If it is a score, add --max-score {highest}",
    ]
    if item.cells.ranks:
        lines.insert(1, "Check that --levels runs from the lowest score up, and holds only answers.")
    is_an_end = score in (0, item.top, len(item.points) - 1)
    return ["\n    ".join(lines + code_advice([code], layout, coding) if is_an_end else lines)]


def _disordered_in_items(answers: Answers, several: list[int]) -> list[tuple[Scored, int]]:
    """0, 1 and 2 may be partial credit. Or the 2, or the 0, may be a slip of the hand or a code for no answer."""
    tops, bottoms = [], []
    for at in several:
        item, (scores, rest) = answers.items[at], answers.with_rest(at)
        people = np.bincount(scores)
        if np.count_nonzero(people) < 2:
            continue
        steps = np.diff(np.bincount(scores, rest)[people > 0] / people[people > 0])
        errors = np.sqrt(1 / people[people > 0][1:] + 1 / people[people > 0][:-1])
        # In an item that hardly rises at any step, a drop is chance.
        drops = (steps < 0) & (steps + 2 * np.hypot(errors, errors[steps.argmax()]) < max(steps.max(), 0))
        if item.cells.column.counts[item.score == item.top].sum() < _RARE or drops[-1]:
            tops.append((item, item.top))
        if len(steps) > 1 and drops[0] and len(several) == len(answers.items):
            bottoms.append((item, 0))
    doubts = max(tops, bottoms, key=len)
    return doubts if len(doubts) >= len(several) / 2 else []


def _disordered_on_scale(answers: Answers, several: list[int]) -> list[tuple[Scored, int]]:
    """The items share a scale, so each step is judged over all of them. "Does not apply" often follows its top."""
    n_scores = max(len(answers.items[at].points) for at in several)
    weighted, weight = np.zeros(n_scores - 1), np.zeros(n_scores - 1)
    for at in several:
        item, (scores, rest) = answers.items[at], answers.with_rest(at)
        if item.is_reversed:
            scores, rest = len(item.points) - 1 - scores, -rest
        people = np.bincount(scores, minlength=n_scores)
        precision = people[1:] * people[:-1] / np.maximum(people[1:] + people[:-1], 1)
        weighted += precision * np.diff(np.bincount(scores, rest, n_scores) / np.maximum(people, 1))
        weight += precision
    if not weight.any():
        return []
    step, z = weighted / np.maximum(weight, 1e-9), weighted / np.sqrt(np.maximum(weight, 1e-9))
    drops = np.flatnonzero((z < -_OUT_OF_ORDER_Z) & (step < -_OUT_OF_ORDER_DROP * np.median(np.abs(step[weight > 0]))))
    if not len(drops):
        return []
    # A drop in the lower half is the fault of the code below it, and one in the upper half of the code above.
    score = int(drops[-1] + 1 if drops[-1] >= (n_scores - 1) // 2 else drops[0])
    items = [answers.items[at] for at in several]
    doubts = [(item, len(item.points) - 1 - score if item.is_reversed else score) for item in items]
    return [(item, own) for item, own in doubts if own >= 0 and (item.score == own).any()]
