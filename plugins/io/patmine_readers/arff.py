"""Weka's attribute-relation file format, dense and sparse."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import polars as pl

from patmine import Column, Dataset, InputError, ReadRequest
from patmine.common import format_name_list
from patmine.data import ColumnType
from patmine_readers.columns import build_date_column
from patmine_readers.dates import ParsedDates
from patmine_readers.inference import read_cells
from patmine_readers.java_dates import compile_date_format, parse_java_dates
from patmine_readers.numbers import parse_plain
from patmine_readers.options import TextReader
from patmine_readers.recording import record_dates
from patmine_readers.row_ids import TableDataset
from patmine_readers.source_location import (
    SourceLocation,
    format_source_message,
    format_value,
    plan_columns,
)
from patmine_readers.text import read_lines

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"""(?:{_QUOTED}|[^\s,'"{{}}%](?:[^,\t{{}}%]*[^\s,{{}}%])?)"""
_ENTRY = rf"[0-9]+\s+{_VALUE}"
# Weka splits at blanks as at commas. `_VALUE` also accepts the unquoted blanks of other writers.
_WORD = rf"""(?:{_QUOTED}|[^\s,'"{{}}%][^\s,{{}}%]*)"""
_WORD_ROW = rf"^{_WORD}(?:(?:\s*,\s*|\s+){_WORD})*\s*,?$"
_WORD_ENTRY = rf"[0-9]+\s+{_WORD}"
_SPARSE_WORD_ROW = rf"^\{{\s*(?:{_WORD_ENTRY}(?:[\s,]+{_WORD_ENTRY})*)?[\s,]*\}}$"
_DENSE_ROW = rf"^{_VALUE}(?:(?:\s*,|\s*\t)\s*{_VALUE})*\s*,?$"
_SPARSE_ROW = rf"^\{{\s*(?:{_ENTRY}(?:\s*,\s*{_ENTRY})*)?\s*\}}$"
_TEXT_BEFORE_COMMENT = rf"^(?:{_QUOTED}|[^%])*"
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)(.*)")
_TYPES: dict[str, ColumnType] = {
    "numeric": "numeric",
    "real": "numeric",
    "integer": "numeric",
    "string": "nominal",
    "date": "date",
}
_ESCAPES = {"\\\\": "\\", "\\'": "'", '\\"': '"', "\\%": "%", "\\n": "\n", "\\r": "\r", "\\t": "\t"}
_TEXT = pl.col("text")


@attrs.frozen
class Attribute:
    name: str
    type: ColumnType
    levels: tuple[str, ...] = ()
    date_format: str = ""

    @property
    def sparse_default(self) -> str | None:
        """Return the value of this attribute in a sparse row that omits it."""
        if self.levels:
            return self.levels[0]
        return "0" if self.type == "numeric" else None


def read_arff(path: Path, request: ReadRequest, options: TextReader) -> Dataset:
    lines = read_lines(path, options.encoding, head_only=request.names_only)
    if lines["text"].str.contains("%", literal=True).any():
        commented = pl.when(_TEXT.str.contains("%", literal=True)).then(_TEXT)
        lines = lines.with_columns(
            text=commented.str.extract(_TEXT_BEFORE_COMMENT, 0).fill_null(_TEXT)
        )
    lines = lines.with_columns(_TEXT.str.strip_chars()).filter(_TEXT != "")
    data_line_indices = lines["text"].str.contains("(?i)^@data$").arg_true()
    if data_line_indices.is_empty():
        raise InputError(
            format_source_message(path, None, "has no @data line; is it an ARFF file?")
        )
    attributes = [
        _parse_attribute(path, line, text)
        for line, text in lines[: data_line_indices[0]].iter_rows()
        if not text.lower().startswith("@relation")
    ]
    rows = lines[data_line_indices[0] + 1 :]
    if rows.is_empty():
        raise InputError(format_source_message(path, None, "there are no rows of data"))
    plan = plan_columns(path, [attribute.name for attribute in attributes], request)
    columns = tuple(
        _read_attribute(
            cells,
            attribute,
            plan[attribute.name],
            SourceLocation(path, attribute.name, rows["line"]),
            options,
        )
        for attribute, cells in zip(attributes, _split_rows(path, rows, attributes), strict=True)
        if attribute.name in plan
    )
    return TableDataset(len(rows), columns, files=(path,))


def _parse_attribute(path: Path, line: int, text: str) -> Attribute:
    if match := _ATTRIBUTE.fullmatch(text):
        name, type_name, suffix = match.groups()
        name = _unquote(name)
        if type_name.startswith("{"):
            levels = re.findall(_VALUE, type_name)
            levels = levels if len(levels) > 1 else re.findall(_WORD, type_name)
            return Attribute(name, "nominal", tuple(map(_unquote, levels)))
        # Only a date's format, or the range of a number in old files, may follow the type.
        if type_name.lower() in _TYPES and (
            type_name.lower() == "date" or suffix.strip()[:1] in "[("
        ):
            return Attribute(name, _TYPES[type_name.lower()], date_format=_unquote(suffix.strip()))
    expected = f"write @attribute, a name, then {{levels}} or one of {', '.join(_TYPES)}"
    raise InputError(
        format_source_message(path, line, f"cannot read {format_value(text)}; {expected}")
    )


def _unquote(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token
    return re.sub(r"\\.", lambda escape: _ESCAPES.get(escape[0], escape[0]), token[1:-1])


def _quote(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _split_rows(
    path: Path, rows: pl.DataFrame, attributes: Sequence[Attribute]
) -> Iterator[pl.Series]:
    """Yield the tokens of each of `attributes` in `rows`, still quoted."""

    def reject_rows(invalid_rows: pl.DataFrame, problem: str) -> None:
        for line, text in invalid_rows.select("line", "text").head(1).iter_rows():
            raise InputError(format_source_message(path, line, f"{format_value(text)} {problem}"))

    width = len(attributes)
    reject_rows(rows.filter(_TEXT.str.contains(r",\s*\{[^{}]*\}$")), "has a weight; remove it")
    reject_rows(
        rows.filter(~_TEXT.str.contains(f"{_WORD_ROW}|{_SPARSE_WORD_ROW}")).filter(
            ~_TEXT.str.contains(f"{_DENSE_ROW}|{_SPARSE_ROW}")
        ),
        "is malformed; check its quotes and braces, and write ? for a missing value",
    )
    is_sparse = _TEXT.str.starts_with("{")
    dense = rows.with_columns(tokens=pl.when(~is_sparse).then(_TEXT).str.extract_all(_VALUE))
    is_uneven = pl.col("tokens").list.len() != width
    if dense.select(is_uneven.any()).item():
        words = pl.when(is_uneven).then(_TEXT.str.extract_all(_WORD))
        dense = dense.with_columns(tokens=words.otherwise("tokens"))
        reject_rows(dense.filter(is_uneven), f"must have {width} values")
    entries = (
        rows.with_row_index("row")
        .filter(is_sparse, _TEXT.str.contains(r"\d"))
        .with_columns(
            entry=pl.when(_TEXT.str.contains(_SPARSE_WORD_ROW))
            .then(_TEXT.str.extract_all(_WORD_ENTRY))
            .otherwise(_TEXT.str.extract_all(_ENTRY))
        )
        .explode("entry")
        .with_columns(
            index=pl.col("entry").str.extract(r"^\d+", 0).cast(pl.Int64, strict=False),
            token=pl.col("entry").str.replace(r"^\d+\s+", ""),
        )
    )
    reject_rows(
        entries.filter(
            (pl.col("index").fill_null(width) >= width) | pl.struct("row", "index").is_duplicated()
        ),
        f"must use each index once at most, from 0 to {width - 1}",
    )
    entries = entries.select("index", "row", "token").sort("index", "row")
    bounds = np.searchsorted(entries["index"].to_numpy(), np.arange(width + 1))
    for index, attribute in enumerate(attributes):
        tokens = dense["tokens"].list.get(index)
        if tokens.has_nulls():
            column_entries = entries[bounds[index] : bounds[index + 1]]
            tokens = tokens.scatter(column_entries["row"], column_entries["token"])
            if attribute.sparse_default is not None:
                tokens = tokens.fill_null(_quote(attribute.sparse_default))
        yield tokens


def _read_attribute(
    tokens: pl.Series,
    attribute: Attribute,
    forced_type: ColumnType | None,
    location: SourceLocation,
    options: TextReader,
) -> Column:
    token = pl.first()
    unquoted = token.str.slice(1).str.head(-1).str.replace_many(_ESCAPES)
    value = pl.when(token.str.contains("^['\"]")).then(unquoted).when(token != "?").then(token)
    cells = tokens.to_frame().select(value).to_series()
    declared: dict[str, Any] = {}
    if attribute.levels:
        cells = _match_levels(cells, attribute.levels, location, options)
        declared["merge_case"] = False  # Levels that are declared separately stay distinct.
        if forced_type in (None, "nominal") and not _are_canonical_numbers(attribute.levels):
            declared["infer_types"] = False
    if attribute.date_format and forced_type in (None, "date") and not options.date_order:
        return _read_dates(cells.replace(list(options.missing), None), attribute, location)
    options = attrs.evolve(options, **declared)  # type: ignore[misc]
    return read_cells(cells, forced_type or attribute.type, location, options)


def _are_canonical_numbers(levels: Sequence[str]) -> bool:
    """Return True if `levels` convert to numbers that print exactly as they are declared."""
    numbers = parse_plain(pl.Series(levels))
    return numbers is not None and list(map(str, numbers)) == list(levels)


def _read_dates(cells: pl.Series, attribute: Attribute, location: SourceLocation) -> Column:
    declared = f"the declared date format {format_value(attribute.date_format)}"
    hint = "correct it, or set data.reader.date_order to disregard the format"
    try:
        expression = compile_date_format(attribute.date_format)
    except ValueError as error:
        raise InputError(
            location.format_column_message(f"cannot be read: {declared} {error}; {hint}")
        ) from None
    dates = parse_java_dates(cells, expression)
    location.reject_cells(
        cells, dates.is_null() & cells.is_not_null(), f"does not fit {declared}; {hint}"
    )
    return record_dates(build_date_column(dates, location), cells, ParsedDates(dates, None, None))


def _match_levels(
    cells: pl.Series, levels: Sequence[str], location: SourceLocation, options: TextReader
) -> pl.Series:
    allowed_values = [*levels, *options.missing]
    if cells.is_in(allowed_values).all():
        return cells
    levels_by_lowercase = {level.lower(): level for level in allowed_values}
    if options.merge_case and len(levels_by_lowercase) == len(allowed_values):
        cells = cells.str.to_lowercase().replace_strict(levels_by_lowercase, default=cells)
    detail = f"is not among the declared {format_name_list(levels)}; correct it, or declare it"
    location.reject_cells(cells, ~cells.is_in(allowed_values), detail)
    return cells
