"""Detection of the footnotes, sources and legends below a table."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from patmine.common import logger
from patmine_readers.layout import Row
from patmine_readers.records import split_record
from patmine_readers.source_location import format_source_message, format_value
from patmine_readers.totals import is_summary_label

_MAX_NOTE_ROWS = 100
_CONTEXT_ROW_COUNT = 30  # The data rows with which the first note is compared.
_MIN_SENTENCE_WORDS = 4
_EXPLICIT_NOTE = re.compile(
    r"(?is)(?:[*#(\[\u2020\u2021\u00a9\u00b9\u00b2\u00b3]|\d\)).*\s.*|[-_=`*~]{3,}"
    r"|(?:(?:data )?sources?|(?:foot)?notes?|quelle|fuente|fonte|legend|copyright)\s*(?::.*)?"
)


def drop_notes(path: Path, records: pl.DataFrame, separator: str, width: int) -> pl.DataFrame:
    """Return the data `records` without the block of notes that ends them, if there is one."""
    if width < 2:
        return records
    tail = records.tail(_MAX_NOTE_ROWS + _CONTEXT_ROW_COUNT)
    rows: list[Row] = []
    start = len(tail)
    while start > max(1, len(tail) - _MAX_NOTE_ROWS):
        row = Row(tail["line"][start - 1], split_record(tail["text"][start - 1], separator))
        if not _may_be_note(row, width):
            break
        rows.insert(0, row)
        start -= 1
    if not rows:
        return records
    context = tail[max(0, start - _CONTEXT_ROW_COUNT) : start].select("line", "text").iter_rows()
    data_rows = [Row(line, split_record(text, separator)) for line, text in context]
    for index, row in enumerate(rows):
        if _starts_notes(rows[index:], data_rows, width):
            note_count = len(rows) - index
            first_note = format_value(row.cells[row.non_empty_indices[0]])
            detail = f"skipped the notes from {first_note} to the end"
            hint = "set data.reader.keep_totals=true if they are data"
            logger.warning(
                format_source_message(path, row.line, f"{detail} (rows: {note_count}); {hint}")
            )
            return records[:-note_count]
        data_rows.append(row)
    return records


def _may_be_note(row: Row, width: int) -> bool:
    """Return True for a text, a key with its explanation, or a sentence split at separators."""
    if not row.non_empty_indices:
        return False
    is_key_and_text = (
        row.non_empty_indices == [0, 1] and not Row(row.line, row.cells[1:]).number_count
    )
    return len(row.non_empty_indices) == 1 or len(row.cells) != width or is_key_and_text


def _starts_notes(rows: Sequence[Row], data_rows: Sequence[Row], width: int) -> bool:
    """Return True if `rows[0]` reads as a note, and unlike the `data_rows` above it."""
    row, previous = rows[0], data_rows[-1]
    if not previous.non_empty_indices or row.non_empty_indices[0] > previous.non_empty_indices[0]:
        return False
    index = row.non_empty_indices[0]
    text = row.cells[index]
    is_single_cell = len(row.non_empty_indices) == 1
    if not is_single_cell and len(row.cells) == width == 2:
        return False
    column = [other_row.cells[index] for other_row in data_rows if index < len(other_row.cells)]
    if _EXPLICIT_NOTE.fullmatch(text):
        return not any(map(_EXPLICIT_NOTE.fullmatch, column))
    if any(len(other_row.non_empty_indices) == 1 for other_row in data_rows):
        return False
    word_count = len(text.split())
    is_contiguous = previous.line - data_rows[0].line == len(data_rows) - 1
    follows_gap = is_contiguous and row.line > previous.line + 1
    if follows_gap or is_summary_label(previous.cells[previous.non_empty_indices[0]]):
        return is_single_cell and (word_count > 1 or ":" in text) and not row.number_count
    max_word_count = max((len(cell.split()) for cell in column), default=0)
    is_sentence = word_count >= max(_MIN_SENTENCE_WORDS, 2 * max_word_count)
    # Without a gap, a complete row of two cells further down is data.
    return is_sentence and all(
        len(other_row.non_empty_indices) == 1 or len(other_row.cells) != width for other_row in rows
    )
