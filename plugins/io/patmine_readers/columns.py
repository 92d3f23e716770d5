"""Conversion of a typed Polars series to a `Column`, the last step of every reader."""

from typing import Any

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray

from patmine import Column, InputError
from patmine.data import CELL_PADDING
from patmine_readers.source_location import SourceLocation

PADDED_OR_EMPTY = f"^$|^[{CELL_PADDING}]|[{CELL_PADDING}]$"

_UNITS_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}


def record_cleaning(column: Column, **fields: Any) -> Column:
    """Return `column` with these fields of its `Cleaning` set."""
    return attrs.evolve(column, cleaning=attrs.evolve(column.cleaning, **fields))


def build_numeric_column(values: pl.Series, location: SourceLocation) -> Column:
    """Return `values` as a numeric column. Durations are converted to seconds."""
    if isinstance(values.dtype, pl.Duration):
        # NumPy's quotient is correctly rounded, so 300 ms is 0.3 and not 0.30000000000000004.
        ticks = values.to_physical().cast(pl.Float64).to_numpy()
        seconds = pl.Series(ticks / _UNITS_PER_SECOND[values.dtype.time_unit])
        column = build_numeric_column(seconds, location)
        return record_cleaning(column, source_type="duration", missing_cells=())
    if values.dtype.is_integer():
        integers = values.cast(pl.Int64, strict=False)
        if integers.null_count() > values.null_count():
            detail = f"does not fit in 64 bits; set {location.type_key}=nominal"
            location.reject_cells(values, integers.is_null() & values.is_not_null(), detail)
        filled_integers = integers.fill_null(0) if integers.has_nulls() else integers
        return Column(
            location.column,
            "numeric",
            filled_integers.to_numpy(writable=True),
            _get_null_mask(integers),
        )
    floats = values.cast(pl.Float64).to_numpy() + 0.0  # Copies, and turns -0.0 into 0.0.
    missing = ~np.isfinite(floats)
    if missing.any():
        hint = "" if location.lines is None else ", or list it in data.reader.missing"
        is_infinite = pl.Series(np.isinf(floats))
        location.reject_cells(values, is_infinite, f"is not finite; replace it{hint}")
        floats[missing] = 0
    column = Column(
        location.column, "numeric", floats, missing, is_single_precision=values.dtype == pl.Float32
    )
    return _record_float_source(column, values.dtype)


def _record_float_source(column: Column, dtype: pl.DataType) -> Column:
    if dtype.is_decimal():
        return record_cleaning(column, source_type="decimal")
    # A copy of the table may hold any missing float as NaN.
    markers = ("NaN",) if column.missing.any() else ()
    source_type = "float32" if dtype == pl.Float32 else "native"
    return record_cleaning(column, source_type=source_type, missing_cells=markers)


def build_date_column(values: pl.Series, location: SourceLocation) -> Column:
    """Return `values` as a date column. Times with a time zone are converted to UTC."""
    has_time_zone = isinstance(values.dtype, pl.Datetime) and values.dtype.time_zone is not None
    datetimes = values.to_numpy(writable=True)
    column = Column(
        location.column, "date", datetimes, _get_null_mask(values), has_time_zone=has_time_zone
    )
    if datetimes.dtype == "M8[ns]" and (values.dt.nanosecond() % 1000 > 0).any():
        return record_cleaning(column, source_type="nanoseconds")
    return column


def build_nominal_column(values: pl.Series, location: SourceLocation) -> Column:
    if isinstance(values.dtype, pl.Duration) or values.dtype.is_decimal():
        numeric = build_numeric_column(values, location)
        column = build_nominal_column(
            pl.Series(np.where(numeric.missing, np.nan, numeric.values)), location
        )
        return attrs.evolve(column, cleaning=numeric.cleaning)
    if values.dtype.is_float():
        values = values.fill_nan(None)
        location.reject_cells(values, values.is_infinite(), "is not finite; replace it")
    elif values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Object):
        detail = f"contains {values.dtype} values, which cannot be mined; add it to data.ignore"
        raise InputError(location.format_column_message(detail))
    if values.dtype.is_numeric() or values.dtype == pl.Boolean:
        levels = values.unique().drop_nulls().sort()
        level_indices = (values.rank("dense") - 1).fill_null(0).to_numpy().astype(np.int32)
    else:
        levels, level_indices = factorize_texts(values)
    if values.dtype == pl.Float32:
        levels = levels.cast(pl.String).cast(pl.Float64)  # The shortest decimals.
    column = Column(
        location.column, "nominal", level_indices, _get_null_mask(values), tuple(levels.to_list())
    )
    if values.dtype.is_float():
        return _record_float_source(column, values.dtype)
    if levels.dtype == pl.String and levels.str.contains(PADDED_OR_EMPTY).any():
        return record_cleaning(column, keeps_padding=True)
    return column


def factorize_texts(values: pl.Series) -> tuple[pl.Series, NDArray[np.int32]]:
    """Return the sorted distinct texts of `values`, and each value's index there, 0 for null."""
    if values.dtype not in (pl.Categorical, pl.Enum):
        # One pass of hashing. Private categories leave Polars' global ones unchanged.
        values = values.cast(pl.String).cast(pl.Categorical(pl.Categories.random()))
    distinct = (values.drop_nulls() if values.has_nulls() else values).unique()
    texts = distinct.cast(pl.String)
    order = texts.arg_sort()
    sorted_codes = distinct.to_physical().to_numpy()[order.to_numpy()]
    index_by_code = np.zeros(int(sorted_codes.max(initial=0)) + 1, np.int32)
    index_by_code[sorted_codes] = np.arange(len(sorted_codes))
    codes = values.to_physical()
    if codes.has_nulls():
        codes = codes.fill_null(int(sorted_codes[0]) if len(texts) else 0)
    return texts.sort(), index_by_code[codes.to_numpy()]


def _get_null_mask(values: pl.Series) -> NDArray[np.bool_]:
    return values.is_null().to_numpy() if values.has_nulls() else np.zeros(len(values), np.bool_)
