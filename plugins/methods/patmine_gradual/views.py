"""The report's charts of witness chains."""

import itertools
from collections.abc import Iterator

import numpy as np

from patmine import Pattern, Result
from patmine_report import View, escaped, gallery, lines, note

MAX_DRAWN_PATTERNS = 10
_MAX_COLUMNS = 8
_MAX_SCANNED_PATTERNS = 1000
_MAX_LISTED_ROWS = 20
_CHART_SIZE = (250, 150)


class Witnesses(View):
    """The columns of each gradual pattern, along its witness chain."""

    name = "witnesses"
    title = "Witness chains"
    position = 20

    def applies(self, result: Result) -> bool:
        return bool(result) and "chain_values" in result[0].fields

    def html(self, result: Result) -> str:
        numbered_patterns = enumerate(result.patterns[:_MAX_SCANNED_PATTERNS], 1)
        drawn = [
            (number, pattern)
            for number, pattern in numbered_patterns
            if pattern.fields["trends"] and len(pattern.fields["chain"]) > 1
        ]
        is_ranked = result.recipe["measure"] or any(
            filter_spec["use"] == "rank" for filter_spec in result.recipe["filters"]
        )
        if not is_ranked:
            drawn.sort(key=lambda numbered: -numbered[1].support)
        selection = "first" if is_ranked else "best supported"
        return note(
            f"A longest chain of rows for the {len(drawn[:MAX_DRAWN_PATTERNS])} {selection} "
            "patterns listed: "
            "each column's value at each step."
        ) + "".join(
            f"<h3>{number}. {escaped(pattern.description)}</h3>"
            + note(_format_chain_rows(pattern, result))
            + gallery(itertools.islice(_iter_charts(pattern), _MAX_COLUMNS))
            for number, pattern in drawn[:MAX_DRAWN_PATTERNS]
        )


def _iter_charts(pattern: Pattern) -> Iterator[tuple[str, str]]:
    trends, values = pattern.fields["trends"], pattern.fields["chain_values"]
    length, sample_size = len(pattern.fields["chain"]), len(values) // len(trends)
    steps = (1 + np.arange(sample_size) * (length - 1) // (sample_size - 1)).tolist()
    for index, trend in enumerate(trends):
        name, column_values = (
            trend["column"],
            values[index * sample_size : (index + 1) * sample_size],
        )
        if isinstance(column_values[0], str):
            dates = np.array(column_values, "datetime64")
            name = f"{name}, in days from {column_values[0]}"
            column_values = ((dates - dates[0]) / np.timedelta64(1, "D")).tolist()
        yield name, lines({name: list(zip(steps, column_values, strict=True))}, size=_CHART_SIZE)


def _format_chain_rows(pattern: Pattern, result: Result) -> str:
    chain, names = pattern.fields["chain"], result.row_names
    labels = [names[row - 1] if names else str(row) for row in chain[:_MAX_LISTED_ROWS]]
    if len(chain) > _MAX_LISTED_ROWS:
        return f"Rows {', '.join(labels)} and {len(chain) - _MAX_LISTED_ROWS:,} more."
    return f"Rows {', '.join(labels)}."
