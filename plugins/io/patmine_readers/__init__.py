"""Readers for tables, data frames, formal contexts and baskets, and parts for other readers."""

from patmine import Reader, hookimpl
from patmine_readers.arrays import Numpy
from patmine_readers.boolean_columns import to_boolean_mask
from patmine_readers.flags import find_flagged_rows
from patmine_readers.lists import is_list_source
from patmine_readers.options import (
    SEPARATOR_NAMES,
    DelimitedReader,
    WorkbookReader,
    get_option_defaults,
    reject_options,
)
from patmine_readers.readers import (
    FORMAT_PRIORITY,
    LAYOUT_PRIORITY,
    AnyTableReader,
    Arff,
    Baskets,
    Burmeister,
    CrossTable,
    Csv,
    Database,
    Excel,
    Fimi,
    Frame,
    Items,
    JsonLines,
    Mcts4dm,
    Parquet,
    choose_table_reader,
    is_table_source,
)
from patmine_readers.row_ids import (
    exclude_row_id_column,
    find_row_id_column,
    select_numeric_columns,
)
from patmine_readers.sniffing import (
    Sample,
    find_basket_columns,
    find_columns,
    find_customer_columns,
)

__all__ = [
    "FORMAT_PRIORITY",
    "LAYOUT_PRIORITY",
    "SEPARATOR_NAMES",
    "AnyTableReader",
    "Arff",
    "Baskets",
    "Burmeister",
    "CrossTable",
    "Csv",
    "Database",
    "DelimitedReader",
    "Excel",
    "Fimi",
    "Frame",
    "Items",
    "JsonLines",
    "Mcts4dm",
    "Parquet",
    "Sample",
    "WorkbookReader",
    "choose_table_reader",
    "exclude_row_id_column",
    "find_basket_columns",
    "find_columns",
    "find_customer_columns",
    "find_flagged_rows",
    "find_row_id_column",
    "get_option_defaults",
    "is_list_source",
    "is_table_source",
    "parsing",  # A submodule, not imported here because it loads Polars.
    "reject_options",
    "select_numeric_columns",
    "to_boolean_mask",
]


@hookimpl
def patmine_readers() -> list[type[Reader]]:
    tables: list[type[Reader]] = [Csv, Excel, JsonLines, Arff, Parquet, Frame, Numpy, Mcts4dm]
    return [*tables, Database, Burmeister, Fimi, CrossTable, Baskets, Items]
