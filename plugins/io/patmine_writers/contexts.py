"""Formal contexts and baskets: each pattern is written as one row, with its items."""

from collections.abc import Iterator
from typing import BinaryIO

from patmine import InputError, Output, Writer
from patmine.common import logger
from patmine_writers.files import write_rows

MAX_CELLS = 1_000_000_000
MAX_ROWS = 1_000_000


def _iter_named_itemsets(result: Output) -> Iterator[tuple[str, list[str]]]:
    """Yield the name and the items of each pattern of `result`."""
    for rank, pattern in enumerate(result.patterns, 1):
        if "items" not in pattern.fields:
            raise InputError("this format stores sets of items; run 'context' or 'concepts'")
        yield str(pattern.fields.get("name", rank)), list(map(str, pattern.fields["items"]))


def _collect_context(result: Output) -> tuple[list[tuple[str, list[str]]], list[str]]:
    """Return the rows and the attributes, including unused ones that `stats["items"]` lists."""
    rows = []
    used_items: dict[str, None] = {}
    for name, items in _iter_named_itemsets(result):
        rows.append((name, items))
        used_items |= dict.fromkeys(items)
        if len(rows) * len(used_items) > MAX_CELLS or len(rows) > MAX_ROWS:
            raise InputError(
                f"the context has reached {len(rows):,} rows and {len(used_items):,} attributes, "
                f"but this format takes {MAX_ROWS:,} rows and {MAX_CELLS:,} cells at most; "
                "use --format fimi or baskets"
            )
    return rows, list(dict.fromkeys([*map(str, result.stats.get("items", ())), *used_items]))


def _format_incidence_row(items: list[str], item_indices: dict[str, int], blank: str) -> list[str]:
    cells = [blank] * len(item_indices)
    for item in items:
        cells[item_indices[item]] = "X"
    return cells


def _check_single_line(name: str, separator: str = "") -> str:
    if len(name.splitlines()) != 1 or name != name.strip() or (separator and separator in name):
        raise InputError(f"this format cannot store the name {name!r}; use --format baskets")
    return name


class Burmeister(Writer):
    """A formal context in Burmeister's format."""

    name = "cxt"
    suffixes = (".cxt",)
    streams = True

    def write(self, result: Output, stream: BinaryIO) -> None:
        rows, attributes = _collect_context(result)
        item_indices = {item: index for index, item in enumerate(attributes)}
        names = map(_check_single_line, [*(name for name, _ in rows), *attributes])
        header_lines = ["B", "", str(len(rows)), str(len(attributes)), "", *names]
        stream.writelines(f"{line}\n".encode() for line in header_lines)
        stream.writelines(
            f"{''.join(_format_incidence_row(items, item_indices, '.'))}\n".encode()
            for _, items in rows
        )


class CrossTable(Writer):
    """A formal context as CSV: a column of names, then a column of crosses for each item."""

    name = "cross-table"
    streams = True

    def write(self, result: Output, stream: BinaryIO) -> None:
        rows, attributes = _collect_context(result)
        item_indices = {item: index for index, item in enumerate(attributes)}
        name_heading = "name"
        while name_heading in item_indices:
            name_heading += "_"
        cells = ([name, *_format_incidence_row(items, item_indices, "")] for name, items in rows)
        write_rows(stream, [name_heading, *attributes], cells)


class Fimi(Writer):
    """One set of items on each line: numbers between spaces, names between tabs."""

    name = "fimi"
    suffixes = (".fimi", ".dat")
    streams = True

    def write(self, result: Output, stream: BinaryIO) -> None:
        empty_count = 0
        for _, items in _iter_named_itemsets(result):
            empty_count += not items
            if "".join(items).isdecimal():
                line = " ".join(items)
            else:  # A trailing tab tells a reader that a single name's spaces are no separators.
                line = "\t".join(_check_single_line(item, "\t") for item in items)
                if len(items) == 1:
                    line += "\t"
            stream.write(f"{line}\n".encode())
        if empty_count:
            logger.warning(
                "%d empty sets are blank lines; read them with data.reader.keep_empty=true",
                empty_count,
            )


class Baskets(Writer):
    """Long form as CSV: one row for each item of each basket."""

    name = "baskets"
    streams = True

    def write(self, result: Output, stream: BinaryIO) -> None:
        write_rows(stream, ["basket", "item"], self._iter_basket_items(result))

    def _iter_basket_items(self, result: Output) -> Iterator[tuple[str, str]]:
        seen_names: set[str] = set()
        for name, items in _iter_named_itemsets(result):
            if name in seen_names:
                raise InputError(f"two rows are named {name!r}, so their baskets would merge")
            seen_names.add(name)
            yield from ((name, item) for item in items or [""])
