"""Parsers of typed sources: data frames, dicts of columns and Parquet files."""

import datetime
from collections.abc import Iterable, Mapping, Sequence, Sized
from decimal import Decimal
from pathlib import Path
from typing import Any

import attrs
import narwhals as nw
import numpy as np
import polars as pl

from patmine import Column, Dataset, InputError, ReadRequest
from patmine.common import format_name_list, logger
from patmine.data import ColumnType
from patmine_readers.columns import (
    build_date_column,
    build_nominal_column,
    build_numeric_column,
    record_cleaning,
)
from patmine_readers.inference import read_cells
from patmine_readers.numbers import are_exact
from patmine_readers.options import CellOptions
from patmine_readers.pandas_types import (
    PERIOD_EXTENSION,
    UNNAMED_INDEX,
    convert_periods,
    parse_pandas_metadata,
)
from patmine_readers.parquet import ParquetFile, concatenate_partitions
from patmine_readers.partitions import find_partitions
from patmine_readers.row_ids import TableDataset
from patmine_readers.source_location import (
    SourceLocation,
    format_source_message,
    format_value,
    ignore_by_default,
    list_requested_names,
    plan_columns,
)

_FRAME_LABEL = "data frame"


def read_parquet(path: Path, request: ReadRequest) -> Dataset:
    """Read a Parquet file, or a directory of partitions with Hive's key=value subdirectories."""
    paths = list(find_partitions(path)) if path.is_dir() else [path]
    if not paths:
        raise InputError(
            format_source_message(path, None, "the directory contains no .parquet file")
        )
    files = [ParquetFile(file_path, path) for file_path in paths]
    if not set.intersection(*(set(file.names) for file in files)):
        problem = "its Parquet files have no column in common, so they are not one table"
        raise InputError(format_source_message(path, None, f"{problem}; set data.path to one file"))
    names = [name for file in files for name in (*file.names, *file.partition_values)]
    plan = _plan_stored_columns(
        path, list(dict.fromkeys(names)), request, files[0].get_pandas_metadata()
    )
    frame = concatenate_partitions(path, files, list(plan))
    if not len(frame):
        raise InputError(format_source_message(path, None, "there are no rows of data"))
    columns = tuple(
        _convert_series(frame[name], plan[name], SourceLocation(path, name)) for name in plan
    )
    # A subdirectory's name contains values, so it counts as input like the files in it.
    inputs = [
        path / part
        for file_path in paths
        for part in (*reversed(file_path.relative_to(path).parents), file_path.relative_to(path))
    ]
    return TableDataset(len(frame), columns, files=tuple(dict.fromkeys(inputs)))


def _plan_stored_columns(
    source: object, names: Sequence[str], request: ReadRequest, pandas_metadata: str | bytes | None
) -> dict[str, ColumnType | None]:
    """Return the plan for `names`, which omits a pandas index unless `request` refers to it."""
    index_names, categorical_names = parse_pandas_metadata(pandas_metadata)
    requested_names = list_requested_names(request)
    names = [name for name in names if name in requested_names or not UNNAMED_INDEX.fullmatch(name)]
    index_names = [name for name in index_names if name in names]
    plan = plan_columns(source, names, ignore_by_default(request, index_names))
    omitted_names = [name for name in index_names if name not in (*plan, *requested_names)]
    if omitted_names and request.columns is None:
        detail = (
            f"left out the pandas index {format_name_list(omitted_names)}; "
            "data.columns can include it"
        )
        logger.warning(format_source_message(source, None, detail))
    for name in plan.keys() & categorical_names:
        plan[name] = plan[name] or "nominal"
    return plan


def _expose_index(frame: Any, request: ReadRequest) -> Any:
    """Return a pandas `frame` with the index levels that `request` refers to as columns."""
    requested_names = list_requested_names(request)
    levels = [name for name in frame.index.names if name in requested_names and name not in frame]
    return frame.reset_index(levels) if levels else frame


