"""Declares how estimates and tests are displayed."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import attrs

from patmine.common import NUMBER_FORMAT, RATE_FORMAT, NumberFormat
from patmine.hooks import (
    Display,
    DisplayContext,
    EstimateDisplay,
    FieldDisplay,
    FindingText,
    SignificanceDisplay,
)
from patmine_writers import format_target_names

_TEST_DESCRIPTIONS = {
    "permutation": "a permutation test that accounts for the search",
    "bonferroni": "a test corrected for every subgroup that the search could try",
    "holdout": "a test on held-out rows, corrected for multiple tests",
    "conditional": "a test of what each adds to the others, corrected for the search",
}
_OVERVIEW_NAMES = ("mean", "correlation", "slope")
_MIN_PRINTED_P_VALUE = 0.001


def declare_test_display(stats: Mapping[str, Any]) -> Display:
    """Return the display of the p-values and, if `stats` names a test, of its verdicts."""
    format_p_value = functools.partial(_format_p_value, floor=stats.get("p_value_floor"))
    p_value = FieldDisplay("p_value", "p", format_p_value)
    warnings = []
    if duplicate_count := stats.get("duplicate_rows"):
        warnings.append(f"{duplicate_count:,} rows are duplicates. The test counts them once.")
    if "test" not in stats:
        return Display(fields=(p_value,), warnings=tuple(warnings))
    verdict = FieldDisplay("significant", "significant", format_flag, null_text="not tested")
    format_summary = functools.partial(_format_test_summary, stats)
    significance = SignificanceDisplay("significant", (p_value, verdict), format_summary)
    return Display(significance=significance, warnings=tuple(warnings))


def format_flag(value: bool) -> str:
    return "yes" if value else "no"


def _format_p_value(p_value: float, floor: float | None) -> str:
    if p_value < _MIN_PRINTED_P_VALUE:
        return f"<{_MIN_PRINTED_P_VALUE}"
    if floor and math.isclose(p_value, floor):
        return f"<={math.ceil(round(1000 * p_value, 6)) / 1000:.3f}"
    return f"{p_value:.3f}"


def _format_test_summary(stats: Mapping[str, Any], significant_count: int, count: int) -> str:
    if untested_count := stats.get("untested"):
        text = f"{untested_count} of {count} not tested, because the run was interrupted."
        suffix = f" {significant_count} passed the test before that." if significant_count else ""
        return text + suffix
    text = (
        f"{significant_count or 'None'} of {count} significant at {100 * stats['alpha']:g}%, "
        f"by {_TEST_DESCRIPTIONS.get(stats['test'], stats['test'])}."
    )
    return text if significant_count else f"{text} Chance alone could give these subgroups."


def list_estimate_fields(
    name: str, heading: str, number_format: NumberFormat, *, is_expected_detail: bool = False
) -> tuple[FieldDisplay, ...]:
    """Return the columns of the field `name`, of its interval and of its expected value."""
    return (
        FieldDisplay(name, heading, number_format),
        FieldDisplay(f"{name}_low", "95% interval", number_format, f"{name}_high"),
        FieldDisplay(
            f"{name}_expected",
            "expected",
            number_format,
            is_detail=is_expected_detail,
            explanation="The expected value (for new rows) and the interval allow for the search.",
        ),
    )


def list_expectation_facts(
    fields: Mapping[str, Any], name: str, number_format: NumberFormat
) -> list[str]:
    """Return a fact on the value of `name` to expect on new rows, if `fields` has one."""
    expected = fields.get(f"{name}_expected")
    return [] if expected is None else [f"expect {number_format(expected)} on new rows"]


def declare_estimate_display(context: DisplayContext) -> Display:
    """Return the display of the first field that has an interval, such as `rate` or `mean`."""
    fields, stats = context.first_fields, context.stats
    name = next((name for name in fields if f"{name}_low" in fields), None)
    display = _declare_overview_display(context)
    if name == "rate":
        return display.merge(_declare_rate_display(context))
    if name is None:
        return display
    subject, reference = format_target_names(context.recipe["target"]), stats.get(name)

    def describe_finding(fields: Mapping[str, Any], support: int) -> FindingText:
        value = "undefined" if fields[name] is None else NUMBER_FORMAT(fields[name])
        comparison = "" if reference is None else f", against {NUMBER_FORMAT(reference)} overall"
        facts = list_expectation_facts(fields, name, NUMBER_FORMAT)
        return FindingText(f"the {name} of {subject} is {value}{comparison}", facts)

    def get_histogram(fields: Mapping[str, Any]) -> tuple[list[float], list[int], list[int]]:
        return stats["histogram_edges"], fields["histogram"], stats["histogram"]

    return attrs.evolve(
        display,
        fields=list_estimate_fields(name, name, NUMBER_FORMAT),
        estimate=EstimateDisplay(name, f"{name} of {subject}", NUMBER_FORMAT, lambda _: reference),
        describe_finding=describe_finding,
        get_histogram=get_histogram if "histogram" in fields and "histogram" in stats else None,
    )


def _get_base_rate(stats: Mapping[str, Any]) -> float | None:
    if "positives" not in stats:
        return None
    return float(stats.get("base_rate", stats["positives"] / stats["rows_mined"]))


def _declare_overview_display(context: DisplayContext) -> Display:
    target, stats = context.recipe["target"], context.stats
    subject, rows = format_target_names(target), f"{stats['rows_mined']:,} rows"
    if (base_rate := _get_base_rate(stats)) is not None:
        value = RATE_FORMAT(base_rate)
        headline = f"Target {subject} = {target['value']}: {stats['positives']:,} of {rows}"
        return Display(headline=f"{headline} ({value})", tiles=(("Base rate", value),))
    for name in _OVERVIEW_NAMES:
        if stats.get(name) is not None:
            value = NUMBER_FORMAT(stats[name])
            headline = f"Target {subject}: {name} {value} over {rows}"
            return Display(headline=headline, tiles=((name.capitalize(), value),))
    return Display()


def _declare_rate_display(context: DisplayContext) -> Display:
    target, stats = context.recipe["target"], context.stats

    def get_reference(fields: Mapping[str, Any]) -> float | None:
        reference: float | None = fields.get("base_rate", _get_base_rate(stats))
        return reference

    def describe_finding(fields: Mapping[str, Any], support: int) -> FindingText:
        # A text field names the class or the label that the measure chose for this finding.
        value = next((text for text in fields.values() if isinstance(text, str)), target["value"])
        outcome = f"{value} applies" if target.get("columns") else f"{target['column']} is {value}"
        clause, facts = f"{outcome} in {RATE_FORMAT(fields['rate'])} of rows", []
        if reference := get_reference(fields):
            clause += f", against {RATE_FORMAT(reference)} overall"
            if not target.get("weights"):
                share = fields["rate"] * support / (reference * stats["rows_mined"])
                facts.append(f"{RATE_FORMAT(share)} of all rows where {outcome}")
        return FindingText(clause, facts + list_expectation_facts(fields, "rate", RATE_FORMAT))

    label = "rate of each finding's own class or label"
    if target["value"] is not None:
        label = f"rate of {target['column']} = {target['value']}"
    return Display(
        fields=(
            *list_estimate_fields("rate", "rate", RATE_FORMAT),
            FieldDisplay("base_rate", "base", RATE_FORMAT),
            FieldDisplay("lift", "lift", "{:.2f}".format, is_optional=True),
        ),
        estimate=EstimateDisplay("rate", label, RATE_FORMAT, get_reference),
        describe_finding=describe_finding,
    )
