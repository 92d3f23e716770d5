"""The arguments that commands share, and the steps from them to a recipe and its output."""

import argparse
import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from patmine.cli.console import EXIT_INPUT_ERROR, EXIT_INTERRUPTED, EXIT_SUCCESS
from patmine.cli.output import list_input_paths, open_output, write_run
from patmine.common.errors import InputError
from patmine.data.dataset import match_column
from patmine.hooks.registry import Registry
from patmine.recipe.loading import LoadedRecipe, load_recipe
from patmine.recipe.nodes import build_node
from patmine.runner.reading import read_column_names


class FlagOverride(NamedTuple):
    """A recipe `key` that the option `flag` sets. A `value` of None leaves the key unchanged."""

    key: str
    value: object
    flag: str


def add_set_argument(parser: argparse.ArgumentParser) -> None:
    """Add `--set`, which `load_recipe_argument` reads."""
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override one key, such as target.column=churn; may be repeated",
    )


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    """Add `--format`, `--output` and `--count`, which `write_result` reads."""
    parser.add_argument(
        "--format", help="table, json, csv, svg, ...; by default, from --output's suffix"
    )
    parser.add_argument("--output", type=Path, metavar="PATH", help="write here, not to stdout")
    parser.add_argument("--count", action="store_true", help="write only the pattern count")


def load_recipe_argument(
    arguments: argparse.Namespace, registry: Registry, overrides: Sequence[FlagOverride] = ()
) -> LoadedRecipe:
    """Load `arguments.recipe` for `arguments.data`. `--set` takes precedence over `overrides`."""
    nodes = [(key, build_node(value, flag)) for key, value, flag in overrides if value is not None]
    return load_recipe(arguments.recipe, arguments.data, nodes + arguments.set, registry)


def parse_target_argument(
    text: str, arguments: argparse.Namespace, registry: Registry
) -> list[FlagOverride]:
    """Split `text`, a COLUMN[=VALUE], at the first `=` that follows a column name of the data.

    If no prefix is a column name, split it at the first `=`; the run then reports the error.
    """
    split_offsets = [index for index, character in enumerate(f"{text}=") if character == "="]
    names: Sequence[str] = ()
    if len(split_offsets) > 1:
        with contextlib.suppress(InputError):
            recipe = load_recipe_argument(arguments, registry).recipe
            path = recipe.data.path
            if path and (path.is_file() or path.is_dir()):  # A pipe can be read only once.
                names = read_column_names(recipe, registry)
    offset = next(
        (offset for offset in split_offsets if _is_column_name(text[:offset], names)),
        split_offsets[0],
    )
    value = text[offset + 1 :] if offset < len(text) else None
    return [
        FlagOverride("target.column", text[:offset], "--target"),
        FlagOverride("target.value", value, "--target"),
    ]


def _is_column_name(name: str, names: Sequence[str]) -> bool:
    with contextlib.suppress(InputError):
        return bool(match_column(name, names))
    return False


def write_result(loaded: LoadedRecipe, arguments: argparse.Namespace, registry: Registry) -> int:
    """Run `loaded`, write its result as `arguments` specify, and return the exit status."""
    run = write_run(loaded, registry, arguments.format, arguments.output, count=arguments.count)
    if "failure" in run.stats:
        return EXIT_INPUT_ERROR
    return EXIT_INTERRUPTED if run.stopped == "interrupt" else EXIT_SUCCESS


def write_recipe(loaded: LoadedRecipe, output: Path | None) -> int:
    """Write `loaded` as YAML to `output`, or to standard output, and return the exit status."""
    text = yaml.safe_dump(loaded.recipe.to_dict(), sort_keys=False, default_flow_style=None)
    with open_output(output, list_input_paths(loaded)) as file:
        file.write(text.encode())
    return EXIT_SUCCESS
