"""The rows of a box, linked in the order of each column's ranks: Knuth's dancing links."""

import numpy as np

from patmine import Struct, native
from patmine.jit import Int32Array, Int32Matrix


class LinkedRanks(Struct):
    """One doubly linked list of points for each column. A point is a distinct row.

    A point's offset in the arrays is `point * move_count`. A lower move's link is the successor,
    and an upper move's link the predecessor. Offset 0 is the sentinel of every list.
    """

    links: Int32Array  # [point offset + move]: the offset of the next point
    ranks: Int32Array  # [point offset + move]
    weights: Int32Array  # [point offset]: the point's row count
    dropped: Int32Array  # [point]: the stack of unlinked points
    first_unlinked_moves: Int32Array  # [point]: parallel to `dropped`
    dropped_count: int
    move_count: int

    @classmethod
    def from_ranks(cls, ranks: Int32Matrix) -> "LinkedRanks":
        points, weights = np.unique(ranks.T, axis=0, return_counts=True)
        move_count = 2 * len(ranks)
        links = np.empty((len(points) + 1, move_count), np.int32)
        for column, column_ranks in enumerate(points.T):
            ring = np.concatenate([[0], 1 + np.argsort(column_ranks, kind="stable")])
            links[ring, 2 * column] = np.roll(ring, -1) * move_count
            links[ring, 2 * column + 1] = np.roll(ring, 1) * move_count
        return cls(
            links=links.ravel(),
            ranks=np.concatenate([np.full(move_count, -1), np.repeat(points, 2)], dtype=np.int32),
            weights=np.repeat(np.concatenate([[0], weights], dtype=np.int32), move_count),
            dropped=np.empty(len(points), np.int32),
            first_unlinked_moves=np.empty(len(points), np.int32),
            move_count=move_count,
        )


@native
def to_unsigned(index: int) -> np.uint64:
    """Return `index` as an unsigned integer, which avoids Numba's negative-index check."""
    return np.uint64(index)


@native
def get_bound(lists: LinkedRanks, move: int) -> int:
    return int(lists.ranks[to_unsigned(lists.links[to_unsigned(move)] + move)])


@native
def drop_bound(lists: LinkedRanks, move: int, support: int, min_support: int) -> int:
    """Unlink the points on the bound of `move`, and return the remaining support.

    Stop as soon as it is below `min_support`.
    """
    links, ranks, weights, dropped = lists.links, lists.ranks, lists.weights, lists.dropped
    dropped_count = lists.dropped_count
    move_count = lists.move_count
    point = int(links[to_unsigned(move)])
    rank, first_unlinked_moves = ranks[to_unsigned(point + move)], lists.first_unlinked_moves
    while True:
        support -= weights[to_unsigned(point)]
        if support < min_support:
            break
        lower_move = first_unlinked_moves[to_unsigned(dropped_count)] = move & ~1
        while lower_move < move_count:
            successor = links[to_unsigned(point + lower_move)]
            predecessor = links[to_unsigned(point + lower_move + 1)]
            links[to_unsigned(predecessor + lower_move)] = successor
            links[to_unsigned(successor + lower_move + 1)] = predecessor
            lower_move += 2
        dropped[to_unsigned(dropped_count)] = point
        dropped_count, point = dropped_count + 1, int(links[to_unsigned(point + move)])
        if ranks[to_unsigned(point + move)] != rank:
            break
    lists.dropped_count = dropped_count
    return int(support)


@native
def restore_points(lists: LinkedRanks, dropped_count: int) -> None:
    """Relink dropped points until only `dropped_count` of them remain."""
    links = lists.links
    dropped = lists.dropped
    move_count = lists.move_count
    remaining_count = lists.dropped_count
    while remaining_count > dropped_count:
        remaining_count -= 1
        point = dropped[to_unsigned(remaining_count)]
        lower_move = lists.first_unlinked_moves[to_unsigned(remaining_count)]
        while lower_move < move_count:
            successor = links[to_unsigned(point + lower_move)]
            predecessor = links[to_unsigned(point + lower_move + 1)]
            links[to_unsigned(predecessor + lower_move)] = links[
                to_unsigned(successor + lower_move + 1)
            ] = point
            lower_move += 2
    lists.dropped_count = dropped_count
