"""A source of any table format, opened once so that its layout can be detected and then read."""

import functools
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs
import narwhals as nw
import polars as pl

from patmine import Dataset, InputError, Reader, ReadRequest
from patmine_readers.database_engines import Values, list_database_files
from patmine_readers.databases import DatabaseTable
from patmine_readers.delimited import MAX_COLUMNS, find_table, read_table
from patmine_readers.json_lines import MAX_EMPTY_CELLS
from patmine_readers.layout import Row, find_separator, find_table_start, sample_rows
from patmine_readers.lists import format_cell, is_bracketed, is_collection
from patmine_readers.options import (
    SEPARATOR_NAMES,
    DatabaseReader,
    GridReader,
    TextReader,
    WorkbookReader,
)
from patmine_readers.pandas_types import UNNAMED_INDEX
from patmine_readers.parquet import ParquetFile, concatenate_partitions
from patmine_readers.partitions import find_partitions
from patmine_readers.sniffing import Cell, Sample
from patmine_readers.source_location import format_source_message
from patmine_readers.text import read_lines
from patmine_readers.workbooks import Worksheet, load_worksheet, read_worksheet

_SAMPLE_ROW_COUNT = 200
_MIN_SEPARATED_FRACTION = 0.1
_NULL_CELL = r"(?:[,;\t](?:NA|NaN|nan|NULL))"
_TEXT = pl.col("text")
# SPMF's metadata, comments, Excel's hint and code fences. A line such as "#tag #other" holds items.
_COMMENT = r"^\s*(@[A-Z_]+(=|\s*$)|[#%]+(\s|$))|^\"?sep=.\"?$|^```"


@attrs.define(slots=False)
class Source(ABC):
    """`native` is a path or a Python object, and `reader` reads it as a table."""

    native: Any
    reader: Reader

    @property
    def label(self) -> object:
        """Return the source's name for messages."""
        return self.native if isinstance(self.native, Path) else "data frame"

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.native,) if isinstance(self.native, Path) else ()

    @abstractmethod
    def get_sample(self, header: bool | None) -> Sample:
        """Return the first rows, or no columns if the source is not a table."""

    def read_table(self, request: ReadRequest) -> Dataset:
        return self.reader.read(self.native, request)


