"""The built-in commands."""

import argparse
import json
import shutil
import sys

from patmine.cli.arguments import (
    FlagOverride,
    add_output_arguments,
    add_set_argument,
    load_recipe_argument,
    parse_target_argument,
    write_recipe,
    write_result,
)
from patmine.cli.console import EXIT_SUCCESS
from patmine.cli.new_rows import ApplyCommand, EvaluateCommand
from patmine.hooks.catalogue import catalogue, iter_catalogue_lines
from patmine.hooks.command import Command
from patmine.hooks.registry import Registry
from patmine.recipe.loading import LoadedRecipe
from patmine.runner.describe import DEFAULT_RECIPE, build_overview


class RunCommand(Command):
    """Run a recipe and print its patterns."""

    name = "run"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_recipe_arguments(parser)
        add_output_arguments(parser)

    def run(self, arguments: argparse.Namespace, registry: Registry) -> int:
        return write_result(_load_with_flags(arguments, registry), arguments, registry)


class CheckCommand(Command):
    """Check a recipe and print it with its defaults."""

    name = "check"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_recipe_arguments(parser)

    def run(self, arguments: argparse.Namespace, registry: Registry) -> int:
        return write_recipe(_load_with_flags(arguments, registry), None)


class DescribeCommand(Command):
    """Show how each column of a file is read."""

    name = "describe"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("data", metavar="FILE")
        parser.add_argument(
            "--target", metavar="COLUMN[=VALUE]", help="also detect columns that leak it"
        )
        parser.add_argument("--recipe", default=DEFAULT_RECIPE, help="read as this recipe would")
        add_set_argument(parser)
        _add_format_argument(parser)

    def run(self, arguments: argparse.Namespace, registry: Registry) -> int:
        target = arguments.target
        overrides = parse_target_argument(target, arguments, registry) if target else []
        loaded = load_recipe_argument(arguments, registry, overrides)
        overview = build_overview(loaded, registry, detect_rows=arguments.recipe == DEFAULT_RECIPE)
        width = shutil.get_terminal_size().columns
        text = overview.to_json() if arguments.format == "json" else overview.to_text(width)
        sys.stdout.buffer.write(f"{text}\n".encode())
        return EXIT_SUCCESS


class PluginsCommand(Command):
    """List plugins, components and their options."""

    name = "plugins"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "names", nargs="*", metavar="NAME", help="only this kind, component, plugin or package"
        )
        _add_format_argument(parser)

    def run(self, arguments: argparse.Namespace, registry: Registry) -> int:
        installed = catalogue(registry, arguments.names)
        is_json = arguments.format == "json"
        print(
            json.dumps(installed, indent=1)
            if is_json
            else "\n".join(iter_catalogue_lines(installed))
        )
        return EXIT_SUCCESS


COMMAND_CLASSES: tuple[type[Command], ...] = (
    RunCommand,
    CheckCommand,
    DescribeCommand,
    EvaluateCommand,
    ApplyCommand,
    PluginsCommand,
)


def _load_with_flags(arguments: argparse.Namespace, registry: Registry) -> LoadedRecipe:
    target = arguments.target
    overrides = [
        *(parse_target_argument(target, arguments, registry) if target else []),
        FlagOverride("data.ignore", arguments.ignore, "--ignore"),
        FlagOverride("constraints.min_support", arguments.min_support, "--min-support"),
    ]
    return load_recipe_argument(arguments, registry, overrides)


def _add_recipe_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE", help="a path, or a shipped recipe's name")
    parser.add_argument("--data", metavar="PATH", help="mine this file, not the recipe's")
    parser.add_argument("--target", metavar="COLUMN[=VALUE]", help="what the patterns explain")
    parser.add_argument("--ignore", action="append", metavar="COLUMN", help="leave this column out")
    parser.add_argument(
        "--min-support", metavar="N", help="the fewest rows, or a share such as 5%%"
    )
    add_set_argument(parser)


def _add_format_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=["table", "json"], default="table")
