"""CbOi (Belfodil, Belfodil and Kaytoue, ICFCA 2019): Close-by-One with known implications."""

from pathlib import Path

import numpy as np

from patmine import Exploration, InputError, Problem, Search, component, option
from patmine.jit import Int32Matrix
from patmine_concepts import Enumeration, warn_if_target_is_unused
from patmine_itemsets.space import ItemSpace
from patmine_itemsets.tree import ItemsetTree

_IMPLICATIONS_KEY = "search.implications"


@component
class CloseByOneImplied(Search):
    """Closed itemsets, trying an item only once the items that it implies are present."""

    name = "cboi"
    needs = {"items": "the itemset language"}
    defaults = {"language": "itemset"}
    implications: Path | None = option(None, "A file with 'a -> b', or a tab, on each line.")

    def start(self, problem: Problem) -> Exploration:
        space = problem.space
        assert isinstance(space, ItemSpace)
        if self.implications is None:
            raise InputError(
                "'cboi' needs a file of implications; 'cbo' needs none", key=_IMPLICATIONS_KEY
            )
        warn_if_target_is_unused(problem, self)
        pairs = _read_implications(self.implications, space)
        return Enumeration(
            problem, ItemsetTree.from_index(space.index, problem.task, "closed", pairs)
        )


def _read_implications(path: Path, space: ItemSpace) -> Int32Matrix:
    """Return the (item, implied item) pairs in `path`, validated against the data of `space`.

    Of two equivalent items, only the later one implies the other, so there is no cycle.
    """
    from patmine_readers.parsing import read_lines

    item_indices = {name: item_index for item_index, name in enumerate(space.context.items)}
    offsets, item_rows = space.index.item_offsets, space.index.item_rows
    pairs, is_relevant, has_implied_item = [], False, np.zeros(space.rows, bool)
    for line_number, text in read_lines(path, None).iter_rows():
        if not text.strip():
            continue
        sides = text.strip().split("\t") if "\t" in text.strip() else text.split("->")
        names = [side.strip() for side in sides if side.strip() not in {"", "->"}]
        if len(names) != 2:
            raise InputError(
                f"{path}, line {line_number}: expected two items, separated by a tab or '->'"
            )
        if names[0] not in item_indices:  # A taxonomy may have more items than the data.
            continue
        item, implied = item_indices[names[0]], item_indices.get(names[1])
        rows = item_rows[offsets[item] : offsets[item + 1]]
        implied_rows = (
            rows[:0] if implied is None else item_rows[offsets[implied] : offsets[implied + 1]]
        )
        has_implied_item[implied_rows] = True
        violating_rows, has_implied_item[implied_rows] = rows[~has_implied_item[rows]], False
        if len(violating_rows):
            row = space.task.source_rows[violating_rows[0]] + 1
            raise InputError(
                f"{path}, line {line_number}: row {row} has {names[0]!r} but not {names[1]!r}"
            )
        is_relevant = True
        if implied is not None and (len(rows), implied) < (len(implied_rows), item):
            pairs.append((item, implied))
    if not is_relevant:
        raise InputError(f"{path}: no implication has a premise that occurs in the data")
    return np.array(pairs, np.int32).reshape(-1, 2)
