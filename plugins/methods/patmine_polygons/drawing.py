"""Polygons in the report."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from patmine import Result
from patmine_polygons.language import has_polygons
from patmine_polygons.metrics import MAX_DRAWN_POINTS, describe_plane
from patmine_polygons.space import PolygonSpace
from patmine_report import (
    COLOURS,
    MUTED_COLOUR,
    TEXT_COLOUR,
    Axis,
    Frame,
    View,
    add_tooltip,
    note,
    text,
)

_MAX_DRAWN_POLYGONS = 12
_WIDTH, _MIN_HEIGHT, _MAX_HEIGHT = 760, 300, 760
_MARGINS = (90, 52)  # the approximate canvas space that the frame uses
_OUTLINE_COLOURS = (COLOURS[0], *COLOURS[2:])
_POSITIVE_COLOUR = COLOURS[1]


class Plot(View):
    """The first polygons, over the points."""

    name = "polygons"
    title = "Polygons"
    position = 5

    def applies(self, result: Result) -> bool:
        return bool(result) and has_polygons(result)

    def html(self, result: Result) -> str:
        plane, patterns = result.stats.get("plane", {}), result.patterns[:_MAX_DRAWN_POLYGONS]
        if isinstance(result.space, PolygonSpace) and "others" not in plane:
            plane = describe_plane(result.space, MAX_DRAWN_POINTS)
        rings = [pattern.fields["vertices"] for pattern in patterns]
        groups = {
            MUTED_COLOUR: plane.get("others", ()),
            _POSITIVE_COLOUR: plane.get("positives", ()),
        }
        points = list(itertools.chain(*groups.values(), *rings))
        target = result.recipe["target"]
        legend = [
            (f"{target['column']} = {target['value']}", _POSITIVE_COLOUR),
            ("other rows", MUTED_COLOUR),
        ]
        x_axis, y_axis = map(Axis, plane.get("axes", ("x", "y")))
        frame = Frame(
            x_axis,
            y_axis,
            points,
            _compute_canvas_size(points, plane),
            legend if groups[_POSITIVE_COLOUR] else [],
        )
        radius = 1.7 if len(points) > 500 else 3
        marks = [
            f'<circle cx="{frame.x(x)}" cy="{frame.y(y)}" r="{radius}" fill="{colour}"/>'
            for colour, group_points in groups.items()
            for x, y in group_points
        ]
        for number, pattern in reversed(list(enumerate(patterns, 1))):
            if ring := rings[number - 1]:
                tooltip = f"{number}: {pattern.support:,} rows"
                marks.append(add_tooltip(_draw_outline(frame, ring, number), tooltip))
        drawn_count = sum(map(len, groups.values()))
        suffix = f", over {drawn_count:,} of the rows" if drawn_count else ""
        return note(f"The first {len(patterns)} of the table{suffix}.") + frame.render(marks)


def _draw_outline(frame: Frame, ring: Sequence[Sequence[float]], number: int) -> str:
    colour = _OUTLINE_COLOURS[(number - 1) % len(_OUTLINE_COLOURS)]
    corners = [(frame.x(x), frame.y(y)) for x, y in ring]
    left, top = corners[number % len(corners)]
    path = " ".join(f"{x},{y}" for x, y in corners)
    return (
        f'<polygon points="{path}" fill="{colour}" fill-opacity=".06" stroke="{colour}" '
        f'stroke-width="{3 if number == 1 else 1.3}" stroke-linejoin="round"/>'
        f'<circle cx="{left}" cy="{top}" r="8" fill="#fff" stroke="{colour}"/>'
        + text(left, top + 4, str(number), colour=TEXT_COLOUR)
    )


def _compute_canvas_size(
    points: Sequence[Sequence[float]], plane: Mapping[str, Any]
) -> tuple[int, int]:
    """Return the canvas size, with the aspect ratio of a geographic plane where it fits."""
    aspect_ratio = 0.65
    if plane.get("degrees"):
        longitudes, latitudes = zip(*points, strict=True)
        longitude_scale = math.cos(math.radians(max(latitudes) + min(latitudes)) / 2)
        if width := (max(longitudes) - min(longitudes)) * longitude_scale:
            aspect_ratio = (max(latitudes) - min(latitudes)) / width
    height = (_WIDTH - _MARGINS[0]) * aspect_ratio + _MARGINS[1]
    return _WIDTH, round(min(max(height, _MIN_HEIGHT), _MAX_HEIGHT))
