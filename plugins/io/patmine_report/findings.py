"""The views that open a report of findings: sentences, estimates and coverage."""

import math
from collections.abc import Callable

import numpy as np

from patmine import InputError, Pattern, Result
from patmine.common import RATE_FORMAT, truncate_text
from patmine.jit import BoolArray
from patmine.results import parse_conditions
from patmine_report.axes import COLOURS, MUTED_COLOUR, Axis
from patmine_report.breakdown import compute_breakdown
from patmine_report.breakdown_charts import draw_breakdown
from patmine_report.condition_text import describe_conditions, group_by_column, join_phrases
from patmine_report.markup import MAX_TEXT_LENGTH, escaped, note, render_parts
from patmine_report.row_chart import ChartRow, Mark, draw_row_chart
from patmine_report.view import View
from patmine_writers import Presentation

MAX_DRAWN_SUBGROUPS = 12


def build_presentation(result: Result) -> Presentation:
    return Presentation(result, result[0] if result else None)


def format_chart_label(rank: int, pattern: Pattern, presentation: Presentation) -> list[str]:
    """Return the parts of a finding's label in a chart."""
    first_part, *parts = presentation.split_label(pattern)
    if presentation.get_verdict(pattern) is False:
        parts.append("(not significant)")
    return [f"{rank}. {first_part}", *parts]


def get_pattern_colour(pattern: Pattern, presentation: Presentation) -> str:
    return COLOURS[-1] if presentation.get_verdict(pattern) is False else COLOURS[0]


def format_truncation_note(result: Result) -> str:
    is_truncated = len(result) > MAX_DRAWN_SUBGROUPS
    return f" The first {MAX_DRAWN_SUBGROUPS} are shown." if is_truncated else ""


class Sentences(View):
    """Each finding as a sentence, which expands to what its conditions contribute."""

    name = "summary"
    title = "What stands out"
    position = 2

    def applies(self, result: Result) -> bool:
        return bool(result and build_presentation(result).display.describe_finding)

    def html(self, result: Result) -> str:
        presentation, patterns = build_presentation(result), result.patterns[:MAX_DRAWN_SUBGROUPS]
        items = [
            _render_finding(rank, pattern, result, presentation)
            for rank, pattern in enumerate(patterns, 1)
        ]
        first_weak_index = presentation.find_first_weak_index(patterns)
        if first_weak_index is not None and first_weak_index < len(items):
            cause = "The findings above, or chance," if first_weak_index else "Chance alone"
            heading = "<h3>Weaker candidates</h3>" + note(f"{cause} could explain these.")
            items.insert(first_weak_index, heading)
        if first_weak_index == 0:
            items.insert(0, f'<p class="lead">{escaped(presentation.format_empty_message())}</p>')
        truncation_note = format_truncation_note(result).strip()
        return "".join(items) + (note(truncation_note) if truncation_note else "")


def _render_finding(rank: int, pattern: Pattern, result: Result, presentation: Presentation) -> str:
    display, verdict = presentation.display, presentation.get_verdict(pattern)
    assert display.describe_finding is not None
    clause, facts = display.describe_finding(pattern.fields, pattern.support)
    row_share = RATE_FORMAT(pattern.support / result.stats["rows_mined"])
    facts = [f"{pattern.support:,} rows ({row_share} of all)", *facts]
    fact_parts = [*(f"{fact} \u00b7" for fact in facts[:-1]), facts[-1]]
    badge = ""
    if display.significance and not verdict:
        badge = f'<span class="badge">not {"tested" if verdict is None else "significant"}</span>'
    content = (
        f'<span class="rank" style="background:{get_pattern_colour(pattern, presentation)}">{rank}'
        f'</span><span><span class="sentence">{_render_subject(pattern)}, {escaped(clause)}.</span>'
        f'<span class="facts">{badge}{render_parts(fact_parts)}</span></span>'
    )
    details = ""
    if breakdown := compute_breakdown(result, pattern):
        for estimate in filter(None, [display.estimate, *display.other_estimates]):
            if estimate.name == breakdown.estimate.name:
                details = draw_breakdown(breakdown, estimate)
    if not details:
        return f'<div class="finding"><div class="head">{content}</div></div>'
    return (
        f'<details class="finding"><summary class="head">{content}</summary>'
        f'<div class="breakdown">{details}</div></details>'
    )


