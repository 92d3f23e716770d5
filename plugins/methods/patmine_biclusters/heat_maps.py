"""Heat maps of the largest biclusters, each permuted into the top left corner of its table."""

import math
from collections.abc import Sequence

import numpy as np

from patmine import InputError, Pattern, Result
from patmine.common import truncate_text
from patmine_biclusters.space import BoxSpace
from patmine_report import (
    CHARACTER_WIDTH,
    COLOURS,
    View,
    add_tooltip,
    gallery,
    note,
    svg,
    text,
)

_MAX_CANDIDATES, _MAX_DRAWN_PATTERNS = 1000, 6
_MAX_ROWS, _MAX_COLUMNS, _MAX_LABEL_LENGTH = 36, 18, 14
_CELL_WIDTH, _CELL_HEIGHT = 26, 14


class HeatMaps(View):
    """The largest biclusters in their table."""

    name = "heat-maps"
    title = "Biclusters in their table"
    position = 20

    def applies(self, result: Result) -> bool:
        return bool(result) and result.recipe["language"]["use"] == "bicluster"

    def html(self, result: Result) -> str:
        space = result.space
        if not isinstance(space, BoxSpace):
            raise InputError("a stored result does not contain the table")
        numbered = sorted(
            enumerate(result.patterns[:_MAX_CANDIDATES], 1), key=lambda pair: -_count_cells(pair[1])
        )
        scope = f" of the first {_MAX_CANDIDATES:,}" if len(result) > _MAX_CANDIDATES else ""
        return note(
            f"The largest{scope}. Each one's rows and columns come first, in a frame. Darker is "
            "greater, and a missing cell is blank. A large table is shown in part."
        ) + gallery(
            (f"{number}. {pattern.description}", _draw_heat_map(space, pattern))
            for number, pattern in numbered[:_MAX_DRAWN_PATTERNS]
        )


def _count_cells(pattern: Pattern) -> int:
    return pattern.support * len(pattern.fields["columns"])


def _select_positions(
    labels: Sequence[object], pattern_labels: Sequence[object], max_count: int
) -> tuple[list[int], int]:
    """Return the indices of `labels` to draw, and how many leading ones are the pattern's."""
    label_set = set(pattern_labels)
    is_member = np.array([label in label_set for label in labels])
    inside, outside = np.flatnonzero(is_member), np.flatnonzero(~is_member)
    inside = inside[: max_count - min(len(outside), max_count // 3)]
    return [*inside.tolist(), *outside[: max_count - len(inside)].tolist()], len(inside)


def _draw_heat_map(space: BoxSpace, pattern: Pattern) -> str:
    assert space.values is not None
    row_labels, column_labels = (axis.labels for axis in space.axes)
    rows, member_row_count = _select_positions(row_labels, pattern.fields["rows"], _MAX_ROWS)
    columns, member_column_count = _select_positions(
        column_labels, pattern.fields["columns"], _MAX_COLUMNS
    )
    column_names = [
        truncate_text(str(column_labels[index]), _MAX_LABEL_LENGTH) for index in columns
    ]
    row_names = [truncate_text(str(row_labels[index]), _MAX_LABEL_LENGTH) for index in rows]
    left, top = (12 + CHARACTER_WIDTH * max(map(len, names)) for names in (row_names, column_names))
    marks = [
        text(6 - top, left + (x + 0.5) * _CELL_WIDTH + 4, name, "start", turn=-90)
        for x, name in enumerate(column_names)
    ]
    marks += (
        text(left - 6, top + y * _CELL_HEIGHT + 11, name, "end") for y, name in enumerate(row_names)
    )
    ranks = space.ranks[np.ix_(rows, columns)]
    for y, x in np.argwhere(ranks).tolist():
        # Opacity follows the rank, so that one outlier does not compress the scale.
        opacity = 0.08 + 0.92 * (ranks[y, x] - 1) / max(len(space.values) - 1, 1)
        cell = _format_rectangle(
            left + x * _CELL_WIDTH, top + y * _CELL_HEIGHT, _CELL_WIDTH - 1, _CELL_HEIGHT - 1
        )
        cell += f'fill="{COLOURS[0]}" fill-opacity="{opacity:.2f}"/>'
        marks.append(
            add_tooltip(cell, f"{row_names[y]}, {column_names[x]}: {space.values[ranks[y, x] - 1]}")
        )
    frame = _format_rectangle(
        left - 0.5, top - 0.5, member_column_count * _CELL_WIDTH, member_row_count * _CELL_HEIGHT
    )
    marks.append(f'{frame}fill="none" stroke="{COLOURS[1]}" stroke-width="2.5"/>')
    size = (
        math.ceil(left + len(columns) * _CELL_WIDTH + 2),
        math.ceil(top + len(rows) * _CELL_HEIGHT + 2),
    )
    return svg(size, "heat map", marks)


def _format_rectangle(x: float, y: float, width: float, height: float) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width}" height="{height}" '
