"""The space of gradual itemsets.

A pattern's words are its items; by pairs, its support comes before them. Its cover is its witness:
one longest chain. Unlike other covers, that of a larger itemset need not lie inside it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from patmine import Candidate, Column, Random, Task, Terms, WordedSpace, native
from patmine.jit import (
    Cover,
    Float64Array,
    Int32Array,
    Int64Array,
    count_bits,
    get_bit_mask,
    random_below,
)
from patmine.patterns import BatchDescription, PatternFamily, TermTemplate, copy_words
from patmine.runtime import DeadlineChecker, is_deadline_exceeded
from patmine_gradual.counting import SupportCounter
from patmine_gradual.items import (
    DIRECTIONS,
    EQUAL,
    can_add_item,
    canonicalize_direction,
    count_columns,
    format_trend,
)
from patmine_gradual.tree import GradualTree
from patmine_tables import to_json_value

MAX_VALUES = 50
"""The maximum number of chain rows whose values a pattern stores."""


class GradualSpace(WordedSpace):
    find_witness: Callable[[Int32Array, Int32Array], int]
    counter: SupportCounter
    first_item_index: int  # the index of the first item in a pattern's words
    mirrors: bool
    max_columns: int
    chain: Int32Array  # [rows] scratch
    deadline_checker: DeadlineChecker

    def __init__(
        self,
        task: Task,
        columns: Sequence[Column],
        counter: SupportCounter,
        *,
        min_columns: int,
        mirrors: bool,
        has_witnesses: bool,
    ) -> None:
        super().__init__(
            rows=task.rows,
            width=2 + 2 * len(columns),
            find_witness=counter.find_witness,
            counter=counter,
            first_item_index=1 + counter.counts_pairs,
            mirrors=mirrors,
            max_columns=min(task.max_length or len(columns), len(columns)),
            chain=np.empty(task.rows, np.int32),
            deadline_checker=DeadlineChecker(
                get_remaining_seconds=task.deadline.get_remaining_seconds
            ),
        )
        self.task, self.columns = task, columns
        self._min_columns, self._has_witnesses = min_columns, has_witnesses

    def branching(self, family: PatternFamily) -> GradualTree:
        return GradualTree.create(
            self.counter,
            family=family,
            min_support=max(self.task.min_support, 1 if self.counter.counts_pairs else 2),
            min_columns=self._min_columns,
            max_columns=self.max_columns,
            mirrors=self.mirrors,
            emits_bottom=family == "closed" and not self.task.min_support,
        )

    def qualities(self, words: Int32Array, starts: Int64Array) -> Float64Array | None:
        pair_count = max(self.rows * (self.rows - 1) // 2, 1)
        return words[starts + 1] / pair_count if self.counter.counts_pairs else None

    @native
    def cover(self, words: Int32Array, out: Cover) -> None:
        _write_witness(self, words, out)

    @native
    def moves(self, parent: Candidate) -> int:
        return len(self.counter.row_order.predecessor_counts)

    @native
    def step(self, parent: Candidate, move: int, anchors: int, child: Candidate) -> bool:
        copy_words(parent.words, child.words)
        return _add_item(self, child, move)

    @native
    def leap(self, candidate: Candidate, first_move: int, jump: int, random: Random) -> int:
        """Add a random item. Return -1 after the deadline, since a rollout can be very long."""
        if is_deadline_exceeded(self.deadline_checker, self.rows * self.rows // 64):
            return -1
        items, move_count = (
            candidate.words[1 : candidate.words[0] + 1],
            len(self.counter.row_order.predecessor_counts),
        )
        start = random_below(random, move_count)
        for offset in range(move_count):
            # Samples both directions equally.
            move = (start + 2 * offset + 2 * offset // move_count) % move_count
            if can_add_item(items, move, self.counter.equalities):
                return move if _add_item(self, candidate, move) else -1
        return -1

    def get_items(self, words: Int32Array, start: int) -> Int32Array:
        return words[start + self.first_item_index : start + words[start] + 1]

    def get_item_name(self, item: int) -> str:
        return self.columns[item >> 1].name + "+-"[item & 1]

    def get_row_number(self, row: int) -> int:
        """Return the 1-based number of `row` in the source table."""
        return int(self.task.source_rows[row]) + 1

    def get_trend(self, trend_id: int) -> dict[str, str]:
        return {"column": self.columns[trend_id // 3].name, "direction": DIRECTIONS[trend_id % 3]}

    def wording(self, words: Int32Array, starts: Int64Array) -> BatchDescription:
        sizes = words[starts] + 1 - self.first_item_index
        items = words[expand_ranges(starts + self.first_item_index, sizes)]
        intent = Terms(compute_offsets(sizes), items, self.get_item_name)
        trends = build_trend_terms(intent, self.get_trend)
        text = TermTemplate(
            trends,
            separator=", ",
            empty_text="no trend",
            format_term=lambda trend: format_trend(**trend),
        )
        fields = {"intent": intent, "trends": trends}
        if self._has_witnesses:
            fields["chain"] = self._build_chain_terms(intent)
            fields["chain_values"] = self._build_chain_value_terms(fields["chain"], trends)
        return BatchDescription(text, fields)

    def _build_chain_terms(self, intent: Terms) -> Terms:
        offsets, pattern_index = np.zeros(len(intent.offsets), np.int64), 0
        rows = np.empty(0, np.int32)
        while pattern_index < len(offsets) - 1:
            rows = np.concatenate([rows, np.empty(len(rows) + self.rows, np.int32)])
            pattern_index = _write_chains(
                self, intent.offsets, intent.term_ids, pattern_index, offsets, rows
            )
        return Terms(offsets, rows[: offsets[-1]], self.get_row_number)

    def _build_chain_value_terms(self, chains: Terms, trends: Terms) -> Terms:
        """Return, for each of `trends`, its column's values on evenly spaced rows of the chain."""
        counts = np.diff(trends.offsets)
        chain_starts, lengths = (
            np.repeat(array, counts) for array in (chains.offsets[:-1], np.diff(chains.offsets))
        )
        sample_sizes = np.minimum(lengths, MAX_VALUES)
        steps = expand_ranges(np.zeros_like(sample_sizes), sample_sizes) * np.repeat(
            lengths - 1, sample_sizes
        )
        steps //= np.repeat(np.maximum(sample_sizes - 1, 1), sample_sizes)
        rows = chains.term_ids[np.repeat(chain_starts, sample_sizes) + steps]
        cells = np.repeat(trends.term_ids // 3, sample_sizes) * self.rows + rows
        return Terms(
            compute_offsets(sample_sizes)[trends.offsets],
            cells.astype(np.int32),
            self._get_cell_value,
        )

    def _get_cell_value(self, cell: int) -> Any:
        column, row = self.columns[cell // self.rows], cell % self.rows
        return None if column.missing[row] else to_json_value(column, column.values[row])


def compute_offsets(sizes: Int32Array | Int64Array) -> Int64Array:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def expand_ranges(starts: Int64Array, sizes: Int32Array | Int64Array) -> Int64Array:
    """Return the concatenation of `range(start, start + size)` for `starts` and `sizes`."""
    offsets = compute_offsets(sizes)
    return np.asarray(np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1]))


