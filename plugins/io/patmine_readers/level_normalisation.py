"""Merging of levels that differ only in spelling."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import attrs
import numpy as np

from patmine import Column
from patmine.common import format_name_list, logger
from patmine_readers.columns import record_cleaning
from patmine_readers.source_location import SourceLocation

_LETTERS = re.compile(r"[^\W\d_]+")
_SHORT_WORDS = {"no", "ok", "on", "up", "ja", "si"}
_INITIALS = ({"y", "n"}, {"t", "f"}, {"m", "f"})
_SAMPLED_LEVEL_COUNT = 100


def merge_spellings(column: Column, location: SourceLocation) -> Column:
    """Merge the case variants of each word into the most frequent one. Codes keep their case."""
    levels = [str(level) for level in column.levels]
    keys = [unicodedata.normalize("NFKC", level).casefold().rstrip(".") for level in levels]
    has_words = set(keys) in _INITIALS or any(
        _LETTERS.search(level) and _is_word([level]) for level in levels[:_SAMPLED_LEVEL_COUNT]
    )
    if len(set(keys)) == len(keys):
        return record_cleaning(column, folds_case=has_words)
    indices_by_key = defaultdict(list)
    for index, key in enumerate(keys):
        indices_by_key[key].append(index)
    counts = np.bincount(column.values[~column.missing], minlength=len(levels))
    groups = [
        sorted(group, key=lambda i: -counts[i])
        for group in indices_by_key.values()
        if len(group) > 1
    ]
    spellings = [[levels[i] for i in group] for group in groups]
    # One pair such as Aa and aa shows that case carries meaning throughout the column.
    are_words = set(indices_by_key) in _INITIALS or all(map(_is_word, spellings))

    canonical_indices = np.arange(len(levels), dtype=np.int32)
    merged_spellings, distinct_spellings = [], []
    for group, group_spellings in zip(groups, spellings, strict=True):
        if (
            are_words
            and len({unicodedata.normalize("NFC", s).casefold() for s in group_spellings}) == 1
        ):
            canonical_indices[group] = group[0]
            merged_spellings += group_spellings
        else:
            distinct_spellings += group_spellings
    if merged_spellings:
        hint = "set data.reader.merge_case=false to keep them apart"
        logger.warning(
            location.format_column_message(
                f"has spellings that were merged: {format_name_list(merged_spellings)}; {hint}"
            )
        )
    if distinct_spellings:
        logger.warning(
            location.format_column_message(
                f"has similar levels that stay distinct: {format_name_list(distinct_spellings)}"
            )
        )
    kept_indices, renumbered = np.unique(canonical_indices, return_inverse=True)
    values = renumbered.astype(np.int32)[column.values]
    variants = {
        levels[i]: levels[canonical_indices[i]]
        for i in np.flatnonzero(canonical_indices != np.arange(len(canonical_indices)))
    }
    folded = {unicodedata.normalize("NFC", levels[i]).casefold() for i in kept_indices}
    folds_case = (has_words or bool(merged_spellings)) and len(folded) == len(kept_indices)
    column = record_cleaning(column, spellings=variants, folds_case=folds_case)
    return attrs.evolve(column, values=values, levels=tuple(levels[i] for i in kept_indices))


def _is_word(spellings: Sequence[str]) -> bool:
    runs = [run for spelling in spellings for run in _LETTERS.findall(spelling)]
    is_long = any(len(run) > 2 or run.lower() in _SHORT_WORDS for run in runs)
    return not runs or (is_long and all(r.islower() or r.isupper() or r.istitle() for r in runs))


def convert_boolean_levels(column: Column) -> Column:
    """Turn the levels false and true, in any letter case, into booleans as pandas and Polars do."""
    words = [str(level).lower() for level in column.levels[:3]]
    is_replayed = column.cleaning.type is not None  # The stored cleaning determines the type.
    if is_replayed or sorted(words) not in (["false"], ["true"], ["false", "true"]):
        return column
    values = 1 - column.values if words == ["true", "false"] else column.values
    return attrs.evolve(column, values=values, levels=tuple(w == "true" for w in sorted(words)))
