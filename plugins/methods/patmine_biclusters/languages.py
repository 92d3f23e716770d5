"""Languages that read a table as an array: a matrix, tuples, or tuples with a value."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patmine import Column, Component, InputError, Language, Task, component, option
from patmine.common import format_name_list, format_unknown_name, logger
from patmine.jit import Int32Array
from patmine_biclusters.space import Axis, BoxSpace
from patmine_readers import exclude_row_id_column

MAX_CELLS = 200_000_000
_MAX_AXES = 32
_RESERVED_FIELD_NAMES = {"description", "support", "quality", "range"}


@component
class _BoxLanguage(Language):
    compares_decimals = True
    scored: bool = option(False, "Give each pattern its number of cells as its quality.")


class Bicluster(_BoxLanguage):
    """Some rows and some numeric columns."""

    name = "bicluster"
    offers = frozenset({"n-way", "matrix"})

    def bind(self, task: Task) -> BoxSpace:
        data, name_column = task.data, _find_row_name_column(task)
        if any(column.name == "axis_3" for column in data.columns):
            raise InputError("this array has over two axes: use n-clusters", key="language")
        columns = [column for column in data.columns if column is not name_column]
        numeric = [column for column in columns if column.type == "numeric"]
        if not numeric:
            raise InputError("the bicluster language needs a numeric column", key="language")
        if others := [column.name for column in columns if column.type != "numeric"]:
            logger.info("left out, as not numeric: %s", format_name_list(others))
        names = (
            name_column.texts()
            if name_column
            else data.row_names or (task.source_rows + 1).tolist()
        )
        axes = Axis("rows", names), Axis("columns", [column.name for column in numeric])
        _check_size(axes)
        values, ranks = _rank_jointly(numeric)
        return BoxSpace(axes, ranks.T, values, is_scored=self.scored)


class Relation(_BoxLanguage):
    """A set of values in each column, such that every combination is a row."""

    name = "relation"
    offers = frozenset({"n-way"})

    def population(self, task: Task, search: Component) -> tuple[int, str]:
        return _count_first_axis_labels(task, None)

    def bind(self, task: Task) -> BoxSpace:
        return _build_tuple_space(task, None, is_scored=self.scored)


@component
class Array(_BoxLanguage):
    """A relation with a number in each cell, from a table with one row for each cell."""

    name = "array"
    offers = frozenset({"n-way"})
    value: str | None = option(None, "The column of numbers; by default, the last.")

    def population(self, task: Task, search: Component) -> tuple[int, str]:
        return _count_first_axis_labels(task, self._get_value_column(task))

    def bind(self, task: Task) -> BoxSpace:
        return _build_tuple_space(task, self._get_value_column(task), is_scored=self.scored)

    def _get_value_column(self, task: Task) -> Column:
        columns = {column.name: column for column in task.data.columns}
        name = task.data.columns[-1].name if self.value is None else self.value
        if name not in columns:
            raise InputError(format_unknown_name("column", name, columns), key="language.value")
        if columns[name].type != "numeric":
            message = f"{name!r} is not numeric; set language.value to the column of numbers"
            raise InputError(message, key="language")
        return columns[name]


def _find_row_name_column(task: Task) -> Column | None:
    """Return the row id column or, since text is never mined here, a first unique text column."""
    data, first = task.data, task.data.columns[0]
    if first.type == "nominal" and data.row_names is None and not first.missing.any():
        return first if len(np.unique(first.values)) == data.rows else None
    return exclude_row_id_column(task)


def _rank_jointly(columns: Sequence[Column]) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Return the distinct values of all `columns`, and the [column, row] ranks among them."""
    present = ~np.array([column.missing for column in columns])
    parts = [column.values[~column.missing] for column in columns]
    cells = np.concatenate([part for part in parts if len(part)] or parts)
    for column, part in zip(columns, parts, strict=True):
        if part.dtype != cells.dtype and (np.abs(part) > 2**53).any():
            message = f"the integers of {column.name!r} are too long to compare with decimals"
            raise InputError(f"{message}; leave it out with data.ignore", key="data")
    values, positions = np.unique(cells, return_inverse=True)
    ranks = np.zeros(present.shape, np.int32)
    ranks[present] = positions + 1
    return values, ranks


def _select_axis_columns(task: Task, value: Column | None) -> list[Column]:
    columns = [column for column in task.data.columns if column is not value]
    if not 2 <= len(columns) <= _MAX_AXES or any(column.offsets is not None for column in columns):
        message = f"expected a table in which 2 to {_MAX_AXES} columns each give an axis"
        raise InputError(message, key="data")
    return columns


def _count_first_axis_labels(task: Task, value: Column | None) -> tuple[int, str]:
    first = _select_axis_columns(task, value)[0]
    return len(np.unique(first.values[~first.missing])), "labels"


def _build_tuple_space(task: Task, value: Column | None, *, is_scored: bool) -> BoxSpace:
    columns = _select_axis_columns(task, value)
    axes, axis_positions = zip(*map(_build_axis, columns), strict=True)
    _check_size(axes)
    positions = np.column_stack(axis_positions)
    has_labels = (positions >= 0).all(axis=1)
    if dropped_count := np.count_nonzero(~has_labels):
        logger.warning("left out %d rows with a missing label", dropped_count)
    values, (cell_ranks,) = (
        _rank_jointly([value]) if value else (None, np.ones((1, task.rows), np.int32))
    )
    rows = np.flatnonzero(has_labels & (cell_ranks > 0))
    sizes, cells = [len(axis.labels) for axis in axes], tuple(positions[rows].T)
    longest_axis = int(np.argmax(sizes))  # Stored last, as the search needs it, to avoid a copy.
    sizes.append(sizes.pop(longest_axis))
    ranks = np.moveaxis(np.zeros(sizes, np.int32), -1, longest_axis)
    ranks[cells] = cell_ranks[rows]
    if len(conflicting_rows := rows[ranks[cells] != cell_ranks[rows]]):
        cell = ", ".join(column.texts()[conflicting_rows[0]] for column in columns)
        row = task.source_rows[conflicting_rows[0]] + 1
        raise InputError(f"row {row}: another row gives ({cell}) a different value", key="data")
    positions[~has_labels | (cell_ranks == 0)] = -sum(ranks.shape) - 1  # These rows are in no box.
    return BoxSpace(axes, ranks, values, is_scored=is_scored, positions=positions)


def _build_axis(column: Column) -> tuple[Axis, Int32Array]:
    """Return the axis of the values of `column`, and each row's position on it or -1."""
    values, ranks = column.factorize()
    # A nominal column may have levels that no row uses; they get no label.
    is_used = np.bincount(ranks, minlength=len(values) + 1)[:-1] > 0
    positions = np.append(np.cumsum(is_used) - 1, -1).astype(np.int32)[ranks]
    labels = (values.astype(str) if column.type == "date" else values)[is_used].tolist()
    name = f"{column.name}_" if column.name in _RESERVED_FIELD_NAMES else column.name
    return Axis(name, labels), positions


def _check_size(axes: Sequence[Axis]) -> None:
    sizes = [len(axis.labels) for axis in axes]
    if math.prod(sizes) > MAX_CELLS:
        shape = " x ".join(f"{size:,}" for size in sizes)
        raise InputError(f"an array of {shape} has over {MAX_CELLS:,} cells", key="data")
