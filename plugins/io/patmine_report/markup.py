"""HTML fragments. Arguments are plain text, except for charts and section contents."""

import html
import math
from collections.abc import Iterable, Mapping, Sequence

from patmine import printable
from patmine.common import truncate_text
from patmine_writers import Cell

MAX_TEXT_LENGTH = 2000
_MAX_CAPTION_LENGTH = 200


def escaped(text: object) -> str:
    """Return `text` escaped for use between tags or in a quoted attribute, in HTML or SVG."""
    return html.escape(printable(str(text)))


def note(text: str) -> str:
    """Return a paragraph of `text` that explains a view."""
    return f'<p class="note">{escaped(text)}</p>'


def section(name: str, title: str, content: str, *, wide: bool = True) -> str:
    """Return a card with the heading `title` around the HTML `content`."""
    attribute = " class=wide" if wide else ""
    return (
        f'<section id="view-{escaped(name)}"{attribute}>'
        f"<h2>{escaped(title)}</h2>{content}</section>"
    )


def table(rows: Sequence[Mapping[str, Cell | str]]) -> str:
    """Return a table that sorts by any heading. A row may omit some headings."""
    cell_rows = [
        {heading: Cell(cell) if isinstance(cell, str) else cell for heading, cell in row.items()}
        for row in rows
    ]
    attributes = {heading: "" for row in cell_rows for heading in row}
    for row in cell_rows:
        attributes |= {
            heading: " class=number" for heading, cell in row.items() if cell.number is not None
        }
    header = "".join(
        f'<th scope="col"{attribute}><button>{escaped(heading)}</button></th>'
        for heading, attribute in attributes.items()
    )
    body = "\n".join(f"<tr>{_render_cells(row, attributes)}</tr>" for row in cell_rows)
    return (
        f'<div class="scroll"><table><thead><tr>{header}</tr></thead>\n'
        f"<tbody>{body}</tbody></table></div>"
    )


def _render_cells(row: Mapping[str, Cell], attributes: Mapping[str, str]) -> str:
    elements = []
    for heading, attribute in attributes.items():
        cell, sort_key = row.get(heading, Cell("")), ""
        if cell.number is not None and not math.isnan(cell.number):
            sort_key = f' data-key="{cell.number:.17g}"'.replace("inf", "Infinity")
        elements.append(f"<td{attribute}{sort_key}>{render_parts(cell.parts or [cell.text])}</td>")
    return "".join(elements)


def render_parts(parts: Sequence[str]) -> str:
    """Return `parts` joined with spaces, so that a line preferably breaks between them."""
    text = " ".join(parts)
    if len(parts) == 1 or len(text) > MAX_TEXT_LENGTH:
        return escaped(truncate_text(text, MAX_TEXT_LENGTH))
    return " ".join(f'<span class="term">{escaped(part)}</span>' for part in parts)


def gallery(figures: Iterable[tuple[str, str]]) -> str:
    """Return a grid of small charts, from pairs of a caption and the chart's HTML."""
    elements = (
        f"<figure><figcaption>{escaped(truncate_text(caption, _MAX_CAPTION_LENGTH))}</figcaption>"
        f"{chart}</figure>"
        for caption, chart in figures
    )
    return f'<div class="gallery">{"".join(elements)}</div>'
