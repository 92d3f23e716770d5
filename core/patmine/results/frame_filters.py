"""Conditions as filters for pandas and Polars, and as their source code."""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from patmine.common.errors import InputError
from patmine.data.cleaning import parse_number
from patmine.results.conditions import NULL_TESTS, ORDERINGS, BoundCondition, build_export_error

_NANOSECONDS_PER_SECOND = 10**9


def build_pandas_filter(conditions: Sequence[BoundCondition]) -> Callable[[Any], Any]:
    for condition in conditions:
        _resolve_null_level(condition)  # Raise now, and not when the filter is called.

    def compute_mask(frame: Any) -> Any:
        import pandas

        renamed = frame.rename(columns=str)
        return (
            _build_pandas_mask(conditions, renamed, pandas).fillna(False).astype(bool).rename(None)
        )

    return compute_mask


def _build_pandas_mask(conditions: Sequence[BoundCondition], frame: Any, pandas: Any) -> Any:
    if not conditions:
        return pandas.Series(True, frame.index)
    parts = (
        part for condition in conditions for part in _iter_pandas_masks(condition, frame, pandas)
    )
    return functools.reduce(operator.and_, parts)


def _iter_pandas_masks(condition: BoundCondition, frame: Any, pandas: Any) -> Iterator[Any]:
    condition = _convert_numeric_codes(condition)
    cleaning, op, values = condition.cleaning, condition.op, list(condition.values)
    if cleaning.source_name is not None:
        frame = frame.rename(columns={cleaning.source_name: condition.column})
    column = frame[condition.column]
    if needs_text := _needs_text(condition):
        column = column.astype("string")
        if cleaning.padding:
            column = column.str.strip(cleaning.padding)
    if (null_level := _resolve_null_level(condition)) is not None:
        column = column.astype("string").fillna(null_level)
    if needs_text and condition.markers:
        column = column.mask(column.isin(condition.markers))
    if op in NULL_TESTS:
        yield column.isna() if op == "is_missing" else column.notna()
        return
    cells = column
    if condition.has_dates:
        # Text that is not a date is unequal to every date, but cannot be ordered.
        parse_options = {} if op in ORDERINGS else {"errors": "coerce"}
        cells = pandas.to_datetime(
            column.astype("string"), format="ISO8601", utc=True, **parse_options
        )
        if op == "in":
            values = [pandas.Timestamp(value, tz="UTC") for value in condition.naive_dates]
    elif cleaning.source_type == "duration":
        cells = pandas.to_timedelta(column).div(pandas.Timedelta(seconds=1))
    elif needs_text and condition.has_numbers:
        cells = _replace_separators(cells, condition)
        cells = cells.astype("Int64" if condition.has_long_integers else "float64")
    elif needs_text and condition.has_booleans:
        cells, values = column.str.lower(), [str(value).lower() for value in values]
    elif cleaning.has_numeric_codes and condition.has_numbers:
        cells = pandas.to_numeric(column, errors="coerce")
    elif condition.has_floats:
        # A 32-bit column would round the value, and a nominal column may also contain text.
        is_number = op in ORDERINGS or cleaning.type == "numeric"
        cells = column.astype(
            "float64" if is_number or cleaning.source_type == "decimal" else "object"
        )
    elif any(isinstance(value, str) for value in values):
        # Intervals and times of day are mined as their text.
        cells, values = column.astype("string"), list(map(str, values))
    if op in ("!=", "not in"):
        yield column.notna()
    yield _compare_cells(cells, op, values, "isin")


def _resolve_null_level(condition: BoundCondition) -> str | None:
    """Return the level that a null represents after `pandas.read_csv`, or None for missing.

    Raise `InputError` if a null may represent several values on which `condition` differs.
    """
    cleaning, op = condition.cleaning, condition.op
    levels = cleaning.null_like_levels
    is_negated = op in ("!=", "not in", "is_present")
    outcomes = {(level in condition.values) != is_negated for level in levels}
    if outcomes <= {op == "is_missing"}:
        return None
    if len(outcomes) > 1 or cleaning.has_missing:
        reason = f"pandas.read_csv reads the level {levels[0]!r} as missing, like other cells"
        raise build_export_error(condition, reason, "pandas filter")
    return levels[0]


def _convert_numeric_codes(condition: BoundCondition) -> BoundCondition:
    """Compare a code such as 01234 as a number, since both libraries read it as one by default."""
    if not condition.cleaning.has_numeric_codes:
        return condition
    numbers = [parse_number(str(value)) for value in condition.values]
    converted = condition._replace(values=tuple(numbers))
    return converted if converted.has_numbers and not converted.has_long_integers else condition


def _needs_text(condition: BoundCondition) -> bool:
    """Return True if the cells are cleaned as text. A float NaN is missing without that."""
    cleaning = condition.cleaning
    return condition.needs_cleaning and not (
        cleaning.source_type != "text" and cleaning.missing_cells == ("NaN",)
    )


def _replace_separators(cells: Any, condition: BoundCondition, method: str = "replace") -> Any:
    for old, new in condition.replacements:
        cells = getattr(cells.str, method)(old, new)
    return cells


