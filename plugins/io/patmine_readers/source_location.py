"""Formatting of messages that name a source, line and column, and column selection."""

from collections.abc import Sequence

import attrs
import polars as pl

from patmine import InputError, ReadRequest, printable
from patmine.common import truncate_text
from patmine.data import ColumnType

_MAX_VALUE_LENGTH = 60


def format_value(value: object) -> str:
    """Return `value` quoted for a message, truncated to `_MAX_VALUE_LENGTH` characters."""
    text = str(value)
    return repr(truncate_text(text, _MAX_VALUE_LENGTH))


def format_source_message(source: object, line: int | None, message: str) -> str:
    return printable(f"{source}{'' if line is None else f', line {line}'}: {message}")


def plan_columns(
    source: object, names: Sequence[str], request: ReadRequest
) -> dict[str, ColumnType | None]:
    """Return `request.plan(names)`. Raise `InputError` if a selected name is duplicated."""
    plan = request.plan(names)
    first_number_by_name: dict[str, int] = {}
    for number, name in enumerate(names, 1):
        if name in plan and first_number_by_name.setdefault(name, number) != number:
            problem = (
                f"columns {first_number_by_name[name]} and {number} "
                f"are both named {format_value(name)}"
            )
            raise InputError(
                format_source_message(source, None, f"{problem}; rename one, or use data.ignore")
            )
    return plan


def list_requested_names(request: ReadRequest) -> list[str]:
    """Return every column name that `request` refers to, including those that it ignores."""
    targets = [*filter(None, [request.target]), *request.extra_targets.values()]
    return [*(request.columns or ()), *request.ignore, *request.types, *targets]


def ignore_by_default(request: ReadRequest, names: Sequence[str]) -> ReadRequest:
    """Return `request` with `names` ignored, except those that it refers to explicitly."""
    if request.columns is not None or not names:
        return request
    requested_names = {name.casefold() for name in list_requested_names(request)}
    ignored_names = [name for name in names if name.casefold() not in requested_names]
    return attrs.evolve(request, ignore=(*request.ignore, *ignored_names))


@attrs.frozen
class SourceLocation:
    """One column of a source. `lines` holds each row's line number, if the source is text."""

    source: object
    column: str
    lines: pl.Series | None = None

    @property
    def type_key(self) -> str:
        return f"data.types.{self.column}"

    def format_cell_message(self, cells: pl.Series, mask: pl.Series, detail: str) -> str:
        """Return a message about the first of `cells` for which `mask` is true."""
        row = mask.arg_true()[0]
        row_label = f"row {row}" if self.lines is None else f"line {self.lines[row]}"
        cell = f"{format_value(cells[row])} in column {format_value(self.column)}"
        return printable(f"{self.source}, {row_label}: {cell} {detail}")

    def reject_cells(self, cells: pl.Series, mask: pl.Series, detail: str) -> None:
        """Raise `InputError` if `mask` is true for any of `cells`."""
        if mask.any():
            raise InputError(self.format_cell_message(cells, mask, detail))

    def format_column_message(self, detail: str) -> str:
        return format_source_message(
            self.source, None, f"column {format_value(self.column)} {detail}"
        )
