"""Narrows a region to the endpoint positions at which one of its boxes can still qualify.

A row of the outer box is undecided if an endpoint may still exclude it. Under every supported
measure, qualifying boxes lie above a line, so each row has a weight. A row that depends on a single
endpoint is counted exactly. A row that depends on several is counted as included if its weight is
positive, and as excluded otherwise. That bounds the weight for each position of each endpoint.
Positions below the line are removed, which decides more rows, and the process repeats. A value set
is one endpoint, with an included and an excluded position for each value.
"""

from collections.abc import Callable

import numpy as np

from patmine import Struct, native
from patmine.jit import (
    CoverMatrix,
    Int32Array,
    Int64Array,
    Int64Matrix,
    copy_bitset,
    count_bits,
    count_intersection,
    popcount,
    trailing_zeros,
)
from patmine_exhaustive.frontiers import CountFrontier, LinearBound, ShiftFrontier, get_target_bits
from patmine_exhaustive.regions import (
    CONDITION_SIZE,
    END,
    FLIPPED,
    HEADER_SIZE,
    INNER_HIGH,
    INNER_LOW,
    OUTER_HIGH,
    OUTER_LOW,
    BoxSpace,
    get_masks,
    is_open,
    is_set,
    set_masks,
    write_outer_box,
    write_outer_cover,
)
from patmine_exhaustive.top_k import TopKThreshold, submit_candidate, update_thresholds
from patmine_tables import cover_has_rank, encode_rank_mask, restrict_cover

# The columns of `RegionPruner.endpoints`, which has a row for each endpoint that is not fixed.
(
    OFFSET,
    DIRECTION,
    _INNER_RANK,
    _STEP_COUNT,
    _PROFILE_OFFSET,
    _MAX_WEIGHT,
    PIVOT,
    SHARED_ROW_COUNT,
) = range(8)
_EXCLUSIVE, _SHARED = range(2)
_REPEAT_RATIO = 0.7  # narrow again if the ranges shrank to at most this fraction