def _compare_cells(cells: Any, op: str, values: list[Any], membership_method: str) -> Any:
    if op == "not in":
        return ~getattr(cells, membership_method)(values)
    method = {"==": "eq", "!=": "ne", "in": membership_method, **ORDERINGS}[op]
    return getattr(cells, method)(values if op == "in" else values[0])


def build_polars_filter(conditions: Sequence[BoundCondition]) -> Any:
    import polars

    return _build_polars_conjunction(conditions, polars).fill_null(False)


def _build_polars_conjunction(conditions: Sequence[BoundCondition], polars: Any) -> Any:
    parts = [_build_polars_condition(condition, polars) for condition in conditions]
    return functools.reduce(operator.and_, parts or [polars.repeat(True, polars.len())])


def _escape_regex(text: str) -> str:
    return "".join(
        char if char.isascii() and char.isalnum() else f"\\x{{{ord(char):x}}}" for char in text
    )


def _build_polars_condition(condition: BoundCondition, polars: Any) -> Any:
    condition = _convert_numeric_codes(condition)
    cleaning, name = condition.cleaning, condition.column
    op, values = condition.op, list(condition.values)
    if cleaning.source_name is not None:
        name = f"^({_escape_regex(name)}|{_escape_regex(cleaning.source_name)})$"
    elif name == "*" or (name.startswith("^") and name.endswith("$")):  # Polars selectors.
        name = f"^{_escape_regex(name)}$"
    column = polars.col(name)
    if cleaning.source_name is not None:
        column = polars.coalesce(column)  # Two regex selections cannot share an expression.
    if needs_text := _needs_text(condition):
        column = column.cast(polars.String)
        if cleaning.padding:
            column = column.str.strip_chars(cleaning.padding)
        if condition.markers:
            column = column.replace(condition.markers, None)
    if op in NULL_TESTS:
        is_missing = column.is_null()
        if not needs_text and cleaning.source_name is None:
            as_float = polars.selectors.by_name(condition.column) & polars.selectors.float()
            is_missing = polars.any_horizontal(is_missing, as_float.is_nan())
        return is_missing if op == "is_missing" else is_missing.not_()
    cells = column
    if condition.has_dates:
        values = condition.naive_dates
        is_precise = max(map(len, values)) > len("2000-01-01T00:00:00.000000")
        unit = "ns" if is_precise or cleaning.source_type == "nanoseconds" else "us"
        options = {"time_unit": unit, "time_zone": "UTC", "strict": op in ORDERINGS}
        cells = column.cast(polars.String).str.to_datetime(**options)
        values = [polars.lit(value).str.to_datetime(**options) for value in values]
        if op not in ORDERINGS:
            is_member = polars.any_horizontal([cells.eq_missing(value) for value in values])
            return column.is_not_null() & is_member.not_() if op == "!=" else is_member
    elif cleaning.source_type == "duration" and condition.has_numbers:
        # Integers, because Polars divides by multiplying with the rounded reciprocal.
        cells = column.dt.total_nanoseconds()
        values = [round(Decimal(repr(value)) * _NANOSECONDS_PER_SECOND) for value in values]
    elif condition.has_long_integers and needs_text:
        cells = _replace_separators(cells, condition, "replace_all").cast(polars.Int64)
    elif condition.has_floats or (
        condition.has_numbers and (needs_text or cleaning.has_numeric_codes)
    ):
        cells = _replace_separators(cells, condition, "replace_all") if needs_text else cells
        cells = cells.cast(polars.Float64).fill_nan(None)  # NaN would sort above all numbers.
        values = list(map(float, values))
    elif needs_text and condition.has_booleans:
        cells, values = column.str.to_lowercase(), [str(value).lower() for value in values]
    elif values and isinstance(values[0], str):
        cells = column.cast(polars.String)  # An Enum raises on an unknown value.
    return _compare_cells(cells, op, values, "is_in")


def format_filter_code(conditions: Sequence[BoundCondition], library: str) -> str:
    if library == "pandas":
        mask = _build_pandas_mask(conditions, _CodeRecorder("df"), _CodeRecorder("pd"))
        return f"df[{mask!r}]"
    if library == "polars":
        return f"df.filter({_build_polars_conjunction(conditions, _CodeRecorder('pl'))!r})"
    raise InputError(f"library must be 'pandas' or 'polars', not {library!r}")


class _CodeRecorder:
    """A proxy for a library or a frame that records each operation as Python source."""

    def __init__(self, text: str, *, is_compound: bool = False) -> None:
        self._text, self._operand = text, f"({text})" if is_compound else text

    def __repr__(self) -> str:
        return self._text

    def __getattr__(self, name: str) -> "_CodeRecorder":
        return _CodeRecorder(f"{self._operand}.{name}")

    def __getitem__(self, key: str) -> "_CodeRecorder":
        return _CodeRecorder(f"{self._text}[{key!r}]")

    def __call__(self, *values: object, **keywords: object) -> "_CodeRecorder":
        arguments = [*map(repr, values), *(f"{name}={value!r}" for name, value in keywords.items())]
        return _CodeRecorder(f"{self._text}({', '.join(arguments)})")

    def __and__(self, other: "_CodeRecorder") -> "_CodeRecorder":
        return _CodeRecorder(f"{self._text} & {other!r}", is_compound=True)

    def __invert__(self) -> "_CodeRecorder":
        return _CodeRecorder(f"~{self._operand}", is_compound=True)
