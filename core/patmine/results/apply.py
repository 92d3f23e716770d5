"""Evaluates the conditions of patterns on rows that were not mined."""

import itertools
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine.common.errors import InputError
from patmine.common.fork import check_fork_safety
from patmine.data.cleaning import Cleaning, StoredType
from patmine.data.dataset import Column, ColumnType, ReadRequest
from patmine.data.reader import Reader, choose_reader
from patmine.hooks.registry import Registry
from patmine.recipe.nodes import build_node
from patmine.recipe.structure import resolve_component_class, structure_node
from patmine.results.conditions import ORDERINGS, BoundCondition, parse_conditions, round_to_float32
from patmine.results.levels import LevelIndex, restore_null_level
from patmine.results.pattern import Pattern

_CLEANING_OPTIONS = ("decimal", "date_order", "max_year", "missing")  # Also reader options.


@attrs.frozen(eq=False)
class NewRows:
    """A frame or a path, with the options for its reader and the registry that provides it."""

    data: object
    reader_options: Mapping[str, Any]
    registry: Registry


def apply_patterns(
    patterns: Iterable[Pattern],
    data_section: Mapping[str, Any],
    new_rows: NewRows,
    extra_columns: Mapping[str, Cleaning] | None = None,
) -> tuple[NDArray[np.bool_], dict[str, Column]]:
    """Return the membership of `new_rows`, of shape [rows, patterns], and the cleaned columns.

    `data_section` is the `data` section of the result's recipe. `extra_columns` maps further
    columns to read, such as the target, to their stored cleaning.
    """
    conjunctions = [parse_conditions(pattern.fields, pattern.cleaning) for pattern in patterns]
    by_column: dict[str, list[BoundCondition]] = {}
    for condition in dict.fromkeys(itertools.chain.from_iterable(conjunctions)):
        by_column.setdefault(condition.column, []).append(condition)
    cleanings = {name: conditions[0].cleaning for name, conditions in by_column.items()}
    cleanings |= extra_columns or {}
    row_count, columns = _read_columns(new_rows, data_section, cleanings, by_column)
    bitsets: dict[BoundCondition, NDArray[np.uint8]] = {}
    for name, conditions in by_column.items():
        levels = LevelIndex(columns[name], columns[name].cleaning)
        for condition in conditions:
            bitsets[condition] = np.packbits(
                _evaluate_with_levels(condition, columns[name], levels)
            )
    matrix = np.ones((len(conjunctions), row_count), bool)
    for mask, conjunction in zip(matrix, conjunctions, strict=True):
        if conjunction:
            cover = np.bitwise_and.reduce([bitsets[condition] for condition in conjunction])
            mask[:] = np.unpackbits(cover, count=row_count)
    return matrix.T, columns


def _read_columns(
    new_rows: NewRows,
    data_section: Mapping[str, Any],
    cleanings: Mapping[str, Cleaning],
    by_column: Mapping[str, Sequence[BoundCondition]],
) -> tuple[int, dict[str, Column]]:
    """Return the row count of `new_rows`, and each column of `cleanings` with its cleaning."""
    check_fork_safety()
    data, options = new_rows.data, new_rows.reader_options
    source = Path(data) if isinstance(data, str | os.PathLike) else data
    mined_path = Path(data_section["path"] or "")
    is_mined_file = isinstance(source, Path) and source.resolve() == mined_path.resolve()
    reader = _build_reader(source, data_section["reader"], new_rows, is_mined_file=is_mined_file)
    overrides = {key: getattr(reader, key) for key in _CLEANING_OPTIONS if key in options}
    cleanings = {name: attrs.evolve(stored, **overrides) for name, stored in cleanings.items()}
    types = _choose_types(data_section["types"], by_column, cleanings)
    # A reader must not convert numbers with a decimal mark that it detects in this batch.
    decimal_marks = {cleaning.decimal for cleaning in cleanings.values()} - {None}
    if decimal_marks and hasattr(reader, "decimal"):
        reader = attrs.evolve(cast(Any, reader), decimal="," if "," in decimal_marks else ".")
    # The rows of the mined file are those of `Result.membership`.
    request = ReadRequest(
        tuple(cleanings) or None,
        (),
        types,
        data_section["header"],
        keep_empty_rows=not is_mined_file,
    )
    try:
        table = reader.read(source, request)
    except InputError as error:
        names_by_key = {f"data.columns.{index}": name for index, name in enumerate(cleanings)}
        if error.key not in names_by_key:
            raise
        role = "a condition" if names_by_key[error.key] in by_column else "the target"
        raise InputError(f"the new rows lack a column that {role} needs: {error}") from None
    columns = {}
    for name, cleaning in cleanings.items():
        column = _mask_declared_missing(table[name], cleaning)
        if type(source).__module__.startswith("pandas") and column.type == "nominal":
            column = restore_null_level(column, cleaning)
        columns[name] = attrs.evolve(column, cleaning=cleaning)
    return table.rows, columns


