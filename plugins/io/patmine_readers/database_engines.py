"""Read-only connections to SQLite and DuckDB files, behind one interface."""

import contextlib
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from patmine import InputError
from patmine.results import quote_sql_identifier
from patmine_readers.source_location import format_source_message
from patmine_readers.text import open_file

_HEADER_BYTES = 20
_SQLITE_MAGIC = b"SQLite format 3\0"
_SQLITE_WAL_VERSIONS = b"\x02\x02"  # Bytes 18 and 19 of the header.
_DUCKDB_MAGIC = b"DUCK"  # Bytes 8 to 11 of the header.
_ROWS_PER_BLOCK = 10_000
_DUCKDB_CONFIG: dict[str, Any] = {
    "max_temp_directory_size": "0B",  # By default, DuckDB spills into a directory beside the file.
    "enable_external_access": False,
    "autoload_known_extensions": False,
    "autoinstall_known_extensions": False,
}
# Arrow has no equivalent of these that Polars imports.
_DUCKDB_TEXT_TYPES = {"BIT", "BIGNUM", "VARINT", "UHUGEINT", "TIME WITH TIME ZONE", "UUID"}

Values = pl.Series | list[Any]


class TableName(NamedTuple):
    schema: str
    name: str

    def __str__(self) -> str:
        return self.name if self.schema == "main" else f"{self.schema}.{self.name}"


class Engine(ABC):
    """An open database. Each `table` argument must come from `list_tables`."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    @abstractmethod
    def list_tables(self) -> list[TableName]:
        """Return the user's tables and views, sorted by name."""

    @abstractmethod
    def get_declared_types(self, table: TableName) -> dict[str, str]:
        """Return the SQL type of each column of `table`, in upper case."""

    @abstractmethod
    def fetch_columns(
        self, table: TableName, names: Sequence[str], row_limit: int | None
    ) -> dict[str, Values]:
        """Return the columns `names` of the first `row_limit` rows of `table`, or of all rows."""


class _SqliteEngine(Engine):
    def list_tables(self) -> list[TableName]:
        rows = self._connection.execute(
            "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') "
            "AND substr(name, 1, 7) != 'sqlite_' ORDER BY name"
        )
        return [TableName("main", name) for (name,) in rows]

    def get_declared_types(self, table: TableName) -> dict[str, str]:
        query = "SELECT name, upper(type) FROM pragma_table_xinfo(?) WHERE hidden != 1"
        return dict(self._connection.execute(query, [table.name]))

    def fetch_columns(
        self, table: TableName, names: Sequence[str], row_limit: int | None
    ) -> dict[str, Values]:
        # Selecting fewer columns could use a covering index, which changes the row order.
        query = f"SELECT * FROM {_quote_table(table)} LIMIT ?"
        cursor = self._connection.execute(query, [-1 if row_limit is None else row_limit])
        all_names = list(self.get_declared_types(table))
        columns: dict[str, list[Any]] = {name: [] for name in names}
        while rows := cursor.fetchmany(_ROWS_PER_BLOCK):
            for name, values in zip(all_names, zip(*rows, strict=True), strict=True):
                if name in columns:
                    columns[name] += values
        return dict(columns)


class _DuckdbEngine(Engine):
    def list_tables(self) -> list[TableName]:
        rows = self._connection.execute(
            "SELECT table_schema, table_name FROM system.information_schema.tables "
            "WHERE table_catalog = current_database() ORDER BY ALL"
        )
        return [TableName(*row) for row in rows.fetchall()]

    def get_declared_types(self, table: TableName) -> dict[str, str]:
        relation = self._connection.sql(f"SELECT * FROM {self._qualify_table(table)}")
        return dict(zip(relation.columns, map(str, relation.types), strict=True))

    def fetch_columns(
        self, table: TableName, names: Sequence[str], row_limit: int | None
    ) -> dict[str, Values]:
        types = self.get_declared_types(table)
        expressions = ", ".join(_select_duckdb_column(name, types[name]) for name in names)
        relation = self._connection.sql(f"SELECT {expressions} FROM {self._qualify_table(table)}")
        frame = pl.DataFrame(relation if row_limit is None else relation.limit(row_limit))
        return {
            name: series.cast(pl.Duration("us")) if types[name] == "INTERVAL" else series
            for name, series in zip(names, frame, strict=True)
        }

    def _qualify_table(self, table: TableName) -> str:
        # Without the catalog, a schema that is named like the file is ambiguous.
        [(catalog,)] = self._connection.execute("SELECT current_database()").fetchall()
        return f"{quote_sql_identifier(catalog)}.{_quote_table(table)}"


def _quote_table(table: TableName) -> str:
    return ".".join(map(quote_sql_identifier, table))


def _select_duckdb_column(name: str, declared_type: str) -> str:
    column = quote_sql_identifier(name)
    if declared_type == "INTERVAL":
        return f"epoch_us({column})"
    return f"CAST({column} AS VARCHAR)" if declared_type in _DUCKDB_TEXT_TYPES else column


def list_database_files(path: Path) -> tuple[Path, ...]:
    """Return `path` and its write-ahead log, which contains committed rows, if there is one."""
    logs = (Path(f"{path.resolve()}{suffix}") for suffix in ("-wal", ".wal"))
    return (path, *filter(Path.is_file, logs))


@contextlib.contextmanager
def open_database(path: Path) -> Iterator[Engine]:
    """Open `path` read-only, and re-raise its engine's errors as `InputError`."""
    with open_file(path) as file:
        header = file.read(_HEADER_BYTES)
    error_types: tuple[type[Exception], ...] = (sqlite3.Error, pl.exceptions.PolarsError)
    try:
        if header.startswith(_SQLITE_MAGIC):
            with contextlib.closing(_connect_sqlite(path, header)) as connection:
                yield _SqliteEngine(connection)
        elif header[8:12] == _DUCKDB_MAGIC:
            duckdb = _import_duckdb(path)
            error_types += (duckdb.Error,)
            with duckdb.connect(path.absolute(), read_only=True, config=_DUCKDB_CONFIG) as database:
                database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
                yield _DuckdbEngine(database)
        else:
            problem = "is not a SQLite or DuckDB file; set data.reader to its format"
            raise InputError(format_source_message(path, None, problem))
    except error_types as error:
        cause = str(error).partition("\n")[0]
        raise InputError(format_source_message(path, None, f"cannot be read: {cause}")) from None


def _connect_sqlite(path: Path, header: bytes) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode=ro"
    if header.endswith(_SQLITE_WAL_VERSIONS) and len(list_database_files(path)) == 1:
        # No connection is open. In WAL mode, even a reader would create -wal and -shm files.
        uri += "&immutable=1"
    connection = sqlite3.connect(uri, uri=True)
    connection.execute("PRAGMA trusted_schema = OFF")
    return connection


def _import_duckdb(path: Path) -> Any:
    try:
        import duckdb
    except ImportError:
        problem = "is a DuckDB file; to read it, run: pip install 'patmine[duckdb]'"
        raise InputError(format_source_message(path, None, problem)) from None
    return duckdb
