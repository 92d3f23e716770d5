"""The triadic diagram (Lehmann and Wille, 1995).

A concept is a point of a triangle. Concepts with the same extent, intent or modus share a line,
which ends at that set's node in one of three Hasse diagrams around the triangle.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from patmine import InputError, Result
from patmine.common import truncate_text
from patmine.jit import Float64Matrix
from patmine_report import (
    CHARACTER_WIDTH,
    COLOURS,
    TEXT_COLOUR,
    View,
    add_tooltip,
    note,
    svg,
    text,
)

MAX_CONCEPTS = 60
_SIDE_LENGTH, _MAX_LABEL_LENGTH, _LAYOUT_TRIAL_COUNT = 620, 22, 40
_CORNERS = _SIDE_LENGTH * np.array([[0.5, -(0.75**0.5)], [1, 0], [0, 0]])
_MARGIN, _DIAGRAM_DEPTH = 0.04, 0.3  # Of a Hasse diagram, as fractions of the side.


class Side(NamedTuple):
    """One component's distinct sets, the smallest first."""

    name: str
    sets: list[frozenset[Any]]
    labels: list[str]
    set_indices: list[int]  # [concept]: its index in `sets`


class Trilattice(View):
    """The triadic diagram of a few biclusters, or of the concepts of a three-way relation."""

    name = "trilattice"
    title = "Trilattice"
    position = 30

    def applies(self, result: Result) -> bool:
        is_triadic = result.recipe["search"]["use"] in ("trimax", "triadic")
        return is_triadic and len(result) > 1 and len(_list_component_names(result)) == 3

    def html(self, result: Result) -> str:
        if len(result) > MAX_CONCEPTS:
            raise InputError(
                f"a trilattice shows at most {MAX_CONCEPTS} concepts, got {len(result):,}"
            )
        sides = [
            _build_side(name, [pattern.fields[name] for pattern in result])
            for name in _list_component_names(result)
        ]
        side_names = ", ".join(side.name for side in sides)
        return note(
            f"Each point is a concept; its three lines lead to its {side_names}. "
            "Around the triangle, edges join each set to the next larger ones; a narrower range "
            "counts as larger. A line bends where no straight layout was found."
        ) + _draw_trilattice(sides, [pattern.description for pattern in result])


def _list_component_names(result: Result) -> list[str]:
    return [name for name, value in result[0].fields.items() if isinstance(value, list)]


def _build_side(name: str, members: Sequence[list[Any]]) -> Side:
    sets = list(map(frozenset, members))
    labels = [", ".join(map(str, elements)) for elements in members]
    if name == "range":  # The modus: the interordinal bounds that the range satisfies.
        ends = sorted(frozenset().union(*sets))
        sets = [
            frozenset(
                [(">=", end) for end in ends if end <= low]
                + [("<=", end) for end in ends if end >= high]
            )
            for low, high in members
        ]
        labels = [f"[{label}]" for label in labels]
    labels_by_set = dict(zip(sets, labels, strict=True))
    distinct = sorted(labels_by_set, key=lambda elements: (len(elements), labels_by_set[elements]))
    return Side(
        name,
        distinct,
        [labels_by_set[elements] for elements in distinct],
        list(map(distinct.index, sets)),
    )


def compute_line_positions(sides: Sequence[Side]) -> list[NDArray[np.float64]]:
    """Return the position of each set's line. A concept's three sum to 1 if its lines meet.

    Random positions, regularised towards meeting, propose orders of the lines. The best is kept.
    """
    first_sets = np.cumsum([0, *(len(side.sets) for side in sides)])
    incidence = np.hstack([np.eye(len(side.sets))[side.set_indices] for side in sides])
    centred, random = incidence - incidence.mean(axis=0), np.random.default_rng(0)
    stiffness = np.eye(first_sets[-1]) + 100 * centred.T @ centred
    guesses = np.linalg.solve(stiffness, random.random((first_sets[-1], _LAYOUT_TRIAL_COUNT))).T
    layouts = (_solve_layout(sides, np.split(guess, first_sets[1:-1])) for guess in guesses)
    return min(layouts, key=lambda layout: layout[0])[1]