def read_frame(native: Any, request: ReadRequest, source: object = _FRAME_LABEL) -> Dataset:
    if isinstance(native, Mapping):
        plan = plan_columns(source, [str(key) for key in native], request)
        series = {str(key): values for key, values in native.items() if str(key) in plan}
        row_count = _get_common_length(series)
    else:
        pandas_metadata = None
        if nw.dependencies.is_pandas_dataframe(native):
            native = _expose_index(native, request)
        elif nw.dependencies.is_pyarrow_table(native):
            pandas_metadata = (native.schema.metadata or {}).get(b"pandas")
        try:
            frame = nw.from_native(native)
        except (TypeError, nw.exceptions.DuplicateError) as error:
            raise InputError(
                format_source_message(source, None, " ".join(str(error).split()))
            ) from None
        keys = frame.collect_schema().names() if isinstance(frame, nw.LazyFrame) else frame.columns
        plan = _plan_stored_columns(source, [str(key) for key in keys], request, pandas_metadata)
        keys = [key for key in keys if str(key) in plan]
        if isinstance(frame, nw.LazyFrame):
            frame = frame.select(keys).collect()
        series = {str(key): frame.get_column(key).to_native() for key in keys}
        row_count = len(frame)
    if not row_count:
        raise InputError(format_source_message(source, None, "there are no rows of data"))
    return TableDataset(
        row_count,
        tuple(convert_column(series[n], plan[n], SourceLocation(source, n)) for n in plan),
    )


def _get_common_length(series: Mapping[str, object]) -> int:
    lengths: dict[int, str] = {}
    for name, values in series.items():
        is_flat = isinstance(values, Sized) and getattr(values, "ndim", 1) == 1
        if not is_flat or isinstance(values, str | bytes | Mapping | set):
            raise InputError(
                SourceLocation(_FRAME_LABEL, name).format_column_message(
                    "must be a list or a flat array"
                )
            )
        lengths.setdefault(len(values), name)  # type: ignore[arg-type]
    if len(lengths) > 1:
        length_summary = ", ".join(
            f"{format_value(name)} has {length}" for length, name in lengths.items()
        )
        raise InputError(
            format_source_message(
                _FRAME_LABEL, None, f"columns must have as many values: {length_summary}"
            )
        )
    return next(iter(lengths), 0)


def convert_column(values: Any, forced_type: ColumnType | None, location: SourceLocation) -> Column:
    """Convert `values` of any library to a `Column` through Polars, without requiring pyarrow."""
    if isinstance(values, pl.Series):
        return _convert_series(values, forced_type, location)
    if getattr(getattr(values, "type", None), "extension_name", None) == PERIOD_EXTENSION:
        return _convert_series(pl.Series(values), forced_type, location)
    if nw.dependencies.is_pandas_series(values):
        if forced_type in (None, "nominal") and (column := _factorize_pandas(values, location)):
            if not forced_type and values.dtype != "category":
                _warn_if_numeric(column, location)
            return column
        if str(values.dtype).startswith("period[") and forced_type != "nominal":
            values = values.dt.start_time
        elif str(values.dtype).startswith("run_end_encoded"):  # pandas cannot convert it.
            values = values.array.__arrow_array__()
    series = nw.from_native(values, series_only=True, pass_through=True)
    has_time_zone = False
    if isinstance(series, nw.Series):
        has_time_zone = isinstance(series.dtype, nw.Datetime) and series.dtype.time_zone is not None
        if series.dtype in (nw.Categorical, nw.Enum):
            forced_type = forced_type or "nominal"
        if (
            series.dtype.is_float()
            or series.dtype in (nw.Datetime, nw.Duration)
            or not series.null_count()
        ):
            values = series.to_numpy()
        else:  # NumPy would turn integers with nulls into floats.
            pairs = zip(series.to_list(), series.is_null().to_list(), strict=True)
            values = [None if is_null else value for value, is_null in pairs]
    if type(values) is np.ndarray and values.dtype.kind in "biufUMm":
        if values.dtype.kind in "Mm" and values.dtype not in ("M8[D]", "M8[ns]", "m8[ns]"):
            values = values.astype(f"{values.dtype.kind}8[us]")  # Polars lacks the coarser units.
        typed = pl.Series(values)
        return _convert_series(
            typed.dt.replace_time_zone("UTC") if has_time_zone else typed, forced_type, location
        )
    return _convert_objects(
        values.tolist() if isinstance(values, np.ndarray) else values, forced_type, location
    )


def _factorize_pandas(series: Any, location: SourceLocation) -> Column | None:
    """Return a pandas `series` of text as a nominal column, or None if it contains other values.

    Only the distinct values become Python objects.
    """
    if series.dtype.kind not in "OU":
        return None
    try:
        codes, distinct = series.array.factorize()
    except (TypeError, NotImplementedError):  # Unhashable or nested values.
        return None
    texts = distinct.tolist()
    if set(map(type, texts)) != {str}:
        return None
    column = build_nominal_column(pl.Series(texts, dtype=pl.String), location)
    level_indices = np.append(column.values, np.int32(0)).take(codes)  # A null's code is -1.
    return attrs.evolve(column, values=level_indices, missing=codes < 0)


