"""RefineAndMine: anytime subgroup discovery with guarantees.

Belfodil, Belfodil and Kaytoue, ECML PKDD 2018; chapter 5 of Kaytoue's habilitation thesis.
"""

import patmine
from patmine_refine_and_mine import strategies
from patmine_refine_and_mine.grid import Cut, Grid
from patmine_refine_and_mine.search import RefineAndMine
from patmine_refine_and_mine.strategies import Discretisation, NextCut

__all__ = ["Cut", "Discretisation", "Grid", "NextCut"]


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [RefineAndMine]


@patmine.hookimpl
def patmine_components() -> list[type[patmine.Component]]:
    return [*strategies.STRATEGIES]
