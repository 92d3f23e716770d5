"""The report's charts for a treatment and for a comparison of periods."""

import math
from collections.abc import Mapping
from typing import Any

from patmine import Result
from patmine_questions.display import get_outcome_metric
from patmine_report import (
    COLOURS,
    MAX_DRAWN_SUBGROUPS,
    MUTED_COLOUR,
    TEXT_COLOUR,
    Axis,
    ChartRow,
    Mark,
    View,
    build_presentation,
    draw_row_chart,
    format_chart_label,
    note,
)


class Arms(View):
    """The outcome in the control and the treated arm of each finding."""

    name = "arms"
    title = "Treated and control rows"
    position = 6

    def applies(self, result: Result) -> bool:
        return bool(result) and "treated_rows" in result.stats

    def html(self, result: Result) -> str:
        metric, presentation = (
            get_outcome_metric(result.recipe, result.stats),
            build_presentation(result),
        )
        colours = {"control": MUTED_COLOUR, "treated": COLOURS[0]}

        def build_row(label: list[str], fields: Mapping[str, Any]) -> ChartRow:
            marks = []
            for arm, colour in colours.items():
                value, row_count = fields[f"{arm}_{metric.name}"], fields[f"{arm}_rows"]
                text = f"{metric.format(value)} (n = {row_count:,})"
                marks.append(Mark(0, value, text, colour=colour))
            return ChartRow(label, marks)

        rows = [
            build_row(format_chart_label(rank, pattern, presentation), pattern.fields)
            for rank, pattern in enumerate(result.patterns[:MAX_DRAWN_SUBGROUPS], 1)
        ]
        legend = [(f"{arm}: {result.recipe['measure'][arm]}", colours[arm]) for arm in colours]
        axis = Axis.from_format(metric.label, metric.format)
        return draw_row_chart([*rows, build_row(["All rows"], result.stats)], axis, legend)


class Waterfall(View):
    """The total change, as the sum of each finding's mix and rate part and a remainder."""

    name = "waterfall"
    title = "What the change is made of"
    position = 4
    is_main_chart = True

    def applies(self, result: Result) -> bool:
        return bool(result) and result[0].fields.get("contribution") is not None

    def html(self, result: Result) -> str:
        metric, presentation = (
            get_outcome_metric(result.recipe, result.stats),
            build_presentation(result),
        )
        total, format_change = result.stats["change"], metric.difference_format
        parts = {
            "mix_contribution": ("mix", COLOURS[1]),
            "rate_contribution": (metric.name, COLOURS[0]),
        }
        rows, subtotal = [], 0.0
        decimals = 2 - math.floor(math.log10(abs(total)))  # Three digits of the total.
        for rank, pattern in enumerate(result.patterns[:MAX_DRAWN_SUBGROUPS], 1):
            marks = []
            for field, (name, colour) in parts.items():
                change = pattern.fields[field] * total
                text = f"{name} {format_change(round(change, decimals) + 0.0)}"
                marks.append(Mark(subtotal, subtotal + change, text, colour=colour))
                subtotal += change
            rows.append(ChartRow(format_chart_label(rank, pattern, presentation), marks, 0))
        remainder = Mark(subtotal, total, format_change(total - subtotal), colour=MUTED_COLOUR)
        rows.append(ChartRow(["Remainder"], [remainder], 0))
        total_mark = Mark(0, total, format_change(total), colour=TEXT_COLOUR)
        rows.append(ChartRow(["Total change"], [total_mark], 0))
        legend = [
            ("mix: the subgroup grew or shrank", COLOURS[1]),
            (f"{metric.name}: its own {metric.name} moved", COLOURS[0]),
        ]
        axis = Axis.from_format(f"change in the {metric.label}", format_change)
        return note("Each bar starts where the one above ends.") + draw_row_chart(
            rows, axis, legend
        )
