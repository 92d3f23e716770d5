"""Conversion of one table or view of a database to a dataset, under its declared types."""

from collections.abc import Mapping
from pathlib import Path

import attrs
import polars as pl

from patmine import Column, Dataset, InputError, ReadRequest
from patmine.common import format_name_list, format_unknown_name
from patmine.data import ColumnType
from patmine_readers.database_engines import (
    Engine,
    TableName,
    Values,
    list_database_files,
    open_database,
)
from patmine_readers.frames import convert_column
from patmine_readers.options import DatabaseReader
from patmine_readers.row_ids import TableDataset
from patmine_readers.source_location import SourceLocation, format_source_message, plan_columns

_NUMERIC_TYPE_WORDS = ("INT", "REAL", "FLOA", "DOUB", "NUMERIC", "DECIMAL")


@attrs.frozen
class DatabaseTable:
    """One table or view of the database file `path`."""

    path: Path
    name: TableName
    declared_types: Mapping[str, str]

    @classmethod
    def from_options(cls, path: Path, options: DatabaseReader) -> "DatabaseTable":
        with open_database(path) as engine:
            name = _choose_table(path, engine, options)
            return cls(path, name, engine.get_declared_types(name))

    def record_name(self, options: DatabaseReader) -> DatabaseReader:
        """Return `options` with this table's exact name, which the SQL export queries."""
        schema = None if self.name.schema == "main" else self.name.schema
        return attrs.evolve(options, table=self.name.name, schema=schema)  # type: ignore[misc]

    def fetch_columns(self, names: list[str], row_limit: int | None = None) -> dict[str, Values]:
        with open_database(self.path) as engine:
            return engine.fetch_columns(self.name, names, row_limit)

    def read(self, request: ReadRequest, values: Mapping[str, Values] | None = None) -> Dataset:
        """Return the columns of `request`, from `values` if they are already fetched."""
        label, names = f"{self.path}, table {str(self.name)!r}", list(self.declared_types)
        plan = plan_columns(label, names, request)
        values = values or self.fetch_columns(list(plan) or names[:1])
        if not (row_count := len(next(iter(values.values())))):
            raise InputError(format_source_message(label, None, "there are no rows of data"))
        columns = tuple(
            _convert_values(
                values[name], self.declared_types[name], forced_type, SourceLocation(label, name)
            )
            for name, forced_type in plan.items()
        )
        return TableDataset(row_count, columns, files=list_database_files(self.path))


def _choose_table(path: Path, engine: Engine, options: DatabaseReader) -> TableName:
    """Return the catalog's entry for `options.table`, so that no option's text enters a query."""
    tables = [table for table in engine.list_tables() if options.schema in (None, table.schema)]
    labels, requested_name = list(map(str, tables)), options.table
    matches = tables
    if requested_name is not None:
        matches = [table for table in tables if str(table) == requested_name] or [
            table
            for table in tables
            if requested_name.casefold() in (str(table).casefold(), table.name.casefold())
        ]
    if len(matches) == 1:
        return matches[0]
    if not tables:
        problem = "has no table" + (f" in schema {options.schema!r}" if options.schema else "")
    elif not matches:
        problem = format_unknown_name("table", str(requested_name), labels)
    else:
        listed_names = format_name_list(map(str, matches))
        problem = f"has {len(matches)} tables; set data.reader.table to one of {listed_names}"
    raise InputError(format_source_message(path, None, problem), key="data.reader.table")


def _convert_values(
    values: Values, declared_type: str, forced_type: ColumnType | None, location: SourceLocation
) -> Column:
    if isinstance(values, pl.Series):
        return convert_column(values, forced_type, location)
    # SQLite stores any value in any column, and has no storage class for dates or booleans.
    value_types = set(map(type, values)) - {type(None)}
    if "BOOL" in declared_type and set(values) <= {0, 1, None}:
        return convert_column(pl.Series(values).cast(pl.Boolean), forced_type, location)
    if bytes in value_types:
        detail = "contains BLOB values, which cannot be mined; add it to data.ignore"
        raise InputError(location.format_column_message(detail))
    if str in value_types:
        forced_type = forced_type or _parse_declared_type(declared_type)
    elif len(value_types) == 1:
        values = pl.Series(values, dtype=pl.Int64 if int in value_types else pl.Float64)
    return convert_column(values, forced_type, location)


def _parse_declared_type(declared_type: str) -> ColumnType | None:
    """Return the column type for text under SQLite's `declared_type`, or None to keep the text."""
    if "DATE" in declared_type or "TIMESTAMP" in declared_type:
        return "date"
    return "numeric" if any(word in declared_type for word in _NUMERIC_TYPE_WORDS) else None
