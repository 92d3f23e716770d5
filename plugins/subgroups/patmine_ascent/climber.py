"""The moves of the ascent: add, replace or drop a condition, and refine a bound."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from patmine import evaluate
from patmine.data import PatternLimits
from patmine.jit import Float64Array, Int32Array
from patmine.search import Steps
from patmine_ascent.conditions import (
    COLUMN,
    FIELD_COUNT,
    FORM_COUNT,
    HIGH,
    NET_QUALITY,
    find_conditions,
)
from patmine_ascent.scanner import Scanner
from patmine_ascent.thresholds import score_thresholds
from patmine_tables import (
    TableSpace,
    compute_columns_length,
    compute_condition_length,
    decode_rank_mask,
    iter_round_values,
)

"""Work that pauses after each scan."""
Conditions = Mapping[int, tuple[int, int]]  # Column -> low, high.

_SAMPLE_ROW_COUNT = 30_000  # A larger subgroup is sampled while the search explores.
MAX_COMBINED_COLUMN_COUNT = 200  # In a wider table, only the best columns are combined.
_ALL_ROWS = 2**62
# In nats: the loss allowed for rounding a bound, and if that moves a negligible share of rows.
_ROUNDING_LOSS, _MAX_ROUNDING_LOSS, _NEGLIGIBLE_ROW_SHARE = 0.7, 3.0, 0.01
_RELATIVE_TOLERANCE = 1e-9
_MAX_SWEEP_COUNT = 6
_WINDOW_BIN_COUNT = 2  # On each side of a bound that is being refined.


class Box(NamedTuple):
    net_quality: float  # The quality less the price; -inf if the box is not admissible.
    conditions: Conditions

    def is_better_than(self, other: "Box") -> bool:
        margin = _RELATIVE_TOLERANCE * abs(other.net_quality)
        return self.net_quality > other.net_quality + (margin if math.isfinite(margin) else 0)


def encode_conditions(conditions: Conditions) -> Int32Array:
    words = [word for column in sorted(conditions) for word in (column, *conditions[column])]
    return np.array([len(words), *words], np.int32)


def decode_conditions(words: Int32Array) -> Conditions:
    triples = words[1 : words[0] + 1].reshape(-1, 3).tolist()
    return {column: (low, high) for column, low, high in triples}


def _remove_column(conditions: Conditions, column: int) -> Conditions:
    return {other: ranks for other, ranks in conditions.items() if other != column}


class Climber:
    def __init__(self, space: TableSpace, scanner: Scanner, limits: PatternLimits) -> None:
        self._space, self._scanner, self._candidate = space, scanner, space.candidate()
        self._limits, self._max_length = limits, space.width // 3
        self._column_count = len(space.rankings)
        self._columns = list(range(self._column_count))
        self._required_columns = [
            column
            for column, ranking in enumerate(space.rankings)
            if ranking.column.name in limits.required_columns
        ]
        self._boxes: dict[bytes, Box] = {}
        self._windows: dict[tuple[object, ...], Float64Array] = {}
        self._scanned_conditions: Conditions = {}
        if limits.custom:
            scanner.is_admissible = self._is_extension_admissible

    def _is_extension_admissible(self, column: int, low: int, high: int, support: int) -> bool:
        words = encode_conditions({**self._scanned_conditions, column: (low, high)})
        fields = self._space.describe(words).fields
        return all(constraint.accepts(fields, support) for constraint in self._limits.custom)

    def evaluate_box(self, conditions: Conditions) -> Box:
        words = encode_conditions(conditions)
        if (key := words.tobytes()) not in self._boxes:
            net_quality = -math.inf
            if conditions and self._has_aligned_sets(conditions):
                net_quality = self._compute_quality(words) - self._compute_price(conditions)
            self._boxes[key] = Box(net_quality, conditions)
        return self._boxes[key]

    def _compute_quality(self, words: Int32Array) -> float:
        candidate = self._candidate
        candidate.words[: len(words)] = words
        self._space.cover(words, candidate.cover)
        if not evaluate(self._scanner.judge, candidate):
            return -math.inf
        support = candidate.positives + candidate.negatives
        if self._limits and not self._limits.accepts(self._space.describe(words).fields, support):
            return -math.inf
        return candidate.quality

    def _compute_price(self, conditions: Conditions) -> float:
        index = self._scanner.index
        length = compute_columns_length(self._column_count, len(conditions))
        length += sum(compute_condition_length(index, c, *ranks) for c, ranks in conditions.items())
        return self._scanner.price * length

    def _has_aligned_sets(self, conditions: Conditions) -> bool:
        """Return False if a set joins levels that go opposite ways, given the other conditions."""
        for column, (low, high) in conditions.items():
            if low < 0 and self._scanner.has_alignment_test:
                others = _remove_column(conditions, column)
                next(self._iter_extensions(others, [column], is_constrained=False), None)
                if decode_rank_mask(low, high) & self._scanner.unaligned_levels:
                    return False
        return True

    def _iter_extensions(
        self,
        conditions: Conditions,
        columns: list[int],
        *,
        is_constrained: bool = True,
        max_row_count: int = _SAMPLE_ROW_COUNT,
    ) -> Iterator[Conditions]:
        """Yield `conditions` with one more on one of `columns`, in order of estimated quality."""
        scanner, limits = self._scanner, self._limits if is_constrained else PatternLimits()
        scanner.max_support, scanner.has_constraint = (
            limits.max_support or math.inf,
            bool(limits.custom),
        )
        self._scanned_conditions = conditions
        results = np.empty((FORM_COUNT * len(columns), FIELD_COUNT))
        self._space.cover(encode_conditions(conditions), scanner.cover)
        find_conditions(scanner, np.array(columns, np.int32), max_row_count, results)
        # In single precision, equivalent conditions tie, and the earlier column wins.
        with np.errstate(over="ignore"):
            order = np.argsort(-results[:, NET_QUALITY].astype(np.float32), kind="stable")
        for result in results[order]:
            if result[NET_QUALITY] == -math.inf:
                return
            column, low, high = map(int, result[COLUMN : HIGH + 1])
            yield {**conditions, column: (low, high)}

    def _list_open_columns(self, conditions: Conditions) -> list[int]:
        """Return the columns for the next condition: the required ones until none is missing."""
        missing = [column for column in self._required_columns if column not in conditions]
        return missing or [column for column in self._columns if column not in conditions]

    def _extend(
        self, conditions: Conditions, columns: list[int] | None = None, incumbent: Box | None = None
    ) -> Box | None:
        """Return the best extension of `conditions`. It may be None if `incumbent` is better."""
        if incumbent is not None and self._limits.custom:  # Saves most calls of the constraints.
            self._scanner.min_net_quality = incumbent.net_quality + self._compute_price(conditions)
        columns = columns or self._list_open_columns(conditions)
        extension = next(self._iter_extensions(conditions, columns), None)
        self._scanner.min_net_quality = -math.inf
        return None if extension is None else self.evaluate_box(extension)

    def list_starts(self, max_count: int) -> list[Conditions]:
        """Return up to `max_count` of the best single conditions, and more under constraints."""
        if not max_count:
            return []
        starts = list(
            self._iter_extensions({}, self._columns, is_constrained=False, max_row_count=_ALL_ROWS)
        )
        columns = dict.fromkeys(column for conditions in starts for column in conditions)
        if len(columns) > MAX_COMBINED_COLUMN_COUNT:
            self._columns = sorted(itertools.islice(columns, MAX_COMBINED_COLUMN_COUNT))
        if not self._limits:
            return starts[:max_count]
        # A box may satisfy the constraints although none of its generalisations does.
        pairs = [
            next(
                self._iter_extensions(
                    start, [c for c in self._columns if c not in start], is_constrained=False
                ),
                start,
            )
            for start in starts[: max_count if self._max_length > 2 else 0]
        ]
        admissible = self._iter_extensions({}, self._list_open_columns({}), max_row_count=_ALL_ROWS)
        interleaved = itertools.zip_longest(
            itertools.islice(admissible, max_count), starts[:max_count], pairs
        )
        return [start for group in interleaved for start in group if start]

    def climb(self, conditions: Conditions, visited: set[bytes]) -> Steps[Box]:
        """Add conditions up to the maximum length, and return the best box visited.

        Conditions may gain only jointly, so each is added even if it lowers the quality.
        """
        best = box = self.evaluate_box(conditions)
        while len(box.conditions) < self._max_length:
            if (key := encode_conditions(box.conditions).tobytes()) in visited:
                break
            visited.add(key)
            yield
            if (extended := self._extend(box.conditions)) is None:
                break
            box = extended
            for column in list(box.conditions)[:-1]:
                refitted = self._extend(_remove_column(box.conditions, column), [column], box)
                if refitted and refitted.is_better_than(box):
                    box = refitted
            if box.is_better_than(best):
                best = box
        return best

    def optimise_locally(self, box: Box) -> Steps[Box]:
        """Return a local optimum near `box`, with exact thresholds."""
        for _ in range(_MAX_SWEEP_COUNT):
            start = box = self._refine_bounds(box, 0.0)
            for column in list(start.conditions):
                yield
                others = _remove_column(box.conditions, column)
                for neighbour in (self.evaluate_box(others), self._extend(others, None, box)):
                    if neighbour and neighbour.is_better_than(box):
                        box = neighbour
            if len(box.conditions) < self._max_length:
                extended = self._extend(box.conditions, None, box)
                box = extended if extended and extended.is_better_than(box) else box
            if box is start:
                break
        return box

    def round_bounds(self, box: Box) -> Box:
        """Move each bound to the roundest value that the data cannot tell from the best."""
        return self._refine_bounds(box, _MAX_ROUNDING_LOSS) if self._scanner.price else box

    def _refine_bounds(self, box: Box, max_loss: float) -> Box:
        index = self._scanner.index
        for column in list(box.conditions):
            max_rank = index.distinct_counts[column] - 1
            for direction in (-1, 1):
                low, high = box.conditions[column]
                has_bound = high < max_rank if direction > 0 else 0 < low <= max_rank
                if index.is_ordered[column] and has_bound:
                    moved = self.evaluate_box(self._move_bound(box, column, direction, max_loss))
                    if moved.net_quality >= box.net_quality - max_loss > -math.inf:
                        box = moved
        return box

    def _score_window(
        self,
        others: Conditions,
        column: int,
        fixed_rank: int,
        start_rank: int,
        direction: int,
        size: int,
    ) -> Float64Array:
        """Return the qualities of `size` thresholds, as `score_thresholds` defines them."""
        words, window = encode_conditions(others), (column, fixed_rank, start_rank, direction)
        if (key := (words.tobytes(), *window, size)) not in self._windows:
            self._space.cover(words, self._scanner.cover)
            self._scanner.max_support = self._limits.max_support or math.inf
            self._windows[key] = np.empty(size)
            score_thresholds(self._scanner, *window, self._windows[key])
        return self._windows[key]

    def _move_bound(self, box: Box, column: int, direction: int, max_loss: float) -> Conditions:
        scanner, values = self._scanner, self._space.rankings[column].values
        fixed_rank, rank = box.conditions[column][::direction]
        first_ranks = scanner.bins.first_ranks[slice(*scanner.bins.offsets[column : column + 2])]
        bin_index = int(np.searchsorted(first_ranks, rank, "right")) - 1
        low = int(first_ranks[max(bin_index - _WINDOW_BIN_COUNT, 0)])
        high = int(first_ranks[min(bin_index + _WINDOW_BIN_COUNT + 1, len(first_ranks) - 2)]) - 1
        if direction > 0:
            low, high = max(low, fixed_rank), min(high, len(values) - 2)
        else:
            low, high = max(low, 1), min(high, fixed_rank)
        start_rank = low if direction > 0 else high
        others = _remove_column(box.conditions, column)
        qualities = self._score_window(
            others, column, fixed_rank, start_rank, direction, high - low + 1
        )
        step = int(qualities.argmax())
        if max_loss:
            window, best_rank = values[low : high + 1], start_rank + direction * step
            starts = scanner.index.starts[scanner.index.offsets[column] :]
            max_shift = _NEGLIGIBLE_ROW_SHARE * abs(starts[best_rank] - starts[fixed_rank])
            for value in iter_round_values(values[best_rank]):
                if not window[0] <= value <= window[-1]:
                    continue
                position = int(np.searchsorted(window, value, "right" if direction > 0 else "left"))
                round_step = position - 1 if direction > 0 else len(window) - 1 - position
                shift = abs(starts[start_rank + direction * round_step] - starts[best_rank])
                allowed_loss = max_loss if shift <= max_shift else _ROUNDING_LOSS
                if qualities[round_step] >= qualities[step] - allowed_loss:
                    step = round_step
                    break
        ranks = (fixed_rank, start_rank + direction * step)
        return {**box.conditions, column: ranks if direction > 0 else (ranks[1], ranks[0])}
