"""Groups each column's ranks into bins, so that one pass over the rows fills every histogram."""

import weakref
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from patmine import Struct, native
from patmine.jit import Int32Array
from patmine_tables import RankIndex

UInt16Array = Annotated[NDArray[np.uint16], "uint16", 1]
UInt16Matrix = Annotated[NDArray[np.uint16], "uint16", 2]

MAX_LEVEL_COUNT = 4096  # Of a nominal column, only the most frequent levels are searched.
_QUANTILE_COUNT = 40
_MIN_TAIL_ROWS = 5


class Bins(Struct):
    """A column has its value bins, then one for missing values, then one for unsearched levels."""

    codes: UInt16Matrix  # (row_count, column_count): the bin, counted within its column.
    offsets: Int32Array  # (column_count + 1,): each column's first bin.
    first_ranks: Int32Array  # (bin_count,): the lowest rank in each bin.


_bins_by_index: weakref.WeakKeyDictionary[RankIndex, Bins] = weakref.WeakKeyDictionary()


def get_bins(index: RankIndex) -> Bins:
    """Return the bins of `index`. They do not depend on the target, so searches share them."""
    if index not in _bins_by_index:
        _bins_by_index[index] = _build_bins(index)
    return _bins_by_index[index]


def _build_bins(index: RankIndex) -> Bins:
    column_count, row_count = index.ranks.shape
    bin_by_rank, first_ranks = np.empty(len(index.starts), np.uint16), []
    for column in range(column_count):
        start, end = index.offsets[column : column + 2]
        value_count = index.distinct_counts[column]
        if index.is_ordered[column]:
            ranks = np.append(_choose_first_ranks(index.starts[start : end - 1]), value_count)
            sizes = np.diff(ranks, append=value_count + 2)
            bin_by_rank[start:end] = np.repeat(np.arange(len(ranks), dtype=np.uint16), sizes)
        else:
            by_frequency = np.argsort(-index.counts(column)[:-1], kind="stable")
            ranks = np.append(np.sort(by_frequency[:MAX_LEVEL_COUNT]), value_count)
            bin_by_rank[start:end] = len(ranks)
            bin_by_rank[start + ranks] = np.arange(len(ranks))
        first_ranks.append(np.append(ranks, value_count + 1))
    codes = np.empty((row_count, column_count), np.uint16)
    _write_codes(index, bin_by_rank, codes)
    return Bins(
        codes=codes,
        offsets=np.cumsum([0, *map(len, first_ranks)], dtype=np.int32),
        first_ranks=np.concatenate(first_ranks).astype(np.int32),
    )


def _choose_first_ranks(starts: Int32Array) -> NDArray[np.intp]:
    """Return the ranks at quantiles of a column whose rank `r` starts at position `starts[r]`."""
    value_count, row_count = len(starts) - 1, int(starts[-1])
    if value_count <= _QUANTILE_COUNT:
        return np.arange(value_count)
    step = row_count / _QUANTILE_COUNT
    tail = step / 2.0 ** np.arange(1, np.log2(max(step / _MIN_TAIL_ROWS, 1)))
    positions = np.concatenate([step * np.arange(_QUANTILE_COUNT), tail, row_count - tail])
    ranks = np.searchsorted(starts, positions.astype(starts.dtype))
    # A value that spans a quantile, such as a frequent zero, gets a bin of its own.
    ranks = np.concatenate(
        [ranks, ranks[np.diff(starts[[ranks - 1, ranks]], axis=0)[0] > step] - 1]
    )
    return np.unique(ranks[ranks < value_count])


@native
def _write_codes(index: RankIndex, bin_by_rank: UInt16Array, codes: UInt16Matrix) -> None:
    ranks, offsets = index.ranks, index.offsets
    for row in range(len(codes)):
        for column in range(len(ranks)):
            codes[row, column] = bin_by_rank[offsets[column] + ranks[column, row]]
