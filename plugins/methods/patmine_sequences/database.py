"""The sequences of a task, and the encoding that they share with patterns.

A pattern's words are its size, then its items in order: each is twice the item's position among
the column's levels, plus `STARTS_ITEMSET` if it is the first of its itemset.
"""

import attrs
import numpy as np

from patmine import Column, InputError, Task
from patmine.jit import BoolArray, Int32Array, Int64Array

STARTS_ITEMSET = 1


@attrs.frozen(eq=False)
class Database:
    """The occurrences of all items, in sequence order."""

    column: Column
    rows: Int32Array  # [occurrence]
    items: Int32Array  # [occurrence]
    itemset_indices: Int64Array  # [occurrence]: the index of its itemset within its row
    lengths: Int64Array  # [row]: the itemset count
    supports: Int64Array  # [item]

    @classmethod
    def from_task(cls, task: Task) -> "Database":
        column, *others = task.data.columns
        if column.type != "sequences" or others:
            message = "the data was not read as sequences; set data.reader=sequences"
            raise InputError(message, key="language")
        assert column.offsets is not None
        rows, items = column.get_row_indices(), column.values >> 1
        itemset_counts = np.concatenate([[0], np.cumsum(column.values & STARTS_ITEMSET)])
        first_itemsets = itemset_counts[column.offsets]
        distinct_items = Column.from_items("", task.rows, rows, items, column.levels).values
        supports = np.bincount(distinct_items, minlength=len(column.levels))
        return cls(
            column,
            rows,
            items,
            itemset_counts[1:] - 1 - first_itemsets[rows],
            np.diff(first_itemsets),
            supports,
        )

    @property
    def offsets(self) -> Int64Array:
        assert self.column.offsets is not None
        return self.column.offsets

    def is_frequent(self, min_support: int) -> BoolArray:
        return self.supports >= max(min_support, 1)
