"""The readers and their options. Each imports its parser late, so that listing them is quick."""

import contextlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from patmine import Dataset, InputError, Reader, ReadRequest, component, option
from patmine.common import suppress_logs
from patmine.data import RowType
from patmine_readers.lists import is_list_source
from patmine_readers.options import (
    BasketReader,
    DatabaseReader,
    DelimitedReader,
    LayoutReader,
    TableSelector,
    TextReader,
    WorkbookReader,
    check_separator,
    get_option_defaults,
    reject_options,
)
from patmine_readers.partitions import PARQUET_SUFFIXES, find_partitions

# A reader of one layout outranks a table format, and any other reader outranks both.
FORMAT_PRIORITY, LAYOUT_PRIORITY = -20, -10
_PROPERTIES_FILE_NAME, _QUALITIES_FILE_NAME = "properties.csv", "qualities.csv"


class _HeaderlessFormatReader(Reader):
    """A format that stores its names apart from its rows."""

    def get_unsupported_keys(self, source: Any) -> Collection[str]:
        return ("header",)


class AnyTableReader(TableSelector):
    """A reader that accepts every table format through `choose_table_reader`."""

    def get_unsupported_keys(self, source: Any) -> Collection[str]:
        return get_format(source)().get_unsupported_keys(source)


@component
class Csv(DelimitedReader):
    """Delimited text such as CSV or TSV, plain or gzipped."""

    name = "csv"
    priority = FORMAT_PRIORITY
    suffixes = tuple(
        suffix + compression_suffix
        for suffix in (".csv", ".tsv", ".tab", ".txt", ".dat", ".data")
        for compression_suffix in ("", ".gz")
    )

    def read(self, source: Path, request: ReadRequest) -> Dataset:
        from patmine_readers.delimited import read_delimited

        return read_delimited(source, request, self)


@component
class Arff(_HeaderlessFormatReader, TextReader):
    """Weka's ARFF, dense or sparse, plain or gzipped."""

    name = "arff"
    priority = FORMAT_PRIORITY
    suffixes = (".arff", ".arff.gz")

    def read(self, source: Path, request: ReadRequest) -> Dataset:
        from patmine_readers.arff import read_arff

        return read_arff(source, request, self)


@component
class Excel(WorkbookReader):
    """One sheet of an Excel or OpenDocument workbook."""

    name = "excel"
    priority = FORMAT_PRIORITY
    suffixes = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

    def read(self, source: Path, request: ReadRequest) -> Dataset:
        from patmine_readers.workbooks import read_workbook

        return read_workbook(source, request, self)


@component
class JsonLines(_HeaderlessFormatReader, TextReader):
    """One JSON object on each line, plain or gzipped."""

    name = "jsonl"
    priority = FORMAT_PRIORITY
    suffixes = (".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz")

    def read(self, source: Path, request: ReadRequest) -> Dataset:
        from patmine_readers.json_lines import read_json_lines

        return read_json_lines(source, request, self)


@component
class Parquet(_HeaderlessFormatReader):
    """A Parquet file or a directory of partitions, with the types that it stores."""

    name = "parquet"
    priority = FORMAT_PRIORITY
    suffixes = PARQUET_SUFFIXES

    @classmethod
    def accepts(cls, source: Path | object) -> bool:
        if isinstance(source, Path) and source.is_dir():
            return any(find_partitions(source))
        return super().accepts(source)

    def read(self, source: Path, request: ReadRequest) -> Dataset:
        from patmine_readers.frames import read_parquet

        return read_parquet(source, request)


@component
class Database(_HeaderlessFormatReader, DatabaseReader):
    """One table or view of a SQLite or DuckDB file, opened read-only."""

    name = "database"
    priority = FORMAT_PRIORITY
    suffixes = (".sqlite", ".sqlite3", ".db", ".db3", ".duckdb", ".ddb")

    def read(self, source: Path, request: ReadRequest) -> Dataset:
        return self.resolve_and_read(source, request)[0]

    def resolve_and_read(self, source: Any, request: ReadRequest) -> tuple[Dataset, Reader]:
        from patmine_readers.databases import DatabaseTable

        if not isinstance(source, Path):
            raise InputError("'database' reads a file; 'frame' reads a frame", key="data.reader")
        table = DatabaseTable.from_options(source, self)
        return table.read(request), table.record_name(self)


@component
class Frame(_HeaderlessFormatReader):
    """A pandas, Polars or other data frame, or a dict of columns."""

    name = "frame"
    priority = FORMAT_PRIORITY

    @classmethod
    def accepts(cls, source: Path | object) -> bool:
        if isinstance(source, Path | Mapping):
            return isinstance(source, Mapping)
        import narwhals as nw

        frame: object = nw.from_native(source, pass_through=True)
        return isinstance(frame, nw.DataFrame | nw.LazyFrame)

    def read(self, source: Any, request: ReadRequest) -> Dataset:
        from patmine_readers.frames import read_frame

        return read_frame(source, request)


@component
class Mcts4dm(DelimitedReader):
    """The MCTS4DM program's properties.csv and qualities.csv."""

    name = "mcts4dm"

    labels: Path | None = option(None, "File of labels; by default qualities.csv beside the data.")

    @classmethod
    def accepts(cls, source: Path | object) -> bool:
        if not isinstance(source, Path):
            return False
        directory = source.parent if source.name == _PROPERTIES_FILE_NAME else source
        return all(
            (directory / name).is_file() for name in (_PROPERTIES_FILE_NAME, _QUALITIES_FILE_NAME)
        )

    def read(self, source: Path, request: ReadRequest) -> Dataset:
        from patmine_readers.mcts4dm import read_file_pair

        properties = source / _PROPERTIES_FILE_NAME if source.is_dir() else source
        return read_file_pair(
            properties, self.labels or properties.with_name(_QUALITIES_FILE_NAME), request, self
        )


