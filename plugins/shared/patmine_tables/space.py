"""The space of conjunctions, and its moves (Kaytoue, Kuznetsov and Napoli, IJCAI 2011).

A move fixes a column to one rank, raises or lowers a bound, or removes values from a set. Moves are
numbered column by column, which is their lectic order.
"""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from patmine import NO_PART, PAST_PARTS, Candidate, Description, Judge, Random, Space, Task, native
from patmine.jit import Cover, Float64Array, Int32Array, copy_bitset, random_below
from patmine.patterns import copy_words
from patmine.results import Condition
from patmine_tables.boxes import (
    compute_box_cover,
    find_condition,
    remove_condition,
    remove_redundant_conditions,
    set_condition,
)
from patmine_tables.code_length import compute_code_length
from patmine_tables.conditions import format_condition, iter_conditions, make_comparison
from patmine_tables.index import (
    RankIndex,
    Ranking,
    clear_rank_range,
    cover_has_rank,
    decode_rank_mask,
    encode_rank_mask,
    find_covered_rank,
    has_missing,
    restrict_cover,
)
from patmine_tables.sweep import (
    SweepCache,
    compute_rank_sums,
    find_best_bound,
    find_best_set,
    get_buffer_size,
)

EXCLUDE, SUBSET, RAISE, LOWER = -4, -3, -2, -1
"""Move actions. `EXCLUDE - rank` removes one value from a set. SUBSET starts a set or, in a sweep,
optimises one. A non-negative action is the rank to which the column is fixed."""

_MAX_RANDOM_MOVE_ATTEMPTS = 16