@attrs.define(slots=False)
class TextSource(Source):
    """Numbered lines of delimited text, from a text file or a worksheet."""

    lines: pl.DataFrame
    separator: str | None

    def get_sample(self, header: bool | None) -> Sample:
        lines = self._select_lines(self.lines)
        if self.has_literal_lines:
            return Sample([], [])
        rows = sample_rows(lines, find_separator(lines, self.separator))
        if rows and not getattr(self.reader, "header_line", None):
            rows = rows[find_table_start(rows, header is not False) :]
        if not rows:
            return Sample([], [])
        width = len(rows[0].cells)
        if width > MAX_COLUMNS or any(row.non_empty_indices[-1] >= width for row in rows):
            return Sample([], [])
        cells = [row.cells[:width] + [""] * (width - len(row.cells)) for row in rows]
        while not any(row[width - 1] for row in cells):
            width -= 1
        names = [""] * width if header is False else cells.pop(0)[:width]
        names = [name or f"column_{number}" for number, name in enumerate(names, 1)]
        return Sample(names, [row[:width] for row in cells])

    def read_table(self, request: ReadRequest) -> Dataset:
        if not isinstance(self.reader, GridReader):
            return super().read_table(request)
        table = find_table(
            self.native, self.lines, self.separator, request.header, self.reader, request=request
        )
        return read_table(table, request)

    @functools.cached_property
    def item_lines(self) -> pl.DataFrame:
        """Return the lines without comments and without padding by missing-value markers."""
        lines = self._select_lines(self.lines)
        is_comment = lines["text"].str.contains(_COMMENT)
        if self.is_verbatim:  # A line with a tab holds names, which may start with any mark.
            is_comment &= ~lines["text"].str.contains("\t", literal=True)
        is_marked = lines["text"].str.contains("^[#%@]")
        if (
            0 < is_marked.sum() < len(lines)
            and lines["text"].filter(~is_marked).str.contains(r"^[\d\s]*$").all()
        ):
            is_comment |= is_marked
        lines = lines.filter(~is_comment) if is_comment.any() else lines
        # R pads short rows with NA. Two in a row cannot be an item of a basket.
        if (
            not self.is_verbatim
            and lines["text"][:_SAMPLE_ROW_COUNT].str.contains(f"{_NULL_CELL}{{2}}$").any()
        ):
            return lines.with_columns(_TEXT.str.replace(f"{_NULL_CELL}+$", ""))
        return lines

    @functools.cached_property
    def item_separator(self) -> str:
        """Return the separator that most lines contain, or a space if there is none."""
        if self.separator:
            return SEPARATOR_NAMES.get(self.separator, self.separator)
        texts = self.item_lines["text"]
        if not texts.str.contains(r"[^\d\s]").any():
            return " "
        texts = texts.filter(texts != "").head(100 * _SAMPLE_ROW_COUNT)
        if self.is_verbatim:
            return "\t" if texts.str.contains("\t", literal=True).any() else " "
        texts = texts.str.replace_all('"[^"]*"', "")
        counts = {mark: texts.str.contains(mark, literal=True).sum() for mark in "\t;,|>"}
        best = max(counts, key=counts.__getitem__)
        return best if counts[best] > _MIN_SEPARATED_FRACTION * len(texts) else " "

    @property
    def has_fimi_suffix(self) -> bool:
        return not {".dat", ".data", ".fimi"}.isdisjoint(map(str.lower, self.native.suffixes))

    @property
    def is_verbatim(self) -> bool:
        """Return True for the FIMI format, which has no quoting and no missing values."""
        return ".fimi" in self.native.name.lower() and not self.separator

    @functools.cached_property
    def item_records(self) -> list[Row]:
        """Return the first lines, split at `item_separator`."""
        return sample_rows(self.item_lines, self.item_separator)

    @property
    def has_literal_lines(self) -> bool:
        """Return True if each line is a list literal such as ["a", "b"]."""
        texts = [text.strip() for text in self.item_lines["text"][:_SAMPLE_ROW_COUNT]]
        return not self.is_verbatim and any(texts) and all(map(is_bracketed, filter(None, texts)))

    def get_item_names(self) -> dict[int, str]:
        """Return the names that SPMF's `@ITEM=number=name` lines give."""
        texts = self.lines["text"]
        entries = texts.filter(texts.str.starts_with("@ITEM=")).str.strip_chars()
        groups = entries.str.extract_groups(r"^@ITEM=([0-9]{1,18})=(.+)$").struct.unnest()
        return {int(number): name for number, name in groups.drop_nulls().iter_rows()}

    def _select_lines(self, lines: pl.DataFrame) -> pl.DataFrame:
        line, options = pl.col("line"), self.reader
        if not isinstance(options, GridReader) or not (options.header_line or options.skip_lines):
            return lines
        return lines.filter(line >= (options.header_line or 1), ~line.is_in(options.skip_lines))


@attrs.define(slots=False)
class WorksheetSource(TextSource):
    sheet: Worksheet

    def read_table(self, request: ReadRequest) -> Dataset:
        assert isinstance(self.reader, WorkbookReader)
        return read_worksheet(self.native, self.sheet, request, self.reader)


@attrs.define(slots=False)
class TypedSource(Source):
    """A format whose columns have names and types, and may hold lists."""

    @abstractmethod
    def load_columns(self, names: Sequence[str] | None, row_limit: int | None) -> dict[str, Any]:
        """Return the Python values of the columns `names`, or of all, in the first rows."""

    def get_sample(self, header: bool | None) -> Sample:
        columns = self.load_columns(None, _SAMPLE_ROW_COUNT)
        if len(columns) > MAX_COLUMNS:
            return Sample([], [])
        cells = [[_to_cell(value) for value in values] for values in columns.values()]
        if len(set(map(len, cells))) != 1:
            return Sample([], [])
        return Sample(list(columns), list(zip(*cells, strict=True)))


def _to_cell(value: object) -> Cell:
    if isinstance(value, dict):  # As text, a nested record would look like a set of items.
        return ""
    return list(value) if is_collection(value) else format_cell(value)  # type: ignore[call-overload]


class FrameSource(TypedSource):
    """A data frame, or a dict of columns."""

    def load_columns(self, names: Sequence[str] | None, row_limit: int | None) -> dict[str, Any]:
        if isinstance(self.native, Mapping):
            columns = {str(key): values for key, values in self.native.items()}
            if any(isinstance(v, str | bytes | Mapping | Set) for v in columns.values()):
                return {}
            try:
                return {name: list(columns[name][:row_limit]) for name in names or columns}
            except (TypeError, IndexError):
                return {}
        try:
            return self._load_frame(names, row_limit)
        except (
            TypeError,
            ValueError,
            nw.exceptions.NarwhalsError,
            pl.exceptions.PolarsError,
        ) as error:
            if names is None:  # The table's reader reports the cause.
                return {}
            raise InputError(
                format_source_message(self.label, None, str(error).partition("\n")[0])
            ) from None

    def _load_frame(self, names: Sequence[str] | None, row_limit: int | None) -> dict[str, Any]:
        frame = nw.from_native(self.native)
        frame = frame if row_limit is None else frame.head(row_limit)
        if isinstance(frame, nw.LazyFrame):
            frame = (frame if names is None else frame.select(names)).collect()
        keys = [key for key in frame.columns if names is None or str(key) in names]
        return {str(key): frame.get_column(key).to_list() for key in keys}


