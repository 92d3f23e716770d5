"""DelaunayEnum (Belfodil, Kuznetsov, Robardet and Kaytoue, IJCAI 2017): large polygons first.

A child omits one vertex of its parent, and the triangulation gives the points that replace it.
The vertices before that one are fixed in the subtree, so each polygon is reached once.
"""

from collections.abc import Callable

import numpy as np

from patmine import Branching, native
from patmine.jit import Int32Array, Int32Matrix
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED, NO_MORE_CHILDREN, copy_words
from patmine.runtime import MemoryGuard
from patmine_polygons.plane import NO_POINT, compute_orientation
from patmine_polygons.space import PolygonSpace
from patmine_polygons.triangulation import (
    MAX_CHANGES_PER_EDGE,
    Triangulation,
    remove_hull_vertex,
    undo_changes,
)

# The columns of a node. Its ring may start at any vertex.
_START, _SIZE, _CURSOR, _SUPPORT, _CHANGE_COUNT = range(5)


class DelaunayTree(Branching):
    mesh: Triangulation
    find_violations: Callable[[Int32Array], int]
    inward_pruning_mask: int
    max_vertices: int
    min_support: int
    is_bottom_pending: bool
    is_top_pending: bool
    full_hull: Int32Array  # [vertices] the hull of all points
    nodes: Int32Matrix  # [depths, 5]
    rings: Int32Array  # [capacity] the concatenated rings of the current path
    chain: Int32Array  # [width] scratch
    words: Int32Array  # [width] the pattern of the current node
    is_within_limits: bool
    depth: int  # of the node that returned BUFFER_FULL

    @classmethod
    def create(cls, space: PolygonSpace) -> "DelaunayTree":
        full_hull, min_support = space.hull_builder.full_hull, space.task.min_support
        return cls(
            mesh=Triangulation.create(space.plane),
            find_violations=space.find_violations,
            inward_pruning_mask=space.limits.inward_pruning_mask,
            max_vertices=space.limits.max_vertices,
            min_support=min_support,
            is_bottom_pending=min_support == 0,
            is_top_pending=True,
            full_hull=full_hull[1 : full_hull[0] + 1],
            nodes=np.zeros((2, _CHANGE_COUNT + 1), np.int32),
            rings=full_hull[1:].copy(),
            chain=np.empty(space.width, np.int32),
            words=np.empty(space.width, np.int32),
        )

    @property
    def has_independent_subtrees(self) -> bool:
        return True

    @native
    def descend(self, depth: int) -> int:
        mesh, node, point_count = self.mesh, self.nodes[depth], len(self.mesh.plane.x)
        if self.is_bottom_pending:
            self.is_bottom_pending, self.is_within_limits = (
                False,
                not self.find_violations(self.full_hull[:0]),
            )
            self.words[0], self.words[1] = 1, NO_POINT
            return 0
        if depth:
            position, end = node[_CURSOR], node[_START] + node[_SIZE]
            if node[_SIZE] < 2 or position == node[_SIZE] or position > self.max_vertices:
                return NO_MORE_CHILDREN
            undo_changes(mesh, node[_CHANGE_COUNT])
            if (
                depth + 1 == len(self.nodes)
                or end + point_count > len(self.rings)
                or mesh.change_count + MAX_CHANGES_PER_EDGE * point_count > len(mesh.undo_log)
            ):
                self.depth = depth
                return BUFFER_FULL
            node[_CURSOR] += 1
            ring = self.rings[node[_START] : end]
            support = node[_SUPPORT] - mesh.plane.weights[ring[position]]
            if support < self.min_support:
                return CHILD_REJECTED
            size = _write_child_ring(self, ring, position, self.rings[end:])
        elif self.is_top_pending:
            self.is_top_pending = False
            position, end, size, support = 0, 0, len(self.full_hull), len(mesh.plane.rows)
        else:
            return NO_MORE_CHILDREN
        child, ring, words = self.nodes[depth + 1], self.rings[end : end + size], self.words
        child[_START], child[_SIZE], child[_CURSOR] = end, size, position
        child[_SUPPORT], child[_CHANGE_COUNT] = support, mesh.change_count
        min_index, words[0] = 0, size
        for index in range(size):
            min_index = index if ring[index] < ring[min_index] else min_index
        for index in range(size):
            words[1 + index] = ring[min_index + index - size]
        violations = self.find_violations(words[1 : 1 + size])
        self.is_within_limits = not violations
        return CHILD_REJECTED if violations & self.inward_pruning_mask else int(support)

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        copy_words(self.words, words)
        return self.is_within_limits

    def grow(self, memory: MemoryGuard) -> None:
        mesh, node, point_count = self.mesh, self.nodes[self.depth], len(self.mesh.plane.x)
        self.rings = memory.grow(self.rings, int(node[_START] + node[_SIZE]) + point_count)
        self.nodes = memory.grow(self.nodes, self.depth + 2)
        mesh.undo_log = memory.grow(
            mesh.undo_log, mesh.change_count + MAX_CHANGES_PER_EDGE * point_count
        )


@native
def _write_child_ring(tree: DelaunayTree, ring: Int32Array, position: int, out: Int32Array) -> int:
    """Write `ring` to `out` with the vertex at `position` removed, and return the new size.

    The extreme points that the removal exposes replace that vertex.
    """
    chain, size = tree.chain, position
    exposed_count = remove_hull_vertex(tree.mesh, ring[position], chain)
    before, after = ring[position - 1], ring[position + 1 - len(ring)]
    for index in range(position):
        out[index] = ring[index]
    for index in range(exposed_count):
        point = chain[index]
        is_collinear = 0 < index < exposed_count - 1 and not compute_orientation(
            tree.mesh.plane, chain[index - 1], point, chain[index + 1]
        )
        out[size] = point
        size += not (is_collinear or point == before or point == after)  # noqa: SIM109
    for index in range(position + 1, len(ring)):
        out[size] = ring[index]
        size += 1
    return size
