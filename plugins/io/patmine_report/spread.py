"""Charts of metrics that vary between runs: a mean and its range."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from patmine.common import truncate_text
from patmine_report.axes import (
    COLOURS,
    GRID_COLOUR,
    Axis,
    Frame,
    add_tooltip,
    build_scale,
    svg,
    text,
)
from patmine_report.charts import (
    DEFAULT_SIZE,
    compute_label_margin,
    compute_step_vertices,
    draw_polyline,
    format_axis_value,
)

_MAX_NAME_LENGTH = 30
_ROW_HEIGHT = 20


class Spread(NamedTuple):
    mean: float
    low: float
    high: float


Curve = Sequence[tuple[float, Spread]]


def _drop_non_finite(curve: Curve) -> Curve:
    return [(x, spread) for x, spread in curve if math.isfinite(x + sum(spread))]


def curves(
    series: Mapping[str, Curve],
    x: Axis,
    y: Axis,
    *,
    dashed: Mapping[str, Curve] | None = None,
    steps: bool = False,
    size: tuple[int, int] = DEFAULT_SIZE,
) -> str:
    """Draw a line of means in a band for each of `series`, and a line for each of `dashed`."""
    solid, bounds = (
        {name: _drop_non_finite(curve) for name, curve in group.items()}
        for group in (series, dashed or {})
    )
    points = [
        (x_value, value)
        for curve in solid.values()
        for x_value, spread in curve
        for value in spread
    ]
    points += [(x_value, spread.mean) for curve in bounds.values() for x_value, spread in curve]
    legend = list(zip(solid, itertools.cycle(COLOURS)))
    frame = Frame(x, y, points, size, legend if any(solid) else ())

    def get_vertices(curve: Curve, field_index: int) -> list[tuple[float, float]]:
        line_points = [(x_value, spread[field_index]) for x_value, spread in curve]
        return compute_step_vertices(line_points) if steps else line_points

    bands, marks = [], []
    for later_count, (name, colour) in zip(reversed(range(len(legend))), legend, strict=True):
        curve = solid[name]
        radius = min(2.6 + 0.7 * later_count, 6)  # Earlier dots are larger, to show ties.
        outline = [*get_vertices(curve, 1), *reversed(get_vertices(curve, 2))]
        vertices = " ".join(f"{frame.x(a)},{frame.y(b)}" for a, b in outline)
        bands.append(f'<polygon points="{vertices}" fill="{colour}" fill-opacity=".13"/>')
        marks.append(
            add_tooltip(
                draw_polyline(frame, get_vertices(curve, 0), colour, 'stroke-width="2"'), name
            )
        )
        if name in bounds:
            style = 'stroke-width="1.5" stroke-dasharray="5 4"'
            marks.append(
                add_tooltip(
                    draw_polyline(frame, get_vertices(bounds[name], 0), colour, style), name
                )
            )
        for x_value, spread in curve[-1:] if steps else curve:
            position = f'cx="{frame.x(x_value)}" cy="{frame.y(spread.mean)}"'
            dot = f'<circle {position} r="{radius:.1f}" fill="{colour}"/>'
            marks.append(
                add_tooltip(dot, _format_tooltip(f"{name} at {x_value:g}".strip(), spread, y))
            )
    return frame.render([*bands, *marks])


def ranges(
    values: Sequence[tuple[str, Spread]], axis: Axis, *, width: int = DEFAULT_SIZE[0]
) -> str:
    """Draw a row for each of `values`: a dot at the mean, on a line from low to high."""
    values = [(name, spread) for name, spread in values if math.isfinite(sum(spread))]
    left, right = (
        compute_label_margin([name for name, _ in values], _MAX_NAME_LENGTH) + 10,
        width - 62,
    )
    scale = build_scale(
        axis, (value for _, spread in values for value in spread), max(int(right - left) // 60, 2)
    )
    bottom, colour, marks = _ROW_HEIGHT * len(values) + 4, COLOURS[0], []

    def get_x(value: float) -> float:
        return round(left + scale.normalise(value) * (right - left), 1)

    for tick in scale.ticks:
        marks.append(f'<path d="M{get_x(tick)} 0V{bottom}" stroke="{GRID_COLOUR}"/>')
        marks.append(text(get_x(tick), bottom + 13, scale.format_tick(tick)))
    for row, (name, spread) in enumerate(values):
        y = _ROW_HEIGHT * row + 12
        mark = (
            f'<path d="M{get_x(spread.low)} {y}H{get_x(spread.high)}" '
            f'stroke="{colour}" stroke-width="5" stroke-opacity=".3"/>'
            f'<circle cx="{get_x(spread.mean)}" cy="{y}" r="4" fill="{colour}"/>'
        )
        mark += text(left - 8, y + 4, truncate_text(name, _MAX_NAME_LENGTH), "end")
        mark += text(width - 2, y + 4, format_axis_value(spread.mean, axis), "end")
        marks.append(add_tooltip(mark, _format_tooltip(name, spread, axis)))
    return f'<div class="top">{svg((width, bottom + 18), axis.label, marks)}</div>'


def _format_tooltip(name: str, spread: Spread, axis: Axis) -> str:
    mean, low, high = (format_axis_value(value, axis) for value in spread)
    return f"{name}: {mean}, from {low} to {high}"
