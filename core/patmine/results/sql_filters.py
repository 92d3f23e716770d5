"""Conditions as SQL that SQLite, DuckDB and PostgreSQL evaluate alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from patmine.common.errors import InputError
from patmine.results.conditions import NULL_TESTS, ORDERINGS, BoundCondition, build_export_error

_MAX_EXACT_LITERAL_LENGTH = 15
_OPERATORS = {"==": "=", "!=": "<>"}


def format_sql_filter(conditions: Sequence[BoundCondition]) -> str:
    return " AND ".join(map(_format_condition, conditions)) or "1 = 1"


def quote_sql_identifier(name: str) -> str:
    return _quote_text(name, '"')


def _quote_text(text: str, quote: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot contain the null character in {text!r}")
    return quote + text.replace(quote, 2 * quote) + quote


def _format_literal(value: Any) -> str:
    if isinstance(value, str):
        return _quote_text(value, "'")
    text = repr(value).upper()
    # Without an exponent DuckDB reads a DECIMAL, which it may convert to an adjacent double.
    is_long = isinstance(value, float) and len(text) > _MAX_EXACT_LITERAL_LENGTH
    return f"{text}E0" if is_long and "E" not in text else text


def _format_list(values: Sequence[Any]) -> str:
    return f"({', '.join(map(_format_literal, values))})"


def _format_condition(condition: BoundCondition) -> str:
    _check_portability(condition)
    cells, op, values = _format_cells(condition), condition.op, condition.values
    if op in NULL_TESTS:
        return f"{cells} IS NULL" if op == "is_missing" else f"{cells} IS NOT NULL"
    if condition.has_dates:
        return _format_date_condition(cells, condition)
    if condition.has_booleans and condition.needs_cleaning:
        # SQLite stores booleans as 0 and 1.
        values = tuple(text for value in values for text in (str(value).lower(), str(int(value))))
        op = "not in" if op == "!=" else "in"
    if op in ("in", "not in"):
        return f"{cells} {op.upper()} {_format_list(values)}" if values else "1 = 0"
    return f"{cells} {_OPERATORS.get(op, op)} {_format_literal(values[0])}"


def _check_portability(condition: BoundCondition) -> None:
    cleaning = condition.cleaning
    if cleaning.source_name is not None:
        reason = f"its header is {cleaning.source_name!r}, and only some databases trim that"
    elif condition.op in NULL_TESTS:
        return
    elif cleaning.source_type == "duration":
        reason = "it contains durations, which each database stores in its own way"
    elif cleaning.source_type == "nanoseconds":
        reason = "it contains nanoseconds, which TIMESTAMP does not keep"
    elif cleaning.iso_variant == "offset":
        reason = "SQLite compares times as text, and its time zones are not written as +00:00"
    else:
        return
    raise build_export_error(condition, reason, "SQL filter")


def _format_cells(condition: BoundCondition) -> str:
    """Return an expression for the cleaned column, valid for a text or a typed column."""
    cleaning = condition.cleaning
    cells = quote_sql_identifier(condition.column)
    text = f"CAST({cells} AS TEXT)"
    if cleaning.padding:
        text = f"TRIM({text}, {_format_literal(cleaning.padding)})"
    if condition.has_numbers:
        # SQLite writes a REAL with only 15 digits, so avoid the text where CAST skips the padding.
        if condition.replacements or cleaning.padding.strip(" "):
            cells = text
        for old, new in condition.replacements:
            cells = f"REPLACE({cells}, '{old}', '{new}')"
        if condition.needs_cleaning or cleaning.source_type in ("float32", "decimal"):
            sql_type = "BIGINT" if condition.has_long_integers else "DOUBLE PRECISION"
            cells = f"CAST({cells} AS {sql_type})"
    elif condition.has_booleans and condition.needs_cleaning:
        cells = f"LOWER({text})"
    elif condition.has_dates and cleaning.iso_variant == "T":
        cells = f"REPLACE({text}, 'T', ' ')"
    elif cleaning.padding:
        cells = text
    if markers := condition.markers:
        markers += ["nan", "-nan"] if "NaN" in markers else []  # DuckDB's text for NaN.
        return f"CASE WHEN {text} NOT IN {_format_list(markers)} THEN {cells} END"
    return cells


def _format_date_condition(cells: str, condition: BoundCondition) -> str:
    """Format `condition` as a range of literals, because SQLite compares dates as text."""
    op, values = condition.op, condition.values
    shortest, longest = zip(*map(_format_date_literals, values), strict=True)
    if op in ORDERINGS:
        return f"{cells} {op} {shortest[0] if op in ('<', '>=') else longest[0]}"
    terms = [
        f"{cells} BETWEEN {low} AND {high}" for low, high in zip(shortest, longest, strict=True)
    ]
    terms += [f"{cells} = '{value}'" for value in values if "T" in value]  # For a nominal column.
    disjunction = f"({' OR '.join(terms)})"
    return f"NOT {disjunction}" if op == "!=" else disjunction


def _format_date_literals(value: str) -> tuple[str, str]:
    """Return the shortest and the longest SQL literal of the ISO 8601 date `value`."""
    timestamp = np.datetime64(value.removesuffix("Z"))
    offset = "+00:00" if value.endswith("Z") else ""
    shortest = str(np.datetime_as_string(timestamp, "auto"))
    if offset and "." not in shortest:  # An offset follows the seconds.
        shortest = str(timestamp.astype("M8[s]"))
    longest = timestamp.astype(np.result_type(timestamp, "M8[us]"))
    return f"'{shortest}{offset}'".replace("T", " "), f"'{longest}{offset}'".replace("T", " ")