class ParquetSource(TypedSource):
    """A Parquet file or a directory of partitions."""

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(find_partitions(self.native)) if self.native.is_dir() else (self.native,)

    def load_columns(self, names: Sequence[str] | None, row_limit: int | None) -> dict[str, Any]:
        files = [ParquetFile(path, self.native) for path in self.files]
        if names is not None:
            return concatenate_partitions(self.native, files, names).to_dict(as_series=False)
        names = [name for file in files[:1] for name in (*file.names, *file.partition_values)]
        names = [name for name in names if not UNNAMED_INDEX.fullmatch(name)]
        try:
            frame = (
                concatenate_partitions(self.native, files[:1], names) if names else pl.DataFrame()
            )
        except InputError:  # The table's reader reports it, unless the column is ignored.
            return {}
        return {series.name: _to_list(series) for series in frame[:row_limit]}


def _to_list(values: Values) -> list[Any]:
    if isinstance(values, list):
        return values
    # Python cannot represent every time zone and time unit.
    return (values.dt.to_string() if values.dtype == pl.Datetime else values).to_list()


@attrs.define(slots=False)
class DatabaseSource(TypedSource):
    """A table or view of a database."""

    table: DatabaseTable

    @property
    def files(self) -> tuple[Path, ...]:
        return list_database_files(self.native)

    @functools.cached_property
    def _columns(self) -> dict[str, Values]:
        # One query for all columns, since two queries of a view may order its rows differently.
        return self.table.fetch_columns(list(self.table.declared_types))

    def load_columns(self, names: Sequence[str] | None, row_limit: int | None) -> dict[str, Any]:
        return {name: _to_list(self._columns[name][:row_limit]) for name in names or self._columns}

    def read_table(self, request: ReadRequest) -> Dataset:
        return self.table.read(request, self._columns)


@attrs.define(slots=False)
class JsonSource(TypedSource):
    """One JSON object on each line."""

    lines: pl.DataFrame

    def load_columns(self, names: Sequence[str] | None, row_limit: int | None) -> dict[str, Any]:
        records = []
        for line, text in self.lines[:row_limit].iter_rows():
            record = None
            with suppress(ValueError, RecursionError):
                record = json.loads(text, parse_float=str)
            if not isinstance(record, dict):
                if names is None:  # The table's reader reports the cause.
                    return {}
                raise InputError(
                    format_source_message(self.native, line, "expected one JSON object")
                )
            records.append(record)
        names = names or list({key: None for record in records for key in record})
        if len(names) * len(records) > MAX_EMPTY_CELLS and row_limit is not None:
            return {}
        return {name: [record.get(name) for record in records] for name in names}


class DeclaredSource(TypedSource):
    """A format such as ARFF, whose only reader gives a whole table."""

    def load_columns(self, names: Sequence[str] | None, row_limit: int | None) -> dict[str, Any]:
        table = self.read_table(ReadRequest(None if names is None else tuple(names)))
        return {column.name: column.texts()[:row_limit] for column in table.columns}


def open_source(native: Any, reader: Reader, *, head_only: bool = False) -> Source:
    """Open `native` with the `reader` of its format. `head_only` is as in `read_lines`."""
    if isinstance(reader, DatabaseReader):
        table = DatabaseTable.from_options(native, reader)
        return DatabaseSource(native, table.record_name(reader), table)
    if isinstance(reader, WorkbookReader):
        sheet = load_worksheet(native, reader)
        return WorksheetSource(
            native=native, reader=reader, lines=sheet.format_lines(), separator=",", sheet=sheet
        )
    if not isinstance(reader, TextReader):
        return (ParquetSource if isinstance(native, Path) else FrameSource)(native, reader)
    if reader.name == "arff":
        return DeclaredSource(native, reader)
    lines = read_lines(native, reader.encoding, head_only=head_only)
    if isinstance(reader, GridReader):
        return TextSource(native, reader, lines, getattr(reader, "separator", None))
    lines = lines.filter(_TEXT.str.contains(r"\S"))
    if lines["text"][0].lstrip().startswith("["):
        return TextSource(native, reader, lines, None)
    return JsonSource(native, reader, lines)
