"""The dependency languages. Each defines when two rows agree on a column."""

import math
from collections.abc import Mapping

import attrs

from patmine import Component, Language, Space, Task, component, option
from patmine.hooks import get_needed_abilities
from patmine_dependencies.column_spaces import ColumnSpace, RelationSpace
from patmine_dependencies.relation import (
    Nulls,
    Relation,
    build_equality_relation,
    build_order_relation,
    build_similarity_relation,
)


@component
class _AgreementLanguage(Language):
    compares_decimals = True
    nulls: Nulls = option("equal", "How two missing cells compare.")

    def population(self, task: Task, search: Component) -> tuple[int, str]:
        """Return the support unit: columns if `search` lists closed sets, otherwise rows."""
        if "closure" in get_needed_abilities(search):
            return len(task.data.columns), "columns"
        return super().population(task, search)


@component
class Partition(_AgreementLanguage):
    """Partitions of the rows by equal values: functional dependencies and keys."""

    name = "partition"
    offers = frozenset({"closure", "agreement", "symmetry", "equality"})

    def bind(self, task: Task) -> Space:
        return ColumnSpace(build_equality_relation(task, self.nulls), is_tolerant=False)


@component
class Tolerance(_AgreementLanguage):
    """Rows that agree on a column or on all the others: degenerated multivalued dependencies."""

    name = "tolerance"
    offers = frozenset({"closure", "equality"})

    def bind(self, task: Task) -> Space:
        return ColumnSpace(build_equality_relation(task, self.nulls), is_tolerant=True)


def _validate_tolerances(
    _language: object, _field: object, tolerances: Mapping[str, float]
) -> None:
    for name, tolerance in tolerances.items():
        if not 0 <= tolerance < math.inf:
            raise ValueError(
                f"the tolerance of {name!r} must be finite, and 0 or more, not {tolerance}"
            )


@component
class Similarity(_AgreementLanguage):
    """Rows whose values are within a tolerance: similarity dependencies."""

    name = "similarity"
    offers = frozenset({"agreement", "symmetry"})
    tolerances: Mapping[str, float] = option(
        attrs.Factory(dict),
        "By column, the maximum difference of similar values; for dates, in days. By default 0.",
        _validate_tolerances,
    )

    def bind(self, task: Task) -> Space:
        if not self.tolerances:
            return RelationSpace(build_equality_relation(task, self.nulls))
        return RelationSpace(build_similarity_relation(task, self.nulls, self.tolerances))


@component
class Order(_AgreementLanguage):
    """Rows whose values rise or fall together: order dependencies."""

    name = "order"
    offers = frozenset({"agreement"})
    descending: bool = option(True, "Allow columns in descending order on a left side.")

    def bind(self, task: Task) -> Space:
        return RelationSpace(build_order_relation(task, self.nulls, descending=self.descending))


def get_relation(space: Space) -> Relation:
    assert isinstance(space, RelationSpace)
    return space.relation
