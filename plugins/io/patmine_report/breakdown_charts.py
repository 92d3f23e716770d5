"""Draws the content of an expanded finding."""

import itertools
import math
from typing import Any

import numpy as np

from patmine.common import truncate_text
from patmine.hooks import EstimateDisplay
from patmine_report.axes import (
    CHARACTER_WIDTH,
    COLOURS,
    GRID_COLOUR,
    MUTED_COLOUR,
    TEXT_COLOUR,
    Axis,
    Scale,
    add_tooltip,
    svg,
    text,
)
from patmine_report.breakdown import Bin, Breakdown, ColumnBreakdown
from patmine_report.condition_text import describe_conditions, format_value
from patmine_report.markup import gallery, note
from patmine_report.row_chart import ChartRow, Mark, draw_row_chart

_PROFILE_SIZE = (340, 200)
_PLOT_TOP, _PLOT_BOTTOM = 22, 162
_MAX_AXIS_LABEL_LENGTH = 24


def draw_breakdown(breakdown: Breakdown, display: EstimateDisplay) -> str:
    """Draw the estimate without each column, and along those with a threshold."""
    columns, reference = breakdown.columns, breakdown.estimate.reference

    def build_row(label: str, row_count: int, value: float, colour: str) -> ChartRow:
        mark = Mark(0, value, display.format(value), colour=colour)
        return ChartRow([label, f"({row_count:,} rows)"], [mark], reference)

    rows = [
        build_row(
            f"Without \u201c{describe_conditions(column.conditions)}\u201d",
            column.without.row_count,
            column.without.estimate.value,
            MUTED_COLOUR,
        )
        for column in columns
        if column.without.estimate
    ]
    if not rows:
        return ""
    rows.insert(0, build_row("As found", breakdown.row_count, breakdown.estimate.value, COLOURS[0]))
    content = "<h3>What each condition contributes</h3>"
    content += note(f"The dashed line marks all rows: {display.format(reference)}.")
    content += draw_row_chart(rows, Axis.from_format(display.label, display.format))
    profiles = [
        (describe_conditions(column.conditions), _draw_profile(column, display, reference))
        for column in columns
        if sum(bin_.selection.estimate is not None for bin_ in column.bins) > 1
    ]
    if profiles:
        scope = "the rows that meet the other conditions" if len(columns) > 1 else "all rows"
        content += "<h3>Around each threshold</h3>"
        content += note(f"Groups of {scope}, with 95% intervals. Blue is inside the finding.")
        content += gallery(profiles)
    return content


def _draw_profile(column: ColumnBreakdown, display: EstimateDisplay, reference: float) -> str:
    """Draw the bins at equal distances, so that a skewed column stays legible."""
    estimates = [bin_.selection.estimate for bin_ in column.bins]
    values = [value for estimate in estimates if estimate for value in estimate[1:4]]
    axis = Axis.from_format(display.label, display.format)
    scale = Scale(axis, [*values, reference], 4)
    left = 10 + CHARACTER_WIDTH * max(len(scale.format_tick(tick)) for tick in scale.ticks)
    right = _PROFILE_SIZE[0] - 8
    bin_width = (right - left) / len(column.bins)

    def get_y(value: float) -> float:
        share = min(max(scale.normalise(value), 0), 1)
        return round(_PLOT_BOTTOM - share * (_PLOT_BOTTOM - _PLOT_TOP), 1)

    shapes = []
    for tick in scale.ticks:
        shapes.append(f'<path d="M{left:.1f} {get_y(tick)}H{right}" stroke="{GRID_COLOUR}"/>')
        shapes.append(text(left - 5, get_y(tick) + 4, scale.format_tick(tick), "end"))
    style = f'stroke="{TEXT_COLOUR}" stroke-dasharray="3 3"'
    shapes.append(f'<path d="M{left:.1f} {get_y(reference)}H{right}" {style}/>')
    labels = [_format_median(bin_.median) for bin_ in column.bins]
    label_stride = math.ceil(CHARACTER_WIDTH * (max(map(len, labels)) + 1) / bin_width)
    for index, (bin_, estimate) in enumerate(zip(column.bins, estimates, strict=True)):
        x = round(left + (index + 0.5) * bin_width, 1)
        if index % label_stride == label_stride // 2:
            shapes.append(text(x, _PLOT_BOTTOM + 15, labels[index]))
        if estimate:
            colour = COLOURS[0] if bin_.is_inside else COLOURS[-1]
            mark = f'<circle cx="{x}" cy="{get_y(estimate.value)}" r="4" fill="{colour}"/>'
            if not math.isnan(estimate.high - estimate.low):
                mark += (
                    f'<path d="M{x} {get_y(estimate.low)}V{get_y(estimate.high)}" '
                    f'stroke="{colour}" stroke-width="5" stroke-opacity=".3"/>'
                )
            tooltip = f"{bin_.selection.row_count:,} rows: {display.format(estimate.value)}"
            shapes.append(add_tooltip(mark, tooltip))
    for index, (previous, bin_) in enumerate(itertools.pairwise(column.bins), 1):
        if previous.is_inside != bin_.is_inside:
            shapes.append(_draw_threshold(column, bin_, left + index * bin_width))
    name = truncate_text(column.conditions[0].column, _MAX_AXIS_LABEL_LENGTH)
    shapes.append(text((left + right) / 2, _PROFILE_SIZE[1] - 6, f"{name} (median of each group)"))
    return svg(_PROFILE_SIZE, f"{display.label} by {name}", shapes)


def _draw_threshold(column: ColumnBreakdown, next_bin: Bin, x: float) -> str:
    """Draw the line before `next_bin`, labelled with the bound that it crosses."""
    is_lower_bound = next_bin.is_inside
    operators = (">", ">=") if is_lower_bound else ("<", "<=")
    bounds = [condition.values[0] for condition in column.conditions if condition.op in operators]
    label = format_value(bounds[0]) if bounds else ""
    # The two labels of an interval extend away from each other, within the canvas.
    label_width = CHARACTER_WIDTH * len(label)
    start = x - 8 - label_width if is_lower_bound else x + 4
    start = min(max(start, 0), _PROFILE_SIZE[0] - label_width)
    line = f'<path class="threshold" d="M{x:.1f} 6V{_PLOT_BOTTOM}" stroke="{COLOURS[1]}"/>'
    return line + text(start, 15, label, "start", "#a85d12")


def _format_median(value: Any) -> str:
    if isinstance(value, np.datetime64):
        return str(value.astype("datetime64[D]"))
    if 10_000 <= abs(value) < 1e9:
        return f"{float(f'{value:.3g}'):,.0f}"
    if 100 <= abs(value) < 10_000:  # Possibly a year.
        return f"{value:.0f}"
    return f"{value:.3g}"
