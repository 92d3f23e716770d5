"""Type inference for a column of text. Every text format uses `read_cells`."""

import re

import polars as pl

from patmine import Column
from patmine.common import logger
from patmine.data import ColumnType, StoredType
from patmine_readers.cells import (
    expand_compact_dates,
    mask_missing_markers,
    reject_non_numbers,
    reject_unparsed,
    trim_cells,
)
from patmine_readers.columns import (
    PADDED_OR_EMPTY,
    build_date_column,
    build_nominal_column,
    build_numeric_column,
    record_cleaning,
)
from patmine_readers.dates import ParsedDates, parse_dates
from patmine_readers.level_normalisation import merge_spellings
from patmine_readers.numbers import (
    KNOWN_UNIT,
    are_exact,
    parse_commas,
    parse_plain,
    reject_rounded,
    standardise_numbers,
)
from patmine_readers.options import CellOptions
from patmine_readers.recording import find_padding, record_cells, record_dates, record_numbers
from patmine_readers.replay import replay_cleaning
from patmine_readers.source_location import SourceLocation

# A permissive prefilter, so that columns of names and identifiers are not parsed.
_MAY_BE_VALUE = r"^(?:\W*|[A-Z]{1,2}\p{Sc} ?|[A-Za-z]{3,9}[-/., ]+(?:[A-Za-z]{3,9} )?)\d"
_ZERO_PADDED = r"^0[0-9]+$"
_CODE_NAME = re.compile(r"(?i)(?:^|[\W_])(?:id|(?:zip|post)(?:code)?|postal|code|phone)(?:$|[\W_])")
_DATE_NAME = re.compile(r"(?i)date|when")
_SERIAL_DAYS = (20_000, 60_000)  # 1954 to 2064
_MAX_CATEGORY_COUNT = 10
_NEEDS_PARSING = f"{_MAY_BE_VALUE}|{PADDED_OR_EMPTY}"


def read_cells(
    cells: pl.Series,
    forced_type: ColumnType | None,
    location: SourceLocation,
    options: CellOptions,
    likely_decimal: str | None = ".",
) -> Column:
    """Return `cells` as a column of `forced_type`, or of the inferred type if that is None.

    `likely_decimal` is the decimal mark that the file's other columns suggest.
    """
    if isinstance(forced_type, StoredType):
        return replay_cleaning(cells, forced_type.cleaning, location, options)
    decimal = options.decimal or likely_decimal
    if (column := _read_plain_cells(cells, forced_type, location, options, decimal)) is not None:
        return record_cells(column, cells, options.missing, padding="")
    column = _infer_column(cells, forced_type, location, options, likely_decimal)
    return record_cells(column, cells, options.missing, padding=find_padding(cells))


def _read_plain_cells(
    cells: pl.Series,
    forced_type: ColumnType | None,
    location: SourceLocation,
    options: CellOptions,
    decimal: str | None,
) -> Column | None:
    """Return a column if `cells` are plain numbers or words without padding, else None."""
    is_inferred = options.infer_types and forced_type is None
    if not (is_inferred or forced_type == "numeric") or not cells.count() or options.missing:
        return None
    numbers = parse_commas(cells) if decimal == "," else parse_plain(cells)
    if numbers is not None and (
        decimal == "." or numbers.dtype.is_integer() or (decimal and are_exact(numbers))
    ):
        column = _build_number_or_code_column(cells, numbers, forced_type, location)
        return record_cleaning(column, decimal=decimal) if column.type == "numeric" else column
    if forced_type or cells.str.contains(_NEEDS_PARSING).any():
        return None
    return _infer_nominal_column(cells, location, options)


def _infer_column(
    cells: pl.Series,
    forced_type: ColumnType | None,
    location: SourceLocation,
    options: CellOptions,
    likely_decimal: str | None,
) -> Column:
    cells = trim_cells(cells, options.missing)
    if not options.infer_types and forced_type in (None, "nominal"):
        return build_nominal_column(cells, location)
    if forced_type == "nominal" or not (forced_type or cells.str.contains(_MAY_BE_VALUE).any()):
        return _infer_nominal_column(cells, location, options)

    values = mask_missing_markers(cells)
    if forced_type == "date":
        expanded = expand_compact_dates(values)
        parsed = parse_dates(expanded, location, options.date_order, options.max_year)
        parsed = parsed or ParsedDates(values.clear(len(values)).cast(pl.Date), None, None)
        return _build_date_column(values, parsed, location, options)

    if (options.decimal or likely_decimal) == "." and (numbers := parse_plain(values)) is not None:
        if forced_type or numbers.count():
            column = _build_number_or_code_column(values, numbers, forced_type, location)
            return record_cleaning(column, decimal=".") if column.type == "numeric" else column
        return _infer_nominal_column(cells, location, options)
    standard = standardise_numbers(values, location, options.decimal, likely_decimal)
    numbers = parse_plain(standard.cells)
    assert numbers is not None
    if forced_type or _is_intended_type(values, numbers, "number", location):
        reject_non_numbers(values, numbers, location, options)
        column = _build_number_or_code_column(standard.cells, numbers, forced_type, location)
        return record_numbers(column, values, standard) if column.type == "numeric" else column
    parsed = parse_dates(values, location, options.date_order, options.max_year)
    if parsed is not None and _is_intended_type(values, parsed.dates, "date", location):
        return _build_date_column(values, parsed, location, options)
    return _infer_nominal_column(cells, location, options)


