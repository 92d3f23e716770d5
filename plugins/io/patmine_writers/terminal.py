"""The aligned text table."""

import itertools
import shutil
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from patmine import Output, Pattern, Terms, Writer, printable
from patmine.common import COLUMN_SEPARATOR, TextTable
from patmine.patterns import TermTemplate, render_utf8
from patmine.results import FormattedBlock, iter_blocks
from patmine_writers.presentation import Presentation

_MIN_DESCRIPTION_WIDTH = 30
_ALIGNMENT_SAMPLE_SIZE = 1000  # Patterns that determine the column widths; later ones stream.
_DEFAULT_WIDTH = 80


class Table(Writer):
    """Aligned text; descriptions wrap in a terminal."""

    name = "table"
    suffixes = (".txt",)
    streams = True
    is_default = True
    supports_count = True

    def write_count(self, result: Output, stream: BinaryIO) -> None:
        stream.write(b"%d\n" % result.stats["count"])

    def write(self, result: Output, stream: BinaryIO) -> None:
        width = shutil.get_terminal_size().columns if stream.isatty() else None
        stream.writelines(f"{line}\n".encode() for line in _iter_lines(result, width))


def _iter_lines(result: Output, width: int | None) -> Iterator[str]:
    later_blocks = iter_blocks(result.patterns, _ALIGNMENT_SAMPLE_SIZE, with_metrics=True)
    sample = list(next(later_blocks))
    blocks = itertools.chain([sample], later_blocks)
    presentation = Presentation(result, sample[0] if sample else None)
    if presentation.has_findings or presentation.display.is_set:
        width = width or _DEFAULT_WIDTH
    if headline := presentation.format_headline():
        yield from _wrap_text(headline, width)
        yield ""
    summary: list[str] = []
    if not sample:
        yield from _wrap_text(presentation.format_empty_message(), width)
    elif presentation.has_findings and width:
        patterns = itertools.chain.from_iterable(blocks)
        yield from _iter_finding_lines(patterns, sample, presentation, width, summary)
    else:
        yield from _iter_listing_lines(blocks, sample, presentation, width)
    presentation.update_display()
    display = presentation.display
    footer = [*summary, *display.notes, *presentation.list_explanations(with_details=False)]
    # `iterations` is absent if only the first patterns were read.
    if "iterations" in result.stats and not display.is_set:
        footer.append(presentation.format_stop_reason())
    if footer := [*footer, *display.warnings]:
        yield ""
    for text in footer:
        yield from _wrap_text(text, width)


def _iter_finding_lines(
    patterns: Iterable[Pattern],
    sample: Sequence[Pattern],
    presentation: Presentation,
    width: int,
    summary: list[str],
) -> Iterator[str]:
    """Yield each description with its cells under it. Append the test's outcome to `summary`."""
    indent, test = len(str(len(sample))) + 2, presentation.display.significance
    cell_indent = " " * (indent + 2)
    widths = dict(TextTable.from_rows(_format_row(p, presentation) for p in sample).widths)
    first_weak_index = presentation.find_first_weak_index(sample)
    if test and first_weak_index is not None:  # A heading replaces the column of verdicts.
        for field in test.fields:
            if field.name == test.name:
                del widths[field.heading]
    optional_headings = [
        field.heading for field in presentation.display.fields if field.is_optional
    ]
    # The score goes first, since the rank conveys nearly as much.
    for heading in (presentation.score_heading, *reversed(optional_headings)):
        if len(_split_table(widths, width - len(cell_indent))) > 1:
            widths.pop(heading, None)
    tables = _split_table(widths, width - len(cell_indent))
    if first_weak_index == 0:
        yield from _wrap_text(presentation.format_empty_message(), width)
        yield from ("", "Not significant (chance alone could give these):")
    yield from (cell_indent + table.format_headings() for table in tables)
    rank = significant_count = 0
    for rank, pattern in enumerate(patterns, 1):
        if first_weak_index and rank == first_weak_index + 1:
            yield from ("", "Not significant (the findings above, or chance, could explain these):")
        first_line, *other_lines = _wrap_parts(presentation.split_label(pattern), width - indent)
        yield f"{rank:>{indent - 2}}  {first_line}"
        yield from (" " * indent + line for line in other_lines)
        row = _format_row(pattern, presentation)
        yield from ((cell_indent + table.format_row(row)).rstrip() for table in tables)
        significant_count += bool(presentation.get_verdict(pattern))
    if test and first_weak_index != 0:
        summary.append(test.format_summary(significant_count, rank))


