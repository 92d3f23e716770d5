"""Distinct points, indexed by x and then y, and exact predicates on them.

A polygon is a `ring`: its vertices counterclockwise, from the one with the lowest index.
"""

import functools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patmine import Column, Struct, native
from patmine.jit import Bitset, Float64Array, Int32Array, trailing_zeros

NO_POINT = -1
EARTH_RADIUS_KM = 6371.0072  # of the sphere with the area of the WGS 84 ellipsoid
_MAX_DECIMALS = 11  # the square of the unit must be exact too


class Plane(Struct):
    """`x` and `y` are integer multiples of `1 / unit` if `is_exact`, else the nearest floats."""

    x: Float64Array  # [points], as is `y`
    y: Float64Array
    unit: float
    is_exact: bool
    error_bound: float  # exceeds the rounding error of any cross product
    exact_orientation: Callable[[int, int, int], float]
    is_geographic: bool
    first_latitude: float  # where `y` is 0
    weights: Int32Array  # [points] the number of rows at the point
    point_by_row: Int32Array  # [rows] NO_POINT for a row with a missing coordinate
    rows: Int32Array  # [rows with a point] sorted by point
    row_offsets: Int32Array  # [points + 1] into `rows`
    names: list[str]
    values: list[NDArray[Any]]  # [2][points] the original coordinates

    @classmethod
    def create(cls, x_column: Column, y_column: Column, *, is_geographic: bool) -> "Plane":
        rows = np.flatnonzero(~(x_column.missing | y_column.missing))
        rows = rows[np.lexsort((y_column.values[rows], x_column.values[rows]))]
        x, y = x_column.values[rows], y_column.values[rows]
        is_new = np.concatenate([[True], (x[1:] != x[:-1]) | (y[1:] != y[:-1])])
        point_by_row = np.full(len(x_column.missing), NO_POINT, np.int32)
        point_by_row[rows] = np.cumsum(is_new) - 1
        row_offsets = np.append(np.flatnonzero(is_new), len(rows)).astype(np.int32)
        values = [x[is_new], y[is_new]]
        floats = np.array(values, np.float64)
        grid, unit = _scale_to_integers(floats) or (None, 1.0)
        coordinates = floats if grid is None else grid
        spans, magnitudes = np.ptp(coordinates, axis=1), np.abs(coordinates).max(axis=1)
        spans += 2.0**-52 * magnitudes  # long integers may differ where their floats do not
        return cls(
            x=coordinates[0],
            y=coordinates[1],
            unit=unit,
            is_exact=grid is not None,
            error_bound=2.0**-48 * float(spans @ magnitudes[::-1]) + 1e-300,
            exact_orientation=_make_exact_orientation(*values),
            is_geographic=is_geographic,
            first_latitude=0.0 if grid is None else floats[1].min(),
            weights=np.diff(row_offsets),
            point_by_row=point_by_row,
            rows=rows.astype(np.int32),
            row_offsets=row_offsets,
            names=[x_column.name, y_column.name],
            values=values,
        )

    def get_coordinates(self, point: int) -> list[float]:
        return [axis[point].item() for axis in self.values]


def _scale_to_integers(floats: NDArray[np.float64]) -> tuple[NDArray[np.float64], float] | None:
    """Return `floats` as integers with their scale, or None if a cross product could be rounded."""
    for unit in (10.0**decimals for decimals in range(_MAX_DECIMALS + 1)):
        integers = np.rint(floats * unit)
        if np.abs(integers).max() < 1e15 and (integers / unit == floats).all():
            integers -= integers.min(axis=1, keepdims=True)
            return (integers, unit) if integers.max(axis=1).prod() < 2.0**51 else None
    return None


def _make_exact_orientation(x: NDArray[Any], y: NDArray[Any]) -> Callable[[int, int, int], float]:
    @functools.cache
    def get_exact_point(point: int) -> tuple[Fraction, Fraction]:
        return Fraction(repr(x[point].item())), Fraction(repr(y[point].item()))

    @functools.lru_cache(1 << 16)
    def exact_orientation(first: int, second: int, third: int) -> float:
        (ax, ay), (bx, by), (cx, cy) = (
            get_exact_point(first),
            get_exact_point(second),
            get_exact_point(third),
        )
        product = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        return float((product > 0) - (product < 0))

    return exact_orientation


