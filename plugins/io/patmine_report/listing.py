"""The views that suit any kind of pattern."""

from typing import Any

import numpy as np
import yaml

from patmine import InputError, Pattern, Result
from patmine.common import truncate_text
from patmine_report.axes import Axis
from patmine_report.charts import histogram
from patmine_report.findings import build_presentation
from patmine_report.markup import escaped, note, table
from patmine_report.view import View
from patmine_writers import Cell

MAX_LISTED_PATTERNS = 1000
_MAX_BINS = 30
_MAX_FILTERS = 20


def render_pattern_table(result: Result, max_count: int, *, with_details: bool = True) -> str:
    """Return a table of the first `max_count` patterns of `result`."""
    presentation, rows = build_presentation(result), []
    if not result:
        return note(presentation.format_empty_message())
    for rank, pattern in enumerate(result.patterns[:max_count], 1):
        description = Cell(pattern.description, parts=presentation.split_description(pattern))
        cells = presentation.format_cells(pattern, with_details=with_details)
        rows.append({"#": Cell(str(rank), rank), "description": description} | cells)
    sentences = presentation.list_explanations(with_details=with_details)
    if len(result) > max_count:
        sentences.append(
            f"The first {max_count:,} of {len(result):,} patterns; CSV and JSON contain them all."
        )
    return note(" ".join(sentences)) + table(rows) if sentences else table(rows)


class Findings(View):
    """The patterns and their metrics, in a table that sorts."""

    name = "findings"
    title = "Findings"
    position = 10
    is_technical = True

    def applies(self, result: Result) -> bool:
        return True

    def html(self, result: Result) -> str:
        return render_pattern_table(result, MAX_LISTED_PATTERNS)


class Supports(View):
    """A histogram of the supports of an enumeration's patterns."""

    name = "supports"
    title = "Sizes"
    position = 80

    def applies(self, result: Result) -> bool:
        return len(result) > _MAX_BINS and result[0].quality is None

    def html(self, result: Result) -> str:
        supports = [pattern.support for pattern in result.patterns[:MAX_LISTED_PATTERNS]]
        bin_width = (max(supports) - min(supports)) // _MAX_BINS + 1
        counts, edges = np.histogram(
            supports, range(min(supports), max(supports) + bin_width + 1, bin_width)
        )
        axes = Axis(f"{build_presentation(result).support_heading} covered"), Axis("patterns")
        chart = histogram(edges.tolist(), {"patterns": counts.tolist()}, *axes, size=(760, 220))
        return note(f"The {len(supports):,} patterns that are listed.") + chart


class Filters(View):
    """Each subgroup as a filter, to copy."""

    name = "filters"
    title = "Select these rows"
    position = 90
    is_technical = True

    def applies(self, result: Result) -> bool:
        return bool(result) and "conditions" in result[0].fields

    def html(self, result: Result) -> str:
        patterns = result.patterns[:_MAX_FILTERS]
        return note(f"Filters for the first {len(patterns)}, in SQL, pandas and Polars.") + "".join(
            _render_code_details(f"{rank}. {pattern.description}", *_format_filters(pattern))
            for rank, pattern in enumerate(patterns, 1)
        )


def _format_filters(pattern: Pattern) -> list[str]:
    """Return the filter in each language, or the reason why that language has no exact one."""
    texts = []
    for library in (None, "pandas", "polars"):
        try:
            texts.append(pattern.to_code(library) if library else f"WHERE {pattern.to_sql()}")
        except InputError as error:
            texts.append(str(error))
    return list(dict.fromkeys(texts))


class Provenance(View):
    """The recipe and the versions, to run the search again."""

    name = "provenance"
    title = "How this was made"
    position = 100
    is_technical = True

    def applies(self, result: Result) -> bool:
        return True

    def html(self, result: Result) -> str:
        parts = {"Recipe": result.recipe, "Versions and the data's checksum": result.provenance}
        dump_options: dict[str, Any] = {"sort_keys": False, "default_flow_style": None}
        return "".join(
            _render_code_details(name, yaml.safe_dump(dict(part), **dump_options))
            for name, part in parts.items()
        )


def _render_code_details(summary: str, *codes: str) -> str:
    escaped_codes = ("\n".join(map(escaped, code.split("\n"))) for code in codes)
    content = "".join(f"<pre>{code}</pre>" for code in escaped_codes)
    return f"<details><summary>{escaped(truncate_text(summary, 200))}</summary>{content}</details>"
