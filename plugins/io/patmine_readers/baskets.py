"""Baskets in any layout and any table format, as one sparse column of items."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from patmine import Column, Dataset, InputError, Reader, ReadRequest
from patmine.common import format_name_list, logger
from patmine.data import RowType
from patmine_readers.contexts import ITEMS, reject_column_keys, select_items, unescape_names
from patmine_readers.options import BasketReader, LayoutReader, reject_options
from patmine_readers.row_ids import TableDataset
from patmine_readers.sniffing import (
    NUMBER,
    Sample,
    find_basket_columns,
    find_columns,
    find_customer_columns,
    find_date_columns,
    find_item_columns,
    has_groups,
    has_spmf_terminators,
    is_list_column,
)
from patmine_readers.source_location import format_source_message, format_value
from patmine_readers.sources import Source, TextSource, open_source
from patmine_readers.tokens import (
    Tokens,
    detect_line_layout,
    find_list_column,
    get_column_types,
    get_item_request,
    get_requested_columns,
    match_table_columns,
    read_line_tokens,
    read_list_tokens,
    read_numbered_tokens,
    read_python_lists,
)

_MAX_COLUMNS_OF_UNNAMED_ORDER_LINES = 4
_TABLE_HINT = "or data.reader.layout=table to mine each row"


def read_baskets(source: Source, request: ReadRequest, options: LayoutReader) -> Dataset | None:
    """Return the baskets in `source`, or None if it is an ordinary table.

    Layouts that column names identify come first, then those that the values identify.
    """
    layout = options.layout
    if layout == "table":
        return None
    if layout == "lines" and isinstance(source, TextSource):
        return read_basket_lines(source, request, options, is_declared=True)
    full_sample = source.get_sample(request.header)
    sample = _select_visible_columns(full_sample, request)
    if layout == "long" or (layout is None and options.basket):
        return read_order_lines(source, request, options, full_sample)
    item = options.item and _match_column(options.item, sample.names, "data.reader.item")
    if layout is None and (dataset := _detect_order_lines(source, request, options, sample, item)):
        return dataset
    tokens = None
    if layout != "lines":
        hint = f"data.reader.item to the column of lists, {_TABLE_HINT}"
        item = item or find_list_column(source.label, sample, hint)
        if item is None and layout == "lists":
            item = _get_only_column(sample.names, "item")
        if item and layout is None and options.item and not is_list_column(sample, item):
            return read_order_lines(source, request, options, full_sample)
        if item:
            tokens = read_list_tokens(source, full_sample, item, request, options)
    requests_columns = request.target or match_table_columns(request.columns or (), sample.names)
    if tokens is None and isinstance(source, TextSource) and not requests_columns:
        dataset = read_basket_lines(source, request, options, table_names=full_sample.names)
        if dataset is not None:
            return dataset
    if tokens is None:
        tokens = read_numbered_tokens(source, sample, request)
    if tokens is not None:
        reject_options(options, ["keep_empty"], "a table's columns")
        return _build_dataset(source, tokens, get_item_request(request, full_sample.names))
    if layout == "lines":
        problem = "has no columns such as item1, item2 for data.reader.layout=lines"
        raise InputError(format_source_message(source.label, None, problem))
    _reject_unnamed_order_lines(source, sample)
    return None


def read_basket_lines(
    source: TextSource,
    request: ReadRequest,
    options: LayoutReader,
    *,
    is_declared: bool = False,
    table_names: Sequence[str] = (),
) -> Dataset | None:
    """Return one basket for each line, or None if not `is_declared` and the lines are a table."""
    _reject_sequences(source)
    layout = detect_line_layout(source, request, is_declared=is_declared)
    if layout is None:
        return None
    reject_column_keys(source.native, request)
    unsupported_options = ["basket", "item", "decimal", "date_order", "keep_totals"]
    reject_options(options, unsupported_options, "a basket on each line")
    if request.header and not layout.start:
        layout = attrs.evolve(layout, start=1)
    # Items between spaces, such as a and A, are codes that must stay distinct.
    has_words = source.item_separator != " " and not source.has_fimi_suffix
    cell_options = options if has_words or options.missing else None
    tokens = read_line_tokens(
        source, layout, request, options=cell_options, keep_empty=options.keep_empty
    )
    item_request = get_item_request(request, table_names[: layout.first_item])
    return _build_dataset(source, tokens, item_request)


def read_fimi(path: Path, request: ReadRequest, reader: Reader, *, keep_empty: bool) -> Dataset:
    """Read one basket from each line, with the items as written. `reader` decodes the text."""
    reject_column_keys(path, request)
    source = open_source(path, reader)
    assert isinstance(source, TextSource)
    layout = detect_line_layout(source, request, is_declared=True)
    assert layout is not None
    tokens = read_line_tokens(source, layout, request, keep_empty=keep_empty)
    return _build_dataset(source, tokens, request)


def detect_line_row_type(path: Path, reader: Reader, *, allow_items: bool) -> RowType | None:
    """Return the row type if the first lines of `path` are SPMF sequences or baskets."""
    source = open_source(path, reader, head_only=True)
    assert isinstance(source, TextSource)
    if has_spmf_terminators([record.cells for record in source.item_records]):
        return "sequences"
    return "items" if allow_items and detect_line_layout(source, ReadRequest()) else None


def _reject_sequences(source: TextSource) -> None:
    if has_spmf_terminators([record.cells for record in source.item_records]):
        raise InputError("the data contains sequences: use the sequence language", key="language")


def read_python_baskets(native: Any, request: ReadRequest) -> Dataset:
    """Read a list of collections, or a SciPy sparse matrix whose columns are numbered from 0."""
    reject_column_keys("data", request)
    if not hasattr(native, "tocoo"):
        return _build_dataset(None, read_python_lists(native, is_ordered=False), request)
    if native.ndim != 2 or not native.shape[0]:
        raise InputError(f"expected a sparse matrix with rows and columns, not {native.shape}")
    rows, codes = (native > 0).nonzero()
    description = "one in each row of the matrix, with the columns above 0 as items"
    tokens = Tokens(native.shape[0], rows, codes, range(native.shape[1]), description)
    return _build_dataset(None, tokens, request)


def read_order_lines(
    source: Source, request: ReadRequest, options: BasketReader, sample: Sample
) -> Dataset:
    """Read a table that is known to have one row for each item of each basket."""
    if not sample.names:
        table = source.read_table(ReadRequest(header=request.header))
        sample = Sample([column.name for column in table.columns], [])
    names = sample.names
    keys = [
        _match_column(name, names, "data.reader.basket") for name in options.get_basket_columns()
    ]
    item = options.item and _match_column(options.item, names, "data.reader.item")
    keys = keys or _find_key_columns(names) or find_customer_columns(names)[:1]
    item = item or next((name for name in find_item_columns(names) if name not in keys), None)
    if not keys and len(names) == 2:
        keys = [name for name in names if name != item][:1]
    keys = keys or [_get_only_column(names, "basket")]
    item = item or _get_only_column([name for name in names if name not in keys], "item")
    return _group_rows(source, request, options, names, keys, item)


def _detect_order_lines(
    source: Source, request: ReadRequest, options: BasketReader, sample: Sample, item: str | None
) -> Dataset | None:
    """Return the baskets if columns are named like an order and an item, and orders repeat."""
    names = sample.names
    keys, customers = _find_key_columns(names), find_customer_columns(names)
    generic_ids = find_columns(names, ["id"], [""])
    customers = customers or [name for name in generic_ids if not sample.is_unique(name)]
    items = [item] if item else find_item_columns(names)
    is_pair = len(names) == 2
    if not items and is_pair and find_basket_columns(names):
        items = [name for name in names if name not in keys and not _is_numeric(sample, name)]
    if not items or not (keys or customers) or sample.has_native_lists(items[0]):
        return None
    is_unambiguous = bool(keys) or is_pair
    keys = keys or customers[:1]
    is_unique = all(map(sample.is_unique, keys))
    if is_unique and is_list_column(sample, items[0]):
        return None
    if not is_unambiguous:
        if is_unique:
            return None
        problem = f"cannot tell whether the rows of one {format_value(keys[0])} form a basket"
        hint = f"set data.reader.basket={keys[0]}, {_TABLE_HINT}"
        raise InputError(format_source_message(source.label, None, f"{problem}; {hint}"))
    all_names = source.get_sample(request.header).names
    if is_unique and not is_pair:  # Unsorted order lines may repeat a key only past the sample.
        key_request = ReadRequest(tuple(keys), (), dict.fromkeys(keys, "nominal"), request.header)
        table = source.read_table(key_request)
        if len(_assign_basket_indices([table[key] for key in keys])[1]) == table.rows:
            return None
    return _group_rows(source, request, options, all_names, keys, items[0])


def _find_key_columns(names: Sequence[str]) -> list[str]:
    """Return the column named like an order, or else those named like a customer and a date."""
    customers, dates = find_customer_columns(names), find_date_columns(names)
    return find_basket_columns(names)[:1] or ([customers[0], *dates] if customers and dates else [])


def _reject_unnamed_order_lines(source: Source, sample: Sample) -> None:
    names = sample.names
    baskets, items = find_basket_columns(names), find_item_columns(names)
    if len(names) > _MAX_COLUMNS_OF_UNNAMED_ORDER_LINES and not baskets and not items:
        return
    for key in baskets or names[:1]:
        for item in items or names:
            if item != key and has_groups(sample, key, item):
                problem = f"the rows may be order lines, grouped by {format_value(key)}"
                hint = f"set data.reader.basket and data.reader.item, {_TABLE_HINT}"
                if key.isdecimal():
                    hint = f"set data.header=false and data.reader.layout=long, {_TABLE_HINT}"
                raise InputError(format_source_message(source.label, None, f"{problem}; {hint}"))


def _group_rows(
    source: Source,
    request: ReadRequest,
    options: BasketReader,
    names: Sequence[str],
    keys: Sequence[str],
    item: str,
) -> Dataset:
    reject_options(options, ["keep_empty"], "order lines")
    used_names = [*keys, item]
    requested_names = [
        name for name in get_requested_columns(request, names) if name not in used_names
    ]
    types = get_column_types(request, names, used_names, requested_names)
    table = source.read_table(
        ReadRequest((*used_names, *requested_names), (), types, request.header)
    )
    for key in keys:
        if table[key].missing.any():
            problem = (
                f"row {table[key].missing.argmax() + 1} of the data has no {format_value(key)}"
            )
            raise InputError(
                format_source_message(source.label, None, f"{problem}; fill it in or remove it")
            )
    baskets, first_rows = _assign_basket_indices([table[key] for key in keys])
    for column in (table[name] for name in requested_names):
        first = column.take(first_rows[baskets])
        differs = (first.missing != column.missing) | (
            ~first.missing & (first.values != column.values)
        )
        if differs.any():
            problem = f"row {differs.argmax() + 1} of the data changes {format_value(column.name)}"
            raise InputError(
                format_source_message(source.label, None, f"{problem} within one basket")
            )
    key_texts = [table[key].take(first_rows).texts() for key in keys]
    levels = list(table[item].levels)
    if isinstance(source, TextSource):
        levels, key_texts = unescape_names(levels), list(map(unescape_names, key_texts))
    has_item = ~table[item].missing  # A row with no item stands for an empty basket.
    tokens = Tokens(
        len(first_rows),
        baskets[has_item],
        table[item].values[has_item],
        levels,
        f"from order lines, grouped by {format_name_list(keys)}, with the items in "
        f"{format_value(item)}",
        row_names=[" ".join(parts) for parts in zip(*key_texts, strict=True)],
        columns=tuple(table[name].take(first_rows) for name in requested_names),
    )
    return _build_dataset(source, tokens, get_item_request(request, names))


def _assign_basket_indices(keys: Sequence[Column]) -> tuple[Any, Any]:
    """Return each row's basket, numbered in the order of the keys, and each basket's first row."""
    baskets = first_rows = np.zeros(len(keys[0].values), np.int64)
    for key in keys:
        combined = baskets * len(key.levels) + key.values
        _, first_rows, baskets = np.unique(combined, return_index=True, return_inverse=True)
    return baskets, first_rows


def _build_dataset(source: Source | None, tokens: Tokens, request: ReadRequest) -> Dataset:
    label = "data" if source is None else source.label
    if not len(tokens.codes):
        problem = f"no basket contains an item (read as baskets, {tokens.description})"
        raise InputError(format_source_message(label, None, problem))
    logger.info(
        format_source_message(
            label, None, f"read {tokens.row_count:,} baskets, {tokens.description}"
        )
    )
    column = Column.from_items(ITEMS, tokens.row_count, tokens.rows, tokens.codes, tokens.levels)
    return TableDataset(
        tokens.row_count,
        (select_items(column, request), *tokens.columns),
        files=() if source is None else source.files,
        row_names=None if tokens.row_names is None else tuple(tokens.row_names),
    )


def _select_visible_columns(sample: Sample, request: ReadRequest) -> Sample:
    """Return the sample without the columns that the recipe excludes."""
    listed_names = match_table_columns(request.columns or (), sample.names)
    ignored_names = match_table_columns(request.ignore, sample.names)
    return sample.select(
        [n for n in sample.names if n in (listed_names or [n]) and n not in ignored_names]
    )


def _is_numeric(sample: Sample, name: str) -> bool:
    return any(NUMBER.fullmatch(text) and not text.isdecimal() for text in sample.get_texts(name))


def _match_column(name: str, names: Sequence[str], key: str) -> str:
    return next(iter(ReadRequest(columns=(), extra_targets={key: name}).plan(names)))


def _get_only_column(names: Sequence[str], role: str) -> str:
    if len(names) != 1:
        hint = f"set data.reader.{role} to one of {format_name_list(names)}"
        raise InputError(f"cannot tell which column names the {role}; {hint}")
    return names[0]
