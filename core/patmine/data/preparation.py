"""Components that inspect the data before it is indexed."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from patmine.data.task import Task
from patmine.hooks.component import Component


class ColumnNote(NamedTuple):
    """How `describe` reports `stats[stats_key]`, a list of mappings with `column` and `reason`."""

    stats_key: str
    field: str
    """The key under which a column's summary stores the reason."""
    label: str = ""
    """Text that precedes the reason in the printed table."""


class Preparation(Component, ABC):
    """Checks or narrows the columns to mine."""

    kind = "preparation"
    column_notes: ClassVar[tuple[ColumnNote, ...]] = ()

    @abstractmethod
    def apply(self, task: Task) -> tuple[Task, dict[str, Any]]:
        """Return the updated task, with the same rows, and entries for the result's `stats`."""
