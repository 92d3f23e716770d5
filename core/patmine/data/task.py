"""The data and constraints of one run, in the form that languages and searches use."""

import math
from fractions import Fraction

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine.common.errors import InputError
from patmine.data.cleaning import TableCleaning
from patmine.data.dataset import Column, Dataset
from patmine.data.pattern_limits import PatternLimits
from patmine.runtime.deadline import Deadline


@attrs.frozen(eq=False)
class Task:
    """The columns to mine. Row `i` of `data` is row `source_rows[i]` of the user's table.

    Under a measure of counts the positive rows come first, so that one pass over a cover gives
    both counts; otherwise `positives` is 0. Under a numeric target the highest values come first.
    `requested_columns` names the columns that the recipe lists or gives a type.
    """

    data: Dataset
    targets: tuple[Column, ...]
    positives: int
    source_rows: NDArray[np.intp]
    min_support: int
    max_length: int | None
    seed: int = 0
    weights: NDArray[np.float64] | None = None
    requested_columns: frozenset[str] = frozenset()
    min_support_fraction: Fraction | None = None
    """The minimum support, if the recipe gives it as a fraction."""
    support_unit: str = "rows"
    """The unit of a support, from `Language.population`."""
    deadline: Deadline = attrs.field(factory=Deadline)
    """For a language whose indexing, or whose single step, can take long."""
    cleaning: TableCleaning | None = attrs.field(default=None, kw_only=True)
    target_value: str | None = None
    """The class of interest in the first target, if the recipe or the measure chooses one."""
    limits: PatternLimits = attrs.field(factory=PatternLimits, kw_only=True)

    @property
    def rows(self) -> int:
        return self.data.rows

    @property
    def first_target(self) -> Column | None:
        """Return the first target column, or None if there is none."""
        return self.targets[0] if self.targets else None

    def resolve_min_support(self, count: int) -> int:
        """Return the minimum support in a population of `count` units."""
        return (
            self.min_support
            if self.min_support_fraction is None
            else math.ceil(self.min_support_fraction * count)
        )

    def with_population(self, count: int, unit: str) -> "Task":
        """Return the task in which a support counts among `count` instances of `unit`."""
        if (min_support := self.resolve_min_support(count)) > max(count, 1):
            message = f"no pattern can cover {min_support} {unit}: the data has {count}"
            raise InputError(message, key="constraints.min_support")
        return attrs.evolve(self, min_support=min_support, support_unit=unit)

    def take(self, rows: NDArray[np.intp]) -> "Task":
        """Return the task on `rows`, an increasing index array, with `min_support` scaled."""
        return attrs.evolve(
            self,
            data=self.data.take(rows),
            targets=tuple(column.take(rows) for column in self.targets),
            positives=int(np.searchsorted(rows, self.positives)),
            source_rows=self.source_rows[rows],
            min_support=-(-self.min_support * len(rows) // self.rows),
            weights=None if self.weights is None else self.weights[rows],
        )
