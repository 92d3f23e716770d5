"""Cell cleaning shared by type inference and the replay of a stored `Cleaning`."""

from collections.abc import Iterable

import polars as pl

from patmine.data import CELL_PADDING
from patmine_readers.options import CellOptions, GridReader
from patmine_readers.source_location import SourceLocation

_MISSING_MARKER = (
    r"(?i)^(?:n[./]?a\.?|[-+]?nan|nat|<na>|null|none|nil|missing|\\N|\?+|\.+|[-\u2013\u2014]+"
    r"|#(?:n/a|div/0!|value!|ref!|num!|name\?|null!))$"
)
_INFINITY = r"(?i)^[-+]?(?:inf|infinity|∞)$"


def trim_cells(cells: pl.Series, missing: Iterable[str]) -> pl.Series:
    """Return the cells without padding, and null where they are empty or in `missing`."""
    return cells.str.strip_chars(CELL_PADDING).replace(list({"", *missing}), None)


def mask_missing_markers(cells: pl.Series) -> pl.Series:
    """Return null for the cells that mean missing among numbers or dates, such as NA."""
    return pl.select(pl.when(~cells.str.contains(_MISSING_MARKER)).then(cells)).to_series()


def expand_compact_dates(cells: pl.Series) -> pl.Series:
    return cells.str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3")


def reject_non_numbers(
    cells: pl.Series, numbers: pl.Series, location: SourceLocation, options: CellOptions
) -> None:
    hint = "replace it, or list it in data.reader.missing"
    location.reject_cells(cells, cells.str.contains(_INFINITY), f"is not finite; {hint}")
    reject_unparsed(cells, numbers, "number", location, options)


def reject_unparsed(
    cells: pl.Series,
    parsed: pl.Series,
    type_name: str,
    location: SourceLocation,
    options: CellOptions,
) -> None:
    """Raise `InputError` for the first non-null cell of `cells` that is null in `parsed`."""
    if parsed.count() == cells.count():
        return
    is_unparsed = parsed.is_null() & cells.is_not_null()
    hints = ["correct it"]
    if location.lines is not None:
        hints.append("list it in data.reader.missing")
        row = is_unparsed.arg_true()[0]
        if isinstance(options, GridReader) and row in (0, len(cells) - 1):
            row_kind = "totals" if row else "units"
            hints.append(
                f"set data.reader.skip_lines=[{location.lines[row]}] for a row of {row_kind}"
            )
    location.reject_cells(
        cells,
        is_unparsed,
        f"is not a {type_name}; {', '.join(hints)}, or set {location.type_key}=nominal",
    )
