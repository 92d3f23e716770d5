"""The command line, and the helpers with which a plugin's command runs a recipe."""

from patmine.cli.arguments import (
    FlagOverride,
    add_output_arguments,
    add_set_argument,
    load_recipe_argument,
    parse_target_argument,
    write_recipe,
    write_result,
)
from patmine.cli.dispatch import main

__all__ = [
    "FlagOverride",
    "add_output_arguments",
    "add_set_argument",
    "load_recipe_argument",
    "main",
    "parse_target_argument",
    "write_recipe",
    "write_result",
]
