"""Errors, logging, signals, atomic writes and text formats, for every other layer."""

from patmine.common.atomic_write import replace_atomically
from patmine.common.errors import format_name_list, format_unknown_name
from patmine.common.logs import logger, suppress_logs
from patmine.common.number_format import (
    DIFFERENCE_FORMAT,
    NUMBER_FORMAT,
    POINTS_FORMAT,
    RATE_FORMAT,
    NumberFormat,
)
from patmine.common.signals import handle_termination
from patmine.common.text import COLUMN_SEPARATOR, TextTable, truncate_text

__all__ = [
    "COLUMN_SEPARATOR",
    "DIFFERENCE_FORMAT",
    "NUMBER_FORMAT",
    "POINTS_FORMAT",
    "RATE_FORMAT",
    "NumberFormat",
    "TextTable",
    "format_name_list",
    "format_unknown_name",
    "handle_termination",
    "logger",
    "replace_atomically",
    "suppress_logs",
    "truncate_text",
]
