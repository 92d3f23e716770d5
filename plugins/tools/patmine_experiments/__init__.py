"""Runs grids of recipes, and reproduces stored results."""

import importlib
from typing import TYPE_CHECKING, Any

import patmine
from patmine_experiments.commands import Reproduce, RunExperiment

if TYPE_CHECKING:
    from patmine_experiments.config import shipped
    from patmine_experiments.experiment import Experiment, run_experiment
    from patmine_experiments.outcome import Outcome, load_experiment
    from patmine_experiments.reproduction import Reproduction, reproduce

__all__ = [
    "Experiment",
    "Outcome",
    "Reproduction",
    "load_experiment",
    "reproduce",
    "run_experiment",
    "shipped",
]


def __getattr__(name: str) -> Any:
    """Import `name` lazily, since every command loads this plugin and only two use it."""
    if name in __all__:
        for module in ("experiment", "reproduction", "config"):
            if attribute := getattr(importlib.import_module(f"{__name__}.{module}"), name, None):
                return attribute
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@patmine.hookimpl
def patmine_commands() -> list[type[patmine.Command]]:
    return [RunExperiment, Reproduce]
