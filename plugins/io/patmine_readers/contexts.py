"""Parsers of formal contexts. Each returns one sparse column of items."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray

from patmine import Column, Dataset, InputError, ReadRequest
from patmine.data import Level, escape_formula, unescape_formula
from patmine_readers.delimited import open_table
from patmine_readers.flags import find_flagged_rows
from patmine_readers.options import DelimitedReader
from patmine_readers.row_ids import TableDataset
from patmine_readers.source_location import format_source_message, format_value, plan_columns
from patmine_readers.text import read_lines

ITEMS = "items"
_TEXT = pl.col("text")


def select_items(column: Column, request: ReadRequest) -> Column:
    """Return `column` with only the items that `data.read_columns` and `data.ignore` leave."""
    if request.columns is None and not request.ignore:
        return column
    items = [str(level) for level in column.levels]
    plan = ReadRequest(request.columns, request.ignore).plan(items)
    is_kept = np.array([item in plan for item in items], bool)
    cells = is_kept[column.values]
    return Column.from_items(
        column.name,
        len(column.missing),
        column.get_row_indices()[cells],
        (np.cumsum(is_kept) - 1)[column.values[cells]],
        [level for level, kept in zip(column.levels, is_kept, strict=True) if kept],
    )


def reject_column_keys(source: object, request: ReadRequest) -> None:
    """Raise if `request` names a column of a source that has only items."""
    if request.types:
        problem = "was read as items, which have no columns to type; remove data.types"
        raise InputError(format_source_message(source, None, problem), key="data.types")
    if request.target is not None or request.extra_targets:
        problem = "was read as sets of items, which have no target column"
        raise InputError(
            format_source_message(source, None, f"{problem}; for a table, set data.reader=csv")
        )


def unescape_names(names: Sequence[Any]) -> list[Any]:
    """Undo the formula escape of exported CSV. An unescaped formula shows that there was none."""
    restored = [unescape_formula(name) if isinstance(name, str) else name for name in names]
    escaped = [escape_formula(name) if isinstance(name, str) else name for name in restored]
    return restored if escaped == list(names) else list(names)


def _build_context(
    path: Path, column: Column, request: ReadRequest, names: Sequence[str] | None
) -> Dataset:
    reject_column_keys(path, request)
    row_names = None if names is None else tuple(names)
    columns = (select_items(column, request),)
    return TableDataset(len(column.missing), columns, files=(path,), row_names=row_names)


def read_burmeister(path: Path, request: ReadRequest, encoding: str | None) -> Dataset:
    lines = read_lines(path, encoding).with_columns(_TEXT.str.strip_chars()).filter(_TEXT != "")
    line_numbers, texts = lines["line"].to_list(), lines["text"].to_list()
    if texts[:1] not in (["B"], ["b"]):
        raise InputError(
            format_source_message(
                path, 1, "a Burmeister file starts with a line that contains just B"
            )
        )
    start, object_count, attribute_count = _parse_burmeister_sizes(path, line_numbers, texts)
    first_row = start + object_count + attribute_count
    names, items = texts[start : start + object_count], texts[start + object_count : first_row]
    first_line_by_item: dict[str, int] = {}
    for line, item in zip(line_numbers[start + object_count :], items, strict=False):
        if first_line_by_item.setdefault(item, line) != line:
            problem = (
                f"the attribute {format_value(item)} is also on line "
                f"{first_line_by_item[item]}; rename one"
            )
            raise InputError(format_source_message(path, line, problem))
    for line, text in zip(line_numbers[first_row:], texts[first_row:], strict=True):
        if len(text) != attribute_count or text.strip("Xx."):
            problem = (
                f"expected {attribute_count} marks, each X or a point, not {format_value(text)}"
            )
            raise InputError(format_source_message(path, line, problem))
    marks = np.frombuffer("".join(texts[first_row:]).encode(), np.uint8)
    rows, values = np.nonzero(marks.reshape(object_count, attribute_count) != ord("."))
    return _build_context(
        path, Column.from_items(ITEMS, object_count, rows, values, items), request, names
    )


def _parse_burmeister_sizes(
    path: Path, line_numbers: list[int], texts: list[str]
) -> tuple[int, int, int]:
    """Return the index of the first name in `texts`, and the object and attribute counts."""
    problem = "expected the number of objects, then that of attributes, each on its own line"
    for start in (3, 4):  # the context's name is optional, and may itself be a number
        sizes = texts[start - 2 : start]
        if len(sizes) == 2 and all(re.fullmatch("[0-9]{1,12}", size) for size in sizes):
            object_count, attribute_count = map(int, sizes)
            expected_line_count = (
                object_count + attribute_count + (object_count if attribute_count else 0)
            )
            if not object_count:
                raise InputError(format_source_message(path, None, "there are no rows of data"))
            if len(texts) - start == expected_line_count:
                return start, object_count, attribute_count
            problem = (
                f"{object_count} objects and {attribute_count} attributes take "
                f"{expected_line_count} lines of names "
                f"and marks, but {len(texts) - start} follow"
            )
    raise InputError(
        format_source_message(path, line_numbers[min(1, len(line_numbers) - 1)], problem)
    )


def read_cross_table(
    path: Path, request: ReadRequest, options: DelimitedReader, has_names: bool | None
) -> Dataset:
    table = open_table(path, request.header, options)
    plan = plan_columns(path, table.names, attrs.evolve(request, types={}))
    names = None
    items: list[Level] = []
    item_rows: list[NDArray[np.intp]] = []
    for column in table.read_columns(dict.fromkeys([table.names[0], *plan], "nominal")):
        flag_mask = find_flagged_rows(column)
        is_first = column.name == table.names[0]
        if is_first and (flag_mask is None if has_names is None else has_names):
            names = unescape_names(column.texts())
        elif flag_mask is None:
            row = next(row for row in range(len(table.lines)) if _is_invalid_mark(column, row))
            cell = f"{format_value(column.texts()[row])} in column {format_value(column.name)}"
            problem = f"{cell} is not a cross (x, 1, yes, true) or a blank (empty, ., 0, no, false)"
            raise InputError(format_source_message(path, table.lines[row], problem))
        elif column.name in plan:
            items.append(column.name)
            item_rows.append(np.flatnonzero(flag_mask))
    values = np.repeat(np.arange(len(items)), [len(rows) for rows in item_rows])
    rows = np.concatenate([np.zeros(0, np.intp), *item_rows])
    column = Column.from_items(ITEMS, len(table.lines), rows, values, unescape_names(items))
    return _build_context(path, column, ReadRequest(target=request.target), names)


def _is_invalid_mark(column: Column, row: int) -> bool:
    return find_flagged_rows(column.take(np.array([row]))) is None