def build_trend_terms(itemsets: Terms, value: Callable[[int], Any]) -> Terms:
    """Return one term for each column of each itemset, with the ID `3 * column + direction`."""
    items = itemsets.term_ids
    is_second = np.zeros(len(items) + 1, bool)
    is_second[1:-1] = items[1:] >> 1 == items[:-1] >> 1
    is_second[itemsets.offsets] = False
    trend_ids = 3 * (items >> 1) + np.where(is_second[1:], EQUAL, items & 1)
    is_kept = ~is_second[:-1]
    return Terms(
        compute_offsets(is_kept.astype(np.int32))[itemsets.offsets], trend_ids[is_kept], value
    )


@native
def _write_witness(space: GradualSpace, words: Int32Array, out: Cover) -> None:
    out[:] = 0
    for row in space.chain[
        : space.find_witness(words[space.first_item_index : words[0] + 1], space.chain)
    ]:
        out[row >> 6] |= get_bit_mask(row)


@native
def _add_item(space: GradualSpace, candidate: Candidate, item: int) -> bool:
    words = candidate.words
    index = words[0]
    if not can_add_item(words[1 : index + 1], item, space.counter.equalities):
        return False
    while index and words[index] > item:
        words[index + 1] = words[index]
        index -= 1
    words[index + 1] = item
    words[0] += 1
    if count_columns(words[1 : words[0] + 1]) > space.max_columns:
        return False
    if not space.mirrors:
        canonicalize_direction(words[1 : words[0] + 1])
    _write_witness(space, words, candidate.cover)
    return count_bits(candidate.cover) > 1


@native
def _write_chains(
    space: GradualSpace,
    bounds: Int64Array,
    items: Int32Array,
    pattern_index: int,
    offsets: Int64Array,
    rows: Int32Array,
) -> int:
    """Write chains from `pattern_index` on while `rows` has capacity. Return the next index."""
    while pattern_index < len(bounds) - 1 and offsets[pattern_index] + space.rows <= len(rows):
        length = space.find_witness(
            items[bounds[pattern_index] : bounds[pattern_index + 1]], rows[offsets[pattern_index] :]
        )
        offsets[pattern_index + 1] = offsets[pattern_index] + length
        pattern_index += 1
    return pattern_index
