"""Summarize and render a study's stored results again. It needs no study file, and simulates nothing."""

import argparse
import os
from pathlib import Path

from itemdif.errors import InputError
from itemdif.report.study import write_report
from itemdif.study.results.lock import holding
from itemdif.study.results.outputs import DESCRIPTION, lost_a_file
from itemdif.study.results.study import Study
from itemdif.study.stored.load import load_results, require_raw_files
from itemdif.study.summaries.summarize import summarize
from itemdif.study.training import steps


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a study's results, such as results/multigroup")


def run(args: argparse.Namespace) -> int:
    results = load_results(args.folder)
    study = results.study
    if not os.access(study.folder, os.W_OK):
        raise InputError(f"You may not write to {study.folder}. Copy it, and report the copy.")
    print(f"{study.name}: {len(study.cells):,} cells, simulated by itemdif {' and '.join(results.versions)}")
    with holding(study.folder):
        if study.methods:
            _summarize(study)
        if study.settings.magnitude:
            _score_if_needed(study)
        if not (study.folder / DESCRIPTION).exists():
            study.save()
        write_report(study)
    print(f"Report: {(study.folder / 'report.html').absolute()}")
    return 0


def _summarize(study: Study) -> None:
    if study.missing_files() and (study.folder / "failures.csv").exists():
        print("Raw files are missing, so the stored tables are used as they are.")
        return
    require_raw_files(study)
    if not study.rules_known:
        print("The folder does not record its decision rules, so its stored rates are used as they are.")
    summarize(study)


def _score_if_needed(study: Study) -> None:
    """A stored model is never trained again, as the trees of another XGBoost would differ."""
    if (study.folder / "models.csv").exists() and not lost_a_file(study.folder, "score"):
        return
    require_raw_files(study)
    if not (study.folder / "model" / "card.json").exists():
        steps.train(study)
    steps.score(study)