def _render_subject(pattern: Pattern) -> str:
    def render_phrase(text: str) -> str:
        return f"<b>{escaped(truncate_text(text, MAX_TEXT_LENGTH))}</b>"

    if not pattern.fields.get("conditions"):
        return f"For {render_phrase(pattern.description)}"
    groups = group_by_column(parse_conditions(pattern.fields, None)).values()
    phrases = [render_phrase(describe_conditions(conditions)) for conditions in groups]
    return f"Where {join_phrases(phrases, 'and')}"


class Estimates(View):
    """Each finding's rate, mean or effect with its interval, against that of all rows."""

    name = "estimates"
    title = "Each finding against all rows"
    position = 5
    is_main_chart = True

    def applies(self, result: Result) -> bool:
        return bool(result and build_presentation(result).display.estimate)

    def html(self, result: Result) -> str:
        presentation, rows = build_presentation(result), []
        estimate = presentation.display.estimate
        assert estimate is not None
        for rank, pattern in enumerate(result.patterns[:MAX_DRAWN_SUBGROUPS], 1):
            values = (pattern.fields.get(estimate.name + end) for end in ("", "_low", "_high"))
            point, low, high = (math.nan if value is None else value for value in values)
            text = "" if math.isnan(point) else estimate.format(point)
            mark = Mark(low, high, text, point, get_pattern_colour(pattern, presentation))
            label = format_chart_label(rank, pattern, presentation)
            rows.append(ChartRow(label, [mark], estimate.get_reference(pattern.fields)))
        references = [row.reference for row in rows if row.reference is not None]
        explanation = "Each band is a 95% interval."
        if references:
            suffix = f": {estimate.format(references[0])}" if len(set(references)) == 1 else ""
            explanation += f" The dashed line marks all rows{suffix}."
        axis = Axis.from_format(estimate.label, estimate.format)
        return note(explanation + format_truncation_note(result)) + draw_row_chart(rows, axis)


class Coverage(View):
    """The share of the rows, and of the positive rows, that the first findings cover."""

    name = "coverage"
    title = "Cumulative coverage"
    position = 7

    def applies(self, result: Result) -> bool:
        if not (build_presentation(result).has_findings and len(_list_covering_ranks(result)) > 1):
            return False
        try:
            result.membership(1)
        except InputError:
            return False
        return True

    def html(self, result: Result) -> str:
        ranks, series = _list_covering_ranks(result), _list_coverage_series(result)
        membership = result.membership(ranks[-1])
        is_covered, rows = np.zeros(len(membership), bool), []
        legend = list(zip(series, (MUTED_COLOUR, COLOURS[0]), strict=False))
        for rank in ranks:
            is_covered |= membership[:, rank - 1]
            shares = [compute_share(is_covered) for compute_share in series.values()]
            marks = [
                Mark(0, share, RATE_FORMAT(share), colour=colour)
                for share, (_, colour) in zip(shares, legend, strict=True)
            ]
            label = f"Finding {rank}" if rank == ranks[0] else f"+ finding {rank}"
            rows.append(ChartRow([label], marks))
        explanation = note("Findings can overlap; each row counts once.")
        chart = draw_row_chart(rows, Axis("share covered", percent=True), legend)
        return f'{explanation}<div class="short-labels">{chart}</div>'


def _list_coverage_series(result: Result) -> dict[str, Callable[[BoolArray], float]]:
    """Return, by label, functions from a mask of the user's rows to the share that it covers."""
    task, measure, target = result.task, result.measure, result.recipe["target"]
    display = build_presentation(result).display.estimate

    def compute_row_share(is_covered: BoolArray) -> float:
        return float(np.count_nonzero(is_covered) / result.stats["rows_mined"])

    def compute_positive_share(is_covered: BoolArray) -> float:
        assert task is not None
        return float(is_covered[task.source_rows[: task.positives]].mean())

    def compute_total_share(is_covered: BoolArray) -> float:
        assert task is not None
        assert measure is not None
        selected = is_covered[task.source_rows]
        estimate = measure.estimate(task, selected, result[0].fields)
        share = float(np.average(selected, weights=task.weights))
        return share * estimate.value / estimate.reference if estimate else math.nan

    series: dict[str, Callable[[BoolArray], float]] = {"share of all rows": compute_row_share}
    if task and task.positives:
        series[f"share of all {target['column']} = {target['value']}"] = compute_positive_share
    elif task and display and display.total_label:
        series[f"share of {display.total_label}"] = compute_total_share
    return series


def _list_covering_ranks(result: Result) -> list[int]:
    """Return the ranks of the drawn findings that no test rejects."""
    presentation = build_presentation(result)
    return [
        rank
        for rank, pattern in enumerate(result.patterns[:MAX_DRAWN_SUBGROUPS], 1)
        if presentation.get_verdict(pattern) is not False
    ]
