"""Parsing of dates in numeric and English formats."""

import datetime
import itertools
from typing import NamedTuple

import polars as pl

from patmine import InputError
from patmine.common import logger
from patmine_readers.source_location import SourceLocation

_DATE_PARTS = (
    r"^(?:[A-Za-z]{3,9},? )??(?<a>[0-9]{1,4}|[A-Za-z]{3,9})(?:st|nd|rd|th)?(?<mark>[-/. ]) ?"
    r"(?<b>[0-9]{1,2}|[A-Za-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(?<c>[0-9]{1,4})"
    r"(?:(?:T|,? +)(?<time>[0-9]{1,2}:.+))?$"
)
_YEAR = r"^(?:[12]\d{3}|9999)$"  # Databases write 9999-12-31 for "no end".
_TIME_FORMATS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f %#z", "%H:%M %#z")
_MIN_MONTH_START_COUNT = 3
# Dates that end at most this many years ahead are taken as recent. Beyond the second limit they
# are taken as a century earlier. Between the two, both centuries are plausible.
_RECENT_YEARS_AHEAD, _MAX_YEARS_AHEAD = 10, 35


class ParsedDates(NamedTuple):
    """Parsed dates. `order` and `max_year` are None if no option or cell determines them."""

    dates: pl.Series
    order: str | None
    max_year: int | None


def parse_dates(
    cells: pl.Series,
    location: SourceLocation,
    order: str | None,
    max_year: int | None,
    *,
    infer: bool = True,
) -> ParsedDates | None:
    """Parse `cells` as dates, with null for a failure. Return None if none looks like a date.

    Unless `infer` is true, no cell's date depends on another cell.
    """
    if not cells.str.contains(_DATE_PARTS).any():
        return None
    distinct = cells.unique().drop_nulls()
    parts = distinct.str.extract_groups(_DATE_PARTS).struct.unnest()
    interpretations = parts.select(
        **{
            candidate: _build_date_expression(candidate)
            for candidate in ([order] if order else ["dmy", "mdy"])
        }
    )
    days = max(interpretations, key=pl.Series.count)
    if not order:
        dmy, mdy = interpretations
        differs = dmy.ne_missing(mdy)
        # Dates with points, such as 01.02.2024, always have the day first.
        is_ambiguous = differs & (parts["mark"] != ".")
        if not infer:
            days, is_ambiguous = dmy.fill_null(mdy), is_ambiguous & (dmy != mdy).fill_null(False)
        elif not dmy.count() == mdy.count() > len(distinct) / 2:
            is_ambiguous &= False
        elif (
            is_ambiguous.any()
            and (monthly := _find_month_starts(interpretations, location)) is not None
        ):
            days, is_ambiguous = monthly, is_ambiguous & False
        hint = f"set data.reader.date_order to dmy, mdy or ymd, or {location.type_key}=nominal"
        is_rejected = cells.is_in(distinct.filter(is_ambiguous).implode())
        location.reject_cells(cells, is_rejected, f"may have the day or the month first; {hint}")
        order = days.name if differs.any() else None
    has_short_year = parts.select(~pl.any_horizontal(pl.col("a", "c").str.contains(_YEAR)))
    if (is_short := has_short_year.to_series() & days.is_not_null()).any():
        if max_year is None:
            is_date_column = infer and days.count() > len(distinct) / 2
            years = days.filter(is_short).dt.year() % 100
            max_year = _infer_max_year(years, location) if is_date_column else _get_recent_limit()
        days = _move_to_century(days, max_year).zip_with(is_short, days)
    if parts["time"].count():
        days = _add_time(days, parts["time"])
    dates = cells.replace_strict(distinct, days, default=None, return_dtype=days.dtype)
    return ParsedDates(dates, order, max_year)


