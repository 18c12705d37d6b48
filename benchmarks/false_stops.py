"""How often reading stops a sound test of one trait, and how often it stops a faulty one.

`python benchmarks/false_stops.py [FILES [SEED]]` gives the figures in docs/analyze.md. The thresholds in
`itemdif.reading` were chosen on seed 1, and the figures are from seed 2.
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import expit

from itemdif.errors import InputError
from itemdif.reading.layout import Layout
from itemdif.reading.not_reached import not_reached
from itemdif.reading.sample import read_responses

STOPS = {
    "several traits": "different things",
    "unscored options": "act as the options",
    "reversed items": "fall as those",
    "no common trait": "nothing in common",
}
SOUND = ("exam", "weak exam", "easy to hard", "partial credit", "booklets", "adaptive", "passages", "rating scale")
SOUND += ("DIF at the end",)
FAULTY = {"two traits": "several traits", "options": "unscored options", "reversed": "reversed items"}
FAULTY |= {"coin flips": "no common trait", "out of time": "not reached"}


def people(rng):
    """200 to 3,000 people in 2 to 4 groups of unequal size and ability. In half of the files ability is skewed."""
    count, n_groups = int(np.exp(rng.uniform(np.log(200), np.log(3000)))), rng.integers(2, 5)
    group = rng.choice(n_groups, count, p=0.6 * rng.dirichlet(np.ones(n_groups)) + 0.4 / n_groups)
    theta = rng.normal(size=count)
    if rng.random() < 0.5:
        theta = rng.choice([-1, 1]) * (rng.gamma(3, size=count) - 3) / np.sqrt(3)
    return group, theta * rng.uniform(0.8, 1.2, n_groups)[group] + rng.uniform(-0.75, 0.75, n_groups)[group]


def simulate(kind, rng):
    """One file. Up to 30% of its items have DIF of 0.3 to 1, and up to 15% hardly discriminate."""
    group, theta = people(rng)
    count, n_items = len(group), rng.integers(10, 61)
    a = rng.lognormal(-0.4 if kind == "weak exam" else 0.2, 0.35, n_items)
    a = np.where(rng.random(n_items) < rng.uniform(0, 0.15), rng.uniform(0, 0.3, n_items), a)
    b = np.sort(rng.uniform(-2.5, 2.5, n_items)) if kind == "easy to hard" else rng.normal(0, 1, n_items)
    shifts = rng.uniform(0.3, 1, n_items) * (rng.random(n_items) < rng.uniform(0, 0.3))
    ability = theta[:, None] - shifts * (group[:, None] == rng.integers(0, group.max() + 1, n_items))
    if kind == "DIF at the end":
        ability[group == group[0], -max(n_items // 4, 3) :] -= 0.8
    if kind == "passages":
        size = rng.integers(4, 11)
        passage = np.arange(n_items) // size
        ability += rng.normal(0, np.sqrt(rng.uniform(0.1, 0.5)), (count, passage.max() + 1))[:, passage]
    if kind == "two traits":
        other = 0.2 * theta + rng.normal(0, np.sqrt(1 - 0.2**2), count)
        ability[:, n_items // 2 :] = other[:, None]
    if kind == "coin flips":
        ability = rng.normal(size=ability.shape)

    if kind in ("rating scale", "reversed") or (kind == "two traits" and rng.random() < 0.5):
        scores = ratings(1.3 * a * (ability - b / 2), rng)
    else:
        guessing = rng.choice([0, 0.2, 0.25])
        scores = 1.0 * (rng.random(ability.shape) < guessing + (1 - guessing) * expit(a * (ability - b)))
    scores = with_design(kind, scores, a * (ability - b), b, theta, group, rng)
    frame = pd.DataFrame(scores, columns=[f"q{number}" for number in range(1, n_items + 1)])
    return frame.assign(group=group)


def ratings(logit, rng):
    """Graded answers from 1 up to between 4 and 7, in some files mostly at one end."""
    steps = np.linspace(-2.5, 2.5, rng.integers(3, 7)) + rng.uniform(-2, 2)
    return 1.0 + np.searchsorted(steps, logit + rng.logistic(size=logit.shape))


def with_design(kind, scores, logit, b, theta, group, rng):
    count, n_items = scores.shape
    if kind == "partial credit":
        items = rng.random(n_items) < rng.uniform(0.1, 1)
        steps = np.linspace(-1, 1, rng.integers(2, 5))
        scores[:, items] = np.searchsorted(steps, logit + rng.logistic(size=logit.shape))[:, items]
    elif kind == "booklets":
        n_blocks = rng.integers(3, max(n_items // 6, 3) + 1)
        block, booklet = np.arange(n_items) * n_blocks // n_items, rng.integers(0, n_blocks, (count, 1))
        scores[(block - booklet) % n_blocks > 1] = np.nan
    elif kind == "adaptive":
        scores[~adaptive_choice(scores, b)] = np.nan
    elif kind == "options":
        n_options = rng.integers(4, 6)
        wrong = rng.integers(1, n_options, scores.shape)
        scores = 1.0 + (rng.integers(0, n_options, n_items) + np.where(scores == 1, 0, wrong)) % n_options
    elif kind == "reversed":
        items = rng.choice(n_items, rng.integers(2, n_items // 2 + 1), replace=False)
        scores[:, items] = scores.max() + 1 - scores[:, items]
    elif kind == "out of time":
        is_late = (group == group[0]) & (rng.random(count) < 0.3)
        scores[is_late, -max(n_items // 4, 3) :] = 0
    return np.where(rng.random(scores.shape) < rng.choice([0, 0.02]), np.nan, scores)


def adaptive_choice(scores, b):
    """Each person gets half of the items: always the free one nearest to an estimate that follows the answers."""
    given, estimate = np.zeros(scores.shape, bool), np.zeros(len(scores))
    everyone = np.arange(len(scores))
    for step in range(scores.shape[1] // 2):
        item = np.where(given, np.inf, np.abs(b - estimate[:, None])).argmin(axis=1)
        given[everyone, item] = True
        estimate += (scores[everyone, item] - expit(estimate - b[item])) / (1 + step / 4)
    return given


def outcome(frame):
    try:
        responses, _ = read_responses(frame, Layout(group="group"))
    except InputError as stop:
        return next((name for name, words in STOPS.items() if words in str(stop)), "another question")
    return "not reached" if not_reached(responses) else "read"


def rate(count, files):
    share = count / files
    return f"{share:.2%} ({np.sqrt(share * (1 - share) / files):.2%})"


def main(files=1000, seed=2):
    kinds = [*SOUND, *FAULTY]
    found = {
        kind: Counter(outcome(simulate(kind, np.random.default_rng([seed, at, n]))) for n in range(files))
        for at, kind in enumerate(kinds)
    }
    found["all"] = sum((found[kind] for kind in SOUND), Counter())
    columns = [*STOPS, "another question", "not reached"]
    print(f"| Sound test | Any of the four (SE) | {' | '.join(columns)} |\n|---|--:|{'--:|' * len(columns)}")
    for kind in (*SOUND, "all"):
        counts = found[kind]
        any_stop = rate(sum(counts[name] for name in STOPS), counts.total())
        print(f"| {kind} | {any_stop} | {' | '.join(str(counts[name]) for name in columns)} |")
    print("\n| Fault | Named rightly (SE) | Another stop | Read with no word |\n|---|--:|--:|--:|")
    for kind, right in FAULTY.items():
        counts = found[kind]
        print(
            f"| {kind} | {rate(counts[right], files)} | {files - counts[right] - counts['read']} | {counts['read']} |"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
