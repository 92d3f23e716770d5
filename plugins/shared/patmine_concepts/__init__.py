"""Enumeration of closed patterns, in any language that has a meet."""

import patmine
from patmine_concepts.enumeration import Enumeration
from patmine_concepts.precomputed import PrecomputedExploration
from patmine_concepts.round_robin import RoundRobinExploration, RoundRobinPlan, choose_tree_count
from patmine_concepts.searches import (
    CloseByOne,
    Frequent,
    Generators,
    Maximal,
    TreeWalk,
    warn_if_target_is_unused,
)

__all__ = [
    "CloseByOne",
    "Enumeration",
    "PrecomputedExploration",
    "RoundRobinExploration",
    "RoundRobinPlan",
    "TreeWalk",
    "choose_tree_count",
    "warn_if_target_is_unused",
]


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [CloseByOne, Frequent, Maximal, Generators]
