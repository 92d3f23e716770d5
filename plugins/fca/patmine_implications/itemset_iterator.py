"""An itemset iterator, for a tree that splits each itemset into rules."""

from collections.abc import Callable

from patmine import Branching, Struct, native
from patmine.jit import Int32Array
from patmine.patterns import CHILD_REJECTED, NO_MORE_CHILDREN


class ItemsetIterator(Struct):
    """Traverses another tree one attempt at a time. The slots are that tree's methods."""

    descend: Callable[[int], int]
    write: Callable[[int, Int32Array], bool]
    min_support: int
    depth: int

    def __init__(self, tree: Branching, min_support: int = 0) -> None:
        super().__init__(descend=tree.descend, write=tree.write, min_support=min_support)
        self.grow = tree.grow


@native
def advance_itemset(itemsets: ItemsetIterator, words: Int32Array) -> int:
    """Make one attempt, and return the result of `Branching.descend` for a flat tree.

    If the result is a support, the itemset has been written to `words`.
    """
    support = itemsets.descend(itemsets.depth)
    if support == NO_MORE_CHILDREN:
        itemsets.depth -= 1
        return NO_MORE_CHILDREN if itemsets.depth < 0 else CHILD_REJECTED
    if support < 0:
        return support
    itemsets.depth += 1
    is_listed = support >= itemsets.min_support and itemsets.write(itemsets.depth, words)
    return support if is_listed else CHILD_REJECTED