def _build_date_column(
    cells: pl.Series, parsed: ParsedDates, location: SourceLocation, options: CellOptions
) -> Column:
    reject_unparsed(cells, parsed.dates, "date", location, options)
    return record_dates(build_date_column(parsed.dates, location), cells, parsed)


def _are_numbered_levels(numbers: pl.Series, words: pl.Series) -> bool:
    """Return True for integers that label categories beside `words`, as in 1, 2, At-Large."""
    if not numbers.dtype.is_integer() or not words.str.contains(r"^\p{L}\D*$").all():
        return False
    if words.str.contains(f"^{KNOWN_UNIT}$").any():  # a row of units
        return False
    distinct = numbers.drop_nulls().unique()
    if len(distinct) <= _MAX_CATEGORY_COUNT:
        return distinct.is_between(0, _MAX_CATEGORY_COUNT).all()
    return len(distinct) < numbers.count() and distinct.is_between(1, len(distinct)).all()


def _is_intended_type(
    cells: pl.Series, parsed: pl.Series, type_name: str, location: SourceLocation
) -> bool:
    """Return True if the cells that are null in `parsed` are typos.

    Otherwise they are categories, as in 1, 2, 3, more.
    """
    parsed_count, unparsed_count = parsed.count(), cells.count() - parsed.count()
    if not (parsed_count and unparsed_count):
        return bool(parsed_count)
    is_unparsed = parsed.is_null() & cells.is_not_null()
    words = cells.filter(is_unparsed)
    unparsed_fraction = unparsed_count / (parsed_count + unparsed_count)
    is_high_cardinality = parsed.drop_nulls().n_unique() > _MAX_CATEGORY_COUNT
    if is_high_cardinality:
        are_typos = unparsed_fraction <= 0.1 or words.n_unique() <= 3
    else:
        are_typos = unparsed_fraction <= 0.02 or (unparsed_count == 1 and parsed_count > 1)
    are_typos = are_typos and not _are_numbered_levels(parsed, words)
    # An unparsed cell of digits, such as 1,5 among 1.5, is not a category either.
    if are_typos or (
        unparsed_fraction <= 0.5 and words.str.contains(r"^-?\d+[.,]\d+$|^\d+/\d+/\d+$").all()
    ):
        return True
    if unparsed_fraction <= (0.9 if is_high_cardinality else 0.5):
        hint = f"set {location.type_key}=nominal to confirm, or list it in data.reader.missing"
        logger.warning(
            location.format_cell_message(
                cells, is_unparsed, f"is not a {type_name}, so the column is nominal; {hint}"
            )
        )
    return False


def _build_number_or_code_column(
    cells: pl.Series, numbers: pl.Series, forced_type: ColumnType | None, location: SourceLocation
) -> Column:
    if forced_type:
        return build_numeric_column(numbers, location)
    if not numbers.dtype.is_integer():
        if are_exact(numbers):
            return build_numeric_column(numbers, location)
        if _has_integer_overflow(cells, numbers):
            hint = f"set {location.type_key}=numeric to round them"
            logger.warning(
                location.format_column_message(
                    f"has integers beyond 64 bits, so it is nominal; {hint}"
                )
            )
            return build_nominal_column(cells, location)
        reject_rounded(cells, numbers, location)
    elif (is_zero_padded := cells.str.contains(_ZERO_PADDED)).any():
        is_code = _CODE_NAME.search(location.column)
        interpretation = "a code" if is_code else "a number"
        detail = (
            f"has a leading zero and is read as {interpretation}; set {location.type_key} to choose"
        )
        logger.warning(location.format_cell_message(cells, is_zero_padded, detail))
        if is_code:
            return build_nominal_column(cells, location)
    elif _DATE_NAME.search(location.column) and numbers.is_between(*_SERIAL_DAYS).all():
        detail = (
            "seems to contain a spreadsheet's day numbers; format it as dates and save it again"
        )
        logger.warning(location.format_column_message(detail))
    return build_numeric_column(numbers, location)


def _has_integer_overflow(cells: pl.Series, numbers: pl.Series) -> bool:
    """Return True if all `cells` are integers and at least one exceeds 64 bits."""
    return (
        bool((abs(numbers.to_numpy()) >= 2.0**63).any()) and cells.str.contains(r"^[-+]?\d+$").all()
    )


def _prints_as_written(cells: pl.Series, numbers: pl.Series) -> bool:
    """Return True if no code, such as 250.10, 01 or 1e3, would change by becoming a number."""
    if numbers.dtype.is_float() and not (numbers.is_finite().all() and are_exact(numbers)):
        return False
    is_indicator = cells.is_in(["0.0", "1.0"]).all()  # pandas' 0 and 1 in a column with nulls
    return is_indicator or (numbers.cast(pl.String).str.strip_suffix(".0") == cells).all()


def _infer_nominal_column(
    cells: pl.Series, location: SourceLocation, options: CellOptions
) -> Column:
    # Numbers as levels let `column == level` work on the user's own frame of the same file.
    numbers = parse_plain(cells)
    if numbers is not None and _prints_as_written(cells, numbers):
        return build_nominal_column(numbers, location)
    column = build_nominal_column(cells, location)
    return merge_spellings(column, location) if options.merge_case else column
