"""The HTML report, its views, and the helpers with which other plugins add views."""

import patmine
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
from patmine_report.charts import Point, bars, heat_map, histogram, lines, scatter
from patmine_report.findings import (
    MAX_DRAWN_SUBGROUPS,
    Coverage,
    Estimates,
    Sentences,
    build_presentation,
    format_chart_label,
)
from patmine_report.listing import Filters, Findings, Provenance, Supports
from patmine_report.markup import escaped, gallery, note, section, table
from patmine_report.page import Html, report, whole_page
from patmine_report.row_chart import ChartRow, Mark, draw_row_chart
from patmine_report.spread import Spread, curves, ranges
from patmine_report.subgroups import Distributions, Overlap, Progress, Roc
from patmine_report.view import View
from patmine_writers import Cell

__all__ = [
    "CHARACTER_WIDTH",
    "COLOURS",
    "MAX_DRAWN_SUBGROUPS",
    "MUTED_COLOUR",
    "TEXT_COLOUR",
    "Axis",
    "Cell",
    "ChartRow",
    "Frame",
    "Mark",
    "Point",
    "Spread",
    "View",
    "add_tooltip",
    "bars",
    "build_presentation",
    "curves",
    "draw_row_chart",
    "escaped",
    "format_chart_label",
    "gallery",
    "heat_map",
    "histogram",
    "lines",
    "note",
    "ranges",
    "report",
    "scatter",
    "section",
    "svg",
    "table",
    "text",
    "whole_page",
]


@patmine.hookimpl
def patmine_writers() -> list[type[patmine.Writer]]:
    return [Html]


@patmine.hookimpl
def patmine_components() -> list[type[patmine.Component]]:
    return [
        Sentences,
        Estimates,
        Coverage,
        Findings,
        Roc,
        Overlap,
        Progress,
        Distributions,
        Supports,
        Filters,
        Provenance,
    ]
