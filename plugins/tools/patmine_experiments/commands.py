"""`patmine experiment` and `patmine reproduce`."""

import argparse
import contextlib
import json
import sys

from patmine import Command, Registry
from patmine.common import logger

EXIT_RUN_FAILED, EXIT_DIFFERS, EXIT_NOT_REPEATABLE = 1, 1, 3


def _add_override_argument(parser: argparse.ArgumentParser) -> None:
    help_text = "override one recipe key, such as budget.seconds=5; may be repeated"
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=help_text)


class RunExperiment(Command):
    """Run a grid of recipes, options, datasets and seeds."""

    name = "experiment"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_argument = parser.add_argument
        add_argument("file", metavar="FILE", help="a path, or a shipped experiment's name")
        add_argument(
            "--output", metavar="DIR", help="the output directory; by default NAME-results"
        )
        add_argument("--data-dir", metavar="DIR", help="the base of the datasets' relative paths")
        add_argument("--quick", action="store_true", help="apply the file's 'quick:' section")
        add_argument(
            "--only",
            action="append",
            default=[],
            metavar="NAME",
            help="only this dataset or variant; may be repeated",
        )
        _add_override_argument(parser)
        add_argument(
            "--workers", metavar="N|ADDRESS", help="concurrent runs, or a Dask scheduler's address"
        )
        add_argument(
            "--dry-run", action="store_true", help="check the grid and its data, and run nothing"
        )

    def run(self, arguments: argparse.Namespace, registry: Registry) -> int:
        from patmine_experiments.experiment import Experiment
        from patmine_experiments.summary import format_summary

        experiment = Experiment(
            arguments.file,
            arguments.output,
            quick=arguments.quick,
            data_dir=arguments.data_dir,
            overrides=arguments.set,
            only=arguments.only,
            workers=arguments.workers,
            plugins=registry,
        )
        if arguments.dry_run:
            sys.stdout.buffer.write(f"{experiment}\n".encode(errors="replace"))
            return 0
        try:
            outcome = experiment.run(progress=True)
        except KeyboardInterrupt:
            logger.warning("interrupted; the same command resumes")
            raise
        sys.stdout.buffer.write(format_summary(outcome).encode(errors="replace"))
        return EXIT_RUN_FAILED if outcome.failed else 0


class Reproduce(Command):
    """Run a stored result again, and report whether it matches."""

    name = "reproduce"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_argument = parser.add_argument
        add_argument(
            "result", metavar="RESULT", help="a file from --format json, or an experiment's run"
        )
        add_argument("--data", metavar="PATH", help="the data, if it has moved or was a frame")
        _add_override_argument(parser)
        add_argument("--format", choices=["table", "json"], default="table")

    def run(self, arguments: argparse.Namespace, registry: Registry) -> int:
        from patmine_experiments.reproduction import reproduce

        with contextlib.redirect_stdout(sys.stderr):
            reproduction = reproduce(
                arguments.result,
                arguments.data,
                overrides=arguments.set,
                plugins=registry,
                progress=True,
            )
        text = (
            json.dumps(reproduction.to_dict(), indent=1)
            if arguments.format == "json"
            else str(reproduction)
        )
        sys.stdout.buffer.write(f"{text}\n".encode(errors="replace"))
        return {"matches": 0, "differs": EXIT_DIFFERS, "not repeatable": EXIT_NOT_REPEATABLE}[
            reproduction.verdict
        ]
