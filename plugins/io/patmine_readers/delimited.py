"""Parsing of delimited text into a dataset."""

import functools
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import attrs
import polars as pl

from patmine import Column, Dataset, InputError, ReadRequest
from patmine.common import logger
from patmine.data import ColumnType
from patmine_readers.columns import build_numeric_column, record_cleaning
from patmine_readers.headers import (
    detect_header,
    find_first_row,
    lacks_corner_cell,
    name_columns,
    parse_orange_declarations,
)
from patmine_readers.inference import read_cells
from patmine_readers.layout import Row, find_separator, find_table_start, sample_rows
from patmine_readers.level_normalisation import convert_boolean_levels
from patmine_readers.notes import drop_notes
from patmine_readers.numbers import are_exact, detect_decimal_mark, parse_plain
from patmine_readers.options import DelimitedReader, GridReader
from patmine_readers.records import escape_separator, has_value, join_records, split_record
from patmine_readers.row_ids import TableDataset
from patmine_readers.source_location import (
    SourceLocation,
    format_source_message,
    format_value,
    ignore_by_default,
    list_requested_names,
    plan_columns,
)
from patmine_readers.text import read_lines
from patmine_readers.totals import drop_totals, find_sum_row

MAX_COLUMNS = 100_000

# Text takes several times the memory of typed values, so a large file is parsed in a few passes.
_CELLS_PER_PASS = 7_000_000
_CELLS_PER_BLOCK = 1_000_000
_MAX_PASSES = 5
_TYPE_SAMPLE_ROW_COUNT = 1000


