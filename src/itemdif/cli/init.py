"""Make an editable copy of the workflow, its studies and the examples, or bring one up to date."""

import argparse
import shlex
from importlib.metadata import version
from pathlib import Path

from itemdif.study.project.upgrade import init, upgrade


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, metavar="DIR", help="the folder of the project")
    parser.add_argument(
        "--upgrade", action="store_true", help="update a project's workflow; its studies, edits and results stay"
    )


def run(args: argparse.Namespace) -> int:
    if args.upgrade:
        for note in upgrade(args.directory):
            print(note)
        print(f"The workflow in {args.directory} is now that of itemdif {version('itemdif')}.")
        return 0
    init(args.directory)
    print(f"The study files are in {args.directory / 'config' / 'studies'}. For a quick run:")
    print(f"  cd {shlex.quote(str(args.directory))} && itemdif run multigroup --replications 5")
    return 0
