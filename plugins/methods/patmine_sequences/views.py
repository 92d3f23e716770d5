"""The report's plot of support against balance (thesis, Figure 6.1)."""

from patmine import Pattern, Result
from patmine_report import COLOURS, Axis, Point, View, note, scatter

_MAX_DRAWN_PATTERNS = 2000


class BalancePlot(View):
    """Each sequence's balance against its support, and its dual's."""

    name = "balance"
    title = "Support against balance"
    position = 5

    def applies(self, result: Result) -> bool:
        return bool(result) and (
            "dual_support" in result[0].fields or _uses_balance_measure(result)
        )

    def html(self, result: Result) -> str:
        # An enumeration's first patterns share a prefix, so sample evenly.
        step = -(-len(result) // _MAX_DRAWN_PATTERNS)
        patterns = result.patterns[::step]
        points = [_make_point(pattern) for pattern in patterns]
        text = "At 50%, a sequence wins as often as it loses."
        if result.recipe["search"].get("list", "both") != "both":
            points += map(_make_dual_point, patterns)
            text += " Each dual, with the players swapped, is in a second colour."
        if step > 1:
            text += f" One in {step:,} of the {len(result):,} sequences is drawn."
        guide_line = [(0, 0.5), (max(point.x for point in points), 0.5)]
        axes = Axis("support"), Axis("balance", (0, 1), percent=True)
        return note(text) + scatter(points, *axes, guides=[guide_line], size=(760, 380))


def _uses_balance_measure(result: Result) -> bool:
    return (result.recipe["measure"] or {}).get("use") == "balance"


def _make_point(pattern: Pattern) -> Point:
    balance = pattern.fields.get("balance", pattern.quality)
    return Point(pattern.support, balance, tip=pattern.description)


def _make_dual_point(pattern: Pattern) -> Point:
    support, balance = pattern.fields["dual_support"], 1 - pattern.fields["balance"]
    return Point(support, balance, tip=f"the dual of {pattern.description}", colour=COLOURS[1])
