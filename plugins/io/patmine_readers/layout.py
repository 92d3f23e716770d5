"""Detection of the separator and the start of the table in a delimited file's first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from patmine_readers.options import SEPARATOR_NAMES
from patmine_readers.sniffing import NUMBER

_SAMPLE_LINE_COUNT = 200
_SAMPLE_BYTES = 1 << 20
_SEPARATORS = "\t;,|"  # On a tie the earlier wins, since commas also occur inside numbers.


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def non_empty_indices(self) -> list[int]:
        return [index for index, cell in enumerate(self.cells) if cell]

    @property
    def number_count(self) -> int:
        return sum(bool(NUMBER.fullmatch(cell)) for cell in self.cells)


def sample_rows(lines: pl.DataFrame, separator: str) -> list[Row]:
    """Return the first non-empty rows of `lines`, split at `separator`."""
    head = lines.head(_SAMPLE_LINE_COUNT).filter(
        (pl.col("text").str.len_bytes().cum_sum() < _SAMPLE_BYTES) | (pl.int_range(pl.len()) < 10)
    )
    line_numbers = head["line"].to_list()
    texts = (text.replace("\t", " ").strip() if separator == " " else text for text in head["text"])
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True)
    rows, start = [], 0
    with suppress(csv.Error):  # An unclosed quote, which the full pass reports with its line.
        for cells in reader:
            rows.append(Row(line_numbers[start], [cell.strip() for cell in cells]))
            start = reader.line_num
    return [row for row in rows if any(row.cells)]


def find_separator(lines: pl.DataFrame, declared_separator: str | None) -> str:
    """Return `declared_separator`, or else the one that gives the most rows of equal width."""
    if declared_separator:
        return SEPARATOR_NAMES.get(declared_separator, declared_separator)
    if hint := re.fullmatch(r'"?sep=([\t;,|])"?', "".join(lines["text"][:1])):  # Excel's
        return hint[1]
    samples = {candidate: sample_rows(lines, candidate) for candidate in _SEPARATORS}
    agreement = {candidate: _compute_width_agreement(rows) for candidate, rows in samples.items()}
    best = max(agreement, key=agreement.__getitem__)
    # Text such as "Doe, Jane" splits evenly too, while tabs seldom occur within text.
    cell_counts = {
        candidate: sum(len(row.cells) for row in samples[candidate]) for candidate in (best, "\t")
    }
    if agreement["\t"] > 0.9 and cell_counts["\t"] > cell_counts[best]:
        best = "\t"
    if agreement[best] == 1 and best != "\t":
        return best
    rows = sample_rows(lines, " ")
    # Spaces also occur within a single column of text, so they need stronger evidence.
    is_numeric = any(row.number_count >= max(2, len(row.cells) / 2) for row in rows)
    if agreement[best]:
        is_aligned = is_numeric and _compute_width_agreement(rows) == 1
        return " " if is_aligned and _is_false_separator(best, lines, rows) else best
    is_quoted = lines["text"].head(_SAMPLE_LINE_COUNT).str.contains(r'^"[^"]*" +"').any()
    is_regular = _compute_width_agreement(rows) > 0.8 or (
        is_quoted and _compute_width_agreement(rows[1:]) == 1
    )
    return " " if (is_numeric or is_quoted) and is_regular else ","


def _is_false_separator(
    separator: str, lines: pl.DataFrame, space_split_rows: Sequence[Row]
) -> bool:
    """Return True if `separator` is only alignment or text in a table that blanks split evenly."""
    if any(cell.endswith(separator) for row in space_split_rows for cell in row.cells):
        return False
    rows = sample_rows(lines, separator)
    if _compute_width_agreement(rows) < 1:
        return True
    # Single spaces between numbers may group thousands, so require wider gaps or decimals.
    number_run = re.compile(r"\d {2,}[-+.]?\d|\.\d+ [-+.]?\d")
    return 2 * sum(any(map(number_run.search, row.cells)) for row in rows) >= len(rows)


def _compute_width_agreement(rows: Sequence[Row]) -> float:
    """Return the fraction of `rows` that have the most frequent width above 1."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths.values()) / len(rows) if widths.total() * 4 > len(rows) else 0


def find_table_start(rows: Sequence[Row], header: bool) -> int:
    """Return the index in `rows` of the table's first row, after any title."""
    if all(len(row.cells) == 1 for row in rows):  # In one column, a title looks like a value.
        return 0
    if not header:
        return next((i for i, row in enumerate(rows) if len(row.cells) > 1 or row.number_count), 0)
    width = Counter(row.non_empty_indices[-1] + 1 for row in reversed(rows)).most_common(1)[0][0]
    for index, row in enumerate(rows):
        # The first name may be blank, above row names.
        is_complete = len(row.cells) >= width and all(row.cells[1:width])
        if is_complete and _is_header_row(rows, index):
            return index
        if is_complete or len(row.non_empty_indices) > max(2, (width + 1) // 2):
            break
    # No row of distinct words follows, so only a lone cell above wider rows can be a title.
    start = next((i for i, row in enumerate(rows) if row.non_empty_indices != [0]), 0)
    return start if rows[start].number_count < len(rows[start].non_empty_indices) else 0


def _is_header_row(rows: Sequence[Row], index: int) -> bool:
    names = rows[index]
    has_recurring_name = any(
        name and name == cell
        for row in rows[index + 1 :]
        for name, cell in zip(names.cells, row.cells, strict=False)
    )
    # Names that lack one cell, as R writes them above row names, are a faulty header, not a title.
    previous_row = rows[index - 1]
    follows_header = (
        previous_row.line + 1 == names.line and 1 < len(previous_row.cells) == len(names.cells) - 1
    )
    return index == 0 or not (names.number_count or has_recurring_name or follows_header)
