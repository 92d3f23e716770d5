"""Extraction of each row's items from lines, list cells and Python collections.

Baskets and sequences share these layouts. They differ only in whether order is kept.
"""

import functools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from typing import Any

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray

from patmine import Column, InputError, ReadRequest
from patmine.common import format_name_list, logger
from patmine.data import Level
from patmine_readers.columns import factorize_texts
from patmine_readers.inference import read_cells
from patmine_readers.lists import find_delimiter, format_cell, is_collection, parse_list
from patmine_readers.options import CellReader
from patmine_readers.records import escape_separator, join_records
from patmine_readers.sniffing import (
    LineLayout,
    Sample,
    count_possible_titles,
    find_line_layout,
    find_numbered_columns,
    has_shared_items,
    is_list_column,
    is_list_header,
    is_list_name,
)
from patmine_readers.source_location import SourceLocation, format_source_message, format_value
from patmine_readers.sources import Source, TextSource, TypedSource

_BYTES_PER_BLOCK = 4 << 20
_MAX_COLUMNS_BESIDE_UNNAMED_LIST = 2
_TEXT = pl.col("text")
_SEPARATOR_LABELS = {" ": "spaces", "\t": "tabs"}


@attrs.frozen(eq=False)
class Tokens:
    """Token `k` is `levels[codes[k]]`, in row `rows[k]`. Tokens are in the order of the source."""

    row_count: int
    rows: NDArray[Any]  # (token_count,)
    codes: NDArray[Any]  # (token_count,)
    levels: Sequence[Level]
    description: str
    """The detected layout, for the log."""
    itemsets: NDArray[Any] | None = None
    """Shape (token_count,): non-decreasing itemset numbers, or None if all are singletons."""
    row_names: Sequence[str] | None = None
    columns: tuple[Column, ...] = ()
    """The table's columns that the request names, such as the target."""


def encode_tokens(
    cells: pl.DataFrame, row_count: int, description: str, options: CellReader | None = None
) -> Tokens:
    """Encode `cells`, which has the columns `row`, `text` and optionally `itemset`.

    With `options`, words are cleaned like the cells of a nominal column.
    """
    distinct, codes = factorize_texts(cells["text"])
    levels: list[Any] = distinct.to_list()
    are_integers = all(re.fullmatch(r"0|[1-9][0-9]{0,17}", level) for level in levels)
    if options is not None and (options.missing or not are_integers) and len(cells):
        texts = cells["text"].cast(pl.String).str.normalize().str.replace_all("\xa0", " ")
        column = read_cells(texts, "nominal", SourceLocation("", "items"), options)
        cells, codes = cells.filter(~column.missing), column.values[~column.missing]
        levels = list(column.levels)
    elif are_integers:
        numbers, ranks = np.unique(distinct.cast(pl.Int64).to_numpy(), return_inverse=True)
        levels, codes = numbers.tolist(), ranks.astype(np.int32)[codes]
    itemsets = cells["itemset"].to_numpy() if "itemset" in cells.columns else None
    return Tokens(row_count, cells["row"].to_numpy(), codes, levels, description, itemsets)


def flatten_lists(label: object, lists: Iterable[Any], *, is_ordered: bool) -> pl.DataFrame:
    """Return the `row`, `itemset` and `text` of each item. An inner collection is one itemset."""
    rows, itemsets, texts = [], [], []
    itemset = 0
    for row, elements in enumerate(lists):
        if not is_collection(elements):
            if format_cell(elements):
                problem = (
                    f"row {row + 1} is {format_value(elements)}, where a list of items is expected"
                )
                raise InputError(format_source_message(label, None, problem))
            continue
        if is_ordered and isinstance(elements, Set) and len(elements) > 1:
            problem = f"row {row + 1} is a set, which has no order; write a sequence as a list"
            raise InputError(format_source_message(label, None, problem))
        for element in elements:
            itemset += 1
            is_itemset = is_ordered and is_collection(element)
            for item in element if is_itemset else (element,):
                if not isinstance(item, str) and (is_collection(item) or isinstance(item, Mapping)):
                    problem = (
                        f"row {row + 1} contains {format_value(item)}, where an item is expected"
                    )
                    raise InputError(format_source_message(label, None, problem))
                if text := format_cell(item):
                    rows.append(row)
                    itemsets.append(itemset)
                    texts.append(text)
    schema = {"row": pl.Int64, "itemset": pl.Int64, "text": pl.String}
    return pl.DataFrame([rows, itemsets, texts], schema, orient="col")


