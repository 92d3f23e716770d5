"""The plugin core: components and their options, the hooks, and the registry."""

from patmine.hooks.abilities import find_unmet_needs, get_needed_abilities
from patmine.hooks.catalogue import REQUIRED, OptionSpec, get_option_specs
from patmine.hooks.component import get_help_text
from patmine.hooks.display import (
    Display,
    DisplayContext,
    EstimateDisplay,
    FieldDisplay,
    FindingText,
    SignificanceDisplay,
)
from patmine.hooks.hookspecs import get_hook_specs
from patmine.hooks.registry import BUILT_IN_COMMANDS, HOOK_KINDS

__all__ = [
    "BUILT_IN_COMMANDS",
    "HOOK_KINDS",
    "REQUIRED",
    "Display",
    "DisplayContext",
    "EstimateDisplay",
    "FieldDisplay",
    "FindingText",
    "OptionSpec",
    "SignificanceDisplay",
    "find_unmet_needs",
    "get_help_text",
    "get_hook_specs",
    "get_needed_abilities",
    "get_option_specs",
]
