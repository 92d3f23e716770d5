"""Results: their patterns, writers and stored form, and their application to new rows."""

from patmine.results.apply import evaluate_condition
from patmine.results.conditions import BoundCondition, parse_conditions
from patmine.results.frames import build_empty_frame, get_empty_columns
from patmine.results.pattern import FormattedBlock, iter_blocks
from patmine.results.result import iter_json_chunks
from patmine.results.schema import Condition, PatternRecord, ResultDocument, RunStats
from patmine.results.sql_filters import quote_sql_identifier

__all__ = [
    "BoundCondition",
    "Condition",
    "FormattedBlock",
    "PatternRecord",
    "ResultDocument",
    "RunStats",
    "build_empty_frame",
    "evaluate_condition",
    "get_empty_columns",
    "iter_blocks",
    "iter_json_chunks",
    "parse_conditions",
    "quote_sql_identifier",
]
