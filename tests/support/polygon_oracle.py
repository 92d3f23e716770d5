"""Convex polygons from the definition: the hull of every subset, in fractions."""

import itertools
import math
from fractions import Fraction


def to_exact_point(point):
    return tuple(Fraction(repr(value)) for value in point)


def _compute_cross_product(a, b, c):
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def _is_in_convex_hull(point, others):
    """Return True if `point` is in a segment or triangle of `others` (Caratheodory's theorem)."""
    for a, b in itertools.combinations(sorted(others), 2):
        if a <= point <= b and not _compute_cross_product(a, b, point):
            return True
    for a, b, c in itertools.combinations(others, 3):
        sides = [
            _compute_cross_product(a, b, point),
            _compute_cross_product(b, c, point),
            _compute_cross_product(c, a, point),
        ]
        if min(sides) > 0 or max(sides) < 0:
            return True
    return False


def is_inside(vertices, point):
    return point in vertices or _is_in_convex_hull(point, vertices)


def enumerate_polygons(points):
    """Return the covered rows of each set of extreme points, including the empty set."""
    points = [to_exact_point(point) for point in points]
    found, level = {}, [()]
    distinct = sorted(set(points))
    while level:
        for vertices in level:
            found[frozenset(vertices)] = frozenset(
                r for r, p in enumerate(points) if is_inside(vertices, p)
            )
        extended = (
            (*vertices, p)
            for vertices in level
            for p in distinct
            if not vertices or p > vertices[-1]
        )
        level = [
            vertices
            for vertices in extended
            if not any(_is_in_convex_hull(p, set(vertices) - {p}) for p in vertices)
        ]
    return found


def sort_counterclockwise(vertices):
    """Return `vertices` in counterclockwise order, starting from the smallest."""
    if not vertices:
        return []
    first, *rest = sorted(vertices)
    return [
        first,
        *sorted(rest, key=lambda p: sum(_compute_cross_product(first, q, p) > 0 for q in rest)),
    ]


def compute_area(vertices):
    ring = sort_counterclockwise(vertices)
    return sum(
        _compute_cross_product(ring[0], a, b) for a, b in itertools.pairwise(ring)
    ) / Fraction(2)


def compute_perimeter(vertices):
    ring = sort_counterclockwise(vertices)
    return sum(math.dist(ring[index - 1], ring[index]) for index in range(len(ring)))
