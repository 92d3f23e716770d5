"""The base class of pattern languages."""

from abc import ABC, abstractmethod
from typing import ClassVar

from patmine.data.dataset import RowType
from patmine.data.task import Task
from patmine.hooks.component import Component
from patmine.patterns.space import Space


class Language(Component, ABC):
    """Defines what a pattern is, which rows it covers and how it is displayed."""

    kind = "language"
    row_type: ClassVar[RowType] = "values"
    """The type of row that the language mines. Readers receive it as `ReadRequest.row_type`."""
    compares_decimals: ClassVar[bool] = False
    """True if it computes with the decimal values in the source, not with their binary floats."""

    def population(self, task: Task, search: Component) -> tuple[int, str]:
        """Return the population size and its unit in the plural, such as `(344, "rows")`.

        A fractional `min_support` is a share of the population. The unit is the heading of the
        support column.
        """
        return task.rows, "rows"

    @abstractmethod
    def bind(self, task: Task) -> Space:
        """Index `task` and return its space, which must respect `task.max_length`."""
