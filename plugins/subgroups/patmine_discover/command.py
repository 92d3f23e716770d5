"""The `discover` command: the options of `patmine.discover` as flags."""

import argparse

from patmine import Command, Registry
from patmine.cli import (
    FlagOverride,
    add_output_arguments,
    add_set_argument,
    load_recipe_argument,
    parse_target_argument,
    write_recipe,
    write_result,
)
from patmine.runner import plan_discovery

_COLUMN_AND_VALUE = "COLUMN[=VALUE]"


class Discover(Command):
    """Find the subgroups that explain a target, with no recipe."""

    name = "discover"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("data", metavar="DATA", help="a CSV, Excel, Parquet, SQLite or other table")
        add(
            "--target",
            action="append",
            required=True,
            metavar=_COLUMN_AND_VALUE,
            help="what to explain; repeat it for several labels",
        )
        add("--direction", choices=["higher", "lower", "both"], help="by default higher")
        add("--treatment", metavar=_COLUMN_AND_VALUE, help="find who responds to this treatment")
        add("--control", metavar="VALUE", help="the arm to compare the treatment with")
        add("--compare", metavar=_COLUMN_AND_VALUE, help="explain the change to this later period")
        add("--prediction", metavar="COLUMN", help="find where this prediction of the target fails")
        add("--loss", help="of a prediction: error, false-positive, log-loss, absolute, ...")
        add(
            "--metric",
            action="append",
            dest="metrics",
            choices=["auc", "calibration"],
            help="also report this metric of a prediction",
        )
        add("--ignore", action="append", metavar="COLUMN", help="leave this column out")
        add("--require", action="append", metavar="COLUMN", help="every finding uses this column")
        add("--min-support", metavar="N", help="the fewest rows of a finding, or a share")
        add("--max-support", metavar="N", help="the most rows of a finding, or a share")
        add("--max-length", metavar="N", help="the most columns in a finding; by default 3")
        add("--one-sided", action="store_const", const=True, help="allow one bound per column")
        add("--top", metavar="K", help="the most findings; by default 10")
        add("--weights", metavar="COLUMN", help="a column with each row's weight")
        add("--table", metavar="NAME", help="the table of a SQLite or DuckDB file")
        add("--seconds", metavar="S", help="the time limit of the search")
        add("--seed", metavar="N", help="the seed of every random choice")
        add("--print-recipe", action="store_true", help="print the recipe, to edit")
        add_set_argument(parser)
        add_output_arguments(parser)
        parser.set_defaults(recipe="discover")

    def run(self, arguments: argparse.Namespace, registry: Registry) -> int:
        def split_value(text: str) -> tuple[object, object]:
            column, value = parse_target_argument(text, arguments, registry)
            return column.value, value.value

        first_target, value = split_value(arguments.target[0])
        questions = {
            "treatment": arguments.treatment and split_value(arguments.treatment),
            "compare": arguments.compare and split_value(arguments.compare),
            "prediction": arguments.prediction and (arguments.prediction, None),
        }
        arguments.recipe, settings = plan_discovery(
            [first_target, *arguments.target[1:]], questions, vars(arguments) | {"value": value}
        )
        flags = {"value": "--target", "metrics": "--metric"}
        overrides = [
            FlagOverride(key, setting, flags.get(name, f"--{name.replace('_', '-')}"))
            for key, setting, name in settings
        ]
        loaded = load_recipe_argument(arguments, registry, overrides)
        if arguments.print_recipe:
            return write_recipe(loaded, arguments.output)
        return write_result(loaded, arguments, registry)
