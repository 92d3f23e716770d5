"""A chart with a labelled row for each item. Its text is HTML, so it reflows on a phone."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from patmine_report.axes import COLOURS, GRID_COLOUR, TEXT_COLOUR, Axis, Scale
from patmine_report.markup import escaped, render_parts

_MARK_HEIGHT = 18
_TICK_COUNT = 4


class Mark(NamedTuple):
    """A bar from `start` to `end` or, if `point` is given, a dot on that interval."""

    start: float
    end: float
    text: str
    point: float | None = None
    colour: str = COLOURS[0]


class ChartRow(NamedTuple):
    label: Sequence[str]  # The parts between which a line may break.
    marks: Sequence[Mark]
    reference: float | None = None  # The position of a dashed line.


def draw_row_chart(
    rows: Sequence[ChartRow], axis: Axis, legend: Sequence[tuple[str, str]] = ()
) -> str:
    """Draw `rows` on the common `axis`. `legend` has pairs of a name and a colour."""
    values = [
        value
        for row in rows
        for mark in row.marks
        for value in (mark.start, mark.end, mark.point, row.reference)
        if value is not None
    ]
    scale = Scale(axis, [0, *values] if axis.percent else values, _TICK_COUNT)
    ticks = "".join(
        f'<text x="{_get_offset(scale, tick):.2f}%" y="13" text-anchor="middle" '
        f'fill="{TEXT_COLOUR}">{scale.format_tick(tick)}</text>'
        for tick in scale.ticks
    )
    keys = "".join(
        f'<span><i style="background:{colour}"></i>{escaped(name)}</span>'
        for name, colour in legend
    )
    text_width = max((len(mark.text) for row in rows for mark in row.marks), default=0)
    return (
        f'<div class="row-chart" style="--value-width:{text_width + 1}ch" role="group" '
        f'aria-label="{escaped(axis.label)}"><p class="legend">{keys}</p>'
        + "".join(_draw_row(row, scale) for row in rows)
        + f'<div class="axis"><div></div><div><svg height="18" font-size="11">{ticks}</svg>'
        f"{escaped(axis.label)}</div></div></div>"
    )


def _get_offset(scale: Scale, value: float) -> float:
    """Return the position of `value` as a percentage of the plot's width."""
    return 100 * min(max(scale.normalise(value), 0), 1)


def _draw_row(row: ChartRow, scale: Scale) -> str:
    def draw_vertical_line(value: float, style: str) -> str:
        x = f"{_get_offset(scale, value):.2f}%"
        return f'<line x1="{x}" x2="{x}" y2="100%" {style}/>'

    shapes = [draw_vertical_line(tick, f'stroke="{GRID_COLOUR}"') for tick in scale.ticks]
    for index, mark in enumerate(row.marks):
        shapes.append(_draw_mark(mark, scale, _MARK_HEIGHT * index + 4))
    if row.reference is not None and math.isfinite(row.reference):
        style = f'stroke="{TEXT_COLOUR}" stroke-dasharray="3 3"'
        shapes.append(draw_vertical_line(row.reference, style))
    texts = "<br>".join(escaped(mark.text) for mark in row.marks)
    return (
        f'<div class="row"><div class="label">{render_parts(row.label)}</div>'
        f'<svg height="{_MARK_HEIGHT * len(row.marks) + 8}" aria-hidden="true">{"".join(shapes)}'
        f'</svg><div class="value">{texts}</div></div>'
    )


def _draw_mark(mark: Mark, scale: Scale, top: int) -> str:
    shapes, is_bar = [], mark.point is None
    if not (math.isnan(mark.start) or math.isnan(mark.end)):
        left, right = sorted(_get_offset(scale, value) for value in (mark.start, mark.end))
        height, opacity = (14, 1) if is_bar else (6, 0.35)
        shapes.append(
            f'<rect x="{left:.2f}%" y="{top + (_MARK_HEIGHT - height) // 2}" rx="2" '
            f'width="{max(right - left, 0.3):.2f}%" height="{height}" fill="{mark.colour}" '
            f'fill-opacity="{opacity}"/>'
        )
    if mark.point is not None and math.isfinite(mark.point):
        shapes.append(
            f'<circle cx="{_get_offset(scale, mark.point):.2f}%" cy="{top + _MARK_HEIGHT // 2}" '
            f'r="4.5" fill="{mark.colour}"/>'
        )
    return "".join(shapes)
