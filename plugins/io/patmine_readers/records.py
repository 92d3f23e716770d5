"""Joining the lines of a delimited file into records that Polars' strict parser accepts."""

import csv
import re
from contextlib import suppress
from pathlib import Path

import polars as pl

from patmine import InputError
from patmine_readers.source_location import format_source_message, format_value

_TEXT = pl.col("text")


def escape_separator(separator: str) -> str:
    return f"\\x{ord(separator):02x}"


def split_record(text: str, separator: str) -> list[str]:
    """Return the cells of `text`, a record from `join_records`."""
    escaped = escape_separator(separator)
    cell = rf'(?:^|{escaped})(?:"((?:[^"]+|"")*+)"|([^{escaped}]*))'
    return [
        (quoted.replace('""', '"') or unquoted_cell).strip()
        for quoted, unquoted_cell in re.findall(cell, text)
    ]


def join_records(
    path: Path, lines: pl.DataFrame, separator: str, *, keep_empty: bool = False
) -> pl.DataFrame:
    """Return each record's first `line`, its `text`, and its number of `cells`.

    Records without any value are omitted unless `keep_empty` is True.
    """
    if separator == " ":
        lines = lines.with_columns(_TEXT.str.strip_chars().str.replace_all(r"[ \t]+", " "))
    unquoted = _TEXT
    if lines["text"].str.contains('"', literal=True).any():
        lines = _normalize_quotes(path, lines, separator)
        unquoted = _TEXT.str.replace_all('"[^"]*"', "")
    if not keep_empty:
        lines = lines.filter(has_value(separator))
    return lines.with_columns(cells=unquoted.str.count_matches(separator, literal=True) + 1)


def has_value(separator: str) -> pl.Expr:
    """Return the predicate that a record's `text` has a cell that is not blank."""
    return _TEXT.str.contains(rf'[^\s"\x1a{escape_separator(separator)}]')


def _normalize_quotes(path: Path, lines: pl.DataFrame, separator: str) -> pl.DataFrame:
    """Rewrite the records with padded quotes, inch marks or line breaks in standard quoting."""
    escaped_separator = escape_separator(separator)
    standard = rf'(?:"(?:[^"]|"")*"|[^"{escaped_separator}]*)'
    nonstandard_indices = (
        ~lines["text"].str.contains(f"^{standard}(?:{escaped_separator}{standard})*$")
    ).arg_true()
    if nonstandard_indices.is_empty():
        return lines
    rewritten: dict[int, str | None] = {}
    for start in nonstandard_indices:
        if start not in rewritten:
            cells, line_count = _parse_leniently(path, lines, start, separator)
            rewritten[start] = separator.join('"' + cell.replace('"', '""') + '"' for cell in cells)
            rewritten.update(dict.fromkeys(range(start + 1, start + line_count)))
    texts = lines["text"].scatter(list(rewritten), list(rewritten.values()))
    return lines.with_columns(texts).drop_nulls()


def _parse_leniently(
    path: Path, lines: pl.DataFrame, start: int, separator: str
) -> tuple[list[str], int]:
    """Return the cells of the record at index `start` of `lines`, and its line count."""
    texts = lines["text"]

    def parse_first_record(strict: bool) -> tuple[list[str], int]:
        remaining_lines = (f"{texts[index]}\n" for index in range(start, len(texts)))
        reader = csv.reader(
            remaining_lines, delimiter=separator, skipinitialspace=True, strict=strict
        )
        return next(reader), reader.line_num

    with suppress(csv.Error):
        return parse_first_record(strict=True)
    with suppress(csv.Error):
        # Text after a closing quote is accepted, unless the quoted cell spans several lines.
        cells, line_count = parse_first_record(strict=False)
        if not any("\n" in cell for cell in cells):
            return cells, line_count
    problem = f"a quote is not closed in {format_value(texts[start])}; close or remove it"
    raise InputError(format_source_message(path, lines["line"][start], problem))
