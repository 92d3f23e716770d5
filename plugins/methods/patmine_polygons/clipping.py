"""Refinements of a polygon for ranking searches: vertex removal, and clipping by a line."""

from collections.abc import Callable

import numpy as np

from patmine import Candidate, Random, Struct, native
from patmine.jit import Int32Array, count_bits, random_below, trailing_zeros
from patmine_polygons.hull_builder import HullBuilder, get_ring, mark_point, write_cover
from patmine_polygons.limits import ABOVE_MAX_AREA, ABOVE_MAX_PERIMETER, ShapeLimits
from patmine_polygons.plane import NO_POINT, compute_cross_product

_FRACTION_RESOLUTION = 1 << 30


class Clipper(Struct):
    hull_builder: HullBuilder
    write_hull: Callable[[Int32Array], None]
    find_violations: Callable[[Int32Array], int]
    inward_pruning_mask: int
    max_vertices: int

    @classmethod
    def create(cls, hull_builder: HullBuilder, limits: ShapeLimits) -> "Clipper":
        return cls(
            hull_builder=hull_builder,
            write_hull=hull_builder.write_hull,
            find_violations=limits.find_violations,
            inward_pruning_mask=limits.inward_pruning_mask,
            max_vertices=limits.max_vertices,
        )


@native
def shrink_polygon(clipper: Clipper, candidate: Candidate, jump: int, random: Random) -> bool:
    """Remove 1 to `jump` random vertices, or cut if `jump` is at least the support."""
    hull_builder = clipper.hull_builder
    if jump >= count_bits(candidate.cover) and len(get_ring(hull_builder, candidate.words)) > 2:
        return cut_polygon(clipper, candidate, random)
    for _ in range(1 + random_below(random, jump)):
        size = len(get_ring(hull_builder, candidate.words))
        if size == 1 or not remove_vertex(clipper, candidate, random_below(random, size)):
            return False
    return True


@native
def remove_vertex(clipper: Clipper, candidate: Candidate, position: int) -> bool:
    """Remove the vertex at `position`. Return False if the limits prune the result."""
    ring = get_ring(clipper.hull_builder, candidate.words)
    _clip_polygon(clipper, candidate, position - 1, 1, ring[position], (0.0, 0.0, 0.0, 0.0))
    return (
        not clipper.find_violations(get_ring(clipper.hull_builder, candidate.words))
        & clipper.inward_pruning_mask
    )


@native
def cut_polygon(clipper: Clipper, candidate: Candidate, random: Random) -> bool:
    """Cut between two random boundary points until the maximum area and perimeter hold."""
    hull_builder = clipper.hull_builder
    x, y = hull_builder.plane.x, hull_builder.plane.y
    ring, violations = get_ring(hull_builder, candidate.words), ABOVE_MAX_AREA
    while violations & (ABOVE_MAX_AREA | ABOVE_MAX_PERIMETER):
        if len(ring) < 3:
            return False
        before = random_below(random, len(ring))
        removed_count = 1 + random_below(random, 1 + random_below(random, len(ring) - 1))
        a, b = ring[before], ring[(before + 1) % len(ring)]
        d, c = (
            ring[(before + removed_count + 1) % len(ring)],
            ring[(before + removed_count) % len(ring)],
        )
        start_fraction, end_fraction = _sample_fraction(random), _sample_fraction(random)
        start_x, start_y = (
            x[b] + start_fraction * (x[a] - x[b]),
            y[b] + start_fraction * (y[a] - y[b]),
        )
        end_x, end_y = x[c] + end_fraction * (x[d] - x[c]), y[c] + end_fraction * (y[d] - y[c])
        line = (start_x, start_y, end_x - start_x, end_y - start_y)
        if not _clip_polygon(clipper, candidate, before, removed_count, NO_POINT, line):
            return False
        ring = get_ring(hull_builder, candidate.words)
        violations = clipper.find_violations(ring)
    if len(ring) > clipper.max_vertices:
        _reduce_vertex_count(clipper, candidate)
        violations = clipper.find_violations(get_ring(hull_builder, candidate.words))
    return not violations & clipper.inward_pruning_mask


@native
def _sample_fraction(random: Random) -> float:
    return (0.5 + random_below(random, _FRACTION_RESOLUTION)) / _FRACTION_RESOLUTION


@native
def _clip_polygon(
    clipper: Clipper,
    candidate: Candidate,
    before: int,
    removed_count: int,
    vertex: int,
    line: tuple[float, float, float, float],
) -> bool:
    """Remove the rows at `vertex` and those right of `line`, given as a point and a direction.

    This must remove exactly the `removed_count` vertices after index `before`, so that new vertices
    lie outside the chord that skips them. Return False if rounding makes the side of a row
    ambiguous.
    """
    hull_builder, cover = clipper.hull_builder, candidate.cover
    plane, ring = hull_builder.plane, get_ring(hull_builder, candidate.words)
    x, y, point_by_row, marked = plane.x, plane.y, plane.point_by_row, hull_builder.marked
    first, last = ring[before], ring[(before + removed_count + 1) % len(ring)]
    start_x, start_y, delta_x, delta_y = line
    error_bound, is_ambiguous = plane.error_bound, False
    for word in range(len(cover)):
        bits = kept_bits = cover[word]
        while bits:
            bit = np.uint64(trailing_zeros(bits))
            bits &= bits - np.uint64(1)
            point = np.uint64(point_by_row[np.uint64(64 * word) + bit])
            side = delta_x * (y[point] - start_y) - delta_y * (x[point] - start_x)
            is_dropped = (side < 0) | (np.int64(point) == vertex)
            is_ambiguous |= abs(side) <= error_bound
            kept_bits ^= np.uint64(is_dropped) << bit
            is_outside_chord = (
                compute_cross_product(plane, first, last, int(point)) <= error_bound
            ) & (not is_dropped)
            marked[point >> np.uint64(6)] |= np.uint64(is_outside_chord) << (point & np.uint64(63))
        cover[word] = kept_bits
    for position in range(before + removed_count + 1, before + len(ring) + 1):
        mark_point(hull_builder, ring[position % len(ring)])
    clipper.write_hull(candidate.words)
    return not is_ambiguous


@native
def _reduce_vertex_count(clipper: Clipper, candidate: Candidate) -> None:
    """Remove the corners of smallest area until at most `max_vertices` remain."""
    hull_builder = clipper.hull_builder
    ring = get_ring(hull_builder, candidate.words)
    while len(ring) > clipper.max_vertices:
        best_position, min_area = 0, np.inf
        for position in range(len(ring)):
            after = ring[(position + 1) % len(ring)]
            corner_area = compute_cross_product(
                hull_builder.plane, ring[position - 1], ring[position], after
            )
            if corner_area < min_area:
                best_position, min_area = position, corner_area
        for position in range(best_position + 1, len(ring)):
            ring[position - 1] = ring[position]
        ring = ring[:-1]
    for vertex in ring:
        mark_point(hull_builder, vertex)
    clipper.write_hull(candidate.words)
    write_cover(hull_builder, candidate.words, candidate.cover)
