"""MinIntChange (Kaytoue, Kuznetsov and Napoli, IJCAI 2011), on dancing links.

Move `2 * column` drops the rows on a box's lower bound in that column, and the next move those on
its upper bound. A child repeats its parent's move or makes a later one.

Each column links the box's rows in the order of their ranks, so the ends of the lists are the
closure, and a step costs the same however long the table is. The bounds of the columns before a
move must stay where they are, so for those a count of the rows on each bound is enough.

Most boxes differ from their parent in the last column only. They are windows on that column's
list, so they are generated as consecutive leaves, with nothing to unlink.
"""

import numpy as np

from patmine import Branching, Task, native
from patmine.jit import BoolArray, Int32Array, Int32Matrix, Int64Array, Int64Matrix
from patmine.patterns import NO_MORE_CHILDREN, PatternFamily, copy_words
from patmine_intervals.linked_ranks import (
    LinkedRanks,
    drop_bound,
    get_bound,
    restore_points,
    to_unsigned,
)

NO_ROW = 1
"""The first word of the box that covers no row."""

# The columns of `nodes`. The rows that a node dropped end at DROPPED; those from its parent's
# DROPPED to WITNESSED lie just outside its bound. PREVIOUS_MOVE_DEPTH is the depth of the last
# node created by an earlier move.
_NEXT, _SUPPORT, _DROPPED, _COUNTED, _MOVE, _WITNESSED, _PREVIOUS_MOVE_DEPTH = range(7)
# A column's bound counts share one word: the points on its upper and on its lower bound,
# each minus one. A bound that loses its last point sets a sign bit.
_HALF_WORD_BITS = 32
_SIGN_BITS = -(1 << 63) | 1 << 31