def _solve_layout(
    sides: Sequence[Side], guesses: Sequence[NDArray[np.float64]]
) -> tuple[float, list[NDArray[np.float64]]]:
    """Return the cost and the positions of the best layout in the order of `guesses`.

    A linear program keeps the lines apart and minimises their distance from meeting.
    """
    from scipy.optimize import linprog

    # The unknowns: each line's gap from the previous one, the sum, and each concept's two errors.
    below = [np.greater_equal.outer(guess, guess) for guess in guesses]
    sums = np.hstack(
        [side_values[side.set_indices] for side_values, side in zip(below, sides, strict=True)]
    )
    concept_count, gap_count = sums.shape
    equations = np.hstack(
        [sums, -np.ones((concept_count, 1)), np.eye(concept_count), -np.eye(concept_count)]
    )
    costs = [*[0.01] * gap_count, 0, *[1] * (2 * concept_count)]
    bounds = [*[(1, 4)] * gap_count, *[(0, None)] * (1 + 2 * concept_count)]
    solved = linprog(costs, A_eq=equations, b_eq=np.zeros(concept_count), bounds=bounds)
    steps = np.split(solved.x, np.cumsum(list(map(len, guesses))))
    lines = [side_values @ step for side_values, step in zip(below, steps, strict=False)]
    max_pair_sum = (lines[0][sides[0].set_indices] + lines[1][sides[1].set_indices]).max() + 1
    return solved.fun, [
        side_values / max(solved.x[gap_count], max_pair_sum, lines[2].max() + 1)
        for side_values in lines
    ]


def _draw_trilattice(sides: Sequence[Side], descriptions: Sequence[str]) -> str:
    lines = compute_line_positions(sides)
    first, second = (lines[side_index][sides[side_index].set_indices] for side_index in range(2))
    points = np.column_stack([first, second, 1 - first - second]) @ _CORNERS
    nodes = [
        _compute_node_points(side_index, side, lines[side_index])
        for side_index, side in enumerate(sides)
    ]
    all_points = np.vstack([points, *nodes, _CORNERS])
    label_margin = CHARACTER_WIDTH * _MAX_LABEL_LENGTH + 20
    shift = label_margin - all_points.min(axis=0)
    marks = [
        mark
        for side_index, side in enumerate(sides)
        for mark in _iter_side_marks(side_index, side, nodes[side_index] + shift, points + shift)
    ]
    for number, (point, description) in enumerate(zip(points + shift, descriptions, strict=True)):
        marks.append(
            add_tooltip(_format_circle(point, 4.5, TEXT_COLOUR), f"{number + 1}. {description}")
        )
    width, height = all_points.max(axis=0) + shift + label_margin
    return svg((width, height), "trilattice", marks)


def _compute_node_points(side_index: int, side: Side, lines: NDArray[np.float64]) -> Float64Matrix:
    """Return the point of each set of `side`: on its line, and further out for a larger set."""
    levels = np.unique(list(map(len, side.sets)), return_inverse=True)[1]
    outside = _MARGIN + _DIAGRAM_DEPTH * levels / max(levels.max(), 1)
    barycentric = np.column_stack([lines, 1 - lines + outside, -outside])
    return np.asarray(np.roll(barycentric, side_index, axis=1) @ _CORNERS)


def _iter_side_marks(
    side_index: int, side: Side, nodes: Float64Matrix, points: Float64Matrix
) -> Iterator[str]:
    colour = COLOURS[side_index]
    yield text(
        12, 18 + 16 * side_index, truncate_text(side.name, _MAX_LABEL_LENGTH), "start", colour
    )
    for set_index, (elements, node) in enumerate(zip(side.sets, nodes, strict=True)):
        concept_points = points[np.array(side.set_indices) == set_index]
        concept_points = concept_points[np.argsort(np.hypot(*(concept_points - node).T))]
        yield _format_polyline(
            [node, *concept_points], colour, 'stroke-opacity=".4" stroke-dasharray="4 2"'
        )
        larger = [other for other in side.sets if elements < other]
        for other in larger:
            if not any(between < other for between in larger):
                yield _format_polyline(
                    [node, nodes[side.sets.index(other)]], colour, 'stroke-width="1.2"'
                )
    for (x, y), label in zip(nodes, side.labels, strict=True):
        short_label = truncate_text(label, _MAX_LABEL_LENGTH)
        label_marks = (
            text(x + 8, y + 4, short_label, "start", colour),
            text(-y - 8, x + 4, short_label, "end", colour, turn=-90),
            text(x - 8, y + 4, short_label, "end", colour),
        )
        yield add_tooltip(_format_circle((x, y), 3.5, colour) + label_marks[side_index], label)


def _format_polyline(corners: Sequence[Any], colour: str, style: str) -> str:
    coordinates = " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)
    return f'<polyline points="{coordinates}" fill="none" stroke="{colour}" {style}/>'


def _format_circle(point: Any, radius: float, colour: str) -> str:
    x, y = point
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{colour}" stroke="#fff"/>'