def _split_table(widths: Mapping[str, int], max_width: int) -> list[TextTable]:
    """Return one table for each line that the columns of `widths` need within `max_width`."""
    lines: list[dict[str, int]] = [{}]
    for heading, width in widths.items():
        used_width = sum(lines[-1].values()) + len(COLUMN_SEPARATOR) * len(lines[-1])
        if lines[-1] and used_width + width > max_width:
            lines.append({})
        lines[-1][heading] = width
    return list(map(TextTable, lines))


def _iter_listing_lines(
    blocks: Iterable[Iterable[Pattern]],
    sample: Sequence[Pattern],
    presentation: Presentation,
    width: int | None,
) -> Iterator[str]:
    sample_rows = (_format_row(pattern, presentation) for pattern in sample)
    table = TextTable.from_rows([{"#": str(len(sample))}, *sample_rows])

    def format_line(cells: str, description: str) -> str:
        prefix = cells + COLUMN_SEPARATOR
        lines = _wrap_text(description, width and width - len(prefix))
        return prefix + f"\n{' ' * len(prefix)}".join(lines)

    yield format_line(table.format_headings(), "description")
    rank = 0
    for block in blocks:
        if isinstance(block, FormattedBlock) and width is None:
            yield _format_block(block, rank + 1, table, presentation)
            rank += len(block)
            continue
        for pattern in block:
            rank += 1
            row = {"#": str(rank)} | _format_row(pattern, presentation)
            yield format_line(table.format_row(row), pattern.description)


def _format_block(
    block: FormattedBlock, first_rank: int, table: TextTable, presentation: Presentation
) -> str:
    def build_template(
        heading: str, values: NDArray[Any], format_value: Callable[[Any], str]
    ) -> TermTemplate:
        width = table.widths.get(heading, 0)
        return TermTemplate(
            Terms.from_values(values),
            suffix=COLUMN_SEPARATOR,
            format_term=lambda value: format_value(value).rjust(width),
        )

    columns = presentation.iter_block_columns(block.numeric_columns)
    templates = {column[0]: build_template(*column) for column in columns}
    templates["#"] = build_template("#", np.arange(first_rank, first_rank + len(block)), str)
    parts = [
        templates.get(heading, " " * width + COLUMN_SEPARATOR)
        for heading, width in table.widths.items()
    ]
    description = block.description.with_escape(printable)
    return render_utf8(len(block), [*parts, description, "\n"])[:-1].decode()


def _format_row(pattern: Pattern, presentation: Presentation) -> dict[str, str]:
    """Return the numeric cells of `pattern` and, in a listing, the measure's conclusion."""
    text_heading = None if presentation.has_findings else presentation.conclusion_field
    return {
        printable(heading): printable(cell.text)
        for heading, cell in presentation.format_cells(pattern, with_details=False).items()
        if cell.number is not None or heading == text_heading
    }


def _wrap_parts(parts: Sequence[str], width: int) -> list[str]:
    """Join `parts` into lines of at most `width`, breaking inside a part only if it is longer."""
    lines: list[str] = []
    for part in map(printable, parts):
        if lines and len(lines[-1]) + 1 + len(part) <= width:
            lines[-1] += f" {part}"
        else:
            lines += _wrap_text(part, width)
    return lines


def _wrap_text(text: str, width: int | None) -> list[str]:
    if width is None:
        return [printable(text)]
    width = max(width, _MIN_DESCRIPTION_WIDTH)
    lines = textwrap.wrap(printable(text), width, break_long_words=False, break_on_hyphens=False)
    return lines or [""]
