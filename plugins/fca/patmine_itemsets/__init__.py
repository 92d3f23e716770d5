"""Itemsets, and the formal context that they are drawn from."""

import patmine
from patmine_itemsets.cboi import CloseByOneImplied
from patmine_itemsets.context import Context
from patmine_itemsets.space import Itemset, ItemSpace, add_target_items, get_context

__all__ = ["Context", "ItemSpace", "Itemset", "add_target_items", "get_context"]


@patmine.hookimpl
def patmine_languages() -> list[type[patmine.Language]]:
    return [Itemset]


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [CloseByOneImplied]
