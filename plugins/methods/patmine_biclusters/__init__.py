"""Biclusters of similar values, and the concepts of n-way relations and arrays."""

import patmine
from patmine_biclusters.heat_maps import HeatMaps
from patmine_biclusters.languages import Array, Bicluster, Relation
from patmine_biclusters.searches import SimilarColumns, Triadic, TriMax
from patmine_biclusters.trilattice import Trilattice


@patmine.hookimpl
def patmine_languages() -> list[type[patmine.Language]]:
    return [Bicluster, Relation, Array]


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [TriMax, Triadic, SimilarColumns]


@patmine.hookimpl
def patmine_components() -> list[type[patmine.Component]]:
    return [HeatMaps, Trilattice]
