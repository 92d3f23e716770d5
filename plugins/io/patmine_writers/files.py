"""The machine-readable formats: JSON, CSV and Parquet."""

import codecs
import csv
import itertools
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from patmine import Output, Writer
from patmine.data import escape_formula
from patmine.patterns import TermTemplate, render_utf8
from patmine.results import FormattedBlock, get_empty_columns, iter_blocks, iter_json_chunks
from patmine_writers.escaping import escape_formula_cell, escape_quotes


class Json(Writer):
    """The complete result: recipe, provenance, statistics and patterns."""

    name = "json"
    suffixes = (".json",)
    streams = True
    supports_count = True

    def write(self, result: Output, stream: BinaryIO) -> None:
        stream.writelines(line.encode() for line in iter_json_chunks(result))


class Csv(Writer):
    """One row for each pattern. A spreadsheet formula gets a leading apostrophe."""

    name = "csv"
    suffixes = (".csv",)
    streams = True

    def write(self, result: Output, stream: BinaryIO) -> None:
        later_blocks = iter_blocks(result.patterns, with_metrics=True)
        first_rows = [pattern.to_row() for pattern in next(later_blocks)]
        writer = _create_csv_writer(stream, csv.QUOTE_NONNUMERIC)
        writer.writerow(first_rows[0] if first_rows else get_empty_columns(result.stats))
        writer.writerows(map(escape_formula_cell, row.values()) for row in first_rows)
        for block in later_blocks:
            if isinstance(block, FormattedBlock) and not _may_start_formula(block.description):
                stream.write(_format_csv_block(block))
            else:
                writer.writerows(
                    map(escape_formula_cell, pattern.to_row().values()) for pattern in block
                )


def _create_csv_writer(stream: BinaryIO, quoting: Any) -> Any:
    return csv.writer(codecs.getwriter("utf-8")(stream), quoting=quoting, lineterminator="\n")


def _format_csv_block(block: FormattedBlock) -> bytes:
    parts: list[str | TermTemplate] = ['"', escape_quotes(block.description), '",', block.support]
    if "quality" not in block.metrics:
        parts.append(',""')
    for terms in block.metrics.values():
        parts += ",", TermTemplate(terms)
    for template in block.fields.values():
        parts += ',"', escape_quotes(template), '"'
    return render_utf8(len(block), [*parts, "\n"])


def _may_start_formula(template: TermTemplate) -> bool:
    first_terms = (
        [template.prefix]
        if template.prefix
        else map(template.format_term, template.terms.get_vocabulary()[0])
    )
    return any(escape_formula(text) != text for text in (template.empty_text, *first_terms))


class Parquet(Writer):
    """One row for each pattern."""

    name = "parquet"
    suffixes = (".parquet",)
    streams = True

    def write(self, result: Output, stream: BinaryIO) -> None:
        from patmine_writers.parquet import write_parquet

        write_parquet(result, stream)


def write_rows(stream: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Write `header` and `rows` as quoted CSV, with spreadsheet formulas escaped."""
    writer = _create_csv_writer(stream, csv.QUOTE_ALL)
    writer.writerows(map(escape_formula_cell, row) for row in itertools.chain([header], rows))
