"""Conversion of a worksheet to delimited text, so that it is parsed like a CSV file."""

import datetime
import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import attrs
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from patmine import Dataset, InputError, ReadRequest
from patmine.common import format_name_list, format_unknown_name, logger
from patmine_readers.delimited import DelimitedTable, find_table, read_table
from patmine_readers.numbers import detect_decimal_mark
from patmine_readers.opendocument import CellRange, read_merged_ranges
from patmine_readers.options import WorkbookReader
from patmine_readers.source_location import SourceLocation, format_source_message
from patmine_readers.text import open_file

_SEPARATOR = ","
_SAMPLE_ROW_COUNT = 200
_PERCENTAGE = re.compile(r"\s*([-+]?[0-9]+(?:[.,][0-9]+)?)\s*%\s*")
_MAX_PLAIN_INTEGER = 1e15  # A spreadsheet keeps 15 digits.


@attrs.frozen
class Worksheet:
    """A loaded sheet, with its merged cells and the decimal mark of its text."""

    cells: CalamineSheet
    merged_ranges: Sequence[CellRange]
    decimal: str

    def iterate_rows(self) -> Iterator[tuple[int, list[Any]]]:
        return _iterate_rows(self.cells, self.merged_ranges)

    def format_lines(self) -> pl.DataFrame:
        """Return the sheet as numbered lines of comma-separated text."""
        return _format_lines(self.iterate_rows(), self.decimal)


def read_workbook(path: Path, request: ReadRequest, options: WorkbookReader) -> Dataset:
    return read_worksheet(path, load_worksheet(path, options), request, options)


def load_worksheet(path: Path, options: WorkbookReader) -> Worksheet:
    with open_file(path) as file:
        try:
            sheet = _choose_sheet(path, CalamineWorkbook.from_filelike(file), options.sheet)
        except (CalamineError, OSError) as error:
            hint = "save it again as .xlsx with no password, or set data.reader=csv if it is text"
            if "limit" in str(error):
                hint = "delete any stray cell far from the table"
            raise InputError(
                format_source_message(path, None, f"is not a readable workbook ({error}); {hint}")
            ) from None
    if sheet.start is None:
        raise InputError(format_source_message(path, None, f"the sheet {sheet.name!r} is empty"))
    decimal = options.decimal or _detect_text_decimal_mark(sheet)
    try:
        merged_ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        merged_ranges = read_merged_ranges(path, sheet.name)
    return Worksheet(sheet, merged_ranges, decimal)


def read_worksheet(
    path: Path, sheet: Worksheet, request: ReadRequest, options: WorkbookReader
) -> Dataset:
    lines, decimal = sheet.format_lines(), sheet.decimal
    table = find_table(path, lines, _SEPARATOR, request.header, options, request=request)
    del lines
    if options.infer_types and table.records.str.contains(r'[0-9]\s*%\s*"').any():
        table = _rescale_percentages(table, sheet.iterate_rows(), decimal)
    del sheet
    return read_table(attrs.evolve(table, decimal=decimal), request)


def _format_lines(rows: Iterable[tuple[int, list[Any]]], decimal: str) -> pl.DataFrame:
    return pl.DataFrame(
        [
            (line, _SEPARATOR.join([_format_sheet_cell(cell, decimal) for cell in row]))
            for line, row in rows
        ],
        schema={"line": pl.UInt32, "text": pl.String},
        orient="row",
    )