def read_python_lists(native: Any, *, is_ordered: bool) -> Tokens:
    lists = native.to_list() if isinstance(native, pl.Series) else native
    cells = flatten_lists("data", lists, is_ordered=is_ordered)
    return encode_tokens(cells, len(lists), "one in each list")


def detect_line_layout(
    source: TextSource, request: ReadRequest, *, is_declared: bool = False
) -> LineLayout | None:
    """Return the layout if each line is one basket or sequence, which `is_declared` asserts."""
    if source.has_literal_lines:
        return LineLayout()
    records = source.item_records
    if not records:
        return LineLayout() if is_declared else None
    # A lone cell above a blank line is a title.
    has_title = not is_declared and len(records) > 2 and len(records[0].non_empty_indices) == 1
    has_title = has_title and records[0].line + 1 < records[1].line == records[2].line - 1
    has_title = has_title and not records[0].number_count and source.item_separator != " "
    records = records[has_title:]
    cell_lists = [record.cells for record in records]
    find_layout = functools.partial(
        find_line_layout,
        header=request.header is not False,
        is_ordered=request.row_type == "sequences",
        has_item_separator=source.item_separator in (" \t" if source.has_fimi_suffix else " >"),
        is_declared=is_declared or bool(source.get_item_names()),
    )
    layout = find_layout(cell_lists)
    header_count = int(layout is not None and layout.may_have_header)
    has_header = layout is not None and (layout.start or layout.may_have_header)
    if not has_header and not source.is_verbatim and request.header is not False:
        title_count = count_possible_titles(cell_lists)
        # A table's header also shares no cell with its rows, but it has as many cells.
        widths = [len(record.non_empty_indices) for record in records]
        is_narrow = max(widths[:title_count], default=0) == 1 < max(widths)
        is_spaced = source.item_separator == " " and len(set(widths[title_count:])) > 1
        if title_count and (layout or is_narrow or is_spaced):
            body_layout = find_layout(cell_lists[title_count:], header=False)
            is_table = layout is None and not has_shared_items(cell_lists[title_count:])
            if body_layout is not None and not is_table:
                layout, header_count = body_layout, title_count
    if layout is None:
        return None
    if header_count and not source.is_verbatim:
        if request.header:
            return attrs.evolve(layout, start=has_title + header_count)
        problem = (
            "this line may be a title, a header or data; "
            "set data.header=true to skip it, or data.header=false"
        )
        raise InputError(format_source_message(source.native, records[0].line, problem))
    return attrs.evolve(layout, start=has_title + layout.start)


def read_line_tokens(
    source: TextSource,
    layout: LineLayout,
    request: ReadRequest,
    *,
    options: CellReader | None = None,
    keep_empty: bool = False,
) -> Tokens:
    """Read one basket or sequence from each line. For `options`, see `encode_tokens`."""
    path, separator, lines = source.native, source.item_separator, source.item_lines
    description = "one on each line"
    if layout.start:
        last_line = source.item_records[layout.start - 1].line
        lines = lines.filter(pl.col("line") > last_line)
        description += f" after line {last_line}"
    lines = lines.with_columns(_TEXT.str.strip_chars(None if separator in " \t" else " "))
    is_blank = ~lines["text"].str.contains(rf"[^\s{escape_separator(separator)}]")
    if not keep_empty and is_blank.any():
        is_inner = is_blank & ~is_blank.shift(-1, fill_value=True)
        if is_inner.any() and request.row_type != "sequences":
            detail = "skipped blank lines; data.reader.keep_empty=true reads them as empty baskets"
            logger.warning(
                format_source_message(path, lines["line"][is_inner.arg_true()[0]], detail)
            )
        lines = lines.filter(~is_blank)
    if lines.is_empty():
        raise InputError(format_source_message(path, None, "there are no rows of data"))
    if source.has_literal_lines:
        lists = [parse_list(text, None) for text in lines["text"]]
        cells = flatten_lists(path, lists, is_ordered=request.row_type == "sequences")
        return encode_tokens(cells, len(lists), description, options)
    has_quotes = not source.is_verbatim and lines["text"].str.contains('"', literal=True).any()
    if has_quotes:
        lines = join_records(path, lines, separator, keep_empty=keep_empty)
    elif separator == " ":
        lines = lines.with_columns(_TEXT.str.replace_all("\t", " ", literal=True))
    elif separator == ">":
        lines = lines.with_columns(_TEXT.str.replace_all("->", ">", literal=True))
    texts, row_names = lines["text"], None
    cell = rf'"(?:[^"]|"")*"|[^{escape_separator(separator)}]*'
    if layout.item_stop:
        cell_with_separator = f"(?:{cell}){escape_separator(separator)}"
        item_cells = f"^(?:{cell_with_separator}){{{layout.item_stop}}}"
        texts = texts.str.extract(item_cells, 0).fill_null(texts)
        description += f", without the columns after column {layout.item_stop}"
    if layout.first_item:
        row_names = _unquote(texts.str.extract(f"^({cell})")).str.strip_chars().to_list()
        row_names = row_names if len(set(row_names)) == len(row_names) else None
        leading = f"^(?:(?:{cell})(?:{escape_separator(separator)}+|$)){{{layout.first_item}}}"
        texts = texts.str.replace(leading if separator == " " else leading.replace("+|$", "|$"), "")
        description += f", from cell {layout.first_item + 1} on"
    cells = _split_lines(texts, separator, cell if has_quotes else None)
    description += f", separated by {_SEPARATOR_LABELS.get(separator, repr(separator))}"
    tokens = encode_tokens(cells, len(texts), description, options)
    return _rename_items(attrs.evolve(tokens, row_names=row_names), source.get_item_names())


