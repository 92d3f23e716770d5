"""Scanning of a Parquet file, or of a directory of partitions, with Polars."""

import contextlib
import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from patmine import InputError
from patmine_readers.arrow_schema import replace_list_views
from patmine_readers.source_location import SourceLocation, format_source_message
from patmine_readers.text import open_file

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_IGNORE_ZONE_ERROR = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_ENVIRONMENT_LOCK = threading.RLock()
# A decimal of over 38 digits raises ValueError.
_READ_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError)


@contextlib.contextmanager
def _accept_utc_offsets() -> Iterator[None]:
    """Let Polars open a file with a time zone such as +05:30, on which it otherwise panics."""
    with _ENVIRONMENT_LOCK:
        is_set = _IGNORE_ZONE_ERROR in os.environ
        os.environ.setdefault(_IGNORE_ZONE_ERROR, "1")
        try:
            yield
        finally:
            if not is_set:
                del os.environ[_IGNORE_ZONE_ERROR]


class ParquetFile:
    """One file, whose columns are decoded only on request.

    `partition_values` maps each Hive partition key above the file to its value.
    """

    def __init__(self, path: Path, root: Path) -> None:
        self.path = path
        directory_names = path.relative_to(root).parts[:-1]
        pairs = (name.split("=", 1) for name in directory_names if "=" in name)
        self.partition_values = {
            unquote(key): None if value == _HIVE_NULL else unquote(value) for key, value in pairs
        }
        try:
            with open_file(path) as file, _accept_utc_offsets():
                self._key_values = pl.read_parquet_metadata(file)
                self._input: Path | bytes = path.absolute()
                schema = self._key_values.get("ARROW:schema", "")
                if (supported_schema := replace_list_views(schema)) != schema:
                    self._input = path.read_bytes().replace(
                        schema.encode(), supported_schema.encode()
                    )
                # Polars cannot give the schema itself if one column's type is unsupported.
                self.names = self._scan().select(pl.all().is_null()).collect_schema().names()
        except _READ_ERRORS as error:
            problem = f"is not a valid Parquet file: {_summarize_error(error)}"
            raise InputError(format_source_message(path, None, problem)) from None

    def get_pandas_metadata(self) -> str | None:
        return self._key_values.get("pandas")

    def read_columns(self, names: Sequence[str]) -> pl.DataFrame:
        """Return those of `names` that the file has, with zoned times in UTC."""
        selected = set(names)
        indices = [index for index, name in enumerate(self.names) if name in selected]
        with _accept_utc_offsets():
            try:
                frame = self._collect(indices)
            except _READ_ERRORS:  # Find the column, so that the user can leave it out.
                frame = pl.concat(map(self._collect_column, indices), how="horizontal")
        constants = {k: v for k, v in self.partition_values.items() if k not in self.names}
        return frame.with_columns(
            pl.repeat(value, len(frame), dtype=pl.String).alias(key)
            for key, value in constants.items()
            if key in selected
        )

    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._input, glob=False, hive_partitioning=False)

    def _collect(self, indices: Sequence[int]) -> pl.DataFrame:
        if not indices:
            return pl.DataFrame(height=self._scan().select(pl.len()).collect().item())
        frame = self._scan().select(pl.nth(indices)).collect()
        return frame.with_columns(pl.selectors.datetime(time_zone="*").dt.convert_time_zone("UTC"))

    def _collect_column(self, index: int) -> pl.DataFrame:
        try:
            return self._collect([index])
        except _READ_ERRORS as error:
            detail = f"cannot be read ({_summarize_error(error)}); add it to data.ignore"
            raise InputError(
                SourceLocation(self.path, self.names[index]).format_column_message(detail)
            ) from None


def concatenate_partitions(
    root: Path, files: Sequence[ParquetFile], names: Sequence[str]
) -> pl.DataFrame:
    """Return the columns `names` of all `files`. A column that a file lacks is null there."""
    frames = [file.read_columns(names) for file in files]
    try:
        frame = pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        problem = f"its files disagree on a column's type: {_summarize_error(error)}"
        raise InputError(format_source_message(root, None, problem)) from None
    keys = {key for file in files for key in file.partition_values if key not in file.names}
    return frame.with_columns(_parse_partition_key(frame[key]) for key in keys & set(names))


def _parse_partition_key(texts: pl.Series) -> pl.Series:
    """Return integers, dates or booleans if they print exactly as `texts`, else `texts`."""
    candidates = (
        texts.cast(pl.Int64, strict=False),
        texts.cast(pl.String).str.to_date("%Y-%m-%d", strict=False),
        texts.cast(pl.String) == "true",
    )
    return next(
        (candidate for candidate in candidates if candidate.cast(pl.String).equals(texts)), texts
    )


def _summarize_error(error: BaseException) -> str:
    return str(error).partition("\n")[0]
