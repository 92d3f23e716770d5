"""JSON Lines: one object on each line, whose values are typed like the cells of a CSV."""

import bisect
import itertools
import json
from pathlib import Path
from typing import Any

import polars as pl

from patmine import Dataset, InputError, ReadRequest
from patmine_readers.delimited import MAX_COLUMNS
from patmine_readers.inference import read_cells
from patmine_readers.level_normalisation import convert_boolean_levels
from patmine_readers.options import TextReader
from patmine_readers.row_ids import TableDataset
from patmine_readers.source_location import (
    SourceLocation,
    format_source_message,
    format_value,
    plan_columns,
)
from patmine_readers.text import read_lines

MAX_EMPTY_CELLS = 20_000_000
MAX_PREFIX = 1000
"""The maximum length of a nested object's name, which each of its fields repeats."""

_ROWS_PER_BLOCK = 1000
_MAX_CELLS_PER_VALUE = 50
# Numbers keep their digits. Polars' own reader refuses the NaN that Python and pandas write.
_decode_json = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode

Fields = dict[str, Any]


def read_json_lines(path: Path, request: ReadRequest, options: TextReader) -> Dataset:
    line_numbers, texts, list_line_by_name = _read_fields(
        path, read_lines(path, options.encoding, head_only=request.names_only)
    )
    if not texts:
        raise InputError(format_source_message(path, None, "there are no rows of data"))
    # An object that is null in some rows leaves an empty column beside those of its fields.
    sorted_names = sorted(texts)
    names = [name for name in texts if texts[name].count() or not _has_fields(name, sorted_names)]
    columns = []
    for name, forced_type in plan_columns(path, names, request).items():
        if name in list_line_by_name:
            problem = f"column {format_value(name)} contains a list, which cannot be mined"
            raise InputError(
                format_source_message(
                    path, list_line_by_name[name], f"{problem}; add it to data.ignore"
                )
            )
        location = SourceLocation(path, name, line_numbers)
        column = read_cells(texts.pop(name), forced_type, location, options)
        # JSON has booleans of its own, spelt so here; its string "true" stays text.
        columns.append(
            convert_boolean_levels(column) if set(column.levels) <= {"False", "True"} else column
        )
    return TableDataset(len(line_numbers), tuple(columns), files=(path,))


def _has_fields(name: str, sorted_names: list[str]) -> bool:
    index = bisect.bisect_left(sorted_names, f"{name}.")
    return index < len(sorted_names) and sorted_names[index].startswith(f"{name}.")


def _read_fields(
    path: Path, lines: pl.DataFrame
) -> tuple[pl.Series, dict[str, pl.Series], dict[str, int]]:
    """Return the line numbers, each field's values as text, and each field's first list line."""
    lines = lines.filter(pl.col("text").str.contains(r"\S"))
    texts: dict[str, pl.Series] = {}
    list_line_by_name: dict[str, int] = {}
    row_count = value_count = 0
    for block in lines.iter_slices(_ROWS_PER_BLOCK):
        records = [_parse_record(path, line, text) for line, text in block.iter_rows()]
        names = dict.fromkeys(itertools.chain(texts, *records))
        value_count += sum(map(len, records))
        if len(names) * (row_count + len(block)) > max(
            MAX_EMPTY_CELLS, _MAX_CELLS_PER_VALUE * value_count
        ):
            problem = f"its {len(names):,} keys are nearly always absent; each must name a column"
            raise InputError(format_source_message(path, None, problem))
        if len(names) > MAX_COLUMNS:
            raise InputError(
                format_source_message(path, None, f"over {MAX_COLUMNS} keys; each names a column")
            )
        ordered_names = list(names)
        rows = (
            row.values() if list(row) == ordered_names else map(row.get, ordered_names)
            for row in records
        )
        for name, values in zip(ordered_names, zip(*rows, strict=True), strict=True):
            try:
                cells = pl.Series(values, dtype=pl.String)
            except TypeError:
                if list in (value_types := list(map(type, values))):
                    list_line_by_name.setdefault(name, block["line"][value_types.index(list)])
                cells = pl.Series([v if v is None else str(v) for v in values], dtype=pl.String)
            if name not in texts:
                texts[name] = pl.Series(dtype=pl.String).clear(row_count)
            texts[name].append(cells)
        row_count += len(block)
    return lines["line"], texts, list_line_by_name


def _parse_record(path: Path, line: int, text: str) -> Fields:
    problem = "is not an object"
    try:
        fields = _decode_json(text)
        if "\\u" in text:
            json.dumps(fields, ensure_ascii=False).encode()
        if isinstance(fields, dict):
            return fields if text.count("{") == 1 else _flatten_fields(fields, "", {})
    except json.JSONDecodeError as error:
        problem = f"is not JSON ({error.msg.removesuffix(' at')} at character {error.colno})"
    except UnicodeEncodeError:
        problem = "contains half of a \\u pair"
    except RecursionError:
        problem = f"is nested too deeply, or under a name of over {MAX_PREFIX} characters"
    except KeyError as error:
        problem = f"gives the column {format_value(error.args[0])} twice"
    raise InputError(
        format_source_message(
            path, line, f"{format_value(text)} {problem}; each line contains one {{...}}"
        )
    )


def _flatten_fields(fields: Fields, prefix: str, flat_fields: Fields) -> Fields:
    if len(prefix) > MAX_PREFIX + 1:
        raise RecursionError
    for key, value in fields.items():
        name = prefix + key
        if isinstance(value, dict):
            _flatten_fields(value, f"{name}.", flat_fields)
        elif name in flat_fields:
            raise KeyError(name)
        else:
            flat_fields[name] = value
    return flat_fields
