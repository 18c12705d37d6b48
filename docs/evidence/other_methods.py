"""Prints the table of levels in docs/methods.md: `python docs/evidence/other_methods.py [DATA SETS]`."""

import sys
import time

import numpy as np

import itemdif
from itemdif.detect.analysis import Analysis
from itemdif.detect.decide import decide
from itemdif.detect.rule import Rule
from itemdif.detectors import find_detector

GAP = {"sizes": [500, 500], "means": [0, -0.5]}
DESIGNS = {
    "1PL": GAP | {"model": "1PL"},
    "2PL": GAP,
    "3PL": GAP | {"model": "3PL"},
    "Graded": GAP | {"model": "graded", "categories": 5},
    "2PL, 4 groups": {"sizes": [500] * 4, "means": [0, -0.5, 0.3, -0.2]},
    "2PL, power": GAP | {"dif_items": 4, "dif_size": 0.5},
}
OF_GROUPS = {"by_group": True, "adjust": "groups"}
TESTS = {
    "`lrt`": ("lrt", None),
    "`raju`, signed": ("raju", Rule("uniform", **OF_GROUPS)),
    "`raju`, unsigned": ("raju", None),
    "`robust`, intercept": ("robust", None),
    "`robust`, both": ("robust", Rule("any", **OF_GROUPS)),
    "`lasso`": ("lasso", None),
    "`sibtest`": ("sibtest", None),
    "`sibtest`, crossing": ("sibtest", Rule("any", **OF_GROUPS)),
    "`mh`": ("mh", None),
    "`logistic`": ("logistic", None),
}
DETECTORS = {method: find_detector(method) for method, _ in TESTS.values()}


def shares_flagged(design, seed, seconds):
    """For each test, the share of the items with DIF, or else of all, that it flags, and its share of failed rows."""
    responses, truth = itemdif.simulate("standard", seed=seed, **design)
    has_dif = truth.has_dif.any()
    analysis = Analysis(responses, anchors="iterative" if has_dif else "none")
    analysis.shared_fit()
    results, shares = {}, []
    for method, detector in DETECTORS.items():
        start = time.process_time()
        results[method] = analysis.run(detector)
        seconds[method] += time.process_time() - start
    for method, rule in TESTS.values():
        rows, flagged = results[method], np.zeros(responses.n_items, bool)
        decision = decide(rule or DETECTORS[method].rule, rows.columns(), responses.n_groups)
        flagged[rows.item[decision.flagged]] = True
        failed = (rows.status[decision.deciding] == "failed").mean() if decision.deciding.any() else 1
        shares.append((flagged[truth.has_dif if has_dif else slice(None)].mean(), failed))
    return shares


def main(n_data_sets):
    cells = {test: [] for test in TESTS}
    for name, design in DESIGNS.items():
        seconds = dict.fromkeys(DETECTORS, 0.0)
        shares, failed = np.transpose([shares_flagged(design, 2000 + seed, seconds) for seed in range(n_data_sets)])
        for test, share, lost in zip(TESTS, shares, failed.mean(axis=1), strict=True):
            error = share.std(ddof=1) / np.sqrt(n_data_sets)
            text = f"{share.mean():.3f} ({error:.3f})".replace("0.", ".")
            cells[test].append("–" if lost == 1 else text + (f", {lost:.2%} failed" if lost else ""))
        each = {method: round(1000 * total / n_data_sets, 1) for method, total in seconds.items()}
        print(name, "CPU ms:", each, file=sys.stderr)
    print("| Test |", " | ".join(DESIGNS), "|\n|---|" + "--:|" * len(DESIGNS))
    for test, row in cells.items():
        print(f"| {test} |", " | ".join(row), "|")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
