"""Parsing of an OpenDocument sheet's merged cells, which Calamine does not report."""

import zipfile
from pathlib import Path
from xml.parsers import expat

from patmine import InputError
from patmine_readers.source_location import format_source_message

CellRange = tuple[tuple[int, int], tuple[int, int]]
"""The zero-based (row, column) of the first and of the last cell."""

_TABLE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0 "


def read_merged_ranges(path: Path, sheet_name: str) -> list[CellRange]:
    """Return the ranges of `sheet_name` that span several rows."""
    ranges: list[CellRange] = []
    is_selected = False
    row = next_row = column = 0

    def visit_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_selected, row, next_row, column

        def get_count(name: str) -> int:
            return int(attributes.get(f"{_TABLE}number-{name}", 1))

        name = tag.removeprefix(_TABLE)
        if name == "table":
            is_selected, next_row = attributes.get(f"{_TABLE}name") == sheet_name, 0
        elif is_selected and name == "table-row":
            row, next_row, column = next_row, next_row + get_count("rows-repeated"), 0
        elif is_selected and name in ("table-cell", "covered-table-cell"):
            if (row_count := get_count("rows-spanned")) > 1:
                last_cell = (row + row_count - 1, column + get_count("columns-spanned") - 1)
                ranges.append(((row, column), last_cell))
            column += get_count("columns-repeated")

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = visit_element
    try:
        with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
            parser.ParseFile(content)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile, expat.ExpatError) as error:
        raise InputError(
            format_source_message(path, None, f"is not a readable workbook ({error})")
        ) from None
    return ranges
