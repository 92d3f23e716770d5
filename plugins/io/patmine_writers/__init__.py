"""The output formats."""

import patmine
from patmine_writers.contexts import Baskets, Burmeister, CrossTable, Fimi
from patmine_writers.escaping import escape_formula_cell
from patmine_writers.files import Csv, Json, Parquet
from patmine_writers.presentation import Cell, Presentation, format_target_names
from patmine_writers.sql import Sql
from patmine_writers.terminal import Table

__all__ = ["Cell", "Presentation", "escape_formula_cell", "format_target_names"]


@patmine.hookimpl
def patmine_writers() -> list[type[patmine.Writer]]:
    return [Table, Json, Csv, Parquet, Sql, Burmeister, Fimi, CrossTable, Baskets]
