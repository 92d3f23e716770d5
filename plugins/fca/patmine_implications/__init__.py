"""Implications and association rules between items."""

import patmine
from patmine_implications.basis import Basis
from patmine_implications.encoding import sides
from patmine_implications.itemset_iterator import ItemsetIterator, advance_itemset
from patmine_implications.searches import CanonicalBasis, Implication, Rules, canonical_basis

__all__ = [
    "Basis",
    "CanonicalBasis",
    "Implication",
    "ItemsetIterator",
    "Rules",
    "advance_itemset",
    "canonical_basis",
    "sides",
]


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [CanonicalBasis, Rules]
