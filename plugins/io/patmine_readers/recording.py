"""Recording of a text column's original format, so that an exported filter can match it."""

import polars as pl

from patmine import Column
from patmine.data import CELL_PADDING
from patmine_readers.columns import record_cleaning
from patmine_readers.dates import ParsedDates
from patmine_readers.numbers import StandardNumbers, parse_plain

# The default `na_values` of pandas.read_csv.
_PANDAS_NULLS = frozenset(
    {"#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"}
    | {"<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"}
)
_PADDED = f"^[{CELL_PADDING}]+|[{CELL_PADDING}]+$"
_ISO_DATE = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6}0*)?)?(?:Z|[-+]\d\d:?\d\d)?)?$"


def find_padding(cells: pl.Series) -> str:
    """Return the distinct characters that trimming removes from `cells`."""
    paddings = cells.filter(cells.str.contains(_PADDED)).str.extract_all(_PADDED).list.join("")
    return "".join(sorted(set("".join(paddings.unique()))))


def record_cells(
    column: Column, cells: pl.Series, missing: tuple[str, ...], padding: str
) -> Column:
    """Record the padding and the missing markers among `cells`, from which `column` was read."""
    markers = list(column.cleaning.missing_cells)
    if column.missing.any():
        missing_texts = cells.filter(pl.Series(column.missing)).drop_nulls().unique()
        markers += sorted(missing_texts.str.strip_chars(CELL_PADDING))
    if column.type == "nominal" and column.levels and isinstance(column.levels[0], str):
        column = _record_levels(column)
    return record_cleaning(
        column,
        source_type="text",
        padding=padding,
        missing=missing,
        missing_cells=dict.fromkeys(markers),
    )


def _record_levels(column: Column) -> Column:
    spellings = (*column.levels, *column.cleaning.spellings)
    column = record_cleaning(column, null_like_levels=sorted(_PANDAS_NULLS.intersection(spellings)))
    levels = pl.Series(column.levels, dtype=pl.String)
    numbers = parse_plain(levels)
    if numbers is None or not numbers.is_finite().all():
        return column
    # Integers beyond 64 bits are compared as text.
    is_long = levels.str.contains(r"^\d{19,}$")
    ambiguous = levels.filter(numbers.is_duplicated() & ~is_long)
    return record_cleaning(column, has_numeric_codes=True, ambiguous_codes=ambiguous.to_list())


def record_numbers(column: Column, cells: pl.Series, standard: StandardNumbers) -> Column:
    """Record the marks and the unit. A filter can undo only a comma, since `1.500` is a literal."""
    group = "." if standard.decimal == "," else ","
    has_groups = cells.filter(standard.cells.is_not_null()).str.contains(group, literal=True).any()
    without_commas = cells.str.replace_all(",", "." if group == "." else "", literal=True)
    return record_cleaning(
        column,
        decimal=standard.decimal,
        thousands=group if has_groups else None,
        unit=standard.unit,
        reformatted_cell=_find_first(cells, without_commas != standard.cells),
    )


def record_dates(column: Column, cells: pl.Series, parsed: ParsedDates) -> Column:
    iso_variant = None
    if column.has_time_zone and not cells.str.contains(r" \d\d:\d\d:[\d.]+\+00:00$").all():
        iso_variant = "offset"
    elif cells.str.contains(r"\dT\d").any():
        iso_variant = "T"
    return record_cleaning(
        column,
        date_order=parsed.order,
        max_year=parsed.max_year,
        iso_variant=iso_variant,
        reformatted_cell=_find_first(cells, ~cells.str.contains(_ISO_DATE)),
    )


def _find_first(cells: pl.Series, mask: pl.Series) -> str | None:
    return str(cells.filter(mask)[0]) if mask.any() else None