class TableSpace(Space):
    index: RankIndex
    move_columns: Int32Array  # (move_count,)
    move_actions: Int32Array  # (move_count,)
    first_moves: Int32Array  # (column_count + 1,): the first move of each column
    log_prefix_sizes: Float64Array  # (column_count + 1,): ln(pattern count on earlier columns)
    sweep_cache: SweepCache
    rankings: Sequence[Ranking]

    def __init__(self, task: Task, *, value_sets: bool, round_bounds: bool) -> None:
        columns = task.data.columns
        ranks = np.empty((len(columns), task.rows), np.int32)
        rankings = [Ranking.from_column(*pair) for pair in zip(columns, ranks, strict=True)]
        index = RankIndex.from_rankings(rankings, ranks, value_sets=value_sets)
        actions = [_list_actions(index, column, task) for column in range(len(columns))]
        move_counts = [len(column_actions) for column_actions in actions]
        condition_counts = [
            _count_conditions(*pair) for pair in zip(rankings, actions, strict=True)
        ]
        super().__init__(
            rows=task.rows,
            width=1 + 3 * min(task.max_length or len(columns), len(columns)),
            skips_ahead=True,
            index=index,
            move_columns=np.repeat(np.arange(len(columns), dtype=np.int32), move_counts),
            move_actions=np.array(
                [action for column_actions in actions for action in column_actions], np.int32
            ),
            first_moves=np.cumsum([0, *move_counts], dtype=np.int32),
            log_prefix_sizes=np.cumsum(np.log([1.0, *condition_counts])),
            sweep_cache=SweepCache(buffer=np.empty(0)),
            rankings=rankings,
        )
        self._round_bounds = round_bounds

    def serve(self, judge: Judge) -> None:
        self.sweep_cache.key = np.uint64(0)
        if len(self.sweep_cache.buffer) < get_buffer_size(self.index, judge):
            self.sweep_cache.buffer = np.empty(get_buffer_size(self.index, judge))

    @native
    def cover(self, words: Int32Array, out: Cover) -> None:
        compute_box_cover(self.index, words, out)

    @native
    def moves(self, parent: Candidate) -> int:
        return len(self.move_columns)

    @native
    def step(self, parent: Candidate, move: int, anchors: int, child: Candidate) -> bool:
        index, column, action = self.index, self.move_columns[move], self.move_actions[move]
        offset, has_condition, low, high = _get_rank_range(index, parent.words, column)
        if not has_condition and parent.words[0] + 1 == self.width:
            return False
        if action >= 0:
            if has_condition:
                return False
            low = high = action
        elif action <= SUBSET:
            low, high = _exclude_value(low, high, action, index.distinct_counts[column])
            if low == high == -1 or (
                action == SUBSET and (has_condition or not has_missing(index, column))
            ):
                return False
        else:
            direction = 1 if action == RAISE else -1
            start_rank, end_rank = (low, high) if action == RAISE else (high, low)
            # The first bound on a column also excludes the rows in which the column is missing.
            excludes_missing = not has_condition and has_missing(index, column)
            if anchors:
                cover, missing_rank = parent.cover, index.distinct_counts[column]
                if not (
                    excludes_missing
                    and cover_has_rank(index, column, missing_rank, cover, self.rows)
                ):
                    start_rank = (
                        find_covered_rank(
                            index, column, start_rank, end_rank, direction, cover, self.rows
                        )
                        + direction
                    )
                start_rank = find_covered_rank(
                    index, column, start_rank, end_rank, direction, cover, anchors
                )
            elif not excludes_missing:
                start_rank += direction
            elif action == LOWER:
                return False  # reached after the RAISE that excludes only missing values
            if not low <= start_rank <= high:
                return False
            low, high = (start_rank, high) if action == RAISE else (low, start_rank)
        _derive_child(index, parent, offset, column, low, high, child)
        return True

    @native
    def sweep(self, parent: Candidate, move: int, judge: Judge, child: Candidate) -> bool:
        index, column, action = self.index, self.move_columns[move], self.move_actions[move]
        offset, has_condition, low, high = _get_rank_range(index, parent.words, column)
        is_full = not has_condition and parent.words[0] + 1 == self.width
        if is_full or action <= EXCLUDE or (has_condition and (action >= 0 or low == high)):
            return False
        support = parent.positives + parent.negatives
        if action >= 0:
            low = high = action
        else:
            rank_sums = compute_rank_sums(self.sweep_cache, index, column, parent, judge)
            if action == SUBSET:
                low, high = encode_rank_mask(
                    find_best_set(rank_sums, index.distinct_counts[column], support, judge)
                )
                if not decode_rank_mask(low, high):
                    return False
            else:
                start_rank, direction = (high, -1) if action == RAISE else (low, 1)
                bound = find_best_bound(
                    rank_sums, start_rank, high - low + 1, direction, support, judge
                )
                if bound < 0:
                    return False
                low, high = (bound, high) if action == RAISE else (low, bound)
        _derive_child(index, parent, offset, column, low, high, child)
        return True

    @native
    def release(self, parent: Candidate, part: int, child: Candidate) -> int:
        """Write `parent` without `part` to `child`, and return the move that would restore it.

        Each condition has two parts: the lower and upper bound of an interval, or else the whole
        condition and `NO_PART`.
        """
        index, words, offset, is_upper = self.index, child.words, 1 + 3 * (part >> 1), part & 1
        if offset > parent.words[0]:
            return PAST_PARTS
        copy_words(parent.words, words)
        column, low, high = words[offset], words[offset + 1], words[offset + 2]
        max_rank, action = (
            index.distinct_counts[column] - 1,
            SUBSET if index.allows_sets[column] else low,
        )
        is_interval = index.is_ordered[column] and low <= max_rank
        has_low, has_high = is_interval and low > 0, is_interval and high < max_rank
        if (not has_high) if is_upper else (has_high and not has_low):
            return NO_PART
        if is_interval:
            action = LOWER if is_upper else RAISE
        if has_low and has_high:
            words[offset + 1], words[offset + 2] = (low, max_rank) if is_upper else (0, high)
        else:
            remove_condition(words, offset)
        compute_box_cover(index, words, child.cover)
        move = self.first_moves[column]
        while move + 1 < self.first_moves[column + 1] and self.move_actions[move] != action:
            move += 1
        return int(move)

    @native
    def leap(self, candidate: Candidate, first_move: int, jump: int, random: Random) -> int:
        """Apply a random move. Columns are drawn uniformly, regardless of their move counts."""
        if first_move >= len(self.move_columns):
            return -1
        index, words, first_column = self.index, candidate.words, self.move_columns[first_move]
        for _ in range(_MAX_RANDOM_MOVE_ATTEMPTS):
            if words[0] + 1 == self.width:  # at `max_length`, only bounds can move
                column = words[1 + 3 * random_below(random, words[0] // 3)]
            else:
                column = first_column + random_below(
                    random, len(index.distinct_counts) - first_column
                )
            min_move = max(first_move, self.first_moves[column])
            if min_move >= self.first_moves[column + 1]:
                continue
            move = min_move + random_below(random, self.first_moves[column + 1] - min_move)
            action = self.move_actions[move]
            offset, has_condition, low, high = _get_rank_range(index, words, column)
            if has_condition if action >= 0 else low == high:
                continue
            is_narrowed = False
            if action >= 0:
                low = high = action
            elif action <= SUBSET:
                narrower = _exclude_value(low, high, action, index.distinct_counts[column])
                if narrower[0] == narrower[1] or action == SUBSET:
                    continue
                low, high = narrower
            else:
                step_count = 1 + random_below(random, min(jump, high - low))
                first_removed_rank = low if action == RAISE else high - step_count + 1
                if has_condition or not has_missing(index, column):
                    is_narrowed = clear_rank_range(
                        index,
                        column,
                        first_removed_rank,
                        first_removed_rank + step_count - 1,
                        candidate.cover,
                    )
                low, high = (
                    low + step_count * (action == RAISE),
                    high - step_count * (action == LOWER),
                )
            set_condition(words, offset, column, low, high)
            if not is_narrowed:
                restrict_cover(index, column, low, high, candidate.cover)
            return int(move)
        return -1

    @native
    def log_exploration_rate(self, words: Int32Array, move: int) -> float:
        """Return the log of Propositions 11 and 12, multiplied over the columns before `move`."""
        column, log_prefix_sizes = self.move_columns[move], self.log_prefix_sizes
        log_rate = log_prefix_sizes[column]
        for offset in range(1, words[0], 3):
            value_count = (
                words[offset + 2] - words[offset + 1] + 1.0 if words[offset + 1] >= 0 else 1.0
            )
            if words[offset] < column:
                log_condition_count = (
                    log_prefix_sizes[words[offset] + 1] - log_prefix_sizes[words[offset]]
                )
                log_rate += math.log(value_count * (value_count + 1) / 2) - log_condition_count
            elif words[offset] == column and self.move_actions[move] == LOWER:
                log_rate += math.log((value_count + 1) / 2)
        return max(float(log_rate), 0.0)

    def translate(self, words: Int32Array, source: Space) -> Int32Array:
        assert isinstance(source, TableSpace)
        translated = words[: words[0] + 1].copy()
        remove_redundant_conditions(source.index, translated, source.index.prefix_covers[-1])
        translated = translated[: translated[0] + 1]
        for condition in translated[1:].reshape(-1, 3):
            column, low, high = condition.tolist()
            source_values, target_values = (
                source.rankings[column].values,
                self.rankings[column].values,
            )
            if low == len(source_values):
                condition[1:] = len(target_values)
            elif self.index.is_ordered[column]:  # nominal levels, and so their ranks, are the same
                condition[1] = low and np.searchsorted(target_values, source_values[low])
                condition[2] = (
                    np.searchsorted(target_values, source_values[high])
                    if high + 1 < len(source_values)
                    else len(target_values) - 1
                )
        return translated

    def get_structure_key(self, words: Int32Array) -> Hashable:
        return tuple(
            (column, low > 0, high + 1 < self.index.distinct_counts[column])
            if self.index.is_ordered[column]
            else (column, low, high)
            for column, low, high in words[1:].reshape(-1, 3).tolist()
        )

    def log_size(self) -> float:
        log_counts_by_length = np.full(1 + self.width // 3, -np.inf)
        log_counts_by_length[0] = 0.0
        for log_condition_count in np.diff(self.log_prefix_sizes):
            log_counts_by_length[1:] = np.logaddexp(
                log_counts_by_length[1:], log_counts_by_length[:-1] + log_condition_count
            )
        return float(np.logaddexp.reduce(log_counts_by_length))

    def get_code_length(self, words: Int32Array) -> float:
        minimal_words = words.copy()
        remove_redundant_conditions(self.index, minimal_words, self.index.prefix_covers[-1])
        return compute_code_length(self.index, minimal_words)

    def get_conditions(self, words: Int32Array) -> list[Condition]:
        minimal_words = words.copy()
        remove_redundant_conditions(self.index, minimal_words, self.index.prefix_covers[-1])
        return list(
            iter_conditions(
                self.index, self.rankings, minimal_words, round_bounds=self._round_bounds
            )
        )

    def get_lower_bound_condition(self, column: int, rank: int) -> Condition:
        """Return the condition that the rank in `column` is at least `rank`."""
        return make_comparison(self.rankings[column], ">=", rank)

    def describe(self, words: Int32Array) -> Description:
        conditions = self.get_conditions(words)
        text = " and ".join(map(format_condition, conditions)) or "all rows"
        return Description(text, {"conditions": conditions})


def _list_actions(index: RankIndex, column: int, task: Task) -> list[int]:
    counts, missing_rank = index.counts(column), int(index.distinct_counts[column])
    min_support = max(task.min_support, 1)
    if index.is_ordered[column]:
        is_variable = missing_rank + bool(counts[-1]) > 1
        return [RAISE, LOWER] * is_variable + [missing_rank] * int(
            min_support <= counts[-1] < task.rows
        )
    fixable_ranks = np.flatnonzero((counts >= min_support) & (counts < task.rows)).tolist()
    return [
        *(range(EXCLUDE - missing_rank + 1, SUBSET + 1) if index.allows_sets[column] else ()),
        *fixable_ranks,
    ]


def _count_conditions(ranking: Ranking, actions: Sequence[int]) -> float:
    """Return the number of conditions that `actions` can produce, plus 1 for no condition."""
    value_count, fixable_count = len(ranking.values), sum(action >= 0 for action in actions)
    if fixable_count == len(actions):
        return 1 + fixable_count
    if SUBSET in actions:
        return 2.0**value_count + 1
    return value_count * (value_count + 1) / 2 + fixable_count + bool(ranking.column.missing.any())


@native
def _get_rank_range(index: RankIndex, words: Int32Array, column: int) -> tuple[int, bool, int, int]:
    """Return the result of `find_condition`, then the ranks that `words` allows in `column`."""
    offset, has_condition = find_condition(words, column)
    if has_condition:
        return offset, True, int(words[offset + 1]), int(words[offset + 2])
    return offset, False, 0, index.distinct_counts[column] - 1


@native
def _derive_child(
    index: RankIndex,
    parent: Candidate,
    offset: int,
    column: int,
    low: int,
    high: int,
    child: Candidate,
) -> None:
    copy_words(parent.words, child.words)
    set_condition(child.words, offset, column, low, high)
    copy_bitset(parent.cover, child.cover)
    restrict_cover(index, column, low, high, child.cover)


@native
def _exclude_value(low: int, high: int, action: int, value_count: int) -> tuple[int, int]:
    """Return the set `low, high` without the value that `action` excludes; -1, -1 if invalid."""
    mask = decode_rank_mask(low, high) if low < value_count else 0
    remaining_mask = mask if action == SUBSET else mask & ~(1 << (EXCLUDE - action))
    return (
        encode_rank_mask(remaining_mask)
        if remaining_mask and (remaining_mask != mask or action == SUBSET)
        else (-1, -1)
    )
