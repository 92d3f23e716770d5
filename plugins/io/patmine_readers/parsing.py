"""The parsing steps that other plugins' readers reuse.

This module loads Polars, so import it only where data is read.
"""

from patmine_readers.columns import build_nominal_column
from patmine_readers.delimited import MAX_COLUMNS, DelimitedTable, open_table
from patmine_readers.inference import read_cells
from patmine_readers.records import escape_separator
from patmine_readers.source_location import SourceLocation, format_source_message, format_value
from patmine_readers.sources import Source, TextSource, open_source
from patmine_readers.text import read_lines
from patmine_readers.tokens import (
    Tokens,
    detect_line_layout,
    find_list_column,
    get_column_types,
    get_item_request,
    read_line_tokens,
    read_list_tokens,
    read_numbered_tokens,
    read_python_lists,
)

__all__ = [
    "MAX_COLUMNS",
    "DelimitedTable",
    "Source",
    "SourceLocation",
    "TextSource",
    "Tokens",
    "build_nominal_column",
    "detect_line_layout",
    "escape_separator",
    "find_list_column",
    "format_source_message",
    "format_value",
    "get_column_types",
    "get_item_request",
    "open_source",
    "open_table",
    "read_cells",
    "read_line_tokens",
    "read_lines",
    "read_list_tokens",
    "read_numbered_tokens",
    "read_python_lists",
]
