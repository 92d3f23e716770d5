"""Datasets, readers, targets and constraints, and the task that a run mines."""

from patmine.data.cleaning import CELL_PADDING, Cleaning, StoredType
from patmine.data.constraints import Support
from patmine.data.dataset import ColumnType, Level, RowType
from patmine.data.formulas import escape_formula, unescape_formula
from patmine.data.pattern_limits import PatternLimits
from patmine.data.preparation import ColumnNote
from patmine.data.target import find_positive_rows, parse_boolean

__all__ = [
    "CELL_PADDING",
    "Cleaning",
    "ColumnNote",
    "ColumnType",
    "Level",
    "PatternLimits",
    "RowType",
    "StoredType",
    "Support",
    "escape_formula",
    "find_positive_rows",
    "parse_boolean",
    "unescape_formula",
]
