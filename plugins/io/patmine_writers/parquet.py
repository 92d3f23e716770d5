"""Writes Parquet in constant memory."""

import io
import itertools
import tempfile
from collections.abc import Iterator
from typing import Any, BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from patmine import InputError, Output
from patmine.patterns import render_utf8
from patmine.results import FormattedBlock, build_empty_frame, iter_blocks
from patmine_writers.escaping import escape_quotes

_ROWS_PER_PART = 20_000


def write_parquet(result: Output, stream: BinaryIO) -> None:
    # Parts are spooled to disk, since a column's type depends on all its values. The file is
    # unlinked, so it is removed however the process exits.
    with tempfile.TemporaryFile(buffering=0) as spool_file:
        part_sizes = []
        schema_frame = pl.DataFrame(schema={"description": pl.String, "support": pl.Int64})
        for frame in _iter_frames(result):
            part_sizes.append(_spool_frame(frame, spool_file.fileno()))
            schema_frame = pl.concat([schema_frame, frame.clear()], how="diagonal_relaxed")
        schema_frame = schema_frame.with_columns(quality=pl.lit(None, pl.Float64)).clear()
        if not part_sizes:
            schema_frame = build_empty_frame(result.stats, "polars")

        def read_parts(*_: object) -> Iterator[pl.DataFrame]:
            spool_file.seek(0)
            for size in part_sizes:
                part = pl.read_parquet(spool_file.read(size))
                yield pl.concat([schema_frame, part], how="diagonal_relaxed")

        sink: Any = _ErrorRecordingStream(stream)
        try:
            source = register_io_source(read_parts, schema=schema_frame.schema)
            source.sink_parquet(sink, row_group_size=_ROWS_PER_PART)
        finally:
            if sink.error:
                raise sink.error from None


def _spool_frame(frame: pl.DataFrame, descriptor: int) -> int:
    frame.write_parquet(part := io.BytesIO())
    try:
        with open(descriptor, "wb", closefd=False) as file:
            return file.write(part.getbuffer())
    except OSError as error:
        message = f"cannot write to {tempfile.gettempdir()}: {error.strerror}"
        raise InputError(f"{message}; set TMPDIR to a directory with free space") from None


class _ErrorRecordingStream(io.RawIOBase):
    """Records the `OSError` of a failed write, which Polars would replace with another type."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def write(self, content: Any) -> int:
        try:
            return self._stream.write(content)
        except OSError as error:
            self.error = error
            raise


def _iter_frames(result: Output) -> Iterator[pl.DataFrame]:
    blocks = iter_blocks(result.patterns, with_metrics=True)
    for is_formatted, group in itertools.groupby(
        blocks, lambda block: isinstance(block, FormattedBlock)
    ):
        if is_formatted:
            yield from map(_convert_block_to_frame, group)
            continue
        patterns = itertools.chain.from_iterable(group)
        while rows := [pattern.to_row() for pattern in itertools.islice(patterns, _ROWS_PER_PART)]:
            yield pl.from_dicts(rows, infer_schema_length=None)


def _convert_block_to_frame(block: Any) -> pl.DataFrame:
    templates = {"description": block.description, **block.fields}
    cells = [
        part for template in templates.values() for part in (',"', escape_quotes(template), '"')
    ]
    lines = render_utf8(len(block), ['"', *cells[1:], "\n"])
    frame = pl.read_csv(lines, has_header=False, schema=dict.fromkeys(templates, pl.String))
    return frame.with_columns(**block.numeric_columns)
