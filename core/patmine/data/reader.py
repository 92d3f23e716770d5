"""The base class of readers, and the choice of a reader for a source."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from pathlib import Path
from typing import Any, ClassVar

from patmine.common.errors import InputError, format_name_list
from patmine.data.dataset import Dataset, ReadRequest, RowType
from patmine.hooks.component import Component
from patmine.hooks.registry import Registry


class Reader(Component, ABC):
    """Turns a file, or an object such as a data frame, into a dataset."""

    kind = "reader"
    suffixes: ClassVar[tuple[str, ...]] = ()
    needs_source: ClassVar[bool] = True
    """False for a generator of data, whose `read` is given None."""
    priority: ClassVar[int] = 0
    """Of the readers that accept a source, the highest wins. General formats are below 0."""

    @classmethod
    def accepts(cls, source: Path | object) -> bool:
        """Return True if this reader should read `source` when the recipe names no reader."""
        return isinstance(source, Path) and source.name.lower().endswith(cls.suffixes)

    @classmethod
    def accepts_for(cls, source: Path | object, row_type: RowType) -> bool:
        """Return True if it should read `source` as `row_type`. The default calls `accepts`."""
        return cls.accepts(source)

    @classmethod
    def detect_row_type(cls, path: Path) -> RowType | None:
        """Return the row type that the content of `path` shows, or None.

        It is asked only where no recipe states one, as in `describe`.
        """
        return None

    def get_unsupported_keys(self, source: Any) -> Collection[str]:
        """Return the keys of `data`, such as "header", that have no effect on `source`.

        A recipe that changes one of them from its default is rejected.
        """
        return ()

    def resolve_and_read(self, source: Any, request: ReadRequest) -> tuple[Dataset, "Reader"]:
        """Return the dataset and the reader to record. Override it to delegate to another."""
        return self.read(source, request), self

    @abstractmethod
    def read(self, source: Any, request: ReadRequest) -> Dataset:
        """Read the columns of `request.plan`; raise `InputError` on bad input."""


def choose_reader(source: object, registry: Registry, row_type: RowType = "values") -> Reader:
    """Return the reader of highest priority that accepts `source` for rows of `row_type`."""
    entries = registry.get_entries("reader")
    candidates = [entry for entry in entries if entry.value.accepts_for(source, row_type)]
    highest_priority = max((entry.value.priority for entry in candidates), default=0)
    candidates = [entry for entry in candidates if entry.value.priority == highest_priority]
    if len(candidates) != 1:
        subject = source.name if isinstance(source, Path) else f"a {type(source).__name__}"
        names = format_name_list(entry.name for entry in candidates or entries)
        message = f"cannot tell how to read {subject}; set data.reader to one of {names}"
        raise InputError(message, key="data.path")
    reader: Reader = candidates[0].value()
    return reader
