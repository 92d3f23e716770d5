"""The line diagram in the report."""

from patmine import Result
from patmine_lattices.diagram import lattice_svg
from patmine_report import View, note


class Diagram(View):
    """The patterns, ordered by the rows that they cover."""

    name = "lattice"
    title = "Lattice"
    position = 5

    def applies(self, result: Result) -> bool:
        if not result or result[0].quality is not None:
            return False
        is_closed = result.recipe["search"]["use"] in ("cbo", "add-intent")
        return is_closed or "parents" in result[0].fields

    def html(self, result: Result) -> str:
        text = (
            "General patterns are at the top. A pattern has the blue items at and above it, and "
            "the brown rows at and below it; the grey number counts those rows."
        )
        return f'{note(text)}<div class="scroll">{lattice_svg(result)}</div>'
