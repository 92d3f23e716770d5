"""Splits a narrowed region in two."""

from patmine import native
from patmine.jit import Int32Array, copy_bitset, count_bits, count_bits_split
from patmine_exhaustive.bounds import DIRECTION, OFFSET, PIVOT, SHARED_ROW_COUNT, RegionPruner
from patmine_exhaustive.regions import (
    COLUMN,
    CONDITION_SIZE,
    END,
    FLIPPED,
    HEADER_SIZE,
    INNER_HIGH,
    INNER_LOW,
    NEXT_CHOICE,
    NEXT_COLUMN,
    OUTER_HIGH,
    OUTER_LOW,
    copy_region,
    do_anchors_agree,
    get_masks,
    is_bounded_column,
    is_set,
    restrict_bound_range,
    set_masks,
    write_outer_cover,
)
from patmine_tables import cover_has_rank, decode_rank_mask, restrict_cover


@native
def open_column(pruner: RegionPruner, region: Int32Array, child: Int32Array) -> int:
    """Move the boxes with the next viable choice for a column from `region` to `child`.

    The choices are each nominal value, missing and, if the column allows it, any range or set.
    Return how many of `region` and `child`, in that order, contain boxes to search.
    """
    box_space, index, outer = pruner.box_space, pruner.box_space.index, pruner.linear_bound.outer
    write_outer_cover(box_space, region, outer)
    while region[NEXT_COLUMN] < len(box_space.columns):
        column = box_space.columns[region[NEXT_COLUMN]]
        missing_rank, is_bounded = index.distinct_counts[column], is_bounded_column(index, column)
        remaining_count = len(box_space.columns) - region[NEXT_COLUMN]
        # If every remaining column fits, a condition that keeps all anchors has no cost.
        has_capacity = region[END] + CONDITION_SIZE * remaining_count <= box_space.width
        is_forced = has_capacity and do_anchors_agree(box_space, column, outer)
        for choice in range(
            max(region[NEXT_CHOICE], missing_rank * is_bounded), missing_rank + 1 + is_bounded
        ):
            low, high = (choice, choice) if choice <= missing_rank else (0, missing_rank - 1)
            if _is_choice_viable(pruner, region, column, low, high, is_forced):
                region[NEXT_CHOICE] = choice + 1
                _append_condition(region, column, low, high, child)
                if low < high and index.allows_sets[column]:
                    set_masks(child, region[END], decode_rank_mask(low, high), 0)
                if is_forced:
                    copy_region(child, region)
                return 1 if is_forced else 2
        if is_forced:
            return 0
        region[NEXT_COLUMN], region[NEXT_CHOICE] = region[NEXT_COLUMN] + 1, 0
    return 1


@native
def _is_choice_viable(
    pruner: RegionPruner, region: Int32Array, column: int, low: int, high: int, is_forced: bool
) -> bool:
    box_space, index, top_k = pruner.box_space, pruner.box_space.index, pruner.top_k
    cover = pruner.linear_bound.shared
    min_count, first_entry = top_k.min_target_counts[region[FLIPPED], 0], index.offsets[column]
    if index.starts[first_entry + high + 1] - index.starts[first_entry + low] < max(
        min_count, top_k.judge.min_support
    ):
        return False
    if low == high and not cover_has_rank(
        index, column, low, pruner.linear_bound.outer, box_space.anchor_count
    ):
        return False
    copy_bitset(pruner.linear_bound.outer, cover)
    restrict_cover(index, column, low, high, cover)
    positives, negatives = count_bits_split(cover, top_k.judge.all_positives)
    if (negatives if region[FLIPPED] else positives) < min_count:
        return False
    if low < high or is_forced:
        return True
    if positives + negatives == count_bits(pruner.linear_bound.outer):
        return False
    return box_space.width < HEADER_SIZE + CONDITION_SIZE * len(box_space.columns) or _is_canonical(
        pruner, region
    )


@native
def _is_canonical(pruner: RegionPruner, region: Int32Array) -> bool:
    """Return False if a skipped column now keeps all anchors (Close-by-One's canonicity test)."""
    box_space, offset = pruner.box_space, HEADER_SIZE
    for column in box_space.columns[: region[NEXT_COLUMN]]:
        if offset < region[END] and region[offset + COLUMN] == column:
            offset += CONDITION_SIZE
        elif do_anchors_agree(box_space, column, pruner.linear_bound.shared):
            return False
    return True


@native
def _append_condition(
    region: Int32Array, column: int, low: int, high: int, child: Int32Array
) -> None:
    copy_region(region, child)
    offset = child[END]
    child[END] = offset + CONDITION_SIZE
    child[NEXT_COLUMN], child[NEXT_CHOICE] = region[NEXT_COLUMN] + 1, 0
    child[offset + COLUMN] = column
    child[offset + OUTER_LOW] = child[offset + INNER_HIGH] = low
    child[offset + OUTER_HIGH] = child[offset + INNER_LOW] = high


@native
def bisect_region(pruner: RegionPruner, region: Int32Array, child: Int32Array) -> None:
    """Split the endpoint with the most shared rows, where the bound is loosest, into `child`."""
    best_index, max_shared_count = 0, -1
    for index in range(pruner.endpoint_count):
        endpoint = pruner.endpoints[index]
        range_offset = endpoint[OFFSET] + (OUTER_LOW if endpoint[DIRECTION] < 0 else INNER_HIGH)
        is_undecided = region[range_offset] < region[range_offset + 1]
        if is_set(region, endpoint[OFFSET]):
            is_undecided = (
                get_masks(region, endpoint[OFFSET])[0] != get_masks(region, endpoint[OFFSET])[1]
            )
        if is_undecided and endpoint[SHARED_ROW_COUNT] > max_shared_count:
            best_index, max_shared_count = index, endpoint[SHARED_ROW_COUNT]
    endpoint = pruner.endpoints[best_index]
    copy_region(region, child)
    if is_set(region, endpoint[OFFSET]):
        outer, inner = get_masks(region, endpoint[OFFSET])
        set_masks(child, endpoint[OFFSET], outer, inner | 1 << endpoint[PIVOT])
        set_masks(region, endpoint[OFFSET], outer & ~(1 << endpoint[PIVOT]), inner)
        return
    range_offset = endpoint[OFFSET] + (OUTER_LOW if endpoint[DIRECTION] < 0 else INNER_HIGH)
    cut = (region[range_offset] + region[range_offset + 1] + 1) >> 1
    restrict_bound_range(child, endpoint[OFFSET], endpoint[DIRECTION] < 0, cut, True)
    restrict_bound_range(region, endpoint[OFFSET], endpoint[DIRECTION] < 0, cut, False)
