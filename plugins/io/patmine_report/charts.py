"""Plain SVG charts. Labels are text, never markup; non-finite values are omitted."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from patmine.common import RATE_FORMAT, truncate_text
from patmine_report.axes import (
    CHARACTER_WIDTH,
    COLOURS,
    MUTED_COLOUR,
    TEXT_COLOUR,
    Axis,
    Frame,
    add_tooltip,
    svg,
    text,
)

DEFAULT_SIZE = (360, 300)
_DEFAULT_AXIS = Axis()
_MAX_LABEL_LENGTH = 24


class Point(NamedTuple):
    """A `label` of up to three letters is written on the point; `tip` shows on hover."""

    x: float
    y: float
    label: str = ""
    tip: str = ""
    colour: str = COLOURS[0]


def scatter(
    points: Sequence[Point],
    x: Axis = _DEFAULT_AXIS,
    y: Axis = _DEFAULT_AXIS,
    *,
    guides: Sequence[Sequence[tuple[float, float]]] = (),
    size: tuple[int, int] = DEFAULT_SIZE,
) -> str:
    """Draw `points`, the first on top, over a dashed line through each of `guides`."""
    points = [point for point in points if math.isfinite(point.x + point.y)]
    frame = Frame(x, y, [*((p.x, p.y) for p in points), *itertools.chain(*guides)], size)
    marks = [
        draw_polyline(frame, guide, MUTED_COLOUR, 'stroke-dasharray="4 4"') for guide in guides
    ]
    for point in reversed(points):
        left, top = frame.x(point.x), frame.y(point.y)
        mark = (
            f'<circle cx="{left}" cy="{top}" r="{9.5 if point.label else 4}" '
            f'fill="{point.colour}" fill-opacity=".9" stroke="#fff"/>'
        )
        marks.append(add_tooltip(mark + text(left, top + 4, point.label, colour="#fff"), point.tip))
    return frame.render(marks)


def lines(
    series: Mapping[str, Sequence[tuple[float, float]]],
    x: Axis = _DEFAULT_AXIS,
    y: Axis = _DEFAULT_AXIS,
    *,
    steps: bool = False,
    size: tuple[int, int] = DEFAULT_SIZE,
) -> str:
    """Draw a line for each of `series`. With `steps`, a value is constant until the next."""
    finite_values = [[p for p in points if math.isfinite(sum(p))] for points in series.values()]
    legend = list(zip(series, itertools.cycle(COLOURS)))
    frame = Frame(
        x, y, list(itertools.chain(*finite_values)), size, legend if len(legend) > 1 else ()
    )
    marks: list[str] = []
    for points, (name, colour) in zip(finite_values, legend, strict=True):
        vertices = compute_step_vertices(points) if steps else points
        # Later lines are dashed, so that an overlapped line stays visible.
        style = 'stroke-width="2" stroke-dasharray="6 4"' if marks else 'stroke-width="2"'
        marks.append(add_tooltip(draw_polyline(frame, vertices, colour, style), name))
        marks += (
            f'<circle cx="{frame.x(a)}" cy="{frame.y(b)}" r="3" fill="{colour}"/>'
            for a, b in points[-1:]
        )
    return frame.render(marks)


def compute_step_vertices(points: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """Return the vertices of the step function through `points`."""
    vertices = list(points[:1])
    for previous, point in itertools.pairwise(points):
        vertices += (point[0], previous[1]), point
    return vertices


def histogram(
    edges: Sequence[float],
    series: Mapping[str, Sequence[float]],
    x: Axis = _DEFAULT_AXIS,
    y: Axis = _DEFAULT_AXIS,
    *,
    size: tuple[int, int] = DEFAULT_SIZE,
) -> str:
    """Draw bars between `edges`: the first of `series` in colour, over the others in grey."""
    legend = list(
        zip(series, itertools.chain(COLOURS[:1], itertools.repeat(MUTED_COLOUR)), strict=False)
    )
    heights = [(edges[0], height) for height in itertools.chain([0], *series.values())]
    x = x._replace(span=x.span or (edges[0], edges[-1]))
    frame = Frame(x, y, heights, size, legend if len(legend) > 1 else ())
    marks = []
    for name, colour in reversed(legend):
        for (low, high), height in zip(itertools.pairwise(edges), series[name], strict=True):
            if 0 < height < math.inf:
                left, top = frame.x(low), frame.y(height)
                bar = _draw_rectangle(
                    left, top, frame.x(high) - left - 0.5, frame.y(0) - top, colour, 0.65
                )
                marks.append(
                    add_tooltip(bar, f"{name}, {low:g} to {high:g}: {format_axis_value(height, y)}")
                )
    return frame.render(marks)


def bars(
    values: Sequence[tuple[str, float]],
    axis: Axis = _DEFAULT_AXIS,
    *,
    colours: Sequence[str] = COLOURS[:1],
    width: int = DEFAULT_SIZE[0],
) -> str:
    """Draw a labelled horizontal bar from 0 for each name and value in `values`."""
    values = [(name, value) for name, value in values if math.isfinite(value)]
    limits = [0, *(axis.span or ()), *(value for _, value in values)]
    left = compute_label_margin([name for name, _ in values])
    pixels_per_unit = (width - left - 56) / ((max(limits) - min(limits)) or 1)
    zero_x, marks = left - min(limits) * pixels_per_unit, []
    for row, ((name, value), colour) in enumerate(zip(values, itertools.cycle(colours))):
        top, end = 22 * row + 3, zero_x + value * pixels_per_unit
        mark = _draw_rectangle(min(zero_x, end), top, abs(end - zero_x), 16, colour)
        mark += text(left - 6, top + 12, truncate_text(name, _MAX_LABEL_LENGTH), "end")
        mark += text(max(zero_x, end) + 5, top + 12, format_axis_value(value, axis), "start")
        marks.append(add_tooltip(mark, name))
    return svg((width, 22 * len(values) + 2), axis.label, marks)


def heat_map(
    values: Sequence[Sequence[float]],
    rows: Sequence[str],
    columns: Sequence[str],
    axis: Axis = _DEFAULT_AXIS,
    *,
    width: int = DEFAULT_SIZE[0],
) -> str:
    """Draw a grid that is darker where `values[row][column]` is greater."""
    finite_values = [value for row in values for value in row if math.isfinite(value)] or [0.0]
    low, high = axis.span or (min(0, *finite_values), max(finite_values))
    has_short_labels = all(len(name) <= 3 for name in columns)
    left, top = (
        compute_label_margin(rows),
        18 if has_short_labels else compute_label_margin(columns),
    )
    cell_size = max(12, min(48, (width - left - 20) / max(len(columns), 1)))
    marks = []
    for column_index, name in enumerate(truncate_text(name, _MAX_LABEL_LENGTH) for name in columns):
        centre = left + (column_index + 0.5) * cell_size
        rotated_label = text(6 - top, centre + 4, name, "start", turn=-90)
        marks.append(text(centre, top - 6, name) if has_short_labels else rotated_label)
    for row_index, (name, row) in enumerate(zip(rows, values, strict=True)):
        y = top + row_index * cell_size
        marks.append(
            text(left - 6, y + cell_size / 2 + 4, truncate_text(name, _MAX_LABEL_LENGTH), "end")
        )
        for column_index, (column_name, value) in enumerate(zip(columns, row, strict=True)):
            if math.isfinite(value):
                x, share = left + column_index * cell_size, (value - low) / ((high - low) or 1)
                mark = _draw_rectangle(
                    x, y, cell_size - 1.5, cell_size - 1.5, COLOURS[0], 0.05 + 0.95 * share
                )
                if cell_size >= 21 and value:
                    cell_text = f"{100 * value:.0f}" if axis.percent else f"{value:.2g}"
                    colour = "#fff" if share > 0.6 else TEXT_COLOUR
                    mark += text(
                        x + cell_size / 2 - 1, y + cell_size / 2 + 3, cell_text, colour=colour
                    )
                marks.append(
                    add_tooltip(mark, f"{name}, {column_name}: {format_axis_value(value, axis)}")
                )
    return svg((left + cell_size * len(columns), top + cell_size * len(rows)), axis.label, marks)


def compute_label_margin(names: Sequence[str], max_length: int = _MAX_LABEL_LENGTH) -> float:
    return 12 + CHARACTER_WIDTH * min(max_length, max(map(len, names), default=0))


def format_axis_value(value: float, axis: Axis) -> str:
    if axis.percent:
        return RATE_FORMAT(value)
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"


def _draw_rectangle(
    x: float, y: float, width: float, height: float, colour: str, opacity: float = 1
) -> str:
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{max(width, 0.5):.1f}" height="{height:.1f}" '
        f'rx="1.5" fill="{colour}" fill-opacity="{opacity:.2f}"/>'
    )


def draw_polyline(
    frame: Frame, points: Sequence[tuple[float, float]], colour: str, style: str
) -> str:
    vertices = " ".join(f"{frame.x(x)},{frame.y(y)}" for x, y in points)
    return f'<polyline points="{vertices}" fill="none" stroke="{colour}" {style}/>'
