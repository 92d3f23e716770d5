"""Computes one pattern's contribution to the guarantees (proposition 15, theorems 2 and 3)."""

from patmine import Struct, native
from patmine.jit import Cover, Float64Array, Int32Array, count_bits_split
from patmine.patterns import score_counts
from patmine_exhaustive import RegionPruner, compute_priority, submit_candidate
from patmine_exhaustive.regions import (
    CONDITION_SIZE,
    END,
    HEADER_SIZE,
    OUTER_HIGH,
    OUTER_LOW,
    copy_region,
    write_outer_box,
    write_outer_cover,
)
from patmine_refine_and_mine.grid import Grid
from patmine_tables import find_covered_rank

PRIORITY, THEOREM_2, SPECIFICITY, BOUND_COUNT = range(4)


class GuaranteeCalculator(Struct):
    pruner: RegionPruner
    grid: Grid
    box: Int32Array  # (region_width,): a scratch region, of which only the outer box is used
    core: Cover  # (word_count,)


@native
def is_interval(grid: Grid, region: Int32Array, offset: int) -> bool:
    column = region[offset]
    return bool(
        grid.index.is_ordered[column]
        and region[offset + OUTER_LOW] < grid.index.distinct_counts[column]
    )


@native
def compute_guarantees(
    calculator: GuaranteeCalculator, region: Int32Array, bounds: Float64Array
) -> bool:
    """Pool the grid pattern that encloses `region`, and write its bounds to `bounds`.

    Return True if a cut can still change the pattern.
    """
    grid, box, top_k = calculator.grid, calculator.box, calculator.pruner.top_k
    judge, candidate = top_k.judge, top_k.candidate
    copy_region(region, box)
    _snap_to_cells(grid, box)
    _submit_box(calculator)
    positives, negatives, quality = candidate.positives, candidate.negatives, candidate.quality
    if not _shrink_to_core(grid, box):
        return False
    write_outer_cover(calculator.pruner.box_space, box, calculator.core)
    core_positives, core_negatives = count_bits_split(calculator.core, judge.all_positives)
    bound = score_counts(judge, positives, core_negatives)
    if not judge.discriminant:
        bound = max(bound, score_counts(judge, core_positives, negatives))
    # Every enclosed box lies between the pattern and its closed core, and both are pooled.
    closed_core_support = 0
    if _close_on_anchors(calculator) and _submit_box(calculator):
        closed_core_support = candidate.positives + candidate.negatives
    row_count = judge.all_positives + judge.all_negatives
    bounds[PRIORITY] = (
        compute_priority(top_k, False, positives, core_negatives)
        if top_k.has_perfect_ties
        else bound
    )
    bounds[THEOREM_2] = bound - quality if bound > quality else 0.0
    bounds[SPECIFICITY] = (positives + negatives - closed_core_support) / (2 * row_count)
    return True


@native
def _submit_box(calculator: GuaranteeCalculator) -> bool:
    box_space, top_k = calculator.pruner.box_space, calculator.pruner.top_k
    write_outer_box(box_space, calculator.box, top_k.candidate.words)
    write_outer_cover(box_space, calculator.box, top_k.candidate.cover)
    return submit_candidate(top_k, True)


@native
def _snap_to_cells(grid: Grid, box: Int32Array) -> None:
    for offset in range(HEADER_SIZE, box[END], CONDITION_SIZE):
        if is_interval(grid, box, offset):
            first_entry = grid.index.offsets[box[offset]]
            box[offset + OUTER_LOW] = grid.cell_low[first_entry + box[offset + OUTER_LOW]]
            box[offset + OUTER_HIGH] = grid.cell_high[first_entry + box[offset + OUTER_HIGH]]


@native
def _shrink_to_core(grid: Grid, box: Int32Array) -> bool:
    """Remove each splittable border cell from `box`. Return True if there was one."""
    has_shrunk = False
    for offset in range(HEADER_SIZE, box[END], CONDITION_SIZE):
        if is_interval(grid, box, offset):
            first_entry = grid.index.offsets[box[offset]]
            low = first_entry + box[offset + OUTER_LOW]
            high = first_entry + box[offset + OUTER_HIGH]
            if grid.splittable[low]:
                box[offset + OUTER_LOW] = grid.cell_high[low] + 1
            if grid.splittable[high]:
                box[offset + OUTER_HIGH] = grid.cell_low[high] - 1
            has_shrunk |= grid.splittable[low] or grid.splittable[high]
    return has_shrunk


@native
def _close_on_anchors(calculator: GuaranteeCalculator) -> bool:
    """Shrink the core to the cells that its anchors span. Return False if it has no anchor."""
    grid = calculator.grid
    box = calculator.box
    anchor_count = calculator.pruner.box_space.anchor_count
    for offset in range(HEADER_SIZE, box[END], CONDITION_SIZE):
        if is_interval(grid, box, offset):
            low, high = box[offset + OUTER_LOW], box[offset + OUTER_HIGH]
            box[offset + OUTER_LOW] = find_covered_rank(
                grid.index, box[offset], low, high, 1, calculator.core, anchor_count
            )
            if box[offset + OUTER_LOW] < 0:
                return False
            box[offset + OUTER_HIGH] = find_covered_rank(
                grid.index, box[offset], high, low, -1, calculator.core, anchor_count
            )
    _snap_to_cells(grid, box)
    return True
