"""A pattern's `conditions`, with the cleaning of their columns.

A missing value satisfies `is_missing` and nothing else.
"""

import contextlib
import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from patmine.common.errors import InputError
from patmine.data.cleaning import Cleaning, TableCleaning
from patmine.results.schema import Condition

ORDERINGS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
NULL_TESTS = ("is_missing", "is_present")

_OPERATORS = {"==", "!=", "in", *NULL_TESTS, *ORDERINGS}
_NO_CLEANING = Cleaning()
_MAX_EXACT_INTEGER = 2**53
_DATE_PATTERN = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?Z?)?", re.ASCII)


class BoundCondition(NamedTuple):
    """A validated `Condition`, bound to the `cleaning` of its column.

    `values` has one entry for a comparison, any number for `in`, and none for `NULL_TESTS`.
    """

    column: str
    op: str
    values: tuple[Any, ...]
    cleaning: Cleaning = _NO_CLEANING

    @property
    def has_dates(self) -> bool:
        return bool(self.values) and all(map(is_date, self.values))

    @property
    def naive_dates(self) -> list[str]:
        """Return the dates without the UTC suffix `Z`, which NumPy does not accept."""
        return [value.removesuffix("Z") for value in self.values]

    @property
    def has_floats(self) -> bool:
        return {type(value) for value in self.values} == {float}

    @property
    def has_numbers(self) -> bool:
        return bool(self.values) and {type(value) for value in self.values} <= {int, float}

    @property
    def has_booleans(self) -> bool:
        return {type(value) for value in self.values} == {bool}

    @property
    def has_long_integers(self) -> bool:
        return any(type(value) is int and abs(value) >= _MAX_EXACT_INTEGER for value in self.values)

    @property
    def needs_cleaning(self) -> bool:
        """Return True if a table may store the column as text that needs cleaning."""
        cleaning = self.cleaning
        has_separators = cleaning.decimal == "," or cleaning.thousands
        return bool(
            cleaning.padding or cleaning.missing_cells or cleaning.spellings or has_separators
        )

    @property
    def markers(self) -> list[str]:
        """Return the missing markers, with the numeric spellings of those such as -999."""
        cells = self.cleaning.missing_cells
        markers = list(cells)
        for number in self.cleaning.parse_markers(cells):
            markers += [str(number).removesuffix(".0"), repr(float(number))]
        return list(dict.fromkeys(markers))

    @property
    def replacements(self) -> list[tuple[str, str]]:
        """Return the (old, new) pairs that convert the text of a number to a literal."""
        if self.cleaning.decimal == ",":
            return [(",", ".")]
        return [(",", "")] if self.cleaning.thousands else []


def is_date(value: object) -> bool:
    with contextlib.suppress(ValueError):
        if isinstance(value, str) and _DATE_PATTERN.fullmatch(value):
            return not np.isnat(np.datetime64(value.removesuffix("Z")))
    return False


def parse_conditions(
    fields: Mapping[str, Any], table_cleaning: TableCleaning | None
) -> list[BoundCondition]:
    if "conditions" not in fields:
        raise InputError("these patterns are not conditions on columns, so they cannot select rows")
    if not isinstance(stored := fields["conditions"], list | tuple):
        raise InputError(f"{stored!r:.200} is not a list of conditions")
    cleanings = table_cleaning.columns if table_cleaning else {}
    return [_parse_condition(entry, cleanings) for entry in stored]


def _parse_condition(stored: Condition, cleanings: Mapping[str, Cleaning]) -> BoundCondition:
    """Validate `stored`, which may come from an untrusted file and is embedded in queries."""
    with contextlib.suppress(KeyError, TypeError, OverflowError):
        column, op = stored["column"], stored["op"]
        values = [] if op in NULL_TESTS else stored["value"] if op == "in" else [stored["value"]]
        has_valid_values = all(isinstance(value, str) or math.isfinite(value) for value in values)
        if (
            isinstance(column, str)
            and op in _OPERATORS
            and isinstance(values, list)
            and has_valid_values
        ):
            return BoundCondition(column, op, tuple(values), cleanings.get(column, _NO_CLEANING))
    raise InputError(f"{stored!r:.200} is not a condition")


def build_export_conditions(
    fields: Mapping[str, Any], table_cleaning: TableCleaning | None, *, all_rows: bool
) -> list[BoundCondition]:
    """Return the conditions on the source's own values, or raise if a filter cannot be exact."""
    conditions = parse_conditions(fields, table_cleaning)
    if table_cleaning and not all_rows:
        conditions += parse_conditions({"conditions": table_cleaning.mined_rows}, table_cleaning)
    return list(map(_convert_to_source_values, conditions))


def _convert_to_source_values(condition: BoundCondition) -> BoundCondition:
    cleaning, op, values = condition.cleaning, condition.op, condition.values
    if op in NULL_TESTS:
        return condition
    if cleaning.reformatted_cell is not None:
        reason = f"patmine converted cells such as {cleaning.reformatted_cell!r}"
        raise build_export_error(condition, reason)
    if ambiguous := [value for value in values if value in cleaning.ambiguous_codes]:
        reason = f"a table that contains it as numbers merges {ambiguous[0]!r} with another code"
        raise build_export_error(condition, reason)
    if cleaning.source_type == "float32" and condition.has_numbers:
        return condition._replace(values=tuple(map(round_to_float32, values)))
    variants = [text for text, level in cleaning.spellings.items() if level in values]
    if variants and op not in ORDERINGS:
        return condition._replace(op="not in" if op == "!=" else "in", values=(*values, *variants))
    return condition


def build_export_error(condition: BoundCondition, reason: str, kind: str = "filter") -> InputError:
    return InputError(
        f"no {kind} on column {condition.column!r} selects exactly the mined rows: {reason}; "
        "use Result.apply"
    )


def round_to_float32(value: float) -> float:
    """Return the nearest float32 as a double, or `value` if it is outside the float32 range."""
    return value if abs(value) > float(np.finfo(np.float32).max) else float(np.float32(value))
