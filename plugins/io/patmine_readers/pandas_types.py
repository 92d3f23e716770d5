"""Parsing of pandas' metadata in Arrow and Parquet data: indices, categories and periods."""

import json
import re

import polars as pl

from patmine import InputError
from patmine_readers.source_location import SourceLocation, format_value

UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
PERIOD_EXTENSION = "pandas.period"

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_MONTH_COUNTS = {"Y": 12, "A": 12, "Q": 3, "M": 1}
_SECOND_COUNTS = {"h": 3600, "H": 3600, "min": 60, "T": 60, "s": 1, "S": 1}
_FIRST_WEEK_START = -10  # Week 0 of W-SUN starts on 1969-12-22, in days from 1970-01-01.


def parse_pandas_metadata(metadata: str | bytes | None) -> tuple[list[str], list[str]]:
    """Return the names of the stored index columns and of the categorical columns."""
    try:
        fields = json.loads(metadata or "")
        return (
            [name for name in fields["index_columns"] if isinstance(name, str)],
            [c["field_name"] for c in fields["columns"] if c["pandas_type"] == "categorical"],
        )
    except (ValueError, KeyError, TypeError):  # The metadata is optional.
        return [], []


def convert_periods(
    ordinals: pl.Series, metadata: str | None, location: SourceLocation
) -> pl.Series:
    """Return the start of each period. `ordinals` count periods from the one of 1970-01-01."""
    match = re.search(r'"freq":\s*"\d*([A-Za-z]+)(?:-([A-Z]+))?"', metadata or "")
    unit, anchor = match.groups() if match else ("", None)
    if unit in _MONTH_COUNTS and anchor in (*_MONTHS, None):
        # The anchor is the month that ends the fiscal year.
        months = ordinals * _MONTH_COUNTS[unit] + _MONTHS.index(anchor or "DEC") - 11
        return pl.select(
            pl.date(pl.lit(1970 + months // 12), pl.lit(months % 12 + 1), 1)
        ).to_series()
    if unit == "W" and anchor in _WEEKDAYS:
        return (ordinals * 7 + _FIRST_WEEK_START + _WEEKDAYS.index(anchor)).cast(pl.Date)
    if unit == "D":
        return ordinals.cast(pl.Date)
    if unit in _SECOND_COUNTS:
        return (ordinals * _SECOND_COUNTS[unit] * 1_000_000).cast(pl.Datetime("us"))
    detail = (
        f"contains periods of the unsupported frequency {format_value(unit)}; add it to data.ignore"
    )
    raise InputError(location.format_column_message(detail))
