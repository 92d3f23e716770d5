"""The report's sections on dependencies."""

from collections import Counter

from patmine import Result
from patmine_lattices import lattice_svg
from patmine_report import Axis, Cell, View, bars, heat_map, note, table

_MAX_COUNTED_PATTERNS = 20_000
_MAX_COLUMNS = 30
_MAX_LISTED_PATTERNS = 200


class DependencyMap(View):
    """Which columns help to determine which, and how long the left sides are."""

    name = "dependency-map"
    title = "Columns that determine others"
    position = 20

    def applies(self, result: Result) -> bool:
        return bool(result) and "lhs" in result[0].fields

    def html(self, result: Result) -> str:
        patterns = [pattern.fields for pattern in result.patterns[:_MAX_COUNTED_PATTERNS]]
        lengths = Counter(len(fields["lhs"]) for fields in patterns)
        bar_values = [(f"{length} on the left", count) for length, count in sorted(lengths.items())]
        html = note(
            f"Of {len(patterns):,} listed dependencies. One with a long left side often holds by "
            "chance, since few rows agree on all of it."
        ) + bars(bar_values, Axis("dependencies"))
        shares: dict[tuple[str, str], float] = {}
        for fields in sorted(patterns, key=lambda fields: len(fields["lhs"])):
            for rhs_name in fields.get("rhs", ["the row"]):
                for lhs_name in fields["lhs"]:
                    shares.setdefault((lhs_name, rhs_name), 1 / len(fields["lhs"]))
        if not shares:
            return html
        lhs_names, rhs_names = (
            list(dict.fromkeys(names))[:_MAX_COLUMNS] for names in zip(*shares, strict=True)
        )
        grid = [
            [shares.get((lhs_name, rhs_name), 0.0) for rhs_name in rhs_names]
            for lhs_name in lhs_names
        ]
        caption = note(
            "A line's share in the shortest left side that has it and determines the column: "
            "all of it if it does so alone."
        )
        return (
            html
            + caption
            + heat_map(grid, lhs_names, rhs_names, Axis("share", (0, 1), percent=True))
        )


class RowsToCheck(View):
    """The rows that violate dependencies."""

    name = "rows-to-check"
    title = "Rows to check"
    position = 15

    def applies(self, result: Result) -> bool:
        return bool(result) and not result[0].fields.keys().isdisjoint(
            {"violating_rows", "other_values"}
        )

    def html(self, result: Result) -> str:
        if "other_values" in result[0].fields:
            table_rows = [
                {"row": Cell(str(fields["row"]), fields["row"])}
                | {"against row": Cell(str(fields["other_row"]), fields["other_row"])}
                | {
                    f"{name} ": Cell(_format_value_pair(value, fields["other_values"][name]))
                    for name, value in fields["values"].items()
                }
                for fields in (pattern.fields for pattern in result.patterns[:_MAX_LISTED_PATTERNS])
            ]
            dependency = result.stats.get("dependency", "the dependency")
            return note(f"These rows break {dependency}. The header is not counted.") + table(
                table_rows
            )
        approximate = [p for p in result.patterns[:_MAX_COUNTED_PATTERNS] if p.fields["violations"]]
        approximate.sort(
            key=lambda pattern: (len(pattern.fields["lhs"]), pattern.fields["violations"])
        )
        table_rows = [
            {
                "dependency": Cell(pattern.description),
                "violations": Cell(str(count := pattern.fields["violations"]), count),
                "first rows": Cell(", ".join(map(str, pattern.fields["violating_rows"]))),
            }
            for pattern in approximate[:_MAX_LISTED_PATTERNS]
        ]
        if not table_rows:
            return note("Every dependency holds exactly.")
        return note("Without these rows, each holds. The header is not counted.") + table(
            table_rows
        )


def _format_value_pair(row_value: object, witness_value: object) -> str:
    first, second = (
        "(missing)" if value is None else str(value) for value in (row_value, witness_value)
    )
    return first if row_value == witness_value else f"{first} (against {second})"


class ColumnLattice(View):
    """The lattice of the closed sets of columns."""

    name = "column-lattice"
    title = "Lattice"
    position = 20

    def applies(self, result: Result) -> bool:
        has_column_sets = result.recipe["language"]["use"] in ("partition", "tolerance")
        return has_column_sets and bool(result) and "intent" in result[0].fields

    def html(self, result: Result) -> str:
        return f'<div class="scroll">{lattice_svg(result)}</div>'