@attrs.frozen
class DelimitedTable:
    """A file whose layout is known and whose cells are still text."""

    path: Path
    options: GridReader
    separator: str
    decimal: str | None
    names: list[str]
    lines: pl.Series
    records: pl.Series
    has_header: bool = True
    declared_types: Mapping[str, ColumnType] = attrs.field(factory=dict)
    ignored_names: Sequence[str] = ()
    """The columns that the file itself marks as not to be used."""
    padded_names: Mapping[str, str] = attrs.field(factory=dict)
    """Name -> header cell, where that has padding."""

    def read_columns(self, plan: Mapping[str, ColumnType | None]) -> Iterator[Column]:
        column_indices = [index for index, name in enumerate(self.names) if name in plan]
        step = max(_CELLS_PER_PASS // len(self.lines), -(-len(column_indices) // _MAX_PASSES), 1)
        for start in range(0, len(column_indices), step):
            batch_indices = column_indices[start : start + step]
            pending_cells = self._parse_columns(batch_indices, plan)[::-1]
            for index in batch_indices:
                location = SourceLocation(self.path, self.names[index], self.lines)
                cells = pending_cells.pop()
                if cells.dtype == pl.String:
                    forced_type = plan[location.column]
                    column = read_cells(cells, forced_type, location, self.options, self.decimal)
                    yield convert_boolean_levels(column) if self.options.infer_types else column
                else:
                    yield build_numeric_column(cells, location)

    def drop_totals(self, records: pl.DataFrame) -> "DelimitedTable":
        split = functools.partial(self._split_records, self.records)
        data_records = drop_totals(self.path, records, self.separator, split)
        return attrs.evolve(self, lines=data_records["line"], records=data_records["text"])

    def _parse_columns(
        self, column_indices: list[int], plan: Mapping[str, ColumnType | None]
    ) -> list[pl.Series]:
        """Return the columns at `column_indices` as text, or as floats if all cells are plain."""
        uses_decimal_point = (
            self.options.infer_types and (self.options.decimal or self.decimal) == "."
        )
        if (
            uses_decimal_point
            and not self.options.missing
            and len(self.lines) > _TYPE_SAMPLE_ROW_COUNT
        ):
            float_columns = [
                cells.name
                for cells in self._split_records(
                    self.records[:_TYPE_SAMPLE_ROW_COUNT], column_indices
                )
                if plan[self.names[int(cells.name)]] in (None, "numeric")
                and (numbers := parse_plain(cells)) is not None
                and numbers.dtype.is_float()
            ]
            with suppress(pl.exceptions.ComputeError):  # A later cell is no plain number.
                cells = self._split_records(self.records, column_indices, float_columns)
                if all(are_exact(cells[name]) for name in float_columns):
                    return cells.get_columns()
        return self._split_records(self.records, column_indices).get_columns()

    def _split_records(
        self, records: pl.Series, column_indices: list[int], float_columns: Sequence[str] = ()
    ) -> pl.DataFrame:
        header = self.separator.join(map(str, range(len(self.names))))
        blocks = []
        for block in records.to_frame(header).iter_slices(1 + _CELLS_PER_BLOCK // len(self.names)):
            content = io.BytesIO()
            block.write_csv(content, quote_style="never")
            cells = pl.read_csv(
                content.getvalue(),
                separator=self.separator,
                columns=column_indices,
                infer_schema=False,
                schema_overrides=dict.fromkeys(float_columns, pl.Float64),
                truncate_ragged_lines=True,  # The truncated cells are known to be blank.
            )
            blocks.append(cells)
        return pl.concat(blocks)


def read_delimited(path: Path, request: ReadRequest, options: DelimitedReader) -> Dataset:
    return read_table(open_table(path, request.header, options, request=request), request)


def read_table(table: DelimitedTable, request: ReadRequest) -> Dataset:
    path, options = table.path, table.options
    plan = plan_columns(path, table.names, ignore_by_default(request, table.ignored_names))
    plan = {
        name: forced_type or table.declared_types.get(name) for name, forced_type in plan.items()
    }
    columns = tuple(
        record_cleaning(column, source_name=table.padded_names.get(column.name))
        for column in table.read_columns(plan)
    )
    if request.keep_empty_rows:  # In a small batch, a row often equals a sum by chance.
        return TableDataset(len(table.lines), columns, files=(path,))
    if not options.keep_totals and (row := find_sum_row(columns)) is not None:
        line = table.lines[row]
        hint = f"set data.reader.skip_lines=[{line}], or data.reader.keep_totals=true if it is data"
        raise InputError(
            format_source_message(
                path, line, f"this row contains the totals of the rows above; {hint}"
            )
        )
    # Drop spacer columns, which have neither a name nor values.
    generated_names = {f"column_{i}" for i in range(1, len(table.names) + 1) if table.has_header}
    columns = tuple(
        column
        for column in columns
        if column.name not in generated_names or not column.missing.all()
    )
    return TableDataset(len(table.lines), columns, files=(path,))


def open_table(
    path: Path,
    header: bool | None,
    options: DelimitedReader,
    *,
    row_names: bool = False,
    request: ReadRequest | None = None,
) -> DelimitedTable:
    """Read `path` and return its table. See `find_table` for the parameters."""
    return find_table(
        path,
        read_lines(path, options.encoding, head_only=bool(request and request.names_only)),
        options.separator,
        header,
        options,
        row_names=row_names,
        request=request,
    )


def find_table(
    path: Path,
    lines: pl.DataFrame,
    separator: str | None,
    header: bool | None,
    options: GridReader,
    *,
    row_names: bool = False,
    request: ReadRequest | None = None,
) -> DelimitedTable:
    """Return the table among numbered lines of delimited text.

    A `separator` or `header` of None is detected. With `row_names` the table is a matrix, whose
    header may contain numbers and a blank corner. `request` supplies the column names that the
    recipe expects, and `keep_empty_rows`.
    """
    request = request or ReadRequest()
    line = pl.col("line")
    lines = lines.filter(line >= (options.header_line or 1), ~line.is_in(options.skip_lines))
    separator = find_separator(lines, separator)
    sample = sample_rows(lines, separator)
    is_detected = header is None
    if header is None and not sample:
        header = True
    elif header is None:
        start = 0 if options.header_line else find_first_row(sample)
        header = row_names or lacks_corner_cell(sample[start:], lines, separator)
        header = header or detect_header(path, sample[start:], list_requested_names(request))
    if sample and not options.header_line and (start := find_table_start(sample, header)):
        skipped = (
            f"skipped the title {format_value(sample[0].cells[sample[0].non_empty_indices[0]])}"
        )
        hint = "set data.reader.header_line to choose"
        logger.warning(
            format_source_message(
                path, sample[start].line, f"the table starts here; {skipped}; {hint}"
            )
        )
        sample = sample[start:]
        lines = lines.filter(line >= sample[0].line)
    if is_detected and not header:
        detail = "the first row is data, so the columns are named column_1, column_2, ..."
        logger.warning(
            format_source_message(path, sample[0].line, f"{detail}; set data.header to choose")
        )
    declarations, declared_types, ignored_names = parse_orange_declarations(
        path, sample if header and separator == "\t" else []
    )
    if declarations:
        lines = lines.filter(~line.is_in(declarations))
        sample = [row for row in sample if row.line not in declarations]
    corner = [""] if header and lacks_corner_cell(sample, lines, separator) else []

    records = join_records(path, lines, separator, keep_empty=request.keep_empty_rows)
    del lines
    empty_records = records.clear()
    if request.keep_empty_rows:
        empty_records = records.filter(~has_value(separator))
        records = records.filter(has_value(separator))
    if records.is_empty():
        raise InputError(format_source_message(path, None, "there are no rows of data"))
    if records["cells"][0] > MAX_COLUMNS:
        raise InputError(
            format_source_message(path, None, f"over {MAX_COLUMNS} columns; check the separator")
        )
    first = Row(records["line"][0], corner + split_record(records["text"][0], separator))
    header_cells = records["text"][0].split(separator) if header and separator != " " else []
    last_line = records["line"][-1]
    records = records[1:] if header else records
    if not options.keep_totals:
        records = drop_notes(path, records, separator, len(first.cells))
    width = _check_width(path, records, first, separator)
    if header:
        header_row = Row(first.line, first.cells[:width])
        names = (
            header_row.cells
            if row_names
            else name_columns(path, header_row, sample[1:], is_detected)
        )
        records = records if request.keep_empty_rows else _drop_dash_row(path, records, separator)
    else:
        names = [f"column_{index + 1}" for index in range(width)]
    decimal = detect_decimal_mark((cell for row in sample for cell in row.cells), separator)
    table = DelimitedTable(
        path,
        options,
        separator,
        decimal,
        names,
        records["line"],
        records["text"],
        has_header=header,
        declared_types=declared_types,
        ignored_names=ignored_names,
        padded_names={
            column.strip().strip('"'): column for column in header_cells if column != column.strip()
        },
    )
    if not options.keep_totals:
        table = table.drop_totals(records)
    if len(empty_records):
        table = _insert_empty_rows(table, empty_records, first.line if header else 0, last_line)
    if table.lines.is_empty():
        raise InputError(format_source_message(path, None, "there are no rows of data"))
    return table


def _insert_empty_rows(
    table: DelimitedTable, empty_records: pl.DataFrame, header_line: int, last_line: int
) -> DelimitedTable:
    """Return `table` with a row of missing values for each of `empty_records` in its body.

    `last_line` is that of the last record with a value, which may be a note or a totals row.
    """
    line, width = pl.col("line"), len(table.names)
    # A blank line is a row only if there is one column; otherwise a row has separators.
    empty_records = empty_records.filter(line > header_line, pl.col("cells") >= min(width, 2))
    if len(table.lines) and table.lines[-1] < last_line:
        empty_records = empty_records.filter(line < table.lines[-1])
    empty_rows = empty_records.select(line, text=pl.lit('""' + table.separator * (width - 1)))
    rows = pl.concat([pl.DataFrame([table.lines, table.records]), empty_rows]).sort("line")
    return attrs.evolve(table, lines=rows["line"], records=rows["text"])


def _check_width(path: Path, records: pl.DataFrame, first_row: Row, separator: str) -> int:
    """Return the column count without trailing blank columns. Raise if a record differs."""
    escaped_separator = escape_separator(separator)
    first = first_row.cells
    width = len(first)
    while not first[width - 1] and width > 1:
        width -= 1
    text = pl.col("text")
    stripped = text.str.replace(rf'(?:{escaped_separator} *(?:" *")?)+$', "")
    before, after = (
        expression.str.count_matches(separator, literal=True) for expression in (text, stripped)
    )
    uneven = records.filter(pl.col("cells") != width).with_columns(
        used=pl.col("cells") - (before - after)
    )
    width = min(len(first), max([width, *uneven["used"].top_k(1)]))
    ragged = uneven.filter((pl.col("cells") < width) | (pl.col("used") > width))
    # Editors trim the tabs that end a line. If one is left anywhere, that is not the cause.
    has_trimmed_tabs = separator == "\t" and not records["text"].str.ends_with("\t").any()
    if has_trimmed_tabs and len(ragged) and ragged["cells"].is_between(2, width - 1).all():
        detail = f"the row ends early, so its last cells are missing (such rows: {len(ragged)})"
        logger.warning(format_source_message(path, ragged["line"][0], detail))
        return width
    for line, row, cells, _ in ragged.head(1).iter_rows():
        expected = f"line {first_row.line} has {width}, with the separator {separator!r}"
        hint = f"correct the line, or set data.reader.skip_lines=[{line}] or data.reader.separator"
        raise InputError(
            format_source_message(
                path, line, f"{format_value(row)} has {cells} cell(s) but {expected}; {hint}"
            )
        )
    return width


def _drop_dash_row(path: Path, records: pl.DataFrame, separator: str) -> pl.DataFrame:
    """Drop a row of dashes above numbers, which would otherwise be read as missing values."""
    if len(records) < 2:
        return records
    first, second = records["text"][:2]
    dashes = re.fullmatch(rf'[-=\s"{escape_separator(separator)}]+', first)
    if dashes and Row(0, split_record(second, separator)).number_count:
        logger.warning(
            format_source_message(
                path, records["line"][0], "skipped a row of dashes below the header"
            )
        )
        return records[1:]
    return records