@native
def count_bounded_columns(words: Int32Array, max_ranks: Int32Array) -> int:
    column_count = 0
    for column in range(words[0] // 2):
        column_count += words[1 + 2 * column] > 0 or words[2 + 2 * column] < max_ranks[column]
    return column_count


class BoxTree(Branching):
    lists: LinkedRanks
    max_ranks: Int32Array  # [column]
    has_missing: BoolArray  # [column]
    any_missing: bool
    lists_closed: bool  # If False, the tree lists generators.
    min_support: int
    max_length: int
    top_pending: bool
    bottom_pending: bool
    nodes: Int64Matrix  # [depth, field]
    boxes: Int32Matrix  # [depth, width]
    window_depth: int  # The depth of the node whose windows are being listed, or 0.
    window_low: int  # The points at the two ends of the last window.
    window_high: int
    window_support: int
    bound_counts: Int64Matrix  # [depth, column]: valid for the columns before the move _COUNTED

    @classmethod
    def from_ranks(
        cls,
        ranks: Int32Matrix,
        max_ranks: Int32Array,
        has_missing: BoolArray,
        task: Task,
        family: PatternFamily,
    ) -> "BoxTree":
        lists = LinkedRanks.from_ranks(ranks)
        depth_count = len(lists.dropped) + 2  # Each step drops a point.
        nodes = np.zeros((depth_count, _PREVIOUS_MOVE_DEPTH + 1), np.int64)
        boxes = np.zeros((depth_count, 1 + lists.move_count), np.int32)
        nodes[1, _SUPPORT], boxes[1, 0], boxes[1, 2::2] = task.rows, lists.move_count, max_ranks
        return cls(
            lists=lists,
            max_ranks=max_ranks,
            has_missing=has_missing,
            any_missing=has_missing.any(),
            lists_closed=family == "closed",
            min_support=max(task.min_support, 1),
            max_length=task.max_length or len(ranks),
            top_pending=True,
            bottom_pending=family == "closed" and task.min_support == 0,
            nodes=nodes,
            boxes=boxes,
            bound_counts=np.empty((depth_count, len(ranks)), np.int64),
        )

    @property
    def has_independent_subtrees(self) -> bool:
        return True

    @native
    def descend(self, depth: int) -> int:
        if self.window_depth:
            if depth > self.window_depth:
                return NO_MORE_CHILDREN
            support = _advance_window(self, depth) if depth == self.window_depth else 0
            if support:
                return support
            self.window_depth = 0
        lists = self.lists
        node = self.nodes[to_unsigned(depth)]
        box = self.boxes[to_unsigned(depth)]
        child, child_box = self.nodes[to_unsigned(depth + 1)], self.boxes[to_unsigned(depth + 1)]
        if depth == 0:
            if self.top_pending:
                self.top_pending = False
                return int(child[_SUPPORT])
            if self.bottom_pending:
                self.bottom_pending, child[_NEXT], child_box[0] = False, lists.move_count, NO_ROW
                return 0
            return NO_MORE_CHILDREN
        for move in range(node[_NEXT], lists.move_count * (node[_SUPPORT] > self.min_support)):
            if box[to_unsigned(move | 1)] == box[to_unsigned(1 + (move | 1))]:
                continue
            restore_points(lists, node[_DROPPED])
            support = (
                _build_closed_child(self, depth, move)
                if self.lists_closed
                else _build_generator_child(self, depth, move)
            )
            has_no_length_limit = self.max_length >= len(self.max_ranks)
            child_box[0] = lists.move_count
            if support and (
                has_no_length_limit
                or count_bounded_columns(child_box, self.max_ranks) <= self.max_length
            ):
                node[_NEXT] = lists.move_count if self.window_depth else move + 1
                child[_NEXT], child[_SUPPORT], child[_DROPPED] = move, support, lists.dropped_count
                return support
            if self.lists_closed and move == lists.move_count - 2:  # Windows cover both last moves.
                self.window_depth = 0
                break
        return NO_MORE_CHILDREN

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        box = self.boxes[to_unsigned(depth)]
        words[0] = box[0]
        _copy_bounds(box, words, len(box) - 1)
        return True


@native
def _build_closed_child(tree: BoxTree, depth: int, move: int) -> int:
    """Write the closed child for `move`, and return its support.

    Return 0 if the child is infrequent or another branch generates it.
    """
    lists = tree.lists
    box = tree.boxes[to_unsigned(depth)]
    child_box = tree.boxes[to_unsigned(depth + 1)]
    links, ranks, any_missing = lists.links, lists.ranks, tree.any_missing
    if any_missing and move & 1 and tree.has_missing[move >> 1] and box[move] == 0:
        return 0  # The column is unbounded: only its lower move drops the missing values.
    node = tree.nodes[to_unsigned(depth)]
    bound_counts = tree.bound_counts[to_unsigned(depth)]
    child_counts = tree.bound_counts[to_unsigned(depth + 1)]
    lower_move, move_count = move & ~1, lists.move_count
    while node[_COUNTED] < lower_move:
        lower = _count_bound_points(tree, box, node[_COUNTED])
        upper = _count_bound_points(tree, box, node[_COUNTED] + 1)
        bound_counts[to_unsigned(node[_COUNTED] >> 1)] = upper - 1 << _HALF_WORD_BITS | lower - 1
        node[_COUNTED] += 2
    if lower_move == move_count - 2:
        _copy_bounds(box, child_box, move_count)
        tree.window_low = links[to_unsigned(lower_move)]
        tree.window_high = 0
        tree.window_depth = depth
        return _advance_window(tree, depth)
    support, _ = _subtract_rank(
        tree, depth, move, links[to_unsigned(move)], node[_SUPPORT], bound_counts, child_counts
    )
    if not support:
        return 0
    drop_bound(lists, move, node[_SUPPORT], tree.min_support)
    _copy_bounds(box, child_box, lower_move)
    tree.nodes[to_unsigned(depth + 1), _COUNTED] = lower_move
    while lower_move < move_count:
        low = ranks[to_unsigned(links[to_unsigned(lower_move)] + lower_move)]
        high = ranks[to_unsigned(links[to_unsigned(lower_move + 1)] + lower_move)]
        if any_missing and low == 0 and tree.has_missing[lower_move >> 1]:
            high = tree.max_ranks[lower_move >> 1]
        child_box[to_unsigned(lower_move + 1)], child_box[to_unsigned(lower_move + 2)] = low, high
        lower_move += 2
    return int(support)


@native
def _advance_window(tree: BoxTree, depth: int) -> int:
    """Lower the window's upper end or, if that fails, raise its lower end and reset the upper.

    The support and bound counts of the node at `depth` track the lower end. Return the window's
    support, or 0 if none is left.
    """
    lists = tree.lists
    node = tree.nodes[to_unsigned(depth)]
    child_box = tree.boxes[to_unsigned(depth + 1)]
    bound_counts = tree.bound_counts[to_unsigned(depth)]
    child_counts = tree.bound_counts[to_unsigned(depth + 1)]
    last_move = lists.move_count - 1
    top_point = lists.links[to_unsigned(lists.move_count - 1)]
    support = 0
    if tree.window_high:
        support, high = _subtract_rank(
            tree,
            depth,
            last_move,
            tree.window_high,
            tree.window_support,
            child_counts,
            child_counts,
        )
    elif child_box[to_unsigned(last_move)] or not tree.has_missing[to_unsigned(last_move >> 1)]:
        support, high = _subtract_rank(
            tree, depth, last_move, top_point, node[_SUPPORT], bound_counts, child_counts
        )
    if not support:
        support, low = _subtract_rank(
            tree, depth, last_move - 1, tree.window_low, node[_SUPPORT], bound_counts, bound_counts
        )
        node[_SUPPORT], tree.window_low, high = support, low, 0
        child_box[to_unsigned(last_move)] = lists.ranks[to_unsigned(low + last_move)]
    tree.window_high, tree.window_support = high, support
    child_box[to_unsigned(last_move + 1)] = lists.ranks[
        to_unsigned((high or top_point) + last_move)
    ]
    return support


@native
def _subtract_rank(
    tree: BoxTree,
    depth: int,
    move: int,
    point: int,
    support: int,
    bound_counts: Int64Array,
    child_counts: Int64Array,
) -> tuple[int, int]:
    """Subtract the points with the rank of `point` from `support` and `bound_counts`.

    The new counts go to `child_counts`. Return the support and the next point. The support is 0 if
    it is below the minimum or an earlier bound has lost its last point.
    """
    lists, box = tree.lists, tree.boxes[to_unsigned(depth)]
    ranks, bound = lists.ranks, lists.ranks[to_unsigned(point + move)]
    while True:
        support -= lists.weights[to_unsigned(point)]
        signs, lower_move = support - tree.min_support >> 63, 0
        while lower_move < move - 1:
            rank = ranks[to_unsigned(point + lower_move)]
            counts = bound_counts[to_unsigned(lower_move >> 1)]
            counts -= (rank == box[to_unsigned(lower_move + 2)]) << _HALF_WORD_BITS | (
                rank == box[to_unsigned(lower_move + 1)]
            )
            child_counts[to_unsigned(lower_move >> 1)] = counts
            signs, lower_move = signs | counts, lower_move + 2
        if signs & _SIGN_BITS:
            return 0, point
        bound_counts, point = child_counts, int(lists.links[to_unsigned(point + move)])
        if ranks[to_unsigned(point + move)] != bound:
            return support, point


@native
def _copy_bounds(box: Int32Array, child_box: Int32Array, bound_count: int) -> None:
    """Copy `bound_count` bounds in pairs, which avoids a vector loop's setup for a few words."""
    while bound_count:
        child_box[to_unsigned(bound_count)] = box[to_unsigned(bound_count)]
        child_box[to_unsigned(bound_count - 1)] = box[to_unsigned(bound_count - 1)]
        bound_count -= 2


@native
def _count_bound_points(tree: BoxTree, box: Int32Array, move: int) -> int:
    lists = tree.lists
    if move & 1 and tree.has_missing[move >> 1] and box[move] == 0:
        return len(lists.dropped)  # An unbounded column has no upper bound to preserve.
    count, point = 0, lists.links[to_unsigned(move)]
    while lists.ranks[to_unsigned(point + move)] == box[to_unsigned(1 + move)]:
        count, point = count + 1, lists.links[to_unsigned(point + move)]
    return count


@native
def _build_generator_child(tree: BoxTree, depth: int, move: int) -> int:
    """Write the child whose bound just excludes the rows that `move` drops.

    Return its support, or 0 if it is infrequent or not a generator.
    """
    lists, node, child = tree.lists, tree.nodes[depth], tree.nodes[depth + 1]
    box, child_box, rank = tree.boxes[depth], tree.boxes[depth + 1], get_bound(lists, move)
    # An upper bound drops the missing values by itself, so it starts from the unbounded column.
    excludes_missing = move & 1 and tree.has_missing[move >> 1] and node[_MOVE] < move
    if excludes_missing and box[move] == 1:
        return 0
    support = drop_bound(lists, move, node[_SUPPORT], tree.min_support)
    copy_words(box, child_box)
    child_box[1 + move] = rank - 1 if move & 1 else rank + 1
    child[_MOVE], child[_WITNESSED] = move, lists.dropped_count
    child[_PREVIOUS_MOVE_DEPTH] = node[_PREVIOUS_MOVE_DEPTH] if node[_MOVE] == move else depth
    if excludes_missing and box[move] == 0:
        child_box[move] = 1
        if get_bound(lists, move - 1) == 0:
            support = drop_bound(lists, move - 1, support, tree.min_support)
    is_kept = support >= tree.min_support and _is_generator(lists, tree.nodes, child_box, depth + 1)
    return support if is_kept else 0


@native
def _is_generator(lists: LinkedRanks, nodes: Int64Matrix, box: Int32Array, depth: int) -> bool:
    """Return True if each earlier bound of `box` has a witness: a row that only it excludes."""
    depth = nodes[depth, _PREVIOUS_MOVE_DEPTH]
    while depth > 1:
        has_witness = False
        for point in lists.dropped[nodes[depth - 1, _DROPPED] : nodes[depth, _WITNESSED]]:
            has_witness = True
            for lower_move in range((nodes[depth, _MOVE] | 1) + 1, lists.move_count, 2):
                has_witness &= (
                    box[1 + lower_move] <= lists.ranks[point + lower_move] <= box[2 + lower_move]
                )
            if has_witness:
                break
        if not has_witness:
            return False
        depth = nodes[depth, _PREVIOUS_MOVE_DEPTH]
    return True
