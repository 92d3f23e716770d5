"""Converts ranges and sets of ranks to conditions on the original values."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from patmine import Column
from patmine.jit import Cover, Int32Array
from patmine.results import Condition
from patmine_tables.boxes import compute_box_cover, remove_condition
from patmine_tables.index import (
    RankIndex,
    Ranking,
    cover_has_rank,
    decode_rank_mask,
    encode_rank_mask,
    find_covered_rank,
)
from patmine_tables.rounding import find_roundest_value

_MAX_INEQUALITIES = 2


def make_comparison(ranking: Ranking, operator: str, rank: int) -> Condition:
    column = ranking.column
    return {
        "column": column.name,
        "op": operator,
        "value": to_json_value(column, ranking.values[rank]),
    }


def iter_conditions(
    index: RankIndex, rankings: Sequence[Ranking], words: Int32Array, *, round_bounds: bool
) -> Iterator[Condition]:
    """Yield the conditions of `words`, and update `words` to the bounds and sets yielded.

    Rounding or simplifying one condition restricts how the later ones can be simplified.
    """
    for offset in range(1, words[0], 3):
        column, low, high = words[offset : offset + 3].tolist()
        ranking = rankings[column]
        max_rank = len(ranking.values) - 1
        if low < 0:
            yield from _iter_set_conditions(index, ranking, words, offset)
        elif low > max_rank:
            yield {"column": ranking.column.name, "op": "is_missing", "value": None}
        elif low == high and (not index.is_ordered[column] or 0 < low < max_rank or max_rank <= 1):
            yield make_comparison(ranking, "==", low)
        else:
            # A full range still excludes missing values.
            for operator, is_bound in (
                (">=", low > 0 or high == max_rank),
                ("<=", high < max_rank),
            ):
                # No short decimal equals a float32 in both precisions, so bound it by another.
                if is_bound and (round_bounds or ranking.column.is_single_precision):
                    yield _make_rounded_bound(index, ranking, words, offset, operator)
                elif is_bound:
                    yield make_comparison(ranking, operator, low if operator == ">=" else high)


def _compute_cover_without(index: RankIndex, words: Int32Array, offset: int) -> Cover:
    other_words, cover = words.copy(), np.empty(index.prefix_covers.shape[1], np.uint64)
    remove_condition(other_words, offset)
    compute_box_cover(index, other_words, cover)
    return cover


def _iter_set_conditions(
    index: RankIndex, ranking: Ranking, words: Int32Array, offset: int
) -> Iterator[Condition]:
    """Yield the set at `offset` as `==`, `in` or, if few values are excluded, `!=` conditions.

    Values that the other conditions already exclude are omitted.
    """
    column, mask = (
        int(words[offset]),
        decode_rank_mask(int(words[offset + 1]), int(words[offset + 2])),
    )
    cover, row_count = _compute_cover_without(index, words, offset), len(ranking.ranks)
    covered_ranks = [
        rank
        for rank in range(len(ranking.values))
        if cover_has_rank(index, column, rank, cover, row_count)
    ]
    included_ranks = [rank for rank in covered_ranks if mask >> rank & 1]
    excluded_ranks = [rank for rank in covered_ranks if rank not in included_ranks]
    # Tools disagree on `!=` for a missing value, so it is used only on columns that have none.
    if (
        0 < len(excluded_ranks) < min(len(included_ranks), _MAX_INEQUALITIES + 1)
        and len(included_ranks) > _MAX_INEQUALITIES
        and not index.counts(column)[-1]
    ):
        included_ranks = [rank for rank in range(len(ranking.values)) if rank not in excluded_ranks]
        yield from (make_comparison(ranking, "!=", rank) for rank in excluded_ranks)
    elif len(included_ranks) == 1:
        yield make_comparison(ranking, "==", included_ranks[0])
    else:
        yield {
            "column": ranking.column.name,
            "op": "in",
            "value": ranking.values[included_ranks].tolist(),
        }
    words[offset + 1 : offset + 3] = encode_rank_mask(sum(1 << rank for rank in included_ranks))


def _make_rounded_bound(
    index: RankIndex, ranking: Ranking, words: Int32Array, offset: int, operator: str
) -> Condition:
    """Return the roundest `operator` bound that selects the same rows as the one at `offset`."""
    column, low, high = words[offset : offset + 3].tolist()
    values, cover, row_count = (
        ranking.values,
        _compute_cover_without(index, words, offset),
        len(ranking.ranks),
    )
    bound_rank, direction, opposite_rank, extreme_rank = (
        (low, 1, high, 0) if operator == ">=" else (high, -1, low, len(values) - 1)
    )
    included_rank = find_covered_rank(
        index, column, bound_rank, opposite_rank, direction, cover, row_count
    )
    excluded_rank = find_covered_rank(
        index, column, bound_rank - direction, extreme_rank, -direction, cover, row_count
    )
    if excluded_rank < 0 or included_rank < 0:
        return make_comparison(ranking, operator, bound_rank)
    bound = find_roundest_value(
        values[included_rank], values[excluded_rank], is_float32=ranking.column.is_single_precision
    )
    if direction > 0:
        words[offset + 1] = np.searchsorted(values, bound, "left")
    else:
        words[offset + 2] = np.searchsorted(values, bound, "right") - 1
    return {
        "column": ranking.column.name,
        "op": operator,
        "value": to_json_value(ranking.column, bound),
    }


def to_json_value(column: Column, value: Any) -> Any:
    if column.type == "date":
        text = str(np.datetime_as_string(value, unit="auto"))
        return f"{text}{'' if 'T' in text else 'T00:00'}Z" if column.has_time_zone else text
    if column.type == "nominal":
        return value
    # A float32 is converted through its shortest decimal. Adding 0 turns -0.0 into 0.0.
    return (float(str(np.float32(value))) if column.is_single_precision else value.item()) + 0


def split_description(fields: Mapping[str, Any]) -> list[str]:
    """Return the text of each condition in `fields`; all but the first start with "and"."""
    texts = list(map(format_condition, fields.get("conditions", ())))
    return texts[:1] + [f"and {text}" for text in texts[1:]]


def format_condition(condition: Condition) -> str:
    column, operator, value = (
        _quote_if_ambiguous(condition["column"]),
        condition["op"],
        condition["value"],
    )
    if operator == "is_missing":
        return f"{column} is missing"
    if operator == "in":
        return f"{column} in {{{', '.join(_format_value(element, ',') for element in value)}}}"
    return f"{column} {'=' if operator == '==' else operator} {_format_value(value)}"


def _format_value(value: Any, separator: str = " and ") -> str:
    return (
        _quote_if_ambiguous(value, separator) if isinstance(value, str) else _format_number(value)
    )


def _format_number(value: float) -> str:
    text = repr(value).removesuffix(".0")
    return "0" if text == "-0" else text


def _quote_if_ambiguous(text: str, separator: str = " and ") -> str:
    """Return `text`, as a JSON string if it could be misread as the syntax of a description."""
    is_plain = (
        text
        and text == text.strip()
        and not any(token in text for token in (" and ", '"', separator))
    )
    return text if is_plain else json.dumps(text, ensure_ascii=False)
