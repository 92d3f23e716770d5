"""Limits on a polygon's shape, and which of them a search may prune by."""

from patmine import Struct, native
from patmine.jit import Int32Array
from patmine_polygons.plane import Plane, compute_area, compute_perimeter

(
    BELOW_MIN_VERTICES,
    ABOVE_MAX_VERTICES,
    BELOW_MIN_AREA,
    ABOVE_MAX_AREA,
    BELOW_MIN_PERIMETER,
    ABOVE_MAX_PERIMETER,
) = (1 << bit for bit in range(6))
# A sum of square roots that equals its limit may be rounded in either direction.
TOLERANCE_FACTOR = 1 + 1e-12


class ShapeLimits(Struct):
    plane: Plane
    min_vertices: int
    max_vertices: int
    min_area: float
    max_area: float
    min_perimeter: float
    max_perimeter: float
    has_area_limit: bool
    has_perimeter_limit: bool

    @property
    def outward_pruning_mask(self) -> int:
        """Return the violation bits that every polygon containing a violating one also has."""
        # A hull in degrees is not convex on the sphere, so an enclosing one may be shorter.
        return ABOVE_MAX_AREA if self.plane.is_geographic else ABOVE_MAX_AREA | ABOVE_MAX_PERIMETER

    @property
    def inward_pruning_mask(self) -> int:
        """Return the violation bits that every polygon inside a violating one also has."""
        return BELOW_MIN_AREA if self.plane.is_geographic else BELOW_MIN_AREA | BELOW_MIN_PERIMETER

    @native
    def find_violations(self, ring: Int32Array) -> int:
        """Return a mask with one bit for each limit that `ring` violates."""
        violations = BELOW_MIN_VERTICES * (len(ring) < self.min_vertices)
        violations |= ABOVE_MAX_VERTICES * (len(ring) > self.max_vertices)
        if self.has_area_limit:
            area = compute_area(self.plane, ring)
            violations |= BELOW_MIN_AREA * (
                area * TOLERANCE_FACTOR < self.min_area
            ) | ABOVE_MAX_AREA * (area > self.max_area * TOLERANCE_FACTOR)
        if self.has_perimeter_limit:
            perimeter = compute_perimeter(self.plane, ring)
            violations |= BELOW_MIN_PERIMETER * (perimeter * TOLERANCE_FACTOR < self.min_perimeter)
            violations |= ABOVE_MAX_PERIMETER * (perimeter > self.max_perimeter * TOLERANCE_FACTOR)
        return violations