def _split_lines(texts: pl.Series, separator: str, cell_pattern: str | None) -> pl.DataFrame:
    """Return the `row` and `text` of each non-empty cell. `cell_pattern` matches quoted cells."""
    categories = pl.Categorical(pl.Categories.random())
    step = max(1, len(texts) * _BYTES_PER_BLOCK // max(1, int(texts.str.len_bytes().sum())))
    split = (
        _TEXT.str.split(separator) if cell_pattern is None else _TEXT.str.extract_all(cell_pattern)
    )
    value = _TEXT if cell_pattern is None else _unquote(_TEXT)
    return pl.concat(
        block.select("row", split)
        .explode("text")
        .with_columns(value.str.strip_chars())
        .filter(_TEXT != "")
        .with_columns(_TEXT.cast(categories))
        for block in texts.to_frame("text").with_row_index("row").iter_slices(step)
    )


def _unquote(cells: Any) -> Any:
    """Return a series or expression of cells without their standard quoting."""
    return cells.str.replace(r'(?s)^"(.*)"$', "$1").str.replace_all('""', '"', literal=True)


def _rename_items(tokens: Tokens, names: Mapping[int, str]) -> Tokens:
    if not names:
        return tokens
    by_text = {str(number): name for number, name in names.items()}
    renamed = [by_text.get(str(level), str(level)) for level in tokens.levels]
    levels = {name: code for code, name in enumerate(dict.fromkeys(renamed))}
    codes = np.array([levels[name] for name in renamed], np.int32)[tokens.codes]
    return attrs.evolve(tokens, codes=codes, levels=list(levels))


def find_list_column(label: object, sample: Sample, hint: str) -> str | None:
    """Return the one column that contains each row's list. `hint` is the option that selects it."""
    is_narrow = len(sample.names) <= 1 + _MAX_COLUMNS_BESIDE_UNNAMED_LIST
    candidates = [
        name
        for name in sample.names
        if is_narrow or is_list_name(name) or sample.has_native_lists(name)
        if is_list_column(sample, name)
    ]
    unambiguous_names = [name for name in candidates if is_list_name(name)]
    unambiguous_names = unambiguous_names or [
        name for name in candidates if sample.has_native_lists(name)
    ]
    if len(unambiguous_names) == 1:
        return unambiguous_names[0]
    if not candidates:
        return None
    other_names = [name for name in sample.names if name not in candidates]
    if len(candidates) == 1 and all(map(sample.is_unique, other_names)):
        return candidates[0]
    problem = (
        f"cannot tell whether to read {format_name_list(unambiguous_names or candidates)} as lists"
    )
    raise InputError(format_source_message(label, None, f"{problem}; set {hint}"))


def read_list_tokens(
    source: Source, sample: Sample, name: str, request: ReadRequest, options: CellReader
) -> Tokens:
    """Read the list in each cell of column `name`."""
    is_ordered = request.row_type == "sequences"
    if isinstance(source, TextSource) and request.header is None:
        request = attrs.evolve(request, header=is_list_header(sample, name))
        if not request.header:
            index, sample = sample.names.index(name), source.get_sample(header=False)
            name = sample.names[index]
    description = f"one list in each cell of column {format_value(name)}"
    lists: Collection[Any]
    if isinstance(source, TypedSource):
        values = source.load_columns([name], None)[name]
    else:
        cell_request = ReadRequest((name,), (), {name: "nominal"}, request.header)
        values = source.read_table(cell_request)[name].texts()
    texts = [value.strip() for value in values if isinstance(value, str) and value]
    delimiter = find_delimiter(texts, allow_spaces=is_list_name(name))
    parsed = {text: parse_list(text, delimiter) for text in set(texts)}
    lists = [parsed.get(v.strip(), ()) if isinstance(v, str) else v for v in values]
    cells = flatten_lists(source.label, lists, is_ordered=is_ordered)
    is_text = isinstance(source, TextSource)
    tokens = encode_tokens(cells, len(lists), description, options if is_text else None)
    return _add_requested_columns(tokens, source, sample, [name], request)


def read_numbered_tokens(source: Source, sample: Sample, request: ReadRequest) -> Tokens | None:
    """Read the columns Item1, Item2, ... of a table, or return None if it has no such columns."""
    is_ordered = request.row_type == "sequences"
    names = find_numbered_columns(sample, is_ordered=is_ordered)
    if not names:
        return None
    if isinstance(source, TypedSource):
        columns = list(source.load_columns(names, None).values())
    else:
        cell_request = ReadRequest(tuple(names), (), dict.fromkeys(names, "nominal"), True)
        columns = [column.texts() for column in source.read_table(cell_request).columns]
    cells = flatten_lists(source.label, zip(*columns, strict=True), is_ordered=is_ordered)
    description = (
        f"one in each row, from the columns {format_value(names[0])} to {format_value(names[-1])}"
    )
    tokens = encode_tokens(cells, len(columns[0]), description)
    return _add_requested_columns(tokens, source, sample, names, request)


def match_table_columns(texts: Iterable[str], names: Sequence[str]) -> list[str]:
    """Return those of `texts` that name a column, spelt as in `names`. The others name items."""
    by_folded = {name.casefold(): name for name in names}
    candidates = (
        text if text in names else by_folded.get(text.strip().casefold()) for text in texts
    )
    return [name for name in candidates if name is not None]


def get_requested_columns(request: ReadRequest, names: Sequence[str]) -> list[str]:
    """Return the targets, and the columns that `data.columns` names."""
    only_targets = attrs.evolve(request, columns=(), ignore=(), types={})
    listed = match_table_columns(request.columns or (), names)
    return list(dict.fromkeys([*only_targets.plan(names), *listed]))


def get_item_request(request: ReadRequest, names: Sequence[str]) -> ReadRequest:
    """Return `data.columns` and `data.ignore` without the names of table columns."""
    columns = tuple(t for t in request.columns or () if not match_table_columns([t], names))
    ignore = tuple(t for t in request.ignore if not match_table_columns([t], names))
    return ReadRequest(columns or None, ignore)


def get_column_types(
    request: ReadRequest,
    names: Sequence[str],
    nominal_names: Sequence[str],
    other_names: Sequence[str],
) -> dict[str, Any]:
    """Return "nominal" for `nominal_names`, and the requested types of `other_names`."""
    types: dict[str, Any] = dict.fromkeys(nominal_names, "nominal")
    for name, forced_type in ReadRequest(types=request.types).plan(names).items():
        if forced_type and name in other_names and name not in nominal_names:
            types[name] = forced_type
        elif forced_type and types.get(name) != forced_type:
            message = (
                f"column {format_value(name)} is not mined as {forced_type} in this "
                "layout; remove its type"
            )
            raise InputError(message, key="data.types")
    return types


def _add_requested_columns(
    tokens: Tokens, source: Source, sample: Sample, used_names: Sequence[str], request: ReadRequest
) -> Tokens:
    requested_names = [
        name for name in get_requested_columns(request, sample.names) if name not in used_names
    ]
    types = get_column_types(request, sample.names, used_names, requested_names)
    if unused_names := [
        name for name in sample.names if name not in (*used_names, *requested_names)
    ]:
        description = f"{tokens.description}; {format_name_list(unused_names)} not mined"
        tokens = attrs.evolve(tokens, description=description)
    if not requested_names:
        return tokens
    types = {name: types[name] for name in requested_names if name in types}
    table = source.read_table(ReadRequest(tuple(requested_names), (), types, request.header))
    if table.rows != tokens.row_count:
        raise InputError(
            format_source_message(source.label, None, "columns must have as many values")
        )
    return attrs.evolve(tokens, columns=table.columns)