class RegionPruner(Struct):
    fit: Callable[[LinearBound], bool]
    bound: Callable[[LinearBound], float]
    box_space: BoxSpace
    top_k: TopKThreshold
    linear_bound: LinearBound
    endpoint_rows: CoverMatrix  # (max_endpoints, word_count): the rows that each may exclude
    endpoints: Int64Matrix  # (max_endpoints, SHARED_ROW_COUNT + 1)
    endpoint_count: int
    profiles: Int64Matrix  # (step_count, 2): the weight added by each step from the inner rank

    @classmethod
    def from_frontier(
        cls, box_space: BoxSpace, top_k: TopKThreshold, frontier: CountFrontier | ShiftFrontier
    ) -> "RegionPruner":
        max_endpoints = 2 * (box_space.width - HEADER_SIZE) // CONDITION_SIZE
        word_count = len(box_space.rows)
        outer, undecided, shared = np.empty((3, word_count), np.uint64)
        rank_counts = np.sort(box_space.index.distinct_counts + 1)[::-1]
        max_profile_length = rank_counts[: max_endpoints // 2].sum()
        return cls(
            fit=frontier.fit,
            bound=frontier.bound,
            box_space=box_space,
            top_k=top_k,
            linear_bound=LinearBound(
                outer=outer, undecided=undecided, shared=shared, values=frontier.get_row_values()
            ),
            endpoint_rows=np.empty((max_endpoints, word_count), np.uint64),
            endpoints=np.empty((max_endpoints, SHARED_ROW_COUNT + 1), np.int64),
            profiles=np.empty((2 * max_profile_length, 2), np.int64),
        )

    @native
    def narrow(self, region: Int32Array) -> bool:
        """Narrow `region` in place. Return False if it needs no further search.

        A region of a single box is submitted to `top_k`. After True, `self.endpoints` lists the
        endpoints that were not fixed before the last round.
        """
        box_space, top_k, linear_bound = self.box_space, self.top_k, self.linear_bound
        linear_bound.flipped = bool(region[FLIPPED])
        while _order_endpoints(region) >= 0:
            write_outer_cover(box_space, region, linear_bound.outer)
            choice_count = _list_endpoints(self, region)
            update_thresholds(top_k, (len(linear_bound.outer) + 16) * region[END] + choice_count)
            if not (_are_fixed_endpoints_anchored(self, region) and self.fit(linear_bound)):
                return False
            if not choice_count:
                if is_open(box_space, region):
                    return True
                write_outer_box(box_space, region, top_k.candidate.words)
                copy_bitset(linear_bound.outer, top_k.candidate.cover)
                submit_candidate(top_k, False)
                return False
            _compute_profiles(self, region)
            remaining_count = _narrow_endpoints(self, region)
            if remaining_count < 0:
                return False
            if remaining_count > _REPEAT_RATIO * choice_count and not _order_endpoints(region):
                return True
        return False


@native
def _order_endpoints(region: Int32Array) -> int:
    """Clamp inner endpoints to the outer box. Return how many moved, or -1 if it is empty."""
    moved_count = 0
    for offset in range(HEADER_SIZE, region[END], CONDITION_SIZE):
        if is_set(region, offset):
            continue
        low, high = region[offset + OUTER_LOW], region[offset + OUTER_HIGH]
        if low > high:
            return -1
        moved_count += (region[offset + INNER_LOW] > high) + (region[offset + INNER_HIGH] < low)
        region[offset + INNER_LOW] = min(region[offset + INNER_LOW], high)
        region[offset + INNER_HIGH] = max(region[offset + INNER_HIGH], low)
    return moved_count


@native
def _list_endpoints(pruner: RegionPruner, region: Int32Array) -> int:
    """Find the undecided rows of each endpoint. Return the total number of undecided choices."""
    index, linear_bound = pruner.box_space.index, pruner.linear_bound
    undecided, shared = linear_bound.undecided, linear_bound.shared
    if is_open(pruner.box_space, region):  # a later condition may exclude any row
        copy_bitset(linear_bound.outer, undecided)
    else:
        undecided[:] = 0
    copy_bitset(undecided, shared)
    endpoint_index = total_choices = profile_offset = 0
    for offset in range(HEADER_SIZE, region[END], CONDITION_SIZE):
        for direction in (-1, 1):
            inner_rank = region[offset + (INNER_LOW if direction < 0 else INNER_HIGH)]
            outer_rank = region[offset + (OUTER_LOW if direction < 0 else OUTER_HIGH)]
            low = min(inner_rank + direction, outer_rank)
            high = max(inner_rank + direction, outer_rank)
            choice_count = abs(outer_rank - inner_rank)
            if is_set(region, offset):
                outer_mask, inner_mask = get_masks(region, offset)
                low, high = encode_rank_mask(outer_mask & ~inner_mask)
                inner_rank, outer_rank = 0, index.distinct_counts[region[offset]] - 1
                choice_count = popcount(np.uint64(outer_mask & ~inner_mask)) if direction > 0 else 0
            if not choice_count:
                continue
            endpoint, rows = pruner.endpoints[endpoint_index], pruner.endpoint_rows[endpoint_index]
            endpoint[OFFSET], endpoint[DIRECTION] = offset, direction
            endpoint[_INNER_RANK], endpoint[_STEP_COUNT] = inner_rank, abs(outer_rank - inner_rank)
            endpoint[_PROFILE_OFFSET] = profile_offset
            endpoint_index += 1
            total_choices += choice_count
            profile_offset += endpoint[_STEP_COUNT] + 1
            copy_bitset(linear_bound.outer, rows)
            restrict_cover(index, region[offset], low, high, rows)
            for word in range(len(rows)):
                shared[word] |= undecided[word] & rows[word]
                undecided[word] |= rows[word]
    pruner.endpoint_count = endpoint_index
    return total_choices


@native
def _is_anchored(pruner: RegionPruner, column: int, rank: int) -> bool:
    return cover_has_rank(
        pruner.box_space.index,
        column,
        rank,
        pruner.linear_bound.outer,
        pruner.box_space.anchor_count,
    )


@native
def _are_fixed_endpoints_anchored(pruner: RegionPruner, region: Int32Array) -> bool:
    for offset in range(HEADER_SIZE, region[END], CONDITION_SIZE):
        fixed_mask, first_rank = 0, 0  # bit i of the mask is rank `first_rank + i`
        for field in (OUTER_LOW, INNER_HIGH):
            if not is_set(region, offset):
                fixed_mask = int(region[offset + field] == region[offset + field + 1])
                first_rank = region[offset + field]
            elif field == OUTER_LOW:
                fixed_mask = get_masks(region, offset)[1]
            while fixed_mask:
                if not _is_anchored(
                    pruner, region[offset], first_rank + trailing_zeros(np.uint64(fixed_mask))
                ):
                    return False
                fixed_mask &= fixed_mask - 1
    return True


@native
def _compute_profiles(pruner: RegionPruner, region: Int32Array) -> None:
    """Fill each endpoint's weight profile, and add its maximum to `linear_bound.max_weight`."""
    linear_bound = pruner.linear_bound
    shared = linear_bound.shared
    values = linear_bound.values
    gain = linear_bound.gain
    loss = linear_bound.loss
    for endpoint_index in range(pruner.endpoint_count):
        endpoint, rows = pruner.endpoints[endpoint_index], pruner.endpoint_rows[endpoint_index]
        ranks = pruner.box_space.index.ranks[region[endpoint[OFFSET]]]
        direction = endpoint[DIRECTION]
        inner_rank = endpoint[_INNER_RANK]
        profile = pruner.profiles[
            endpoint[_PROFILE_OFFSET] : endpoint[_PROFILE_OFFSET] + endpoint[_STEP_COUNT] + 1
        ]
        profile[:] = 0
        for word in range(len(rows)):
            target_bits = get_target_bits(linear_bound, word)
            bits = rows[word] & (target_bits | ~shared[word])
            while bits:
                bit = np.uint64(trailing_zeros(bits))
                bits &= bits - np.uint64(1)
                row = np.uint64(64 * word) + bit
                weight = gain if target_bits >> bit & np.uint64(1) else -loss
                if len(values):
                    weight = gain * values[row] - loss
                profile[
                    np.uint64((ranks[row] - inner_rank) * direction),
                    shared[word] >> bit & np.uint64(1),
                ] += weight
        exclusive_weight = shared_weight = max_weight = 0
        for step in range(len(profile)):
            if is_set(region, endpoint[OFFSET]):
                max_weight += max(profile[step, _EXCLUSIVE], 0)
                continue
            exclusive_weight += profile[step, _EXCLUSIVE]
            shared_weight += profile[step, _SHARED]
            profile[step, _EXCLUSIVE] = exclusive_weight + shared_weight
            max_weight = max(max_weight, exclusive_weight)
        endpoint[_MAX_WEIGHT] = max_weight + shared_weight
        endpoint[SHARED_ROW_COUNT] = count_intersection(rows, shared)
        linear_bound.max_weight += max_weight
        pruner.top_k.work += 4 * count_bits(rows)


@native
def _narrow_endpoints(pruner: RegionPruner, region: Int32Array) -> int:
    """Remove the positions below the line. Return the remaining choice count, or -1 if none."""
    max_weight, remaining_count = pruner.linear_bound.max_weight, 0
    for endpoint_index in range(pruner.endpoint_count):
        endpoint = pruner.endpoints[endpoint_index]
        profile = pruner.profiles[
            endpoint[_PROFILE_OFFSET] : endpoint[_PROFILE_OFFSET] + endpoint[_STEP_COUNT] + 1
        ]
        if max_weight < pruner.linear_bound.min_weight:
            return -1
        if is_set(region, endpoint[OFFSET]):
            choice_count = _narrow_set(
                pruner, region, endpoint, profile, max_weight - pruner.linear_bound.min_weight
            )
        else:
            choice_count = _narrow_range(
                pruner, region, endpoint, profile, max_weight - endpoint[_MAX_WEIGHT]
            )
        if choice_count < 0:
            return -1
        remaining_count += choice_count
    return remaining_count


@native
def _narrow_range(
    pruner: RegionPruner,
    region: Int32Array,
    endpoint: Int64Array,
    profile: Int64Matrix,
    other_weight: int,
) -> int:
    """Trim both sides of the range of `endpoint`. `other_weight` bounds all other rows' weight."""
    offset = endpoint[OFFSET]
    direction = endpoint[DIRECTION]
    inner_rank = endpoint[_INNER_RANK]
    linear_bound = pruner.linear_bound
    required_weight = linear_bound.min_weight - other_weight
    first_step = -1
    last_step = len(profile)
    max_weight = required_weight
    for step in range(len(profile)):
        max_weight = max(max_weight, profile[step, _EXCLUSIVE])
    linear_bound.max_weight = min(linear_bound.max_weight, other_weight + max_weight)
    for is_descending in (False, True):
        while True:
            first_step, last_step = first_step + (not is_descending), last_step - is_descending
            step = last_step if is_descending else first_step
            if step == len(profile):
                return -1
            if profile[step, _EXCLUSIVE] >= required_weight and _is_anchored(
                pruner, region[offset], inner_rank + direction * step
            ):
                break
    region[offset + (INNER_LOW if direction < 0 else INNER_HIGH)] = (
        inner_rank + direction * first_step
    )
    region[offset + (OUTER_LOW if direction < 0 else OUTER_HIGH)] = (
        inner_rank + direction * last_step
    )
    return last_step - first_step


@native
def _narrow_set(
    pruner: RegionPruner, region: Int32Array, endpoint: Int64Array, profile: Int64Matrix, slack: int
) -> int:
    """Decide each value whose inclusion or exclusion loses more weight than `slack`."""
    (outer, inner), max_shared_weight = get_masks(region, endpoint[OFFSET]), -1
    for rank in range(len(profile)):
        if not (outer & ~inner) >> rank & 1:
            continue
        exclusive_weight, shared_weight = profile[rank, _EXCLUSIVE], profile[rank, _SHARED]
        can_include = -exclusive_weight <= slack and _is_anchored(
            pruner, region[endpoint[OFFSET]], rank
        )
        can_exclude = max(exclusive_weight, 0) + shared_weight <= slack
        if not (can_include or can_exclude):
            return -1
        outer, inner = outer & ~(int(not can_include) << rank), inner | int(not can_exclude) << rank
        if can_include and can_exclude and shared_weight > max_shared_weight:
            endpoint[PIVOT], max_shared_weight = rank, shared_weight
    set_masks(region, endpoint[OFFSET], outer, inner)
    return popcount(np.uint64(outer & ~inner))
