"""Parsing of dates under a pattern of Java's SimpleDateFormat, as declared in ARFF files."""

import datetime
import re

import polars as pl

_TOKEN = re.compile(r"'(?:[^']|'')+'|''|([A-Za-z])\1*|.", re.DOTALL)
_NUMERIC_FIELDS = {
    "y": "year",
    "M": "month",
    "L": "month",
    "d": "day",
    "D": "day_of_year",
    "H": "hour",
    "k": "hour_from_1",
    "K": "half_day_hour",
    "h": "half_day_hour",
    "m": "minute",
    "s": "second",
    "S": "millisecond",
}
_TEXT_FIELDS = {
    "E": r"[a-z]+",
    "a": r"(?<half_day>[ap]m)",
    **dict.fromkeys("zZX", r"(?<zone>Z|UTC|GMT|(?:GMT)?[-+][0-9]{2}(?::?[0-9]{2})?)"),
}
_TIME_FIELDS = {"hour", "hour_from_1", "half_day_hour", "minute", "second", "millisecond", "zone"}
_YEARS_BEFORE_NOW = 80  # A two-digit year lies in the century that starts this long ago.


def compile_date_format(date_format: str) -> str:
    """Return a regular expression with one named group for each field of `date_format`.

    Raise ValueError if `date_format` has an unsupported letter or contradicts itself.
    """
    tokens = list(_TOKEN.finditer(date_format))
    is_numeric = [
        token[1] in _NUMERIC_FIELDS and not token[0].startswith(("MMM", "LLL")) for token in tokens
    ]
    parts = []
    for index, token in enumerate(tokens):
        text, letter = token[0], token[1]
        if letter is None:
            literal = text[1:-1].replace("''", "'") if len(text) > 2 else text[0]
            parts.append(pl.escape_regex(literal))
        elif is_numeric[index]:
            # The count of letters matters only if another number follows without a separator.
            digit_count = len(text) if any(is_numeric[index + 1 : index + 2]) else "1,4"
            field = "short_year" if text in ("y", "yy") else _NUMERIC_FIELDS[letter]
            parts.append(f"(?<{field}>[0-9]{{{digit_count}}})")
        elif letter in "ML":
            parts.append("(?<month_name>[a-z]+)")
        elif letter in _TEXT_FIELDS:
            parts.append(_TEXT_FIELDS[letter])
        else:
            raise ValueError(f"has the unsupported letter {letter!r}")
    expression = f"(?i)^{''.join(parts)}$"
    fields = re.findall(r"\(\?<(\w+)>", expression)
    if not fields or len(set(fields)) < len(fields):
        raise ValueError("must give at least one field, and none twice")
    if {"day", "minute"} <= set(fields) and {"month", "month_name"}.isdisjoint(fields):
        raise ValueError("has minutes (mm) but no month (MM)")
    return expression


def parse_java_dates(cells: pl.Series, expression: str) -> pl.Series:
    """Return each cell's date under an `expression` of `compile_date_format`, or null.

    An absent field takes its value from 1970-01-01T00:00:00.
    """
    fields = cells.str.extract_groups(expression).struct.unnest()

    def get_field(name: str, default: int) -> pl.Expr:
        return pl.col(name).cast(pl.Int64) if name in fields else pl.lit(default)

    year, month, hour = get_field("year", 1970), get_field("month", 1), get_field("hour", 0)
    if "short_year" in fields:
        start = datetime.date.today().year - _YEARS_BEFORE_NOW
        written_year = pl.col("short_year").cast(pl.Int64)
        has_two_digits = pl.col("short_year").str.len_bytes() == 2
        year = (
            pl.when(has_two_digits)
            .then(start + (written_year - start) % 100)
            .otherwise(written_year)
        )
    if "month_name" in fields:
        month = ("2000 1 " + pl.col("month_name")).str.to_date("%Y %d %B", strict=False).dt.month()
    if "hour_from_1" in fields:
        hour = _wrap_hour(get_field("hour_from_1", 0), 24)
    if "half_day_hour" in fields:
        hour = _wrap_hour(get_field("half_day_hour", 0), 12)
        if "half_day" in fields:
            hour += 12 * (pl.col("half_day").str.to_lowercase() == "pm").cast(pl.Int64)

    parts, template = [year, month, get_field("day", 1)], "%Y %m %d"
    if "day_of_year" in fields:
        parts, template = [year, get_field("day_of_year", 1)], "%Y %j"
    parts += [hour, get_field("minute", 0), get_field("second", 0)]
    text = pl.concat_str(parts, separator=" ")
    datetimes = text.str.to_datetime(f"{template} %H %M %S", time_unit="us", strict=False)
    datetimes += pl.duration(milliseconds=get_field("millisecond", 0))
    if "zone" in fields:
        digits = pl.col("zone").str.replace_all("[^0-9]", "").str.pad_end(4, "0").cast(pl.Int64)
        sign = pl.when(pl.col("zone").str.contains("-")).then(-1).otherwise(1)
        datetimes -= pl.duration(minutes=sign * (digits // 100 * 60 + digits % 100))
        datetimes = datetimes.dt.replace_time_zone("UTC")
    if _TIME_FIELDS.isdisjoint(fields.columns):
        datetimes = datetimes.dt.date()
    return fields.select(datetimes).to_series()


def _wrap_hour(hour: pl.Expr, period: int) -> pl.Expr:
    return pl.when(hour <= period).then(hour % period)
