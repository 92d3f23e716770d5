"""Builds the column of sequences from events, for every input format."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patmine import Column, InputError, ReadRequest
from patmine.data import Level

SEQUENCE, CLASS = "sequence", "class"
WINNER, LOSER = "+", "-"


def get_action_name(item: Level) -> str:
    """Return the name of `item` without its sign."""
    name = str(item)
    return name[:-1] if name.endswith((WINNER, LOSER)) else name


def are_dual(first: Level, second: Level) -> bool:
    """Return True if `first` is a winner's action and `second` the same action of the loser."""
    if isinstance(first, str):
        return first.endswith(WINNER) and second == first[:-1] + LOSER
    return first % 2 == 0 and second == first + 1


def build_sequence_column(
    row_count: int,
    row_indices: NDArray[Any],
    itemsets: NDArray[Any],
    items: NDArray[Any],
    names: Sequence[Level],
    request: ReadRequest,
) -> Column:
    """Return the column in which event `k` is `names[items[k]]`, in row `row_indices[k]`.

    `itemsets[k]` is its itemset, numbered consecutively over all rows. Names and events may repeat.
    """
    levels = _order_items(_select_items(names, request))
    position = {level: index for index, level in enumerate(levels)}
    items = np.array([position.get(name, -1) for name in names], np.int64)[items]
    is_kept, itemset_count = items >= 0, int(itemsets.max(initial=0)) + 1
    sets = Column.from_items(SEQUENCE, itemset_count, itemsets[is_kept], items[is_kept], levels)
    itemset_rows, item_itemsets = np.zeros(itemset_count, np.int64), sets.get_row_indices()
    itemset_rows[itemsets] = row_indices
    values = 2 * sets.values + (np.diff(item_itemsets, prepend=-1) > 0)
    offsets = np.searchsorted(itemset_rows[item_itemsets], np.arange(row_count + 1))
    return Column(SEQUENCE, "sequences", values, np.zeros(row_count, bool), sets.levels, offsets)


def _select_items(names: Sequence[Level], request: ReadRequest) -> list[Level]:
    """Apply `data.columns` and `data.ignore`, which name items or actions of either sign."""
    if request.columns is None and not request.ignore:
        return list(names)
    known = list(dict.fromkeys([*map(str, names), *map(get_action_name, names)]))
    included = ReadRequest(columns=request.columns).plan(known).keys()
    ignored = set(known) - ReadRequest(ignore=request.ignore).plan(known).keys()
    spellings = [(name, {str(name), get_action_name(name)}) for name in names]
    selected = [name for name, aliases in spellings if aliases & included and not aliases & ignored]
    if not selected:
        raise InputError("data.columns and data.ignore leave no item", key="data")
    return selected


def _order_items(names: list[Level]) -> list[Level]:
    """Return `names` in input order, with each loser's action directly after the winner's."""
    first_positions: dict[str, int] = {}
    for position, name in enumerate(names):
        first_positions.setdefault(get_action_name(name), position)
    return sorted(set(names), key=lambda name: (first_positions[get_action_name(name)], str(name)))
