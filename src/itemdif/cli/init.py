"""Make an editable copy of the workflow, its studies and the examples."""

import argparse
import shlex
from pathlib import Path

from itemdif.study.project import init


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, metavar="DIR", help="the folder of the new project")


def run(args: argparse.Namespace) -> int:
    init(args.directory)
    print(f"The study files are in {args.directory / 'config' / 'studies'}. For a quick run:")
    print(f"  cd {shlex.quote(str(args.directory))} && itemdif run multigroup --replications 5")
    return 0