@component
class Burmeister(_HeaderlessFormatReader):
    """A formal context in Burmeister's format, plain or gzipped."""

    name = "cxt"
    suffixes = (".cxt", ".cxt.gz")

    encoding: str | None = option(None, "Text encoding; by default Unicode or Windows-1252.")

    def read(self, source: Path, request: ReadRequest) -> Dataset:
        from patmine_readers.contexts import read_burmeister

        return read_burmeister(source, request, self.encoding)


@component
class Fimi(Reader):
    """One basket of items on each line, plain or gzipped."""

    name = "fimi"
    suffixes = (".fimi", ".fimi.gz")

    encoding: str | None = option(None, "Text encoding; by default Unicode or Windows-1252.")
    separator: str | None = option(
        None, "One character, 'tab' or 'space'; by default detected.", check_separator
    )
    keep_empty: bool = option(False, "Read a blank line as a basket with no items.")

    def read(self, source: Path, request: ReadRequest) -> Dataset:
        from patmine_readers.baskets import read_fimi

        if not isinstance(source, Path):
            raise InputError("'fimi' reads a file; 'items' reads a frame", key="data.reader")
        text_reader = Csv(encoding=self.encoding, separator=self.separator)
        return read_fimi(source, request, text_reader, keep_empty=self.keep_empty)


@component
class CrossTable(DelimitedReader):
    """A delimited table of crosses and blanks, or of ones and zeros."""

    name = "cross-table"

    names: bool | None = option(
        None, "Whether the first column names the rows; by default, unless it holds only marks."
    )

    def get_unsupported_keys(self, source: Any) -> Collection[str]:
        return ("types",)

    def read(self, source: Path, request: ReadRequest) -> Dataset:
        from patmine_readers.contexts import read_cross_table

        return read_cross_table(source, request, self, self.names)


@component
class Baskets(AnyTableReader, BasketReader):
    """Baskets in long form: a table with one row for each item of each order."""

    name = "baskets"

    def read(self, source: Any, request: ReadRequest) -> Dataset:
        from patmine_readers.baskets import read_order_lines
        from patmine_readers.sources import open_source

        opened_source = open_source(source, choose_table_reader(source, self))
        return read_order_lines(
            opened_source, request, self, opened_source.get_sample(request.header)
        )


@component
class Items(AnyTableReader, LayoutReader):
    """Baskets in any layout and table format, Python lists, or a sparse matrix."""

    name = "items"
    priority = LAYOUT_PRIORITY

    @classmethod
    def accepts_for(cls, source: Path | object, row_type: RowType) -> bool:
        is_table = is_table_source(source) and not Arff.accepts(source)
        return row_type == "items" and (is_table or _is_python_baskets(source))

    @classmethod
    def detect_row_type(cls, path: Path) -> RowType | None:
        if not Csv.accepts(path):
            return None
        from patmine_readers.baskets import detect_line_row_type

        # These suffixes declare a table.
        is_table = path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".tab"))
        # On an error, the table's reader reports the cause.
        with contextlib.suppress(InputError), suppress_logs(lambda _: True):
            return detect_line_row_type(path, Csv(), allow_items=not is_table)
        return None

    def read(self, source: Any, request: ReadRequest) -> Dataset:
        return self.resolve_and_read(source, request)[0]

    def resolve_and_read(self, source: Any, request: ReadRequest) -> tuple[Dataset, Reader]:
        """Read `source`. For an ordinary table, return the reader of its format."""
        from patmine_readers.baskets import read_baskets, read_python_baskets
        from patmine_readers.sources import open_source

        if _is_python_baskets(source):
            reject_options(self, get_option_defaults(Items), f"a {type(source).__name__}")
            return read_python_baskets(source, request), self
        table_reader = choose_table_reader(source, self)
        opened_source = open_source(source, table_reader, head_only=request.names_only)
        if (baskets := read_baskets(opened_source, request, self)) is not None:
            return baskets, self
        reject_options(self, ["basket", "item", "keep_empty"], "an ordinary table")
        return opened_source.read_table(request), opened_source.reader


def _is_python_baskets(source: object) -> bool:
    return hasattr(source, "tocoo") or is_list_source(source)


def is_table_source(source: Path | object) -> bool:
    """Return True if the reader of some table format accepts `source`."""
    return get_format(source).accepts(source)


def get_format(source: Path | object) -> type[Reader]:
    """Return the class that reads the table format of `source`."""
    formats: tuple[type[Reader], ...] = (Excel, JsonLines, Arff, Parquet, Database)
    default: type[Reader] = Csv if isinstance(source, Path) else Frame
    return next((reader_class for reader_class in formats if reader_class.accepts(source)), default)


def choose_table_reader(source: Path | object, options: Reader) -> Reader:
    """Return the reader of this table's format, with the table options of `options`.

    Raise if one of these is set although the format does not take it.
    """
    reader_class = get_format(source)
    format_options = get_option_defaults(reader_class)
    table_options = [*get_option_defaults(Csv), *get_option_defaults(Excel), "table"]
    unsupported_options = [name for name in table_options if name not in format_options]
    reject_options(options, unsupported_options, f"the format {reader_class.name!r}")
    return reader_class(
        **{name: getattr(options, name) for name in format_options if hasattr(options, name)}
    )