def _rescale_percentages(
    table: DelimitedTable, rows: Iterable[tuple[int, list[Any]]], decimal: str
) -> DelimitedTable:
    """Return `table` with texts such as "2%" on the scale of their column's stored numbers."""
    data_lines = set(table.lines)
    data_rows = [(line, row) for line, row in rows if line in data_lines]
    magnitudes: dict[int, list[float]] = defaultdict(list)
    percentages: dict[int, list[tuple[list[Any], Decimal]]] = defaultdict(list)
    for _, row in data_rows:
        for index, cell in enumerate(row):
            if type(cell) in (int, float):
                magnitudes[index].append(abs(cell))
            elif isinstance(cell, str) and (match := _PERCENTAGE.fullmatch(cell)):
                percentages[index].append((row, Decimal(match[1].replace(",", "."))))
    for index in sorted(percentages.keys() & magnitudes.keys()):
        # A cell formatted as 5% stores 0.05. Calamine gives no formats, so compare magnitudes.
        median_number = statistics.median(
            [magnitude for magnitude in magnitudes[index] if magnitude] or [0]
        )
        median_percentage = statistics.median(abs(value) for _, value in percentages[index])
        divisor = 100 if median_number <= max(1.0, float(median_percentage) / 10) else 1
        for row, value in percentages[index]:
            row[index] = float(value / divisor)
        example = percentages[index][0][1]
        detail = f"mixes numbers with text, so '{example}%' is read as {example / divisor}"
        logger.warning(SourceLocation(table.path, table.names[index]).format_column_message(detail))
    return attrs.evolve(table, records=_format_lines(data_rows, decimal)["text"])


def _choose_sheet(
    path: Path, workbook: CalamineWorkbook, requested_name: str | None
) -> CalamineSheet:
    sheet_infos = [
        sheet_info
        for sheet_info in workbook.sheets_metadata
        if sheet_info.typ == SheetTypeEnum.WorkSheet
    ]
    visible_names = [
        sheet_info.name
        for sheet_info in sheet_infos
        if sheet_info.visible == SheetVisibleEnum.Visible
    ]
    if requested_name is not None:
        names = {str(position): name for position, name in enumerate(visible_names, 1)}
        names |= {sheet_info.name.casefold(): sheet_info.name for sheet_info in sheet_infos}
        if requested_name.casefold() not in names:
            problem = format_unknown_name(
                "sheet", requested_name, [sheet_info.name for sheet_info in sheet_infos]
            )
            raise InputError(format_source_message(path, None, problem), key="data.reader.sheet")
        return _load_sheet(workbook, names[requested_name.casefold()])
    # The first sheet is often a title page or a summary.
    sheets = [
        sheet for name in visible_names if (sheet := _load_sheet(workbook, name)).start is not None
    ]
    if not sheets:
        raise InputError(format_source_message(path, None, "no visible sheet contains anything"))
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if others := [sheet.name for sheet in sheets if sheet is not largest]:
        detail = f"read the largest sheet, {largest.name!r}, and not {format_name_list(others)}"
        logger.warning(
            format_source_message(path, None, f"{detail}; set data.reader.sheet to choose")
        )
    return largest


def _load_sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _iterate_rows(
    sheet: CalamineSheet, merged_ranges: Sequence[CellRange]
) -> Iterator[tuple[int, list[Any]]]:
    """Yield each row with its number. A cell merged down a column is repeated in each row."""
    _, left = sheet.start or (0, 0)
    merges: dict[int, list[tuple[int, int]]] = {}
    for (top, first), (bottom, last) in merged_ranges:
        if first == last and 0 <= first - left < sheet.width:
            merges.setdefault(top, []).append((first - left, bottom))
    active_merges: list[tuple[int, int, Any]] = []
    for number, row in enumerate(sheet.iter_rows()):  # From the first row, and from column `left`.
        active_merges = [merge for merge in active_merges if merge[1] >= number]
        active_merges += [
            (column, bottom, row[column]) for column, bottom in merges.get(number, ())
        ]
        for column, _, value in active_merges:
            row[column] = value
        yield number + 1, row


def _detect_text_decimal_mark(sheet: CalamineSheet) -> str:
    """Return the decimal mark of the numbers that `sheet` stores as text."""
    rows = itertools.islice(sheet.iter_rows(), _SAMPLE_ROW_COUNT)
    texts = (cell.strip() for row in rows for cell in row if isinstance(cell, str))
    return detect_decimal_mark(texts, "\t") or "."


def _format_sheet_cell(cell: Any, decimal: str) -> str:
    if isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        if cell.is_integer() and abs(cell) < _MAX_PLAIN_INTEGER:
            return str(int(cell))
        return repr(cell) if decimal == "." else f'"{cell!r}"'.replace(".", decimal)
    if isinstance(cell, str):
        return cell and '"' + cell.replace('"', '""').replace("\r", "") + '"'
    return str(cell).removesuffix(" 00:00:00")  # Midnight is a date, as in .xlsx.
