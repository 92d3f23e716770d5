"""The specialists' views of scored subgroups."""

import numpy as np

from patmine import Pattern, Result
from patmine_report.axes import COLOURS, MUTED_COLOUR, Axis
from patmine_report.charts import Point, bars, heat_map, histogram, lines, scatter
from patmine_report.findings import (
    MAX_DRAWN_SUBGROUPS,
    build_presentation,
    format_chart_label,
    format_truncation_note,
    get_pattern_colour,
)
from patmine_report.markup import gallery, note
from patmine_report.view import View

_MAX_POINTS = 1000


def _has_positive_counts(result: Result) -> bool:
    return bool(result) and "positives" in result[0].fields and "positives" in result.stats


class Distributions(View):
    """The target in each subgroup, against the other rows."""

    name = "distributions"
    title = "Each subgroup against the rest"
    position = 30
    is_technical = True

    def applies(self, result: Result) -> bool:
        display = build_presentation(result).display
        # Row counts would contradict a weighted rate.
        is_weighted = display.estimate and result.recipe["target"].get("weights")
        has_histogram = bool(result and display.get_histogram)
        return has_histogram or (_has_positive_counts(result) and not is_weighted)

    def html(self, result: Result) -> str:
        presentation, target = build_presentation(result), result.recipe["target"]
        get_histogram, figures = presentation.display.get_histogram, []
        for rank, pattern in enumerate(result.patterns[:MAX_DRAWN_SUBGROUPS], 1):
            if get_histogram:
                chart = _draw_histograms(*get_histogram(pattern.fields))
            else:
                chart = _draw_rates(pattern, result, get_pattern_colour(pattern, presentation))
            figures.append((" ".join(format_chart_label(rank, pattern, presentation)), chart))
        explanation = (
            f"The distribution of {target['column']} inside the subgroup and outside it."
            if get_histogram
            else f"The share of rows with {target['column']} = {target['value']}."
        )
        return note(explanation + format_truncation_note(result)) + gallery(figures)


def _draw_rates(pattern: Pattern, result: Result, colour: str) -> str:
    row_count, positive_count = pattern.support, pattern.fields["positives"]
    rest = result.stats["rows_mined"] - row_count, result.stats["positives"] - positive_count
    groups = {"subgroup": (row_count, positive_count), "rest": rest}
    rates = [(name, positives / size) for name, (size, positives) in groups.items() if size]
    return bars(rates, Axis("rate", (0, 1), percent=True), colours=(colour, MUTED_COLOUR))


def _draw_histograms(edges: list[float], subgroup_counts: list[int], all_counts: list[int]) -> str:
    groups = {
        "subgroup": np.array(subgroup_counts),
        "rest": np.subtract(all_counts, subgroup_counts),
    }
    shares = {name: (counts / (counts.sum() or 1)).tolist() for name, counts in groups.items()}
    return histogram(edges, shares, Axis(), Axis(percent=True), size=(360, 160))


class Roc(View):
    """Each subgroup's share of the positive rows against its share of the others."""

    name = "roc"
    title = "ROC space"
    position = 20
    wide = False
    is_technical = True

    def applies(self, result: Result) -> bool:
        stats = result.stats
        return _has_positive_counts(result) and 0 < stats["positives"] < stats["rows_mined"]

    def html(self, result: Result) -> str:
        presentation, positive_count = build_presentation(result), result.stats["positives"]
        negative_count = result.stats["rows_mined"] - positive_count
        points = [
            Point(
                (pattern.support - pattern.fields["positives"]) / negative_count,
                pattern.fields["positives"] / positive_count,
                str(rank) if rank <= MAX_DRAWN_SUBGROUPS else "",
                " ".join(format_chart_label(rank, pattern, presentation)),
                get_pattern_colour(pattern, presentation),
            )
            for rank, pattern in enumerate(result.patterns[:_MAX_POINTS], 1)
        ]
        x, y = (Axis(f"{kind} rows covered", (0, 1), True) for kind in ("negative", "positive"))
        explanation = "Best is the top left corner; the diagonal is chance."
        if any(point.colour != COLOURS[0] for point in points):
            explanation += " Grey is not significant."
        return note(explanation) + scatter(points, x, y, guides=[[(0, 0), (1, 1)]])


class Overlap(View):
    """The Jaccard index of each pair of subgroups."""

    name = "overlap"
    title = "Overlap"
    position = 21
    wide = False
    is_technical = True

    def applies(self, result: Result) -> bool:
        return len(result) > 1 and result.recipe["measure"] is not None

    def html(self, result: Result) -> str:
        packed = np.packbits(result.membership(MAX_DRAWN_SUBGROUPS).T, axis=1)
        covers = [int.from_bytes(cover.tobytes()) for cover in packed]
        similarities = [
            [(cover & other).bit_count() / ((cover | other).bit_count() or 1) for other in covers]
            for cover in covers
        ]
        ranks = [str(index + 1) for index in range(len(covers))]
        explanation = "Percent of two subgroups' rows that are in both."
        chart = heat_map(similarities, ranks, ranks, Axis("overlap", (0, 1), True), width=320)
        return note(explanation + format_truncation_note(result)) + chart


class Progress(View):
    """The best quality and the proved bound over time."""

    name = "progress"
    title = "Quality over time"
    position = 22
    wide = False
    is_technical = True

    def applies(self, result: Result) -> bool:
        return bool(result.stats.get("history"))

    def html(self, result: Result) -> str:
        history, series = result.stats["history"], {}
        end_seconds = max(result.stats["search_seconds"], history[-1]["seconds"])
        for name, key in {"best found": "quality", "bound": "quality_bound"}.items():
            points = [(step["seconds"], step[key]) for step in history if step.get(key) is not None]
            if points:
                series[name] = [*points, (end_seconds, points[-1][1])]
        explanation = "This search proves no bound."
        if "bound" in series:
            explanation = "The best is proved once the two lines meet."
        chart = lines(series, Axis("seconds", (0, end_seconds)), Axis("quality"), steps=True)
        return note(explanation) + chart
