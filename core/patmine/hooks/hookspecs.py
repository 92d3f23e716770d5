"""The hooks that a plugin implements. They only register: none is called during a search."""

from collections.abc import Callable, Iterable
from pathlib import Path

import pluggy

from patmine.hooks.component import Component

hookspec = pluggy.HookspecMarker("patmine")
hookimpl = pluggy.HookimplMarker("patmine")


def get_hook_specs() -> dict[str, Callable[[], object]]:
    """Return the hook specifications of this module, by name."""
    return {name: spec for name, spec in globals().items() if name.startswith("patmine_")}


@hookspec
def patmine_readers() -> Iterable[type[Component]]:
    """Readers, which turn a file or a data frame into a dataset."""


@hookspec
def patmine_preparations() -> Iterable[type[Component]]:
    """Preparations, which check or narrow the columns before they are indexed."""


@hookspec
def patmine_languages() -> Iterable[type[Component]]:
    """Pattern languages: what a pattern is, what it covers and how it prints."""


@hookspec
def patmine_refinements() -> Iterable[type[Component]]:
    """Refinement operators, which derive the children of a pattern."""


@hookspec
def patmine_measures() -> Iterable[type[Component]]:
    """Quality measures."""


@hookspec
def patmine_searches() -> Iterable[type[Component]]:
    """Searches, which explore a language under a budget."""


@hookspec
def patmine_select_policies() -> Iterable[type[Component]]:
    """MCTS policies that choose the child to descend into."""


@hookspec
def patmine_expand_policies() -> Iterable[type[Component]]:
    """MCTS policies that decide when a node gets one more child."""


@hookspec
def patmine_duplicates_policies() -> Iterable[type[Component]]:
    """MCTS policies for a pattern that several paths reach."""


@hookspec
def patmine_rollout_policies() -> Iterable[type[Component]]:
    """MCTS policies that draw a random path below a new node."""


@hookspec
def patmine_reward_policies() -> Iterable[type[Component]]:
    """MCTS policies that turn a path into one reward."""


@hookspec
def patmine_memory_policies() -> Iterable[type[Component]]:
    """MCTS policies that choose which patterns of a path to keep."""


@hookspec
def patmine_update_policies() -> Iterable[type[Component]]:
    """MCTS policies that update a node's value with a reward."""


@hookspec
def patmine_filters() -> Iterable[type[Component]]:
    """Filters, which narrow the patterns that a search found."""


@hookspec
def patmine_summaries() -> Iterable[type[Component]]:
    """Summaries, which add statistics about the final patterns to a result."""


@hookspec
def patmine_writers() -> Iterable[type[Component]]:
    """Writers, one for each output format."""


@hookspec
def patmine_constraints() -> Iterable[type[Component]]:
    """Constraints, which each listed pattern must satisfy."""


@hookspec
def patmine_commands() -> Iterable[type[Component]]:
    """Subcommands of `patmine`."""


@hookspec
def patmine_executors() -> Iterable[type[Component]]:
    """Executors, which connect a run to the workers at an address."""


@hookspec
def patmine_recipes() -> Iterable[Path]:
    """Recipe files that `patmine run NAME` finds by their name."""


@hookspec
def patmine_components() -> Iterable[type[Component]]:
    """Components of a kind that another plugin defines, such as a search's own strategies."""
