"""The interval language.

A box's words are `2 * columns`, then the least and the greatest rank in each column. Where a column
has missing values, they take rank 0, and a box that reaches rank 0 leaves that column unbounded.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patmine import Branching, Column, Language, Task, Terms, WordedSpace, native
from patmine.jit import BoolArray, Cover, Int32Array, Int32Matrix, Int64Array, get_bit_mask
from patmine.patterns import BatchDescription, PatternFamily, TermTemplate
from patmine.results import Condition
from patmine_intervals.tree import NO_ROW, BoxTree, count_bounded_columns
from patmine_readers import select_numeric_columns
from patmine_tables import format_condition, to_json_value

_OPERATORS = (">=", "<=", "==", ">")
_GREATER_EQUAL, _LESS_EQUAL, _EQUAL, _GREATER = range(4)


class Interval(Language):
    """One interval for each numeric column."""

    name = "interval"
    offers = frozenset({"closure", "generators"})

    def bind(self, task: Task) -> "IntervalSpace":
        return IntervalSpace(task, select_numeric_columns(task, "the interval language needs"))


class IntervalSpace(WordedSpace):
    ranks: Int32Matrix  # [column, row]
    max_ranks: Int32Array  # [column]
    has_missing: BoolArray  # [column]
    display_order: Int32Array  # [column]: the column indices, in the order of the input table
    first_terms: Int32Array  # [column + 1]: the number of ranks in earlier columns
    max_length: int
    task: Task

    def __init__(self, task: Task, columns: Sequence[Column]) -> None:
        # Most patterns differ only in the last columns, and a step is cheapest where ties are few.
        ranked = sorted(map(_rank_column, columns), key=lambda ranking: len(ranking[1]))
        ordered, values, ranks = zip(*ranked, strict=True)
        sizes = np.array([len(distinct) for distinct in values], np.int32)
        super().__init__(
            rows=task.rows,
            width=1 + 2 * len(columns),
            ranks=np.array(ranks, np.int32),
            max_ranks=sizes - 1,
            has_missing=np.array([column.missing.any() for column in ordered]),
            display_order=np.array([ordered.index(column) for column in columns], np.int32),
            first_terms=np.cumsum([0, *sizes], dtype=np.int32),
            max_length=task.max_length or len(columns),
            task=task,
        )
        self._columns, self._values = ordered, values

    @native
    def cover(self, words: Int32Array, out: Cover) -> None:
        out[:] = 0
        for row in range(0 if words[0] == NO_ROW else self.rows):
            is_inside = True
            for column in range(words[0] // 2):
                rank = self.ranks[column, row]
                is_inside &= (words[1 + 2 * column] <= rank) & (rank <= words[2 + 2 * column])
            out[row >> 6] |= get_bit_mask(row) * np.uint64(is_inside)

    @native
    def row_words(self, row: int, out: Int32Array) -> bool:
        out[0], out[1] = NO_ROW, 0
        return _widen_box(self.ranks, self.max_ranks, self.has_missing, out, row, out)

    @native
    def meet(self, words: Int32Array, row: int, out: Int32Array) -> bool:
        return _widen_box(self.ranks, self.max_ranks, self.has_missing, words, row, out)

    @native
    def is_listed(self, words: Int32Array) -> bool:
        return count_bounded_columns(words, self.max_ranks) <= self.max_length

    def bottom(self, out: Int32Array) -> bool:
        out[:2] = NO_ROW, 0
        return True

    def branching(self, family: PatternFamily) -> Branching:
        return BoxTree.from_ranks(self.ranks, self.max_ranks, self.has_missing, self.task, family)

    def wording(self, words: Int32Array, starts: Int64Array) -> BatchDescription:
        offsets = np.zeros(len(starts) + 1, np.int64)
        term_ids = np.empty(len(starts) * self.width, np.int32)
        self._list_conditions(words, starts, offsets, term_ids)
        conditions = Terms(offsets, term_ids[: offsets[-1]], self._decode_condition)
        text = TermTemplate(
            conditions, separator=" and ", empty_text="all rows", format_term=format_condition
        )
        return BatchDescription(text, {"conditions": conditions})

    @native
    def _list_conditions(
        self, words: Int32Array, starts: Int64Array, offsets: Int64Array, term_ids: Int32Array
    ) -> None:
        """Write each condition's id, `4 * (first_terms[column] + rank) + operator`."""
        end = 0
        for pattern, start in enumerate(starts):
            for column in self.display_order[: len(self.max_ranks) * (words[start] > NO_ROW)]:
                low, high = words[start + 1 + 2 * column], words[start + 2 + 2 * column]
                first_term = self.first_terms[column]
                if low == 0 and high == self.max_ranks[column]:
                    continue
                term_ids[end] = 4 * (first_term + low) + (_EQUAL if low == high else _GREATER_EQUAL)
                term_ids[end + 1] = 4 * (first_term + high) + _LESS_EQUAL
                end += 1 + (low < high)
            if words[start] == NO_ROW:
                term_ids[end] = 4 * (self.first_terms[self.display_order[0] + 1] - 1) + _GREATER
                end += 1
            offsets[pattern + 1] = end

    def _decode_condition(self, term_id: int) -> Condition:
        term, operator = divmod(term_id, 4)
        column = int(self.first_terms.searchsorted(term, side="right")) - 1
        value = to_json_value(
            self._columns[column], self._values[column][term - self.first_terms[column]]
        )
        return {"column": self._columns[column].name, "op": _OPERATORS[operator], "value": value}


def _rank_column(column: Column) -> tuple[Column, NDArray[Any], Int32Array]:
    """Return `column`, the value of each rank, and the rank of each row."""
    values, ranks = column.factorize()
    if not column.missing.any():
        return column, values, ranks
    # Missing values move from the last rank to rank 0, whose value is a placeholder.
    return column, np.concatenate([values[:1], values]), (ranks + 1) % np.int32(len(values) + 1)


@native
def _widen_box(
    ranks: Int32Matrix,
    max_ranks: Int32Array,
    has_missing: BoolArray,
    words: Int32Array,
    row: int,
    out: Int32Array,
) -> bool:
    """Write to `out` the smallest box that contains the box `words` and `row`."""
    for column in range(len(ranks)):
        low = high = ranks[column, row]
        if words[0] != NO_ROW:
            low, high = min(low, words[1 + 2 * column]), max(high, words[2 + 2 * column])
        is_unbounded = low == 0 and has_missing[column]
        out[1 + 2 * column], out[2 + 2 * column] = low, max_ranks[column] if is_unbounded else high
    out[0] = 2 * len(ranks)
    return True
