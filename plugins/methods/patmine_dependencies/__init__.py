"""Database dependencies: functional, degenerated multivalued, similarity and order."""

import patmine
from patmine_dependencies.languages import Order, Partition, Similarity, Tolerance
from patmine_dependencies.readers import RowPairs, Verbatim
from patmine_dependencies.searches import DependencyBasis, Dmvds, Keys, MinimalDependencies
from patmine_dependencies.views import ColumnLattice, DependencyMap, RowsToCheck
from patmine_dependencies.violations import Violations


@patmine.hookimpl
def patmine_readers() -> list[type[patmine.Reader]]:
    return [Verbatim, RowPairs]


@patmine.hookimpl
def patmine_languages() -> list[type[patmine.Language]]:
    return [Partition, Tolerance, Similarity, Order]


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [MinimalDependencies, Keys, DependencyBasis, Dmvds, Violations]


@patmine.hookimpl
def patmine_components() -> list[type[patmine.Component]]:
    return [RowsToCheck, DependencyMap, ColumnLattice]
