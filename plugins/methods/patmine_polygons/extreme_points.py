"""ExtremePointsEnum (Belfodil, Kuznetsov, Robardet and Kaytoue, IJCAI 2017): simple shapes first.

A child has one more vertex, taken from the points that see exactly one edge. Vertices are added
from left to right, so only the two edges at the last vertex have candidates. One pass over an
edge's candidates counts those inside the new triangle, and assigns the rest to its two new edges.
"""

from collections.abc import Callable

import numpy as np

from patmine import Branching, native
from patmine.jit import Int32Array, Int32Matrix
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED, NO_MORE_CHILDREN
from patmine.runtime import MemoryGuard
from patmine_polygons.limits import (
    ABOVE_MAX_AREA,
    ABOVE_MAX_PERIMETER,
    TOLERANCE_FACTOR,
    ShapeLimits,
)
from patmine_polygons.plane import NO_POINT, Plane, compute_distance, compute_orientation
from patmine_polygons.space import PolygonSpace

# The columns of an edge. The node at depth d has edges 2d, into its last vertex, and 2d + 1.
_START, _END, _SIZE, _CURSOR, _SUPPORT = range(5)
_INITIAL_EDGE_CAPACITY = 8


class ExtremePointsTree(Branching):
    plane: Plane
    limits: ShapeLimits
    find_violations: Callable[[Int32Array], int]
    min_support: int
    is_bottom_pending: bool
    next_point: int
    is_within_limits: bool  # of the current node
    edges: Int32Matrix  # [edges, 5]
    # [edges, points] the points that see only this edge, in increasing order
    candidates: Int32Matrix
    rings: Int32Matrix  # [depths, points] the polygon at each depth
    last_positions: Int32Array  # [depths] the index of the last added vertex in the ring

    @classmethod
    def create(cls, space: PolygonSpace) -> "ExtremePointsTree":
        point_count, min_support = len(space.plane.x), space.task.min_support
        return cls(
            plane=space.plane,
            limits=space.limits,
            find_violations=space.find_violations,
            min_support=min_support,
            is_bottom_pending=min_support == 0,
            edges=np.zeros((_INITIAL_EDGE_CAPACITY, _SUPPORT + 1), np.int32),
            candidates=np.empty((_INITIAL_EDGE_CAPACITY, point_count), np.int32),
            rings=np.empty((_INITIAL_EDGE_CAPACITY // 2, point_count), np.int32),
            last_positions=np.zeros(_INITIAL_EDGE_CAPACITY // 2, np.int32),
        )

    @property
    def has_independent_subtrees(self) -> bool:
        return True

    @native
    def descend(self, depth: int) -> int:
        if not depth:
            return _visit_next_root(self)
        edges, limits = self.edges, self.limits
        edge = 2 * depth + (edges[2 * depth, _CURSOR] == edges[2 * depth, _SIZE])
        if edges[edge, _CURSOR] == edges[edge, _SIZE] or depth == limits.max_vertices:
            return NO_MORE_CHILDREN
        if depth + 1 == len(self.rings):
            return BUFFER_FULL
        index = edges[edge, _CURSOR]
        edges[edge, _CURSOR] += 1
        ring, child = self.rings[depth], self.rings[depth + 1][: depth + 1]
        insert_position = self.last_positions[depth] + (edge & 1)
        for position in range(depth):
            child[np.uint64(position + (position >= insert_position))] = ring[position]
        child[insert_position], self.last_positions[depth + 1] = (
            self.candidates[edge, index],
            insert_position,
        )
        if limits.has_area_limit or limits.has_perimeter_limit:
            violations = self.find_violations(child)
            # Both grow with each added vertex.
            if violations & (ABOVE_MAX_AREA | ABOVE_MAX_PERIMETER):
                return CHILD_REJECTED
            self.is_within_limits = not violations
        else:
            self.is_within_limits = depth + 1 >= limits.min_vertices
        return _split_edge(self, edge, index, 2 * depth + 2)

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        ring = self.rings[depth]
        words[0] = depth
        for position in range(depth):
            words[position + 1] = ring[position]
        return self.is_within_limits

    def grow(self, memory: MemoryGuard) -> None:
        depth_capacity = 2 * len(self.rings)
        self.edges = memory.grow(self.edges, 2 * depth_capacity)
        self.candidates = memory.grow(self.candidates, 2 * depth_capacity)
        self.rings = memory.grow(self.rings, depth_capacity)
        self.last_positions = memory.grow(self.last_positions, depth_capacity)


@native
def _visit_next_root(tree: ExtremePointsTree) -> int:
    """Visit the next one-point polygon. Its edge is a self-loop that every later point sees."""
    plane, point, edge, ring = tree.plane, tree.next_point, tree.edges[3], tree.rings[1]
    if tree.is_bottom_pending:
        tree.is_bottom_pending, tree.is_within_limits, ring[0] = (
            False,
            not tree.find_violations(ring[:0]),
            NO_POINT,
        )
        return 0
    if point == len(plane.x) or len(plane.rows) - plane.row_offsets[point] < tree.min_support:
        return NO_MORE_CHILDREN
    size, candidates, max_distance = (
        0,
        tree.candidates[3],
        tree.limits.max_perimeter * TOLERANCE_FACTOR * TOLERANCE_FACTOR / 2,
    )
    for later_point in range(point + 1, len(plane.x)):
        if (
            not plane.is_geographic
            and plane.x[later_point] - plane.x[point] > max_distance * plane.unit
        ):
            break
        candidates[size] = later_point
        # On the sphere, a point beyond `max_distance` may lie between two points within it.
        size += plane.is_geographic or compute_distance(plane, point, later_point) <= max_distance
    edge[_START] = edge[_END] = ring[0] = point
    edge[_SIZE], edge[_CURSOR], edge[_SUPPORT] = size, 0, plane.weights[point]
    tree.next_point, tree.is_within_limits = point + 1, not tree.find_violations(ring[:1])
    return int(edge[_SUPPORT])


@native
def _split_edge(tree: ExtremePointsTree, edge: int, index: int, child_edge: int) -> int:
    """Split `edge` at its candidate `index` into `child_edge` and the next. Return the support."""
    plane, edges, points = tree.plane, tree.edges, tree.candidates[edge]
    start, end, vertex = edges[edge, _START], edges[edge, _END], points[index]
    first_candidates, second_candidates, weights = (
        tree.candidates[child_edge],
        tree.candidates[child_edge + 1],
        plane.weights,
    )
    support = edges[edge, _SUPPORT] + weights[vertex]
    first_count = second_count = first_cursor = second_cursor = reachable_weight = 0
    for position in range(edges[edge, _SIZE]):
        point = points[position]
        if position == index:
            first_cursor, second_cursor = first_count, second_count
            continue
        first_side, second_side = (
            compute_orientation(plane, start, vertex, point),
            compute_orientation(plane, vertex, end, point),
        )
        sees_first = (first_side < 0) & (second_side > 0) & (point > start)
        sees_second = (second_side < 0) & (first_side > 0) & (point > end)
        first_candidates[np.uint64(first_count)] = second_candidates[np.uint64(second_count)] = (
            point
        )
        first_count += sees_first
        second_count += sees_second
        weight = weights[np.uint64(point)]
        support += weight * ((first_side >= 0) & (second_side >= 0) & (position < index))
        reachable_weight += weight * (sees_first | sees_second)
    if support + reachable_weight < tree.min_support:
        return CHILD_REJECTED
    left, right = edges[child_edge], edges[child_edge + 1]
    left[_START], left[_END], left[_SIZE], left[_CURSOR] = start, vertex, first_count, first_cursor
    right[_START], right[_END], right[_SIZE], right[_CURSOR] = (
        vertex,
        end,
        second_count,
        second_cursor,
    )
    left[_SUPPORT] = right[_SUPPORT] = support
    return int(support)
