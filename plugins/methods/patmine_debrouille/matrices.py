"""Builds a `ConfusionMatrix` from a table in square or long form."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from patmine import Column, Dataset, InputError
from patmine.common import format_name_list, logger
from patmine_debrouille.confusion import ConfusionMatrix, factorize_labels, format_label

Axis = Literal["rows", "columns"]

_TOTALS_NAME = re.compile(r"(?i)(grand )?(totals?|all|sum)")
_OTHER_FORMATS_HINT = (
    "a table of features needs target.column, and the long form needs the columns actual, "
    "predicted and, optionally, count"
)


def is_long_form(columns: Sequence[str]) -> bool:
    if not {"actual", "predicted"} <= {name.casefold() for name in columns}:
        return False
    if others := [
        column for column in columns if column.casefold() not in {"actual", "predicted", "count"}
    ]:
        advice = "name the column of counts 'count', and put any other in data.ignore"
        raise InputError(
            f"the long form has no column {format_name_list(others)}; {advice}", key="data.path"
        )
    return True


def from_table(data: Dataset, actual: Axis | None) -> ConfusionMatrix:
    if is_long_form([column.name for column in data.columns]):
        return _parse_long_form(data)
    return _parse_square_form(data, actual)


def check_names(rows: Sequence[str], columns: Sequence[str]) -> None:
    """Raise `InputError` unless `rows` and `columns` have the same unique names, in any order."""
    row_set, column_set = set(rows), set(columns)
    is_square = len(rows) == len(columns)
    shape = f"the matrix is not square: it has {len(rows)} rows and {len(columns)} columns"
    if row_set.isdisjoint(column_set):
        problem = "the names of the rows and of the columns differ" if is_square else shape
        details = (
            f"the rows are {format_name_list(rows[:3])}... and the columns "
            f"{format_name_list(columns[:3])}..."
        )
        raise InputError(f"{problem}; {details}; {_OTHER_FORMATS_HINT}", key="data.path")
    for axis, names in (("row", rows), ("column", columns)):
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(
                f"more than one {axis} is named {format_name_list(repeated)}", key="data.path"
            )
    missing_names = {
        "column": [name for name in rows if name not in column_set],
        "row": [name for name in columns if name not in row_set],
    }
    if details := "; ".join(
        f"no {axis} for {format_name_list(axis_names)}"
        for axis, axis_names in missing_names.items()
        if axis_names
    ):
        problem = "the names of the rows and of the columns differ" if is_square else shape
        raise InputError(f"{problem}; there is {details}", key="data.path")


def _parse_long_form(data: Dataset) -> ConfusionMatrix:
    (rows, actual), (columns, predicted) = (
        factorize_labels(data["actual"]),
        factorize_labels(data["predicted"]),
    )
    positions = {name: position for position, name in enumerate(dict.fromkeys(rows + columns))}
    predicted = np.array([positions[name] for name in columns])[predicted]
    if len(data.columns) == 3 and (is_missing := data["count"].missing).any():
        raise InputError(f"row {is_missing.argmax() + 1} has no count", key="data.path")
    counts = _get_counts(data["count"]) if len(data.columns) == 3 else np.ones(data.rows)
    _check_non_negative(list(positions), actual, predicted, counts)
    return ConfusionMatrix.create(list(positions), actual, predicted, counts, actual)


def _parse_square_form(data: Dataset, axis: Axis | None) -> ConfusionMatrix:
    names, columns = list(data.row_names or ()), list(data.columns)
    if not names:
        distinct, positions = factorize_labels(columns.pop(0))
        names = [distinct[position] for position in positions]
    names, columns = _drop_totals(names, columns)
    headers = [format_label(column.name) for column in columns]
    check_names(names, headers)
    by_name = dict(zip(headers, columns, strict=True))
    nonzero_rows, values = [], []
    for name in names:
        numbers = _get_counts(by_name[name])[: len(names)]
        nonzero_rows.append(np.flatnonzero(numbers))
        values.append(numbers[nonzero_rows[-1]])
    actual, counts = np.concatenate(nonzero_rows), np.concatenate(values).astype(float)
    predicted = np.repeat(np.arange(len(names)), [len(rows) for rows in nonzero_rows])
    _check_non_negative(names, actual, predicted, counts)
    is_column_normalised = _is_normalised(predicted, counts) and not _is_normalised(actual, counts)
    if axis is None and is_column_normalised and (counts % 1).any():
        problem = "the columns of the matrix are normalised, and its rows are not"
        advice = "set language.actual to 'columns' or 'rows', whichever contains the true labels"
        raise InputError(f"{problem}; {advice}", key="data.path")
    if axis == "columns":
        actual, predicted = predicted, actual
    label_by_row = np.arange(data.rows)
    label_by_row[len(names) :] = -1
    return ConfusionMatrix.create(names, actual, predicted, counts, label_by_row)


def _is_normalised(line_indices: NDArray[Any], counts: NDArray[Any]) -> bool:
    """Return True if the non-empty rows or columns all sum to 1, or all to 100, within 3%."""
    sums = np.bincount(line_indices, counts)
    return any(np.allclose(sums[sums > 0], total, rtol=0.03) for total in (1, 100))


def _drop_totals(names: list[str], columns: list[Column]) -> tuple[list[str], list[Column]]:
    """Drop a last row or column of totals. A column must also equal the sum of the others."""
    if len(columns) > 2 and _TOTALS_NAME.fullmatch(columns[-1].name):
        *others, last = columns
        if np.allclose(sum(map(_get_counts, others)), _get_counts(last), rtol=0.01):
            logger.warning("skipped the column of totals %r", last.name)
            columns = others
    if len(names) > len(columns) and _TOTALS_NAME.fullmatch(names[-1]):
        logger.warning("skipped the row of totals %r", names[-1])
        names = names[:-1]
    return names, columns


def _get_counts(column: Column) -> NDArray[Any]:
    """Return the values of `column`. A missing cell is zero, as in a pivot table."""
    if column.missing.all():
        return np.zeros(len(column.missing))
    if column.type != "numeric":
        problem = f"column {column.name!r} of the matrix must contain numbers"
        raise InputError(f"{problem}; {_OTHER_FORMATS_HINT}", key="data.path")
    return np.where(column.missing, 0, column.values) if column.missing.any() else column.values


def _check_non_negative(
    names: Sequence[str], actual: NDArray[Any], predicted: NDArray[Any], counts: NDArray[Any]
) -> None:
    for cell in np.flatnonzero(counts < 0)[:1]:
        location = f"row {names[actual[cell]]!r}, column {names[predicted[cell]]!r}"
        message = f"the matrix has a negative cell: {counts[cell]:g} in {location}"
        raise InputError(message, key="data.path")
