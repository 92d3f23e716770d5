"""The current discretisation: the cuts made so far, and the cells between them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from patmine import Struct
from patmine.jit import BoolArray, Int32Array
from patmine_tables import RankIndex


class Cut(NamedTuple):
    """Separates a column's values below `rank` from the others."""

    column: int
    rank: int


class Grid(Struct):
    """The cuts and cells. A column's entries start at `index.offsets[column]`, one per rank."""

    index: RankIndex
    pending: BoolArray  # (entry_count,): True if the cut below this rank is not yet made
    cell_low: Int32Array  # (entry_count,): the lowest rank of this rank's cell
    cell_high: Int32Array  # (entry_count,): the highest rank of this rank's cell
    splittable: BoolArray  # (entry_count,): True if this rank's cell contains a pending cut

    def __init__(self, index: RankIndex, positives: int, *, relevant_only: bool) -> None:
        size = len(index.starts)
        super().__init__(
            index=index,
            pending=np.zeros(size, bool),
            cell_low=np.zeros(size, np.int32),
            cell_high=np.zeros(size, np.int32),
            splittable=np.zeros(size, bool),
        )
        self._positives = positives
        self.columns: list[int] = np.flatnonzero(index.is_ordered).tolist()
        for column in self.columns:
            positive, negative = self.count_by_class(column) > 0
            is_boundary = positive[1:] & negative[:-1] | negative[1:] & positive[:-1]
            self.pending[self._get_entries(column, 1, len(positive) - 1)] = is_boundary | (
                not relevant_only
            )
            self._init_cell(column, 0, len(positive) - 1)

    def count_by_class(self, column: int) -> NDArray[np.intp]:
        """Return a (2, value_count) array: the positives, then negatives, per rank of `column`."""
        value_count = self.index.distinct_counts[column]
        ranks_by_class = np.split(self.index.ranks[column], [self._positives])
        return np.array(
            [
                np.bincount(ranks, minlength=value_count + 1)[:value_count]
                for ranks in ranks_by_class
            ]
        )

    def pending_ranks(self, column: int, low: int = 0, high: int | None = None) -> NDArray[np.intp]:
        """Return the pending cuts of `column` from rank `low` to `high` (default: the maximum)."""
        high = self.index.distinct_counts[column] - 1 if high is None else high
        return low + np.flatnonzero(self.pending[self._get_entries(column, low, high)])

    def get_cumulative_counts(self, column: int) -> Int32Array:
        """Return, for each rank of `column` and one more, the number of rows with a lower rank."""
        return self.index.starts[self._get_entries(column, 0, self.index.distinct_counts[column])]

    def get_cell(self, column: int, rank: int) -> tuple[int, int]:
        entry = self.index.offsets[column] + rank
        return int(self.cell_low[entry]), int(self.cell_high[entry])

    def add_cut(self, cut: Cut) -> None:
        column, rank = cut
        if not (
            column in self.columns
            and 0 < rank < self.index.distinct_counts[column]
            and self.pending[self.index.offsets[column] + rank]
        ):
            raise ValueError(f"{cut} is not pending")
        self.pending[self.index.offsets[column] + rank] = False
        low, high = self.get_cell(column, rank)
        self._init_cell(column, low, rank - 1)
        self._init_cell(column, rank, high)

    def _init_cell(self, column: int, low: int, high: int) -> None:
        entries = self._get_entries(column, low, high)
        self.cell_low[entries], self.cell_high[entries] = low, high
        self.splittable[entries] = self.pending[entries].any()

    def _get_entries(self, column: int, low: int, high: int) -> slice:
        first_entry = int(self.index.offsets[column])
        return slice(first_entry + low, first_entry + high + 1)
