"""The space of the convex polygons of one plane."""

import math
from collections.abc import Callable

import numpy as np

from patmine import Candidate, Judge, Random, Task, Terms, WordedSpace, native
from patmine.jit import Cover, Float64Matrix, Int32Array, Int64Array, copy_bitset
from patmine.patterns import BatchDescription, TermTemplate, copy_words
from patmine.runtime import DeadlineChecker, is_deadline_exceeded
from patmine_polygons.clipping import Clipper, cut_polygon, remove_vertex, shrink_polygon
from patmine_polygons.hull_builder import HullBuilder, get_ring, mark_point, write_cover
from patmine_polygons.limits import ShapeLimits
from patmine_polygons.plane import NO_POINT, Plane, compute_area, compute_perimeter

PER_AREA = "per-area"
"""Offered by a measure whose score is to be divided by the polygon's area."""
_CUT_MOVE_COUNT = 16  # in addition to one removal move per vertex


class PolygonSpace(WordedSpace):
    plane: Plane
    limits: ShapeLimits
    hull_builder: HullBuilder
    clipper: Clipper
    write_hull: Callable[[Int32Array], None]
    find_violations: Callable[[Int32Array], int]
    outward_pruning_mask: int
    step_random: Random
    is_per_area: bool
    deadline_checker: DeadlineChecker
    task: Task

    def __init__(self, task: Task, limits: ShapeLimits) -> None:
        hull_builder = HullBuilder.create(limits.plane)
        super().__init__(
            rows=task.rows,
            width=1 + len(limits.plane.x),
            plane=limits.plane,
            limits=limits,
            hull_builder=hull_builder,
            clipper=Clipper.create(hull_builder, limits),
            write_hull=hull_builder.write_hull,
            find_violations=limits.find_violations,
            outward_pruning_mask=limits.outward_pruning_mask,
            step_random=Random(),
            deadline_checker=DeadlineChecker(
                get_remaining_seconds=task.deadline.get_remaining_seconds
            ),
            task=task,
        )

    @native
    def cover(self, words: Int32Array, out: Cover) -> None:
        write_cover(self.hull_builder, words, out)

    @native
    def row_words(self, row: int, out: Int32Array) -> bool:
        out[0], out[1] = 1, self.plane.point_by_row[row]
        return bool(out[1] != NO_POINT)

    @native
    def meet(self, words: Int32Array, row: int, out: Int32Array) -> bool:
        hull_builder, point = self.hull_builder, self.plane.point_by_row[row]
        if point == NO_POINT:
            return False
        mark_point(hull_builder, point)
        for vertex in get_ring(hull_builder, words):
            mark_point(hull_builder, vertex)
        self.write_hull(out)
        return not self.find_violations(get_ring(hull_builder, out)) & self.outward_pruning_mask

    @native
    def is_listed(self, words: Int32Array) -> bool:
        return not self.find_violations(get_ring(self.hull_builder, words))

    def bottom(self, out: Int32Array) -> bool:
        out[:2] = 1, NO_POINT
        return True

    @native
    def moves(self, parent: Candidate) -> int:
        size = len(get_ring(self.hull_builder, parent.words))
        return size * (size > 1) + _CUT_MOVE_COUNT * (size > 2)

    @native
    def step(self, parent: Candidate, move: int, anchors: int, child: Candidate) -> bool:
        """Remove vertex `move`, or cut. Removals reach every polygon; cuts shrink it faster."""
        ring = get_ring(self.hull_builder, parent.words)
        copy_words(parent.words, child.words)
        copy_bitset(parent.cover, child.cover)
        if move < len(ring):
            return remove_vertex(self.clipper, child, move)
        self.step_random.state = np.uint64(move + self.width * (ring.sum() + len(ring)))
        return cut_polygon(self.clipper, child, self.step_random)

    @native
    def leap(self, candidate: Candidate, first_move: int, jump: int, random: Random) -> int:
        """Shrink `candidate`. Return -1 after the deadline, since a rollout can be very long."""
        if is_deadline_exceeded(self.deadline_checker, self.rows):
            return -1
        return 0 if shrink_polygon(self.clipper, candidate, jump, random) else -1

    def serve(self, judge: Judge) -> None:
        self.is_per_area = PER_AREA in judge.abilities
        judge.revise, judge.is_revised = self.revise, True

    @native
    def revise(self, words: Int32Array, quality: float) -> float:
        ring = get_ring(self.hull_builder, words)
        if self.find_violations(ring):
            return -math.inf
        if not self.is_per_area:
            return quality
        area = compute_area(self.plane, ring)
        return quality / area if area else 0.0

    def compute_sizes(self, words: Int32Array, starts: Int64Array) -> Float64Matrix:
        """Return a [3, patterns] array of vertex counts, areas and perimeters."""
        sizes = np.empty((3, len(starts)))
        _write_sizes(self.hull_builder, words, starts, sizes)
        return sizes

    def wording(self, words: Int32Array, starts: Int64Array) -> BatchDescription:
        if not words[starts].all():
            full_hull = self.hull_builder.full_hull
            starts = np.where(words[starts], starts, len(words))
            words = np.concatenate([words, full_hull[: full_hull[0] + 1]])
        terms = Terms.from_words(words, starts, self.plane.get_coordinates)
        is_vertex = terms.term_ids != NO_POINT
        offsets = np.concatenate([[0], np.cumsum(is_vertex)])[terms.offsets]
        vertices = Terms(offsets, terms.term_ids[is_vertex], terms.value)
        prefix = "({}, {}) in hull of ".format(*self.plane.names)
        text = TermTemplate(vertices, prefix, " ", empty_text="no point", format_term=_format_point)
        return BatchDescription(text, {"vertices": vertices})


def _format_point(point: list[float]) -> str:
    return "({}, {})".format(*point)


@native
def _write_sizes(
    hull_builder: HullBuilder, words: Int32Array, starts: Int64Array, sizes: Float64Matrix
) -> None:
    for position, start in enumerate(starts):
        ring = get_ring(hull_builder, words[start:])
        sizes[0, position] = len(ring)
        sizes[1, position] = compute_area(hull_builder.plane, ring)
        sizes[2, position] = compute_perimeter(hull_builder.plane, ring)
