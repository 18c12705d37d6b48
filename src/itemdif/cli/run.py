"""Run Monte Carlo studies through Snakemake. Options after -- go to Snakemake."""

import argparse
import json
import logging
import sys
from contextlib import chdir, nullcontext
from pathlib import Path

from itemdif.cli.progress import condensed_log
from itemdif.errors import InputError
from itemdif.study.config.yaml_file import read_yaml
from itemdif.study.planning.plan import Plan
from itemdif.study.project import project_of
from itemdif.study.project.upgrade import check_version
from itemdif.study.results.outputs import OUTDATED
from itemdif.study.scheduling import targets
from itemdif.study.scheduling.changes import what_changed
from itemdif.study.scheduling.method_errors import method_errors
from itemdif.study.scheduling.start import end_run
from itemdif.study.scheduling.studies import Studies


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("studies", nargs="*", metavar="STUDY", help="a name in config/studies/ or a YAML file (default: config.yaml's)")
    add("--cores", "-c", type=_cores, metavar="N", help="jobs at a time (default: all cores)")
    add("--replications", type=_count, metavar="R", help="replications in each cell, instead of the study's")
    add("--directory", "-d", type=Path, default=Path(), metavar="DIR", help="where results/ goes (default: here)")
    add("--profile", metavar="NAME", help="slurm, or the folder of any Snakemake profile")
    add("--dry-run", "-n", action="store_true", help="check the studies and count the jobs that would run")
    parser.set_defaults(snakemake=[])


def run(args: argparse.Namespace) -> int:
    directory = args.directory.absolute()
    project = project_of(directory)
    check_version(project)
    config = read_yaml(project / "config" / "config.yaml")
    if args.studies:
        config["studies"] = args.studies
    if args.replications:
        config["replications"] = args.replications
    studies = Studies(config, directory)
    studies.check()
    options = _options(args, project, [str(study.path) for study in studies.values()])
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--directory {args.directory} cannot be made: {error.strerror}.") from None
    with chdir(directory):
        forced = [path for plan in studies.values() for path in _announce(plan)]
    if forced:
        options += ["--forcerun", *map(str, forced)]

    reports = {study: directory / study.folder / "report.html" for study in studies.values()}
    verbose = args.dry_run or args.snakemake
    with nullcontext() if verbose else condensed_log(logging.getLogger("snakemake.logging"), local=not args.profile):
        succeeded = _snakemake([*options, f"--directory={directory}", *args.snakemake])
    if args.dry_run:
        return 0 if succeeded else 1
    with chdir(directory):
        raised = [errors for plan in studies.values() for errors in method_errors(plan)]
    for errors in raised:
        print(f"{'Error' if errors.are_common else 'Warning'}: {errors.message}", file=sys.stderr)
    for study, report in reports.items():
        if report.exists() and succeeded:
            print(f"Report: {report}")
        elif not report.exists() and not succeeded:
            print(_unfinished(study, report.parent), file=sys.stderr)
    return 0 if succeeded and not any(errors.are_common for errors in raised) else 1


def _options(args: argparse.Namespace, project: Path, studies: list[str]) -> list[str]:
    options = ["--config", f"studies={json.dumps(studies, ensure_ascii=False)}"]
    if args.replications:
        options.append(f"replications={args.replications}")
    options.append(f"--snakefile={project / 'Snakefile'}")
    if args.profile:
        named = project / "workflow" / "profiles" / args.profile
        options.append(f"--profile={named if named.is_dir() else args.profile}")
    if args.cores or not args.profile:
        # On a cluster, Snakemake's --cores is the size of each submission.
        options.append(f"--{'jobs' if args.profile else 'cores'}={args.cores or 'all'}")
    if args.dry_run:
        options += ["--quiet", "rules", "host", "--dry-run"]
    return options


def _announce(plan: Plan) -> list[Path]:
    """Say what the study is and why it reruns. Gives the files that Snakemake must be told to make again."""
    lines = [f"{plan.name}: {len(plan.cells):,} cells × {plan.replications_text} replications", what_changed(plan)]
    damaged = targets.damaged_files(plan)
    lines += [f"{path} is cut short, and will be made again." for path in damaged]
    print("\n".join(filter(None, lines)), flush=True)
    return damaged + targets.forced(plan)


def _snakemake(options: list[str]) -> bool:
    """In this process, so that whatever ends the command ends the run."""
    from snakemake.cli import args_to_api, parse_args
    from snakemake.exceptions import print_exception

    try:
        with chdir(Path.cwd()):  # Snakemake does not come back from --directory.
            parser, args = parse_args(options)
            if args.executor in (None, "local"):
                # The limit on submissions leaves a timer for each job, which goes on waking the scheduler.
                args.max_jobs_per_timespan = None
            return bool(args_to_api(args, parser))
    except SystemExit as end:
        return not end.code
    except Exception as error:
        print_exception(error)
        return False
    finally:
        end_run()


def _unfinished(study: Plan, folder: Path) -> str:
    old = f" Its earlier results are in {folder / OUTDATED}." if (folder / OUTDATED).exists() else ""
    return f"{study.name} is unfinished.{old} The same command resumes it."


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _cores(text: str) -> int | str:
    return text if text == "all" else _count(text)
