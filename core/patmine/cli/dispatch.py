"""Builds the argument parser from the commands, and runs the selected one."""

import argparse
import atexit
import functools
import gc
from collections.abc import Sequence
from importlib import metadata
from typing import NoReturn

from patmine.cli.commands import COMMAND_CLASSES
from patmine.cli.console import EXIT_INPUT_ERROR, run_command
from patmine.common.errors import InputError
from patmine.common.logs import logger
from patmine.hooks.component import get_help_text
from patmine.hooks.registry import Registry


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


class _VersionAction(argparse.Action):
    """Reads the package's metadata only if the option is given."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(f"patmine {metadata.version('patmine')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, by default the process's, and return the exit status."""

    def run_selected_command() -> int:
        registry = Registry()
        arguments = _build_parser(registry).parse_args(argv)
        return int(arguments.action(arguments, registry))

    if argv is None:  # Not embedded, so avoid repeated collections over the imported modules.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    return run_command(run_selected_command)


def _build_parser(registry: Registry) -> argparse.ArgumentParser:
    parser = _Parser(prog="patmine", description="Mine patterns by running a recipe.")
    parser.add_argument("--version", action=_VersionAction, nargs=0, help="print the version")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for cls in (*COMMAND_CLASSES, *(entry.value for entry in registry.get_entries("command"))):
        if cls.name in subparsers.choices:  # Running it reports the name conflict.
            continue
        summary = get_help_text(cls).rstrip(".").replace("%", "%%")
        subparser = subparsers.add_parser(cls.name, help=summary[:1].lower() + summary[1:])
        try:
            cls().add_arguments(subparser)
        except Exception as error:  # One plugin must not disable the other commands.
            logger.warning("command %r is broken: %r", cls.name, error)
            subparser.set_defaults(action=lambda *_: EXIT_INPUT_ERROR)
        else:
            subparser.set_defaults(action=functools.partial(_run_by_name, cls.name))
    return parser


def _run_by_name(name: str, arguments: argparse.Namespace, registry: Registry) -> int:
    built_in = {cls.name: cls for cls in COMMAND_CLASSES}
    cls = built_in.get(name) or registry.find("command", name)
    return cls().run(arguments, registry)
