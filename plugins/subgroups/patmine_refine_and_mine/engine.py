"""Mines incrementally: a cut changes only the patterns that have it in a border cell.

A pattern of the grid is a region whose endpoints range over its border cells. The cut splits those
endpoints, and each part that is still closed on the positives is a pattern of the finer grid.
"""

import math
from collections.abc import Callable

from patmine import Struct, native
from patmine.jit import Float64Array, Float64Matrix, Int32Array, Int32Matrix, count_bits
from patmine.search import has_capacity
from patmine_exhaustive import RegionPruner, open_column
from patmine_exhaustive.regions import (
    CONDITION_SIZE,
    END,
    HEADER_SIZE,
    INNER_HIGH,
    OUTER_HIGH,
    OUTER_LOW,
    copy_region,
    is_open,
    restrict_bound_range,
    write_outer_cover,
)
from patmine_refine_and_mine.guarantees import (
    BOUND_COUNT,
    PRIORITY,
    GuaranteeCalculator,
    compute_guarantees,
)
from patmine_tables import find_covered_rank

MAX_SPLIT_COUNT = 4  # the maximum number of parts of one pattern after a cut


class ClosureTest(Struct):
    """The region test of the thesis, which does not prune by quality."""

    pruner: RegionPruner

    @native
    def is_closed(self, region: Int32Array) -> bool:
        """Return True if the outer box is frequent and has an anchor in each border cell."""
        box_space, cover = self.pruner.box_space, self.pruner.linear_bound.outer
        write_outer_cover(box_space, region, cover)
        if count_bits(cover) < self.pruner.top_k.judge.min_support:
            return False
        for offset in range(HEADER_SIZE, region[END], CONDITION_SIZE):
            for end in (offset + OUTER_LOW, offset + INNER_HIGH):
                if (
                    find_covered_rank(
                        box_space.index,
                        region[offset],
                        region[end],
                        region[end + 1],
                        1,
                        cover,
                        box_space.anchor_count,
                    )
                    < 0
                ):
                    return False
        return True


class Miner(Struct):
    is_viable: Callable[[Int32Array], bool]
    calculator: GuaranteeCalculator
    stack: Int32Matrix  # (capacity, region_width): the regions to examine
    depth: int
    active: Int32Matrix  # (capacity, region_width): the patterns that a cut can still change
    bounds: Float64Matrix  # (capacity, BOUND_COUNT)
    size: int
    final_count: int  # the number of patterns that no cut can change
    column: int  # of the cut being applied
    rank: int
    cell_low: int  # of the cell that the cut splits
    cell_high: int
    unvisited_count: int  # the number of active patterns not yet checked against the cut


@native
def apply_cut(miner: Miner, max_work: int) -> bool:
    """Apply the cut until `top_k.work` reaches `max_work`. Return True if it is fully applied."""
    pruner, stack = miner.calculator.pruner, miner.stack
    while pruner.top_k.work < max_work:
        if (
            miner.depth + MAX_SPLIT_COUNT > len(stack)
            or miner.size == len(miner.active)
            or not has_capacity(pruner.top_k.pool, 2, 2 * stack.shape[1])
        ):
            return False
        if not miner.depth and not _split_next_affected(miner):
            return True
        region = stack[miner.depth - 1]
        pruner.top_k.work += (len(pruner.linear_bound.outer) + 16) * region[END]
        if not miner.is_viable(region):
            miner.depth -= 1
        elif is_open(pruner.box_space, region):
            miner.depth += open_column(pruner, region, stack[miner.depth]) - 1
        else:
            miner.depth -= 1
            copy_region(region, miner.active[miner.size])
            is_active = compute_guarantees(miner.calculator, region, miner.bounds[miner.size])
            miner.size += is_active
            miner.final_count += not is_active
    return False


@native
def _split_next_affected(miner: Miner) -> bool:
    """Move the parts of the next pattern with an endpoint in the split cell to the stack."""
    while miner.unvisited_count:
        miner.unvisited_count -= 1
        region = miner.active[miner.unvisited_count]
        for offset in range(HEADER_SIZE, region[END], CONDITION_SIZE):
            if region[offset] == miner.column and (
                miner.cell_low <= region[offset + OUTER_LOW] <= miner.cell_high
                or miner.cell_low <= region[offset + OUTER_HIGH] <= miner.cell_high
            ):
                copy_region(region, miner.stack[0])
                _remove_pattern(miner, miner.unvisited_count)
                _split_region(miner, offset)
                return True
    return False


@native
def _split_region(miner: Miner, offset: int) -> None:
    stack, count = miner.stack, 1
    for end in (OUTER_LOW, INNER_HIGH):
        for index in range(count):
            region = stack[index]
            if region[offset + end] < miner.rank <= region[offset + end + 1]:
                copy_region(region, stack[count])
                restrict_bound_range(region, offset, end == OUTER_LOW, miner.rank, False)
                restrict_bound_range(stack[count], offset, end == OUTER_LOW, miner.rank, True)
                count += 1
    miner.depth = count


@native
def _remove_pattern(miner: Miner, index: int) -> None:
    miner.size -= 1
    copy_region(miner.active[miner.size], miner.active[index])
    for bound_index in range(BOUND_COUNT):
        miner.bounds[index, bound_index] = miner.bounds[miner.size, bound_index]


@native
def prune_patterns(miner: Miner, max_bounds: Float64Array) -> int:
    """Remove the patterns that cannot qualify, and write each bound's maximum to `max_bounds`.

    Return the index of the pattern with the highest priority bound, or -1 if none remains.
    """
    bounds, threshold = miner.bounds, miner.calculator.pruner.top_k.threshold
    max_bounds[:] = 0.0
    max_bounds[PRIORITY], best_index, index = -math.inf, -1, 0
    while index < miner.size:
        if bounds[index, PRIORITY] <= threshold > -math.inf:
            _remove_pattern(miner, index)
            continue
        if best_index < 0 or bounds[index, PRIORITY] > max_bounds[PRIORITY]:
            best_index = index
        for bound_index in range(BOUND_COUNT):
            max_bounds[bound_index] = max(max_bounds[bound_index], bounds[index, bound_index])
        index += 1
    return best_index
