"""Pattern languages over the columns of a table.

A language with the ability "boxes" binds to a `TableSpace`, whose index other plugins may use.
"""

import patmine
from patmine_tables.boxes import find_condition, remove_redundant_conditions, set_condition
from patmine_tables.code_length import compute_columns_length, compute_condition_length
from patmine_tables.conditions import format_condition, to_json_value
from patmine_tables.decimals import find_last_within_tolerance
from patmine_tables.index import (
    RankIndex,
    cover_has_rank,
    decode_rank_mask,
    encode_rank_mask,
    find_covered_rank,
    has_missing,
    restrict_cover,
)
from patmine_tables.languages import Table
from patmine_tables.rounding import iter_round_values
from patmine_tables.space import TableSpace

__all__ = [
    "RankIndex",
    "TableSpace",
    "compute_columns_length",
    "compute_condition_length",
    "cover_has_rank",
    "decode_rank_mask",
    "encode_rank_mask",
    "find_condition",
    "find_covered_rank",
    "find_last_within_tolerance",
    "format_condition",
    "has_missing",
    "iter_round_values",
    "remove_redundant_conditions",
    "restrict_cover",
    "set_condition",
    "to_json_value",
]


@patmine.hookimpl
def patmine_languages() -> list[type[patmine.Language]]:
    return [Table]
