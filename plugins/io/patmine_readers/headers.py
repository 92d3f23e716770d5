"""Classification of a table's first rows as column names, declarations or data."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path

import polars as pl

from patmine import InputError
from patmine.common import format_name_list, logger
from patmine.data import ColumnType
from patmine_readers.layout import Row, find_table_start
from patmine_readers.source_location import format_source_message, format_value

_GENERATED_NAME = re.compile(r"column_([1-9][0-9]{0,5})")
_MISSING = re.compile(r"(?i)|\?+|-+|\.|n/?a|nan|null|\\N")
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:[T ].*)?|\d\d?:\d\d(?::\d\d)?")
_NUMBER = re.compile(r"(?i)[$€£]?([-+]?[.,]?\d[\d.,]*(?:e[-+]?\d+)?)%?")
_YEAR = re.compile(r"(?:18|19|20)[0-9]{2}")
_MIN_SERIES_LENGTH = 3  # Two numbers are in order by chance.
_MIN_ROWS_FOR_RANGE = 10
_MAX_COMPARED_COLUMNS = 200

_ORANGE_TYPES: dict[str, ColumnType | None] = {
    **dict.fromkeys(("c", "continuous"), "numeric"),
    **dict.fromkeys(("d", "discrete", "s", "string", "text"), "nominal"),
    **dict.fromkeys(("t", "time", ""), None),
}
_ORANGE_FLAG = re.compile(r"class|meta|ignore|weight|[cmiw]|\S+=\S*")


def detect_header(path: Path, rows: Sequence[Row], requested_names: Collection[str]) -> bool:
    """Return False if `rows[0]` is data, and True if it contains names or there is no evidence.

    `requested_names` are the columns that the recipe refers to. They take precedence over the
    cells, so that a small batch is read like the file that was mined.
    """
    first, *body = rows
    folded_names = {name.casefold() for name in requested_names}
    if not folded_names.isdisjoint(cell.casefold() for cell in first.cells if cell):
        return True
    matches = filter(None, map(_GENERATED_NAME.fullmatch, folded_names))
    if any(int(match[1]) - 1 in first.non_empty_indices for match in matches):
        return False
    if len(first.cells) > 1:  # Exclude notes, and the repeated header of concatenated files.
        body = [row for row in body if len(row.non_empty_indices) > 1]
        body = [row for row in body if row.cells != first.cells] or body

    numeric_columns: list[tuple[str, list[str]]] = []
    recurrences: list[bool] = []
    mismatch_count = 0  # Columns of numbers or dates whose first cell is neither.
    for index, cell in enumerate(first.cells[:_MAX_COMPARED_COLUMNS]):
        cells = [row.cells[index] for row in body if index < len(row.cells)]
        values = [value for value in cells if not _MISSING.fullmatch(value)]
        if not values or _MISSING.fullmatch(cell):
            continue
        kind, kinds = _classify_cell(cell), set(map(_classify_cell, values))
        if kind not in kinds and "text" not in kinds:
            mismatch_count += 1
        elif kind == "number" and kinds == {"number"}:
            numeric_columns.append((cell, values))
        elif kinds == {"date"} or _are_codes_of_one_format([cell, *values]):
            recurrences.append(True)
        # A one-hot column may repeat its own name as its only value.
        elif set(values) != {cell} or (len(values) == len(cells) and len(first.cells) > 1):
            recurrences.append(cell in values)
    if mismatch_count:  # One mistyped cell in a row of recurring values does not make a header.
        return sum(recurrences) <= 2 * mismatch_count
    if numeric_columns:
        return _are_numeric_names(path, first, numeric_columns, recurrences)
    if 2 * sum(recurrences) > len(recurrences):
        return False
    if len(body) > 1 and not _has_categorical_column(body):
        detail = "the first row is read as column names, but is only words like the rows below"
        hint = "set data.header=false if it is data, or data.header=true"
        logger.warning(format_source_message(path, first.line, f"{detail}; {hint}"))
    return True


def _are_codes_of_one_format(cells: Sequence[str]) -> bool:
    """Return True if `cells` differ only in their digits, as AB-101 and AB-207 do."""
    formats = {re.sub(r"[0-9]", "0", cell) for cell in cells}
    return len(formats) == 1 and "00" in formats.pop()


def _has_categorical_column(rows: Sequence[Row]) -> bool:
    """Return True if some column of `rows` repeats values, so that a new word above is a name."""
    columns = zip(*(row.cells[:_MAX_COMPARED_COLUMNS] for row in rows), strict=False)
    return any(4 * len(set(cells)) <= 3 * len(cells) for cells in columns)


def _classify_cell(cell: str) -> str:
    return "date" if _DATE.fullmatch(cell) else "number" if _NUMBER.fullmatch(cell) else "text"


def _is_year(cell: str) -> bool:
    return bool(_YEAR.fullmatch(cell))


def _parse_number(cell: str) -> float:
    """Return the approximate value of a cell that matches `_NUMBER`, under either decimal mark."""
    text = cell.strip("$€£%").replace(",", ".")
    return float(text.replace(".", "", max(text.count(".") - 1, 0)))


def _are_numeric_names(
    path: Path, first: Row, columns: Sequence[tuple[str, list[str]]], recurrences: Sequence[bool]
) -> bool:
    """Return True if the numbers above numeric `columns` are names, such as years or indices.

    `recurrences` indicates for each other column whether its first cell occurs again below.
    """
    numbers = [_parse_number(cell) for cell, _ in columns]
    if any(recurrences) or len(set(numbers)) < len(numbers):
        return False
    outlier_count = year_column_count = 0
    for number, (_, cells) in zip(numbers, columns, strict=True):
        values = list(map(_parse_number, cells))
        spread = max(max(values) - min(values), abs(number) / 20)
        outlier_count += not min(values) - spread <= number <= max(values) + spread
        year_column_count += 2 * sum(map(_is_year, cells)) > len(cells)
    are_outliers = 2 * outlier_count > len(numbers)
    are_years = not year_column_count and all(_is_year(cell) for cell, _ in columns)
    steps = {after - before for before, after in pairwise(numbers)}
    is_integer = {cell.isdecimal() for cell, _ in columns}
    is_series = len(numbers) >= _MIN_SERIES_LENGTH and min(steps) > 0 and len(is_integer) == 1
    are_indices = all(is_integer) and steps == {1} and numbers[0] in (0, 1)
    if (are_years and (steps or are_outliers)) or (are_indices and (is_series or are_outliers)):
        return True
    column_count = min(len(first.cells), _MAX_COMPARED_COLUMNS)
    has_blank_corner = not first.cells[0] and len(numbers) == column_count - 1
    is_range_known = len(columns[0][1]) >= _MIN_ROWS_FOR_RANGE
    if (
        has_blank_corner
        or are_years
        or (is_series and (recurrences or len(steps) == 1))
        or (are_outliers and is_range_known)
    ):
        problem = f"{format_value(', '.join(first.cells))} may be column names or a row of data"
        raise InputError(
            format_source_message(path, first.line, f"{problem}; set data.header to true or false")
        )
    return False


def parse_orange_declarations(
    path: Path, rows: Sequence[Row]
) -> tuple[list[int], dict[str, ColumnType], list[str]]:
    """Parse the rows of types and flags that Orange writes below the names in `rows[0]`.

    Return their line numbers, the declared types, and the names flagged `ignore`. All are empty
    if there are no such rows.
    """
    if len(rows) < 3:
        return [], {}, []
    names, types, flags = rows[:3]
    has_flags = flags.line == types.line + 1  # `rows` omits a row of flags that is blank.
    flag_lists = [cell.split() for cell in flags.cells] if has_flags else []
    keywords = [cell for cell in types.cells if cell and cell in _ORANGE_TYPES]
    is_declaration = (
        keywords
        and (".tab" in path.suffixes or any(len(keyword) > 1 for keyword in keywords))
        # A discrete column may list its levels instead of its type.
        and all(cell in _ORANGE_TYPES or " " in cell for cell in types.cells)
        and all(
            _ORANGE_FLAG.fullmatch(flag) for column_flags in flag_lists for flag in column_flags
        )
    )
    if not is_declaration:
        return [], {}, []
    declared_types = {
        name: column_type
        for name, cell in zip(names.cells, types.cells, strict=False)
        if (column_type := _ORANGE_TYPES.get(cell, "nominal"))
    }
    ignored_names = [
        name
        for name, column_flags in zip(names.cells, flag_lists, strict=False)
        if name and not {"i", "ignore"}.isdisjoint(column_flags)
    ]
    return [types.line, types.line + 1], declared_types, ignored_names


def find_first_row(sample: Sequence[Row]) -> int:
    """Return the index of the first row after any title, be it a header or data."""
    start = find_table_start(sample, header=True)
    if len(sample[start].cells) == 1 and len(sample[-1].cells) > 1:
        return find_table_start(sample, header=False)
    return start


def lacks_corner_cell(rows: Sequence[Row], lines: pl.DataFrame, separator: str) -> bool:
    """Return True if `rows[0]` omits the cell above the row names, as R's write.table does."""
    body = rows[1:]
    if not body or any(len(row.cells) != len(rows[0].cells) + 1 for row in body):
        return False
    if len({row.cells[0] for row in body}) < len(body) or not any(row.cells[-1] for row in body):
        return False
    # Otherwise the extra cell may come from an unquoted decimal comma.
    text = lines.filter(pl.col("line") == body[0].line)["text"][0]
    return separator in " \t" or bool(text.startswith('"'))


def name_columns(path: Path, header: Row, rows: Sequence[Row], is_detected: bool) -> list[str]:
    max_number_count = max((row.number_count for row in rows[:10]), default=0)
    if is_detected and header.number_count and header.number_count >= max_number_count:
        detail = "the column names look like data; set data.header=false if there is no header"
        logger.warning(format_source_message(path, header.line, detail))
    names = [name or f"column_{position}" for position, name in enumerate(header.cells, 1)]
    used_indices = (
        {i for row in rows for i in row.non_empty_indices} if "" in header.cells else set()
    )
    if generated_names := [
        names[i] for i, cell in enumerate(header.cells) if not cell and i in used_indices
    ]:
        detail = (
            f"columns without a name are called {format_name_list(generated_names)}; "
            "data.ignore drops them"
        )
        logger.warning(format_source_message(path, header.line, detail))
    return names
