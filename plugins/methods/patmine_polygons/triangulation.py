"""A Delaunay triangulation that supports removing a hull vertex, and undoing the removal.

An edge is two half-edges, `h` and `h ^ 1`. The half-edges that leave a point form a
counterclockwise circular list. Only exact orientation tests decide whether a flip is valid.
In-circle tests use floats, which can at worst leave a nearly cocircular edge unflipped.
"""

import numpy as np

from patmine import Struct, native
from patmine.jit import Int32Array, Int32Matrix
from patmine_polygons.plane import Plane, compute_cross_product, compute_orientation

# The rows of `cells`. ANY_HALF_EDGE is indexed by point, and the others by half-edge.
TARGET, NEXT, PREVIOUS, ANY_HALF_EDGE = range(4)
NO_HALF_EDGE = -1
MAX_CHANGES_PER_EDGE = 24  # bounds the undo records of one flip and one removal


class Triangulation(Struct):
    plane: Plane
    cells: Int32Matrix  # [4, 6 * points]
    undo_log: Int32Matrix  # [capacity, 3] the row, column and previous value of each change
    change_count: int
    is_recording: bool
    half_edge_count: int

    @classmethod
    def create(cls, plane: Plane) -> "Triangulation":
        point_count = len(plane.x)
        cells = np.full((ANY_HALF_EDGE + 1, 6 * point_count), NO_HALF_EDGE, np.int32)
        mesh = cls(plane=plane, cells=cells, undo_log=np.empty((0, 3), np.int32))
        _triangulate_by_sweep(mesh, np.empty((2, point_count), np.int32))
        _legalise_edges(
            mesh, np.arange(3 * point_count, dtype=np.int32), np.ones(3 * point_count, np.int32)
        )
        mesh.is_recording = True
        return mesh


@native
def _set_cell(mesh: Triangulation, row: int, column: int, value: int) -> None:
    if mesh.is_recording:
        change = mesh.undo_log[mesh.change_count]
        change[0], change[1], change[2] = row, column, mesh.cells[row, column]
        mesh.change_count += 1
    mesh.cells[row, column] = value


@native
def undo_changes(mesh: Triangulation, change_count: int) -> None:
    cells, undo_log = mesh.cells, mesh.undo_log
    for index in range(mesh.change_count - 1, change_count - 1, -1):
        cells[undo_log[index, 0], undo_log[index, 1]] = undo_log[index, 2]
    mesh.change_count = change_count


@native
def _set_adjacent(mesh: Triangulation, before: int, after: int) -> None:
    _set_cell(mesh, NEXT, before, after)
    _set_cell(mesh, PREVIOUS, after, before)


@native
def _link_half_edge(mesh: Triangulation, half_edge: int, after: int) -> None:
    _set_adjacent(mesh, half_edge, mesh.cells[NEXT, after])
    _set_adjacent(mesh, after, half_edge)


@native
def _unlink_half_edge(mesh: Triangulation, half_edge: int) -> None:
    cells = mesh.cells
    _set_adjacent(mesh, cells[PREVIOUS, half_edge], cells[NEXT, half_edge])
    _set_cell(mesh, ANY_HALF_EDGE, cells[TARGET, half_edge ^ 1], cells[NEXT, half_edge])


@native
def _add_edge(mesh: Triangulation, start: int, after: int, end: int, end_after: int) -> int:
    """Insert an edge after `after` and `end_after`. Return its half-edge from `start`."""
    cells, half_edge = mesh.cells, mesh.half_edge_count
    mesh.half_edge_count += 2
    for current, origin, previous in ((half_edge, start, after), (half_edge + 1, end, end_after)):
        cells[TARGET, current ^ 1], cells[ANY_HALF_EDGE, origin], cells[NEXT, current] = (
            origin,
            current,
            current,
        )
        _link_half_edge(mesh, current, current if previous == NO_HALF_EDGE else previous)
    return half_edge


@native
def _triangulate_by_sweep(mesh: Triangulation, chains: Int32Matrix) -> None:
    """Connect each point to the visible vertices of the lower and upper hull chains so far."""
    cells, lower, upper = mesh.cells, 0, 0
    for point in range(1, len(mesh.plane.x)):
        outside = chains[0, lower - 1] ^ 1 if lower else NO_HALF_EDGE
        first = _add_edge(mesh, point - 1, outside, point, NO_HALF_EDGE)
        for side in range(2):
            chain, size, newest = chains[side], upper if side else lower, first
            while size:
                half_edge = chain[size - 1]
                start = cells[TARGET, half_edge ^ 1]
                if (2 * side - 1) * compute_orientation(
                    mesh.plane, start, cells[TARGET, half_edge], point
                ) <= 0:
                    break
                after = half_edge if side else cells[PREVIOUS, half_edge]
                end_after = cells[PREVIOUS, newest ^ 1] if side else newest ^ 1
                newest, size = _add_edge(mesh, start, after, point, end_after), size - 1
            chain[size] = newest
            lower, upper = (lower, size + 1) if side else (size + 1, upper)


