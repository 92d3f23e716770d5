"""Expansion policies and duplicate handling (sections 4.4.2 and 4.5)."""

import math

from attrs import validators

from patmine import Duplicates, Expand, component, native, option


class FullExpansion(Expand):
    """Give a node all its children, in random order, before descending into any."""

    name = "random"

    @native
    def width(self, visits: float) -> float:
        return math.inf


@component
class Widening(Expand):
    """Progressive widening: a node visited N times may have factor * N ** power children."""

    name = "widening"
    factor: float = option(1.0, "Children at the first visit.", validators.gt(0))
    power: float = option(
        0.5, "The exponent of the visit count.", validators.ge(0), validators.le(1)
    )

    @native
    def width(self, visits: float) -> float:
        return float(self.factor * visits**self.power)


class AllowDuplicates(Duplicates):
    """Give a pattern one node for each path that reaches it."""

    name = "none"


class Lectic(Duplicates):
    """Take moves in a fixed order, so that one path reaches each pattern."""

    name = "lectic"
    ordered = True
    offers = frozenset({"exploration-rate"})
    needs = {"ordered-moves": "a language whose moves are ordered, such as table or itemset"}


@component
class Unify(Duplicates):
    """Permutation unification: equal descriptions share one node."""

    name = "unify"
    unified = True
    ancestors: bool = option(False, "Update every ancestor once, not only the path taken.")

    @property
    def updates_ancestors(self) -> bool:
        return self.ancestors