@native
def compute_cross_product(plane: Plane, a: int, b: int, c: int) -> float:
    """Return twice the signed area of the triangle `a`, `b`, `c`, within `plane.error_bound`."""
    x, y, i, j, k = plane.x, plane.y, np.uint64(a), np.uint64(b), np.uint64(c)
    return float((x[j] - x[i]) * (y[k] - y[i]) - (y[j] - y[i]) * (x[k] - x[i]))


@native
def compute_orientation(plane: Plane, a: int, b: int, c: int) -> float:
    """Return a positive value if `c` is left of the line from `a` to `b`, and 0 if it is on it."""
    product = compute_cross_product(plane, a, b, c)
    if plane.is_exact or abs(product) > plane.error_bound:
        return product
    return 0.0 if a == b or b == c or a == c else plane.exact_orientation(a, b, c)  # noqa: SIM109


@native
def compute_hull(plane: Plane, marked: Bitset, chains: Int32Array, ring: Int32Array) -> int:
    """Write the hull of the marked points, unmark them, and return its size.

    Uses Andrew's monotone chain algorithm. `chains` is a scratch array of two entries per point.
    """
    point_count = len(plane.x)
    sizes = (0, 0)
    for side in range(2):
        chain, sign, size = chains[side * point_count :], 1.0 - 2 * side, 0
        for word in range(len(marked)):
            bits = marked[word]
            while bits:
                point = 64 * word + trailing_zeros(bits)
                bits &= bits - np.uint64(1)
                while (
                    size > 1
                    and sign * compute_orientation(plane, chain[size - 2], chain[size - 1], point)
                    <= 0
                ):
                    size -= 1
                chain[size] = point
                size += 1
        sizes = (sizes[1], size)
    marked[:] = 0
    lower, upper = sizes
    for position in range(lower):
        ring[position] = chains[position]
    for position in range(upper - 2):
        ring[lower + position] = chains[point_count + upper - 2 - position]
    return lower + max(upper - 2, 0)


@native
def compute_area(plane: Plane, ring: Int32Array) -> float:
    """Return the area of `ring`; if geographic, in km², with edges that are linear in degrees."""
    total = 0.0
    if not plane.is_geographic:
        for position in range(2, len(ring)):
            total += compute_cross_product(plane, ring[0], ring[position - 1], ring[position])
        return abs(total) / (2 * plane.unit * plane.unit)
    for position in range(len(ring) if len(ring) > 2 else 0):
        start, end = ring[position - 1], ring[position]
        half_delta_y = math.radians(plane.y[end] - plane.y[start]) / plane.unit / 2
        mean_sine = math.sin(_get_latitude_radians(plane, start) + half_delta_y)
        mean_sine *= math.sin(half_delta_y) / half_delta_y if half_delta_y else 1.0
        delta_x = math.radians(plane.x[end] - plane.x[start]) / plane.unit
        total += delta_x * (mean_sine - math.sin(_get_latitude_radians(plane, ring[0])))
    return abs(total) * EARTH_RADIUS_KM**2


@native
def compute_perimeter(plane: Plane, ring: Int32Array) -> float:
    """Return the perimeter of `ring`. The perimeter of a segment is twice its length."""
    total = 0.0
    for position in range(len(ring)):
        total += compute_distance(plane, ring[position - 1], ring[position])
    return total


@native
def compute_distance(plane: Plane, start: int, end: int) -> float:
    """Return the distance from `start` to `end`; if geographic, the great-circle distance in km."""
    delta_x = (plane.x[end] - plane.x[start]) / plane.unit
    delta_y = (plane.y[end] - plane.y[start]) / plane.unit
    if not plane.is_geographic:
        return math.sqrt(delta_x * delta_x + delta_y * delta_y)
    longitude_scale = math.cos(_get_latitude_radians(plane, start)) * math.cos(
        _get_latitude_radians(plane, end)
    )
    haversine = math.sin(math.radians(delta_y) / 2) ** 2
    haversine += longitude_scale * math.sin(math.radians(delta_x) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * math.asin(math.sqrt(min(max(haversine, 0.0), 1.0)))


@native
def _get_latitude_radians(plane: Plane, point: int) -> float:
    return math.radians(plane.first_latitude + plane.y[point] / plane.unit)