@native
def _get_quadrilateral(mesh: Triangulation, half_edge: int) -> tuple[int, int, int, int]:
    """Return the origin of `half_edge`, and the targets of the previous, itself and the next."""
    cells = mesh.cells
    right, left = cells[TARGET, cells[PREVIOUS, half_edge]], cells[TARGET, cells[NEXT, half_edge]]
    return cells[TARGET, half_edge ^ 1], right, cells[TARGET, half_edge], left


@native
def _can_flip(mesh: Triangulation, half_edge: int) -> bool:
    """Return True if `half_edge` is a diagonal of a strictly convex quadrilateral."""
    a, b, c, d = _get_quadrilateral(mesh, half_edge)
    for first, second, third in ((b, c, d), (a, b, c), (c, d, a), (d, a, b)):
        if compute_orientation(mesh.plane, first, second, third) <= 0:
            return False
    return True


@native
def _compute_incircle(mesh: Triangulation, half_edge: int) -> tuple[float, float]:
    """Return the in-circle determinant of the origin in the ear at the target, and its error."""
    origin, b, c, d = _get_quadrilateral(mesh, half_edge)
    x, y, total, error = mesh.plane.x, mesh.plane.y, 0.0, 0.0
    for lifted, first, second in ((b, c, d), (c, d, b), (d, b, c)):
        squared_distance = (x[lifted] - x[origin]) ** 2 + (y[lifted] - y[origin]) ** 2
        total += squared_distance * compute_cross_product(mesh.plane, origin, first, second)
        error += squared_distance * mesh.plane.error_bound
    return total, error


@native
def _flip_edge(mesh: Triangulation, half_edge: int) -> None:
    cells = mesh.cells
    right, left = cells[PREVIOUS, half_edge], cells[NEXT, half_edge]
    for current in (half_edge, half_edge ^ 1):
        _unlink_half_edge(mesh, current)
    _set_cell(mesh, TARGET, half_edge, cells[TARGET, left])
    _set_cell(mesh, TARGET, half_edge ^ 1, cells[TARGET, right])
    _link_half_edge(mesh, half_edge, cells[PREVIOUS, right ^ 1])
    _link_half_edge(mesh, half_edge ^ 1, left ^ 1)


@native
def _legalise_edges(mesh: Triangulation, stack: Int32Array, is_queued: Int32Array) -> None:
    """Apply Lawson's flips until every edge is Delaunay."""
    cells, size = mesh.cells, mesh.half_edge_count // 2
    while size:
        size -= 1
        half_edge, is_queued[stack[size]] = 2 * stack[size], False
        depth, error = _compute_incircle(mesh, half_edge)
        if depth < -error and _can_flip(mesh, half_edge):
            _flip_edge(mesh, half_edge)
            for side in range(4):
                edge = cells[NEXT + side // 2, half_edge ^ (side & 1)] >> 1
                if not is_queued[edge]:
                    stack[size], is_queued[edge] = edge, True
                    size += 1


@native
def remove_hull_vertex(mesh: Triangulation, vertex: int, chain: Int32Array) -> int:
    """Remove `vertex`, write the exposed points to `chain` in hull order, and return their count.

    Devillers's deletion (1999): of the ears around the vertex, the one whose circumcircle contains
    it least deeply is Delaunay. Ears are cut, each by one flip, until the chain is convex.
    """
    plane, cells = mesh.plane, mesh.cells
    last = cells[ANY_HALF_EDGE, vertex]
    while (
        compute_orientation(plane, vertex, cells[TARGET, last], cells[TARGET, cells[NEXT, last]])
        > 0
    ):
        last = cells[NEXT, last]
    first = cells[NEXT, last]
    while first != last:
        half_edge, best, min_depth = cells[NEXT, first], NO_HALF_EDGE, np.inf
        while half_edge != last:
            _, b, c, d = _get_quadrilateral(mesh, half_edge)
            if compute_orientation(plane, b, c, d) > 0:
                depth = _compute_incircle(mesh, half_edge)[0] / abs(
                    compute_cross_product(plane, b, c, d)
                )
                if best == NO_HALF_EDGE or depth < min_depth:
                    best, min_depth = half_edge, depth
            half_edge = cells[NEXT, half_edge]
        if best == NO_HALF_EDGE:
            break
        _flip_edge(mesh, best)
    size, half_edge = 0, last
    while not size or half_edge != last:
        chain[size] = cells[TARGET, half_edge]
        _unlink_half_edge(mesh, half_edge ^ 1)
        size, half_edge = size + 1, cells[PREVIOUS, half_edge]
    return size
