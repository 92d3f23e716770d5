"""The options that readers share. Parsers import this module, and never `readers`."""

from collections.abc import Iterable
from typing import Any, Literal

import attrs
from attrs import validators

from patmine import InputError, Reader, component, option

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def check_separator(_reader: object, _field: object, value: str) -> None:
    is_punctuation = (
        len(value) == 1 and value.isascii() and not value.isalnum() and value not in '"\r\n'
    )
    if not is_punctuation and value not in SEPARATOR_NAMES:
        raise ValueError(f"must be one punctuation mark, 'tab' or 'space', not {value!r}")


def get_option_defaults(reader_class: Any) -> dict[str, Any]:
    """Return the default of each option of `reader_class`."""
    return {field.name: field.default for field in attrs.fields(reader_class)}


def reject_options(reader: Reader, names: Iterable[str], subject: str) -> None:
    """Raise if one of the options `names`, which do not apply to `subject`, is not its default."""
    defaults = get_option_defaults(type(reader))
    for name in names:
        if name in defaults and getattr(reader, name) != defaults[name]:
            message = f"data.reader.{name} does not apply to {subject}; remove it"
            raise InputError(message, key=f"data.reader.{name}")


@component
class CellOptions:
    """The options of type inference for cells of text."""

    decimal: Literal[".", ","] | None = option(None, "Decimal mark; by default detected.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = option(
        None, "Order of day, month and year in a date such as 01/02/03; by default detected."
    )
    max_year: int | None = option(
        None,
        "Latest year that a two-digit year can mean; by default detected.",
        validators.ge(1100),
        validators.le(9999),
    )
    missing: tuple[str, ...] = option((), "More values that mean missing, in any column.")
    merge_case: bool = option(True, "Read words that differ only in letter case as one level.")
    infer_types: bool = option(True, "If false, a column not in data.types is text, as written.")


@component
class CellReader(CellOptions, Reader):
    """A reader that types cells of text."""


@component
class TextReader(CellReader):
    """The options that every text format shares."""

    encoding: str | None = option(None, "Text encoding; by default Unicode or Windows-1252.")


@component
class GridReader(CellReader):
    """The options that select the lines of a file or sheet that hold the table."""

    header_line: int | None = option(
        None,
        "Line on which the table starts; by default the first after any title.",
        validators.ge(1),
        per_file=True,
    )
    skip_lines: tuple[int, ...] = option(
        (), "Numbers of lines to leave out, such as a units row.", per_file=True
    )
    keep_totals: bool = option(
        False, "Read a row as data even if it looks like totals.", per_file=True
    )


@component
class DelimitedReader(GridReader, TextReader):
    """The options that describe the layout of a delimited file."""

    separator: str | None = option(
        None,
        "One character, 'tab', or 'space' for runs of blanks; by default detected.",
        check_separator,
    )


@component
class WorkbookReader(GridReader):
    """The options that select the table of a workbook."""

    sheet: str | None = option(
        None, "The sheet's name, or its position from 1; by default the one with the most cells."
    )


@component
class TableSelector(Reader):
    """The option that selects the table of a database."""

    table: str | None = option(None, "A database's table or view; by default its only one.")


@component
class DatabaseReader(TableSelector):
    """The options of a database file."""

    schema: str | None = option(None, "The DuckDB schema that holds the table; by default any.")


@component
class BasketReader(DelimitedReader, WorkbookReader):
    """The options that name the columns of order lines."""

    basket: str | tuple[str, ...] | None = option(
        None, "The column, or columns, that identify the basket; by default detected."
    )
    item: str | None = option(None, "The column that holds the items; by default detected.")

    def get_basket_columns(self) -> tuple[str, ...]:
        return (self.basket,) if isinstance(self.basket, str) else self.basket or ()


@component
class LayoutReader(BasketReader):
    """The options that select the layout of baskets."""

    layout: Literal["lines", "lists", "long", "table"] | None = option(
        None,
        "A basket on each line, a list in a cell, order lines, or a table; by default detected.",
    )
    keep_empty: bool = option(False, "Read a blank line as a basket with no items.")
