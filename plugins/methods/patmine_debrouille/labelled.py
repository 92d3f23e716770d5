"""Reads labelled tables. Labels are kept verbatim, and zero cells are not parsed."""

import csv
import importlib
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray

from patmine import Column, Dataset, InputError, ReadRequest
from patmine.data import ColumnType
from patmine_debrouille.confusion import format_label
from patmine_debrouille.matrices import check_names, is_long_form
from patmine_readers import Csv, DelimitedReader, Frame, choose_table_reader
from patmine_readers.parsing import (
    DelimitedTable,
    SourceLocation,
    escape_separator,
    format_source_message,
    format_value,
    open_table,
    read_cells,
)

_ZERO_LITERALS = {"", "0", f"{0:.18e}"} | {
    f"0{decimal_mark}{'0' * digits}" for decimal_mark in ".," for digits in range(9)
}
_CELLS_PER_BLOCK = 500_000


def read_labelled(source: Any, request: ReadRequest, options: DelimitedReader) -> Dataset:
    if request.target is not None:
        importlib.import_module("sklearn.ensemble")  # so that it is not counted as search time
        return read_table(source, request, options, [request.target])
    if not isinstance(source, Path):
        return _read_in_memory_matrix(source, request)
    if not isinstance(choose_table_reader(source, options), Csv):
        return read_table(source, request, options, [])
    table = open_table(source, request.header, options, row_names=True)
    if is_long_form(list(request.plan(table.names))):
        plan: dict[str, ColumnType | None] = {
            name: "numeric" if name.casefold() == "count" else "nominal"
            for name in request.plan(table.names)
        }
        return Dataset(len(table.lines), tuple(table.read_columns(plan)), files=(source,))
    return _read_square_matrix(table, request)


def read_table(
    source: Any, request: ReadRequest, options: DelimitedReader, labels: Sequence[str]
) -> Dataset:
    """Read any table, with the columns `labels` as nominal even if they look numeric."""
    types: dict[str, ColumnType] = dict.fromkeys(labels, "nominal")
    try:
        request = attrs.evolve(request, types={**types, **request.types})
        return choose_table_reader(source, options).read(source, request)
    except InputError as error:
        if error.key == f"data.types.{request.target}":
            error.key = "target.column"
        raise


def _read_in_memory_matrix(source: Any, request: ReadRequest) -> Dataset:
    """Read a frame or array. Row names come from a pandas index, the first column or 0, 1, 2..."""
    import narwhals as nw

    names = None
    if isinstance(source, np.ndarray | list):
        cells = np.asarray(source)
        if cells.ndim != 2:
            raise InputError(f"a confusion matrix has two dimensions, not {cells.ndim}")
        source, names = dict(enumerate(cells.T)), list(range(len(cells)))
    elif nw.dependencies.is_pandas_like_dataframe(source):
        source = source.rename(columns=format_label)
        if list(source.index) != list(range(len(source))) or source.index.name is not None:
            names = source.index.tolist()
    data = Frame().read(source, request)
    columns = [column.name for column in data.columns]
    if is_long_form(columns):
        return data
    if names is None and data.rows == len(columns) and data.columns[0].type == "numeric":
        names = list(range(data.rows)) if set(columns) == set(map(str, range(data.rows))) else None
    return attrs.evolve(data, row_names=tuple(map(format_label, names)) if names else None)


def _read_square_matrix(table: DelimitedTable, request: ReadRequest) -> Dataset:
    """Read a square matrix. Only cells outside `_ZERO_LITERALS` are parsed and stored."""
    size = len(table.lines)
    if table.has_header:
        columns = list(map(format_label, table.names[1:]))
        names = [format_label(cells[0].strip()) for cells in _iter_first_cells(table)]
    else:
        columns, names = list(map(str, range(len(table.names)))), list(map(str, range(size)))
    if "" in names:
        line = table.lines[names.index("")]
        raise InputError(
            format_source_message(table.path, line, "this row of the matrix has no name")
        )
    if set(names).isdisjoint(columns):
        check_names(names, columns)  # Before a feature table fails to parse as counts.
    values = np.zeros((len(columns), size))
    for rows, positions, cells in _iter_nonzero_cells(table, int(table.has_header), len(columns)):
        values[positions, rows] = _parse_counts(table, rows, positions, cells, columns)
    selected_names = request.plan(columns)
    kept_rows = [
        row for row, name in enumerate(names) if name in selected_names or name not in columns
    ]
    if len(kept_rows) < size:  # data.ignore drops a label: its row with its column
        values, names = values[:, kept_rows], [names[row] for row in kept_rows]
    missing_mask = np.zeros(len(names), bool)
    all_columns = (
        Column(name, "numeric", column_values, missing_mask)
        for name, column_values in zip(columns, values, strict=True)
    )
    selected_columns = tuple(column for column in all_columns if column.name in selected_names)
    return Dataset(len(names), selected_columns, files=(table.path,), row_names=tuple(names))


def _iter_first_cells(table: DelimitedTable) -> Iterator[list[str]]:
    separator_pattern = escape_separator(table.separator)
    first_fields = table.records.str.extract(rf'^((?:"[^"]*")+|[^{separator_pattern}]*)')
    return (cells or [""] for cells in csv.reader(first_fields, delimiter=table.separator))


def _iter_nonzero_cells(
    table: DelimitedTable, skipped_count: int, width: int
) -> Iterator[tuple[list[int], list[int], list[str]]]:
    """Yield blocks of (row indices, column indices, texts) of the non-zero cells."""
    rows: list[int] = []
    positions: list[int] = []
    texts: list[str] = []
    for row, record in enumerate(csv.reader(table.records, delimiter=table.separator)):
        cells = record[skipped_count : skipped_count + width]
        nonzero_positions = [
            position for position, cell in enumerate(cells) if cell not in _ZERO_LITERALS
        ]
        rows += itertools.repeat(row, len(nonzero_positions))
        positions += nonzero_positions
        texts += map(cells.__getitem__, nonzero_positions)
        if texts and (len(texts) >= _CELLS_PER_BLOCK or row == len(table.records) - 1):
            yield rows, positions, texts
            rows, positions, texts = [], [], []


def _parse_counts(
    table: DelimitedTable,
    rows: list[int],
    positions: list[int],
    cells: list[str],
    columns: Sequence[str],
) -> NDArray[Any]:
    def parse_cells(cell_mask: Any, name: str) -> Column:
        origin = SourceLocation(table.path, name, table.lines.gather(rows).filter(cell_mask))
        texts = pl.Series(cells).filter(cell_mask)
        return read_cells(texts, "numeric", origin, table.options, table.decimal)

    try:
        column = parse_cells(np.ones(len(cells), bool), "of counts")
    except InputError:
        # Parse by column, so that the error names the column.
        for position in dict.fromkeys(positions):
            parse_cells(np.equal(positions, position), columns[position])
        raise
    values = np.where(column.missing, 0, column.values)
    # Normalising an all-zero row gives all NaN. In any other row, NaN is a missing count.
    for cell in np.flatnonzero(column.missing & np.isin(rows, np.compress(values != 0, rows))):
        if cells[cell].strip() not in {"", "-", ".", *table.options.missing}:
            problem = (
                f"{format_value(cells[cell])} in column "
                f"{format_value(columns[positions[cell]])} is not a count"
            )
            advice = "correct it, or list it in data.reader.missing if it means 0"
            raise InputError(
                format_source_message(table.path, table.lines[rows[cell]], f"{problem}; {advice}")
            )
    return values