def _build_reader(
    source: object, stored_options: Mapping[str, Any], new_rows: NewRows, *, is_mined_file: bool
) -> Reader:
    if isinstance(source, Path) and not source.exists():
        raise InputError(f"there is no file {source}")
    registry, options = new_rows.registry, dict(stored_options)
    if not is_mined_file:
        name = new_rows.reader_options.get("use") or choose_reader(source, registry).name
        reader_class, _ = resolve_component_class(
            build_node(name, "apply"), Reader, "reader", registry
        )
        per_file_keys = {
            field.name for field in attrs.fields(reader_class) if field.metadata.get("per_file")
        }
        options = options if name == options["use"] else {"use": name}
        options = {key: value for key, value in options.items() if key not in per_file_keys}
    node = build_node(options | dict(new_rows.reader_options), "apply")
    reader: Reader = structure_node(node, Reader, "reader", registry)
    return reader


def _choose_types(
    recipe_types: Mapping[str, ColumnType],
    by_column: Mapping[str, Sequence[BoundCondition]],
    cleanings: Mapping[str, Cleaning],
) -> dict[str, Any]:
    forced_types = {name.casefold(): column_type for name, column_type in recipe_types.items()}
    types: dict[str, Any] = {}
    for name, cleaning in cleanings.items():
        if cleaning.type:
            types[name] = StoredType.from_cleaning(cleaning)
        elif column_type := forced_types.get(name.casefold()) or _infer_type(
            by_column.get(name, ())
        ):
            types[name] = column_type
    return types


def _infer_type(conditions: Sequence[BoundCondition]) -> ColumnType | None:
    """Return the column type that `conditions` imply, for a result that stores no cleaning."""
    for condition in conditions:
        if condition.op in ORDERINGS:
            return "date" if condition.has_dates else "numeric"
        if any(isinstance(value, str) for value in condition.values) and not condition.has_dates:
            return "nominal"
    return None


def _mask_declared_missing(column: Column, cleaning: Cleaning) -> Column:
    """Apply the declared missing markers to typed values, which no text parser has seen."""
    if cleaning.source_type != "text" and not cleaning.missing:
        return column
    numbers = cleaning.parse_markers(cleaning.missing)
    if column.type == "nominal":
        markers = {"", *map(cleaning.normalize_text, cleaning.missing), *numbers}
        keys = (
            cleaning.normalize_text(level) if isinstance(level, str) else level
            for level in column.levels
        )
        codes = [code for code, key in enumerate(keys) if key in markers and type(key) is not bool]
        is_marker = np.isin(column.values, codes)
    elif column.type == "numeric":
        is_marker = np.isin(column.values, numbers)
    else:
        return column
    return attrs.evolve(column, missing=column.missing | is_marker)


def evaluate_condition(condition: BoundCondition, column: Column) -> NDArray[np.bool_]:
    """Return the mask of the rows of the mined `column` that satisfy `condition`."""
    return _evaluate_with_levels(condition, column, LevelIndex(column, condition.cleaning))


def _evaluate_with_levels(
    condition: BoundCondition, column: Column, levels: LevelIndex
) -> NDArray[np.bool_]:
    op, values, cells = condition.op, list(condition.values), column.values
    if op in ("is_missing", "is_present"):
        return column.missing if op == "is_missing" else ~column.missing
    if column.type == "nominal" and op not in ORDERINGS:
        values = [code for value in values for code in levels.find_codes(value)]
    elif column.type == "date" and condition.has_dates:
        values = [np.datetime64(date) for date in condition.naive_dates]
    elif column.type != "numeric" or any(isinstance(value, str) for value in values):
        raise InputError(f"column {column.name!r} is {column.type}, unlike the one that was mined")
    elif condition.cleaning.source_type == "float32" or (
        condition.cleaning.type and column.is_single_precision
    ):
        with np.errstate(over="ignore"):
            cells = cells.astype(np.float32).astype(np.float64)
        values = list(map(round_to_float32, values))
    is_selected: NDArray[np.bool_]
    if op in ORDERINGS:
        is_selected = getattr(operator, ORDERINGS[op])(cells, values[0])
    else:
        is_selected = np.isin(cells, values, invert=op == "!=")
    return is_selected & ~column.missing
