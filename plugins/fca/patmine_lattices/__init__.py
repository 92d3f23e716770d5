"""Lattices of closed patterns: AddIntent, the cover relation, diagrams, and context export."""

import patmine
from patmine_lattices.components import AddIntent, CoverRelation
from patmine_lattices.context_rows import Rows
from patmine_lattices.diagram import lattice_dot, lattice_svg
from patmine_lattices.order import cover_relation, parents_of
from patmine_lattices.view import Diagram
from patmine_lattices.writers import Dot, Svg

__all__ = [
    "AddIntent",
    "CoverRelation",
    "cover_relation",
    "lattice_dot",
    "lattice_svg",
    "parents_of",
]


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [AddIntent, Rows]


@patmine.hookimpl
def patmine_filters() -> list[type[patmine.Filter]]:
    return [CoverRelation]


@patmine.hookimpl
def patmine_writers() -> list[type[patmine.Writer]]:
    return [Svg, Dot]


@patmine.hookimpl
def patmine_components() -> list[type[patmine.Component]]:
    return [Diagram]
