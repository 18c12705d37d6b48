"""The `itemdif` command. Each subcommand is a module with `configure(parser)` and `run(args)`, imported on use."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from itemdif.errors import InputError

_COMMANDS = {
    "analyze": "test the items of a response file for DIF, and write a report",
    "plan": "write a power study from a response file",
    "run": "run Monte Carlo studies",
    "report": "summarize and render a study's stored results again",
    "replay": "write one data set of a study as a CSV file",
    "init": "make an editable copy of the workflow and its studies, or upgrade one",
    "schema": "print the JSON Schema of study files",
}


def main(argv: Sequence[str] | None = None) -> int:
    """The exit status: 0 when done, 2 for bad input, and 1 for anything else."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="itemdif", description="Differential item functioning.")
    parser.add_argument("--version", action="version", version=f"itemdif {version('itemdif')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parsers = {name: commands.add_parser(name, help=summary) for name, summary in _COMMANDS.items()}
    if not words or words[0] not in parsers:
        parser.parse_args(words or ["--help"])
        parser.error("the command comes first")
    name, *words = words
    command = import_module(f"{__name__}.{name}")
    parsers[name].description = command.__doc__
    command.configure(parsers[name])
    args = argparse.Namespace()
    if name == "run" and "--" in words:
        words, args.snakemake = words[: words.index("--")], words[words.index("--") + 1 :]
    try:
        status: int = command.run(parsers[name].parse_intermixed_args(words, args))
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 1
    return status