def _find_month_starts(interpretations: pl.DataFrame, location: SourceLocation) -> pl.Series | None:
    """Return the interpretation with only first days of months, if it spans several years.

    The other interpretation then has only the first 12 days of each January.
    """
    for days in interpretations:
        dates = days.drop_nulls().unique()
        is_monthly = (dates.dt.day() == 1).all() and dates.dt.year().n_unique() > 1
        if is_monthly and len(dates) >= _MIN_MONTH_START_COUNT:
            detail = f"is read as first days of months ({days.name})"
            logger.warning(
                location.format_column_message(f"{detail}; set data.reader.date_order to choose")
            )
            return days
    return None


def _get_recent_limit() -> int:
    return datetime.date.today().year + _RECENT_YEARS_AHEAD


def _infer_max_year(short_years: pl.Series, location: SourceLocation) -> int:
    """Return the end of the 100-year window that is centred on the shortest span of the years."""
    years = short_years.unique().sort().to_list()
    neighbours = itertools.pairwise([*years, years[0] + 100])
    gap, end = max((later - earlier, earlier) for earlier, later in neighbours)
    current_year, limit = datetime.date.today().year, _get_recent_limit()
    last = limit - (limit - end) % 100
    first = last - (100 - gap)
    hint = "set data.reader.max_year to the latest possible year"
    if last + 100 <= current_year + _MAX_YEARS_AHEAD:
        spans = f"{first} to {last}, or {first + 100} to {last + 100}"
        raise InputError(
            location.format_column_message(f"has two-digit years that may mean {spans}; {hint}")
        )
    if first // 100 != current_year // 100 or last > current_year:
        logger.warning(
            location.format_column_message(
                f"has two-digit years, read as {first} to {last}; {hint}"
            )
        )
    return int(last + gap // 2)


def _move_to_century(days: pl.Series, max_year: int) -> pl.Series:
    """Shift each date by whole centuries into the 100 years that end with `max_year`."""
    century_count = (max_year - days.dt.year()) // 100
    return days.dt.offset_by((century_count * 100).cast(pl.String) + "y")


def _build_date_expression(order: str) -> pl.Expr:
    """Return the date of the parts a, b and c. `order` applies only where they are ambiguous."""
    a, b, c = (pl.col(part) for part in "abc")
    text = pl.concat_str(a, b, c, separator="-")
    numeric = {"dmy": "%d-%m-%y", "mdy": "%m-%d-%y", "ymd": "%y-%m-%d"}[order]
    long_year = [numeric.replace("y", "Y"), "%d-%B-%Y", "%B-%d-%Y"]
    short_year = [numeric, "%d-%B-%y", "%B-%d-%y"]
    # 1.2.10 is a version and 1-2-10 a code, unless the recipe says otherwise.
    date_like = (pl.col("mark") == "/") | text.str.contains("[A-Za-z]") | (order == "ymd")
    date_like |= (text.str.len_bytes() == len("01.02.03")) & (pl.col("mark") != " ")

    def parse_first_match(formats: list[str]) -> pl.Expr:
        return pl.coalesce(text.str.to_date(candidate, strict=False) for candidate in formats)

    return (
        pl.when(a.str.contains(_YEAR))
        .then(parse_first_match(["%Y-%m-%d", "%Y-%B-%d"]))
        .when(c.str.contains(_YEAR))
        .then(parse_first_match(long_year))
        .when((c.str.len_bytes() == 2) & date_like)
        .then(parse_first_match(short_year))
    )


def _add_time(days: pl.Series, times: pl.Series) -> pl.Series:
    text = days.cast(pl.String) + " " + times.fill_null("00:00").str.replace(" ?UTC$", "Z")
    datetimes = pl.Series(dtype=pl.Datetime("us")).extend_constant(None, len(text))
    zone = None
    for time in _TIME_FORMATS:
        if datetimes.count() < text.count():
            parsed = text.str.to_datetime(f"%Y-%m-%d {time}", time_unit="us", strict=False)
            datetimes = datetimes.fill_null(parsed.dt.replace_time_zone(None))
            zone = "UTC" if "z" in time and parsed.count() else zone
    return datetimes.dt.replace_time_zone(zone)