def _convert_objects(
    objects: Iterable[Any], forced_type: ColumnType | None, location: SourceLocation
) -> Column:
    values = [value.item() if isinstance(value, np.generic) else value for value in objects]
    values = [None if isinstance(v, float | datetime.date) and v != v else v for v in values]
    value_types = set(map(type, values)) - {type(None)}
    if value_types <= {int, float, Decimal} and value_types - {int}:
        doubles = pl.Series(values, dtype=pl.Float64, strict=False)
        if forced_type == "numeric" or are_exact(doubles):
            column = _convert_series(doubles, forced_type, location)
            return (
                record_cleaning(column, source_type="decimal") if Decimal in value_types else column
            )
        return _convert_long_numbers(
            pl.Series([v if v is None else str(v) for v in values]), forced_type, location
        )
    is_uniform = len(value_types) <= 1 or all(
        issubclass(value_type, datetime.date) for value_type in value_types
    )
    if is_uniform and datetime.time not in value_types:  # Polars formats a time differently.
        try:
            series = pl.Series(values, strict=len(value_types) <= 1)
        except (TypeError, OverflowError, pl.exceptions.PolarsError):
            series = pl.Series(values, dtype=pl.Object)
        if series.dtype != pl.Object:
            return _convert_series(series, forced_type, location)
    if forced_type in ("numeric", "date") or not value_types <= {str, int, float, bool}:
        return _convert_series(
            pl.Series([v if v is None else str(v) for v in values]), forced_type, location
        )
    if not forced_type:
        detail = f"mixes types, so it is nominal; set {location.type_key} to choose"
        logger.warning(location.format_column_message(detail))
    # No filter on text could distinguish 1 from "1", so they are one level.
    texts = {value for value in values if isinstance(value, str)}
    values = [str(v) if v is not None and str(v) in texts else v for v in values]
    levels = sorted(set(values) - {None}, key=lambda level: (isinstance(level, str), level))
    code_by_level = {level: code for code, level in enumerate(levels)}
    codes = np.array([code_by_level.get(value, 0) for value in values], np.int32)
    missing = np.array([value is None for value in values])
    return Column(location.column, "nominal", codes, missing, tuple(levels))


def _convert_long_numbers(
    texts: pl.Series, forced_type: ColumnType | None, location: SourceLocation
) -> Column:
    """Parse `texts` like cells of a file, since conversion to float may round them."""
    return read_cells(texts, forced_type, location, CellOptions())


def _unwrap_extension(
    values: pl.Series, dtype: pl.BaseExtension, location: SourceLocation
) -> pl.Series:
    """Return the values of an Arrow extension type in a plain type."""
    storage = values.ext.storage()
    if dtype.ext_name() == PERIOD_EXTENSION:
        return convert_periods(storage, dtype.ext_metadata(), location)
    return storage != 0 if dtype.ext_name() == "arrow.bool8" else storage


def _convert_series(
    values: pl.Series, forced_type: ColumnType | None, location: SourceLocation
) -> Column:
    if isinstance(values.dtype, pl.BaseExtension):
        values = _unwrap_extension(values, values.dtype, location)
    if values.dtype == pl.Object:
        return _convert_objects(values.to_list(), forced_type, location)
    if (
        values.dtype.is_decimal()
        and forced_type != "numeric"
        and not are_exact(values.cast(pl.Float64))
    ):
        return _convert_long_numbers(values.cast(pl.String), forced_type, location)
    if forced_type == "nominal" or values.dtype.is_nested() or values.dtype == pl.Binary:
        return build_nominal_column(values, location)
    if (values.dtype.is_numeric() or values.dtype == pl.Duration) and forced_type != "date":
        return build_numeric_column(values, location)
    if values.dtype == pl.Boolean and forced_type == "numeric":
        return build_numeric_column(values.cast(pl.Int64), location)
    if values.dtype in (pl.Date, pl.Datetime) and forced_type != "numeric":
        return build_date_column(values, location)
    if forced_type:
        return read_cells(values.cast(pl.String), forced_type, location, CellOptions())
    column = build_nominal_column(values, location)
    if values.dtype == pl.String:
        _warn_if_numeric(column, location)
    return column


def _warn_if_numeric(column: Column, location: SourceLocation) -> None:
    """Log a warning if most cells of `column`, whose levels are text, are numbers."""
    numbers = pl.Series(column.levels, dtype=pl.String).cast(pl.Float64, strict=False)
    if (
        numbers.count()
        and numbers.is_not_null().to_numpy()[column.values[~column.missing]].mean() > 0.5
    ):
        detail = f"contains numbers as text, so it is nominal; set {location.type_key} to choose"
        logger.warning(location.format_column_message(detail))
