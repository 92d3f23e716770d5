"""Splits the rows into an earlier and a later period."""

import calendar
import re

import numpy as np

from patmine import Column, InputError
from patmine.common import format_name_list
from patmine.data import find_positive_rows
from patmine.jit import BoolArray
from patmine_questions.outcomes import list_levels

_EARLIER_WORDS = {"before", "pre", "previous", "prior", "last", "old", "baseline", "past", "early"}
_MONTHS = [
    name.lower() for names in (calendar.month_name, calendar.month_abbr) for name in names[1:]
]
_MAX_OVERLAP = 0.02  # Share of rows; a column that dates the rest correctly is a calendar.


def choose_later_period(column: Column, value: str | None) -> str:
    """Return the value of `column` at which the later period starts."""
    levels = list_levels(column)
    if len(levels) < 2:
        message = f"the period column {column.name!r} has only the value {levels[0]!r}"
        raise InputError(f"{message}; it needs two periods", key="target")
    if value is not None:
        return find_positive_rows(column, value)[0] if column.type == "nominal" else value
    if len(levels) > 2:
        message = f"the period column {column.name!r} has {format_name_list(levels)}"
        raise InputError(f"{message}; pass --compare {column.name}=LATER_PERIOD", key="target")
    return max(levels, key=_get_chronological_key) if column.type == "nominal" else levels[1]


def _get_chronological_key(level: str) -> tuple[object, ...]:
    words = re.findall(r"\d+|[^\W\d_]+", level.casefold())
    years = [int(word) for word in words if word.isdecimal() and len(word) == 4]
    months = [_MONTHS.index(word) % 12 for word in words if word in _MONTHS]
    numbers = [int(word) for word in words if word.isdecimal()]
    return _EARLIER_WORDS.isdisjoint(words), years, months, numbers, words


def select_later_rows(column: Column, value: str) -> BoolArray:
    """Return the rows from `value` on or, in a nominal column, the rows that have it."""
    if column.type == "nominal":
        return find_positive_rows(column, value)[1]
    try:
        start = np.datetime64(value) if column.type == "date" else float(value)
    except ValueError:
        expected = "a date such as 2024-07-01" if column.type == "date" else "a number"
        message = f"the period column {column.name!r} needs {expected}, not {value!r}"
        raise InputError(message, key="target") from None
    is_later = np.asarray(column.values >= start)
    if len(np.unique(is_later[~column.missing])) < 2:
        message = f"{value!r} does not split the column {column.name!r} into two periods"
        raise InputError(message, key="target")
    return is_later


def determines_period(column: Column, is_later: BoolArray) -> bool:
    """Return True if `column` only restates the period, as a date or a sequence number does."""
    if column.offsets is not None:
        return False
    values, is_later = column.values[~column.missing], is_later[~column.missing]
    _, ranks = np.unique(values, return_inverse=True)
    later, total = np.bincount(ranks, is_later), np.bincount(ranks)
    earlier = total - later
    max_error_count = _MAX_OVERLAP * min(later.sum(), earlier.sum())
    if column.type == "nominal":
        return bool(np.minimum(later, earlier).sum() < max_error_count)
    error_counts = later.cumsum() + earlier.sum() - earlier.cumsum()
    return bool(np.any(np.minimum(error_counts, len(values) - error_counts) < max_error_count))
