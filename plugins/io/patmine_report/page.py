"""The page: a heading, then a section for each view that applies."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from importlib import resources
from pathlib import Path
from typing import BinaryIO

from patmine import InputError, Output, Registry, Result, Writer, component, option
from patmine.common import NUMBER_FORMAT, RATE_FORMAT, truncate_text
from patmine_report.findings import build_presentation
from patmine_report.listing import render_pattern_table
from patmine_report.markup import escaped, note, section
from patmine_report.view import View
from patmine_writers import Presentation

_MAX_NOTEBOOK_ROWS = 25


@component
class Html(Writer):
    """A report in one file that needs no network."""

    name = "html"
    suffixes = (".html", ".htm")

    notebook: bool = option(False, "Write only the table and the main chart, as an HTML fragment.")

    def write(self, result: Output, stream: BinaryIO) -> None:
        assert isinstance(result, Result)
        stream.write((_render_notebook(result) if self.notebook else report(result)).encode())


def report(result: Result, plugins: Iterable[object] = ()) -> str:
    """Return the page, with the views of the result's plugins and of any further `plugins`."""
    presentation, plugins = build_presentation(result), list(plugins)
    views = list(_iter_views(result, Registry(plugins) if plugins else result.registry))
    display, path = presentation.display, result.recipe["data"]["path"]
    headline = presentation.format_headline()
    sentences = [f"{headline}."] if headline else []
    sentences += display.notes
    search_sentences = [
        *_iter_test_summary(result, presentation),
        presentation.format_stop_reason(),
    ]
    if presentation.has_findings or display.is_set:
        sections = _render_sections([view for view in views if not view.is_technical], result)
        technical_views = [view for view in views if view.is_technical]
        if not result:
            message = f'<p class="lead">{escaped(presentation.format_empty_message())}</p>'
            sections = section("summary", "What stands out", message) + sections
        sections += (
            '<details id="specialists"><summary>For specialists: all metrics, the search, filters '
            f"to copy and the recipe</summary>{note(' '.join(search_sentences))}"
            f'<div class="cards">{_render_sections(technical_views, result)}</div></details>'
        )
    else:
        sentences += search_sentences
        sections = _render_sections(views, result)
    return whole_page(
        display.title or _format_title(result),
        sections,
        source=Path(path).name if path else "",
        summary=note(" ".join(sentences)),
        tiles=_iter_tiles(result, presentation),
        cautions=display.warnings,
    )


def whole_page(
    title: str,
    sections: str,
    *,
    source: str = "",
    summary: str = "",
    tiles: Iterable[tuple[str, str]] = (),
    cautions: Iterable[str] = (),
) -> str:
    """Return an HTML document. `sections` and `summary` are HTML; the rest is plain text."""
    script = _read_asset("report.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # Even a view that forgets to escape can then run nothing and fetch nothing.
    policy = (
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; "
        f"form-action 'none'; script-src 'sha256-{digest}'"
    )
    source, title = f"patmine \u00b7 {source}" if source else "patmine", escaped(title)
    tile_elements = "".join(
        f"<div><dt>{escaped(label)}</dt><dd>{escaped(value)}</dd></div>" for label, value in tiles
    )
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title><style>{_read_asset("report.css")}</style></head>
<body class="patmine"><header><p class="source">{escaped(source)}</p><h1>{title}</h1>
{summary}<dl class="tiles">{tile_elements}</dl>{_render_warnings(cautions)}</header>
<main>{sections}</main><script>{script}</script></body></html>
"""


def _render_notebook(result: Result) -> str:
    presentation = build_presentation(result)
    headline, display = presentation.format_headline(), presentation.display
    sentences = [f"{headline}."] if headline else []
    sentences += [*display.notes, *_iter_test_summary(result, presentation)]
    if not display.is_set:
        sentences.append(presentation.format_stop_reason())
    parts = [
        note(" ".join(sentences)),
        _render_warnings(display.warnings),
        render_pattern_table(result, _MAX_NOTEBOOK_ROWS, with_details=False),
    ]
    if view := next(_iter_views(result, result.registry, only_main_charts=True), None):
        parts.append(f"<h3>{escaped(view.title)}</h3>{_render_view(view, result)}")
    return f'<div class="patmine"><style>{_read_asset("report.css")}</style>{"".join(parts)}</div>'


def _read_asset(name: str) -> str:
    return resources.files("patmine_report").joinpath(name).read_text("utf-8")


def _iter_views(
    result: Result, registry: Registry, *, only_main_charts: bool = False
) -> Iterator[View]:
    """Yield the views of `registry` that apply to `result`, in page order."""
    views: list[View] = [entry.value() for entry in registry.get_entries("view")]
    for view in sorted(views, key=lambda view: (view.position, view.name)):
        if (view.is_main_chart or not only_main_charts) and view.applies(result):
            yield view


def _render_view(view: View, result: Result) -> str:
    try:
        return view.html(result)
    except InputError as error:
        return note(f"Not shown: {error}.")


def _render_sections(views: Iterable[View], result: Result) -> str:
    return "\n".join(
        section(view.name, view.title, _render_view(view, result), wide=view.wide) for view in views
    )


def _render_warnings(warnings: Iterable[str]) -> str:
    return "".join(f'<p class="caution">{escaped(warning)}</p>' for warning in warnings)


def _format_title(result: Result) -> str:
    target = result.recipe["target"]
    if not (result.recipe["measure"] and target["column"]):
        return f"Patterns of the {result.recipe['language']['use']} language"
    if other_columns := target.get("columns"):
        return f"Where {truncate_text(', '.join([target['column'], *other_columns]), 80)} stand out"
    value = "" if target["value"] is None else f" = {target['value']}"
    return f"Where {target['column']}{value} stands out"


def _count_significant(result: Result, presentation: Presentation) -> int:
    return sum(bool(presentation.get_verdict(pattern)) for pattern in result)


def _iter_test_summary(result: Result, presentation: Presentation) -> Iterator[str]:
    if result and (test := presentation.display.significance):
        yield test.format_summary(_count_significant(result, presentation), len(result))


def _iter_tiles(result: Result, presentation: Presentation) -> Iterator[tuple[str, str]]:
    stats, display = result.stats, presentation.display
    yield "Rows", f"{stats['rows_mined']:,}"
    if excluded_count := stats["rows"] - stats["rows_mined"]:
        yield "Rows left out", f"{excluded_count:,}"
    if "positives" in stats and not display.tiles:
        yield "Base rate", RATE_FORMAT(stats["positives"] / stats["rows_mined"])
    yield from display.tiles
    if display.significance:
        yield "Significant findings", f"{_count_significant(result, presentation):,}"
    else:
        yield "Subgroups" if result.recipe["measure"] else "Patterns", f"{len(result):,}"
    if presentation.has_findings or display.is_set:
        return
    if (gap := presentation.get_optimality_gap()) == 0:
        yield "First subgroup", "proved best"
    elif gap is not None:
        yield "Gap to the bound", NUMBER_FORMAT(gap)
    yield "Search", f"{stats['search_seconds']:.2f} s"
