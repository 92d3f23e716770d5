"""The formal context of a task: the incidence relation between rows and items."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from patmine import Task
from patmine.jit import CoverMatrix, Int32Array, Int64Array, get_word_count
from patmine.results import Condition
from patmine_itemsets.scaling import ScaledColumn, Scaling


@attrs.frozen(eq=False)
class Context:
    """A sparse incidence matrix.

    Row `i` has the items `item_indices[offsets[i] : offsets[i + 1]]`, in increasing order. An
    itemset is encoded as its size, then its items in that order.
    """

    items: tuple[str, ...]
    row_names: tuple[str, ...] | None
    offsets: Int64Array  # [row + 1]
    item_indices: Int32Array  # [cell]
    groups: Int32Array
    """[item]: a group index, shared by the mutually exclusive values of a nominal column."""
    conditions: tuple[Condition, ...] | None
    """Each item's condition on the input table, or None if a column contains sets."""
    item_conditions: tuple[Condition | None, ...] = ()
    """Each item's condition, with None only for the members of sets."""

    @classmethod
    def from_task(cls, task: Task, scaling: Scaling | None = None) -> "Context":
        """Build the context of `task`. Set members are items, and `scaling` converts the rest."""
        scaled_columns = (scaling or Scaling()).scale_columns(task.data)
        return cls._from_scaled_columns(scaled_columns, task.rows, task.data.row_names)

    def extend(self, scaled_columns: Sequence[ScaledColumn]) -> "Context":
        """Return this context with the items of `scaled_columns` appended."""
        existing = ScaledColumn(
            self.items, self.conditions, np.diff(self.offsets), self.item_indices
        )
        joined = self._from_scaled_columns([existing, *scaled_columns], self.rows, self.row_names)
        joined.groups[: len(self.groups)] = self.groups
        added_conditions = joined.item_conditions[len(self.items) :]
        return attrs.evolve(joined, item_conditions=self.item_conditions + added_conditions)

    @classmethod
    def _from_scaled_columns(
        cls,
        scaled_columns: Sequence[ScaledColumn],
        row_count: int,
        row_names: tuple[str, ...] | None,
    ) -> "Context":
        offsets = np.zeros(row_count + 1, np.int64)
        for scaled in scaled_columns:
            offsets[1:] += scaled.row_sizes
        np.cumsum(offsets, out=offsets)
        items = tuple(itertools.chain.from_iterable(scaled.items for scaled in scaled_columns))
        starts_group, first_item = np.ones(len(items), bool), 0
        for scaled in scaled_columns:
            starts_group[first_item + 1 : first_item + len(scaled.items)] = not scaled.is_exclusive
            first_item += len(scaled.items)
        conditions = tuple(
            condition for scaled in scaled_columns for condition in scaled.conditions or ()
        )
        item_conditions: list[Condition | None] = []
        for scaled in scaled_columns:
            placeholders = [None] * len(scaled.items)
            item_conditions += scaled.conditions or placeholders
        return cls(
            items=items,
            row_names=row_names,
            offsets=offsets,
            item_indices=_interleave_cells(scaled_columns, offsets),
            groups=np.cumsum(starts_group, dtype=np.int32) - np.int32(1),
            conditions=None
            if any(scaled.conditions is None for scaled in scaled_columns)
            else conditions,
            item_conditions=tuple(item_conditions),
        )

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    def list_item_keys(self) -> list[tuple[str, int]]:
        """Return each item's name and its occurrence index, since two columns may share a name."""
        counters = defaultdict[str, Iterator[int]](itertools.count)
        return [(item, next(counters[item])) for item in self.items]

    def count_supports(self) -> Int64Array:
        return np.bincount(self.item_indices, minlength=len(self.items))

    def get_cell_rows(self) -> Int32Array:
        """Return the row of each element of `item_indices`."""
        return np.repeat(np.arange(self.rows, dtype=np.int32), np.diff(self.offsets))

    def build_extents(self) -> CoverMatrix:
        """Return each item's rows as a dense [item, word] bit matrix."""
        return _pack_pairs(self.item_indices, len(self.items), self.get_cell_rows(), self.rows)

    def build_intents(self) -> CoverMatrix:
        """Return each row's items as a dense [row, word] bit matrix."""
        return _pack_pairs(self.get_cell_rows(), self.rows, self.item_indices, len(self.items))


def _interleave_cells(scaled_columns: Sequence[ScaledColumn], offsets: Int64Array) -> Int32Array:
    """Return the cells of all `scaled_columns` in row-major order."""
    if len(scaled_columns) == 1:
        return np.require(scaled_columns[0].cells, np.int32, ("C", "W"))
    cells, ends, first_item = np.empty(offsets[-1], np.int32), offsets[:-1].copy(), 0
    for scaled in scaled_columns:
        positions = np.repeat(
            ends - np.cumsum(scaled.row_sizes) + scaled.row_sizes, scaled.row_sizes
        )
        positions += np.arange(len(positions))
        cells[positions] = scaled.cells + first_item
        ends += scaled.row_sizes
        first_item += len(scaled.items)
    return cells


def _pack_pairs(
    set_indices: Int32Array, set_count: int, members: Int32Array, bit_count: int
) -> CoverMatrix:
    """Return `set_count` bitsets, with bit `members[i]` set in bitset `set_indices[i]`."""
    covers = np.zeros((set_count, get_word_count(bit_count)), np.uint64)
    bits = np.uint64(1) << (members & 63).astype(np.uint64)
    np.bitwise_or.at(covers, (set_indices, members >> 6), bits)
    return covers
