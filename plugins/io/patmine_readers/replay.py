"""Typing of new cells by a stored `Cleaning`, so that no cell's value depends on another."""

import attrs
import polars as pl

from patmine import Column
from patmine.data import Cleaning
from patmine_readers.cells import (
    expand_compact_dates,
    mask_missing_markers,
    reject_non_numbers,
    reject_unparsed,
    trim_cells,
)
from patmine_readers.columns import build_date_column, build_nominal_column, build_numeric_column
from patmine_readers.dates import parse_dates
from patmine_readers.numbers import parse_plain, standardise_as_stored
from patmine_readers.options import CellOptions
from patmine_readers.source_location import SourceLocation


def replay_cleaning(
    cells: pl.Series, cleaning: Cleaning, location: SourceLocation, options: CellOptions
) -> Column:
    """Return `cells` as a column under `cleaning`.

    Levels stay as written, because the kernel matches their spellings for every source.
    """
    if cleaning.type == "nominal":
        texts = cells if cleaning.keeps_padding else trim_cells(cells, cleaning.missing)
        return attrs.evolve(build_nominal_column(texts, location), cleaning=cleaning)
    if cleaning.type == "numeric":
        return build_numeric_column(_parse_numbers(cells, cleaning, location, options), location)
    values = mask_missing_markers(trim_cells(cells, cleaning.missing))
    parsed = parse_dates(
        expand_compact_dates(values), location, cleaning.date_order, cleaning.max_year, infer=False
    )
    dates = parsed.dates if parsed else values.clear(len(values)).cast(pl.Date)
    reject_unparsed(values, dates, "date", location, options)
    return build_date_column(dates, location)


def _parse_numbers(
    cells: pl.Series, cleaning: Cleaning, location: SourceLocation, options: CellOptions
) -> pl.Series:
    has_points = cleaning.decimal == "." or (
        not cleaning.decimal and cleaning.source_type != "text"
    )
    if has_points and not cleaning.missing and (numbers := parse_plain(cells)) is not None:
        return numbers
    values = mask_missing_markers(trim_cells(cells, cleaning.missing))
    numbers = parse_plain(standardise_as_stored(values, location, cleaning))
    assert numbers is not None
    reject_non_numbers(values, numbers, location, options)
    return numbers
