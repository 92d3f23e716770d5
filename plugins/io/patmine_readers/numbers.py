"""Parsing of formatted numbers: decimal commas, thousands separators, signs and units."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

import polars as pl

from patmine.common import format_name_list, logger
from patmine.data import Cleaning
from patmine_readers.source_location import SourceLocation, format_value

_MAX_EXACT_INTEGER = 2.0**53
_GROUP = "[ '\u2019]"
_NUMBER_PATTERNS = {
    decimal: (
        rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:[{group}]|{_GROUP})\d{{3}})+"
        rf"|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}})(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        r"(?:[eE][-+]?\d+)?$"
    )
    for decimal, group in (".,", ",.")
}
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF)"
KNOWN_UNIT = rf"(?:%|{_CURRENCY}|°[CF]?|[kmμ]g|[kcmμ]m|m[lLs]|lbs?)"
# A bare letter after digits is more often a code (12B) than a unit, so it needs a space.
_UNIT = rf"(?: ?{KNOWN_UNIT}| \p{{L}}[\p{{L}}/23]{{0,9}}\.?)"
_DECORATION = rf"^([-+(]?){_CURRENCY} ?|{_UNIT}(\)?)$"
_DECORATED = r"[^-+0-9.,]|.-$"
_QUANTITY = rf"^-?(?:{_CURRENCY} ?[0-9.,]+|[0-9.,]+{_UNIT})$"


def detect_decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """Return the decimal mark that `cells` suggest for ambiguous columns, or None."""
    marked = pl.Series([cell for cell in cells if "." in cell or "," in cell], dtype=pl.String)
    matches_by_mark = {
        mark: marked.str.contains(pattern) for mark, pattern in _NUMBER_PATTERNS.items()
    }
    unambiguous_marks = {
        mark
        for mark, other in (".,", ",.")
        if (matches_by_mark[mark] & ~matches_by_mark[other]).any()
    }
    if separator == ",":  # A quoted 1,2 may also be a list, so it is not conclusive.
        return None if unambiguous_marks == {","} else "."
    if not unambiguous_marks and separator != ";":
        return "."
    return unambiguous_marks.pop() if len(unambiguous_marks) == 1 else None


def parse_plain(cells: pl.Series) -> pl.Series | None:
    """Return `cells` as integers or floats if all are unformatted numbers, else None."""
    for dtype in (pl.Int64, pl.Float64):
        if cells.head(8).cast(dtype, strict=False).null_count() == cells.head(8).null_count():
            numbers = cells.cast(dtype, strict=False)
            if numbers.null_count() == cells.null_count():
                return numbers
    return None


def parse_commas(cells: pl.Series) -> pl.Series | None:
    """Return `cells` as numbers if all are unformatted except for a decimal comma, else None."""
    if cells.head(8).str.contains(r"[^-0-9,]").any() or cells.str.contains(".", literal=True).any():
        return None
    return parse_plain(cells.str.replace(",", ".", literal=True))


def are_exact(doubles: pl.Series) -> bool:
    """Return True if all `doubles` are below 2**53 in magnitude, so that none was rounded."""
    extremes: list[Any] = [doubles.min(), doubles.max()]
    return not any(abs(end or 0) >= _MAX_EXACT_INTEGER for end in extremes)


def reject_rounded(cells: pl.Series, doubles: pl.Series, location: SourceLocation) -> None:
    """Raise `InputError` for the first integer of `cells` that is rounded in `doubles`."""
    if are_exact(doubles):
        return
    rows = (
        (doubles.abs() >= _MAX_EXACT_INTEGER) & cells.str.contains(r"^[-+]?\d+\.?0*$")
    ).arg_true()
    for row, text, double in zip(rows, cells.gather(rows), doubles.gather(rows), strict=True):
        if Decimal(text) not in (Decimal(double), Decimal(repr(double))):
            hint = f"set {location.type_key} to numeric to round it, or to nominal"
            is_rejected = pl.int_range(len(cells), eager=True) == row
            location.reject_cells(
                cells, is_rejected, f"is too long to stay exact among decimals; {hint}"
            )


class StandardNumbers(NamedTuple):
    """Numbers in the syntax of `parse_plain`. `cells` is null where a cell is not a number."""

    cells: pl.Series
    decimal: str | None
    unit: str | None


def standardise_numbers(
    cells: pl.Series, location: SourceLocation, declared_mark: str | None, default_mark: str | None
) -> StandardNumbers:
    """Rewrite `cells` for `parse_plain`, detecting their decimal mark and unit.

    `declared_mark` overrides the detection, and `default_mark` applies if it is inconclusive.
    """
    unitless_cells, unit = cells, None
    if cells.str.contains(_DECORATED).any():
        cells = _normalize_signs(cells)
        unit = _find_unit(cells, location)
        unitless_cells = _strip_unit(cells, unit)
    matches_by_mark = _match_number_patterns(unitless_cells)
    point_count, comma_count = matches_by_mark["."].sum(), matches_by_mark[","].sum()
    decimal: str | None = declared_mark or ("." if point_count >= comma_count else ",")
    if not declared_mark and point_count == comma_count == unitless_cells.count():
        decimal = _resolve_decimal_mark(unitless_cells, location, default_mark)
    mark = decimal or "."
    if unit and matches_by_mark[mark].sum() == unitless_cells.count():
        hint = f"set {location.type_key}=nominal to keep the text"
        logger.warning(
            location.format_column_message(
                f"is read as numbers, without the unit {format_value(unit)}; {hint}"
            )
        )
    return StandardNumbers(
        _remove_groups(unitless_cells, matches_by_mark[mark], mark), decimal, unit
    )


def standardise_as_stored(
    cells: pl.Series, location: SourceLocation, cleaning: Cleaning
) -> pl.Series:
    """Rewrite `cells` for `parse_plain` under `cleaning`, independently of each other."""
    unitless_cells = _strip_unit(_normalize_signs(cells), cleaning.unit)
    matches_by_mark = _match_number_patterns(unitless_cells)
    decimal = cleaning.decimal
    if decimal is None:
        decimal = "," if (matches_by_mark[","] & ~matches_by_mark["."]).any() else "."
        # If the mined numbers were not text, a point is the decimal mark unless a cell disagrees.
        marks = "," if cleaning.source_type != "text" and decimal == "." else "[.,]"
        is_ambiguous = (
            matches_by_mark["."] & matches_by_mark[","] & unitless_cells.str.contains(marks)
        )
        detail = "may have decimals or a thousands separator; pass decimal='.' or ','"
        location.reject_cells(cells, is_ambiguous, detail)
    return _remove_groups(unitless_cells, matches_by_mark[decimal], decimal)


def _match_number_patterns(cells: pl.Series) -> dict[str, pl.Series]:
    """Return, for each decimal mark, which cells are numbers under it."""
    return {
        mark: cells.str.contains(pattern.replace(r"\d", "[0-9]"))
        for mark, pattern in _NUMBER_PATTERNS.items()
    }


def _remove_groups(cells: pl.Series, is_number: pl.Series, decimal: str) -> pl.Series:
    group = "," if decimal == "." else "."
    plain = cells.str.replace_many([group, " ", "'", "\u2019", decimal], ["", "", "", "", "."])
    return pl.select(pl.when(is_number).then(plain)).to_series()


def _normalize_signs(cells: pl.Series) -> pl.Series:
    return cells.str.normalize("NFKC").str.replace("^[\u2212\u2013]", "-")


def _extract_units(cells: pl.Series) -> pl.Series:
    return cells.str.extract(_DECORATION, 0).str.strip_chars(" +-()")


def _find_unit(cells: pl.Series, location: SourceLocation) -> str | None:
    """Return the unit that most cells share and none contradicts."""
    units = _extract_units(cells).drop_nulls()
    if units.n_unique() == 1 and len(units) > cells.count() / 2:
        return str(units[0])
    if units.n_unique() > 1 and cells.str.contains(_QUANTITY).sum() > cells.count() / 2:
        unit_list = format_name_list(units.unique(maintain_order=True))
        logger.warning(
            location.format_column_message(
                f"mixes the units {unit_list}, so it cannot be read as numbers"
            )
        )
    return None


def _strip_unit(cells: pl.Series, unit: str | None) -> pl.Series:
    """Remove `unit`, and move each sign to the front."""
    if unit:
        has_unit = _extract_units(cells).eq_missing(unit)
        cells = cells.str.replace(_DECORATION, "${1}${2}").zip_with(has_unit, cells)
    return cells.str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")


def _resolve_decimal_mark(
    cells: pl.Series, location: SourceLocation, default_mark: str | None
) -> str | None:
    """Return the decimal mark for ambiguous `cells`, such as 1.234 and 56."""
    marked = cells.str.contains("[.,]")
    if not marked.any():
        return default_mark
    hint = "set data.reader.decimal to '.' or ','"
    if default_mark is None:
        location.reject_cells(cells, marked, f"may have decimals or a thousands separator; {hint}")
    elif not cells.str.contains(default_mark, literal=True).any():
        logger.warning(
            location.format_cell_message(
                cells, marked, f"is read as thousands; if it has decimals, {hint}"
            )
        )
    return default_mark
