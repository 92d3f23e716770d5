"""A polygon's words, its rows, and the hull of marked points.

The words are the vertex count, then the ring. The single word 0 denotes the hull of all points,
and the empty polygon has the single vertex NO_POINT.
"""

import numpy as np

from patmine import Struct, native
from patmine.jit import Bitset, Cover, Int32Array, get_bit_mask, pack_bits
from patmine_polygons.plane import NO_POINT, Plane, compute_hull, compute_orientation


class HullBuilder(Struct):
    plane: Plane
    full_hull: Int32Array  # [points + 1] the words of the hull of all points
    marked: Bitset  # of points; empty between calls of `write_hull`
    chains: Int32Array  # [2 * points] scratch

    @classmethod
    def create(cls, plane: Plane) -> "HullBuilder":
        point_count = len(plane.x)
        hull_builder = cls(
            plane=plane,
            full_hull=np.zeros(point_count + 1, np.int32),
            marked=pack_bits(np.ones(point_count, bool)),
            chains=np.empty(2 * point_count, np.int32),
        )
        hull_builder.write_hull(hull_builder.full_hull)
        return hull_builder

    @native
    def write_hull(self, out: Int32Array) -> None:
        """Write the words of the marked points' hull, and unmark them."""
        out[0] = compute_hull(self.plane, self.marked, self.chains, out[1:])


@native
def get_ring(hull_builder: HullBuilder, words: Int32Array) -> Int32Array:
    polygon_words = words if words[0] else hull_builder.full_hull
    return polygon_words[1 : 1 + polygon_words[0] * (polygon_words[1] != NO_POINT)]


@native
def mark_point(hull_builder: HullBuilder, point: int) -> None:
    hull_builder.marked[point >> 6] |= get_bit_mask(point)


@native
def write_cover(hull_builder: HullBuilder, words: Int32Array, out: Cover) -> None:
    """Write the cover of `words` to `out`, in one sweep between a lower and an upper edge."""
    plane, ring = hull_builder.plane, get_ring(hull_builder, words)
    rows, row_offsets = plane.rows, plane.row_offsets
    out[:] = 0
    if not len(ring):
        return
    size, lower, upper = len(ring), 0, 0  # `upper` counts back from the ring's start
    for point in range(ring[0], ring.max() + 1):
        lower += size > 1 and point > ring[lower + 1]
        upper -= point > ring[upper - 1]
        is_inside = size == 1 or (
            (compute_orientation(plane, ring[lower], ring[lower + 1], point) >= 0)
            & (compute_orientation(plane, ring[upper - 1], ring[upper], point) >= 0)
        )
        for index in range(row_offsets[point], row_offsets[point + 1]):
            out[rows[index] >> 6] |= get_bit_mask(rows[index]) * np.uint64(is_inside)
