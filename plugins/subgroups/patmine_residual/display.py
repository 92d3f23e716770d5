"""Declares how a set of subgroups is displayed."""

from patmine.hooks import Display, DisplayContext
from patmine_significance import declare_estimate_display, declare_test_display


def declare_set_display(context: DisplayContext) -> Display:
    warnings, stats = [], context.stats
    limit = stats.get("limit")
    if context.stopped == "interrupt":
        warnings.append("The search was interrupted, so findings may be missing.")
    elif context.stopped == "budget" and limit:
        warnings.append(
            f"The search was cut short at budget.{limit} = {context.recipe['budget'].get(limit)}, "
            "so findings may be missing. Raise that limit."
        )
    display = Display(
        is_set=True,
        empty_message="No subgroup differs from the other rows by more than chance would explain.",
        warnings=tuple(warnings),
    )
    return display.merge(declare_estimate_display(context)).merge(declare_test_display(stats))
