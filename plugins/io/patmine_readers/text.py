"""Decoding of a text file into numbered lines."""

import gzip
import zlib
from pathlib import Path
from typing import BinaryIO

import charset_normalizer
import polars as pl

from patmine import InputError
from patmine.common import logger
from patmine_readers.source_location import format_source_message

MAX_LINE_BYTES = 16 << 20
MAX_FILE_BYTES = 4 << 30

_HEAD_BYTES = 1 << 20
_MIN_HEAD_LINE_COUNT = 10
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def open_file(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(
            format_source_message(path, None, f"{error.strerror}; check data.path")
        ) from None


def read_lines(path: Path, encoding: str | None, *, head_only: bool = False) -> pl.DataFrame:
    """Return the file `path` as the columns `line`, counted from 1, and `text`.

    With `head_only`, return only the whole lines among its first `_HEAD_BYTES`.
    """
    raw = _read_bytes(path, head_only=head_only)
    is_truncated = head_only and len(raw) == _HEAD_BYTES
    if is_truncated:  # Cut between two characters, whatever the encoding.
        ends = range(_HEAD_BYTES - 4, 0, -4)
        del raw[next((end for end in ends if raw[end - 1 : end + 1].isascii()), len(raw)) :]
    content = _to_utf8(path, raw, encoding)
    if not content or content.isspace():
        raise InputError(format_source_message(path, None, "the file is empty"))
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = pl.read_lines(content, name="text", row_index_name="line", row_index_offset=1)
    if is_truncated:
        return lines[:-1] if len(lines) > _MIN_HEAD_LINE_COUNT else read_lines(path, encoding)
    return lines


def _read_bytes(path: Path, *, head_only: bool) -> bytearray:
    content, start = bytearray(), 0
    with open_file(path) as file:
        stream = gzip.open(file) if path.suffix.lower() == ".gz" else file  # noqa: SIM115
        try:
            if head_only:
                return bytearray(stream.read(_HEAD_BYTES))
            while block := stream.read(MAX_LINE_BYTES):
                content += block
                start = _check_line_lengths(path, content, start)
                if len(content) > MAX_FILE_BYTES:
                    problem = f"over {MAX_FILE_BYTES >> 30} GiB of text; convert it to Parquet"
                    raise InputError(format_source_message(path, None, problem))
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(
                format_source_message(path, None, f"cannot be read: {error}")
            ) from None
    return content


def _check_line_lengths(path: Path, content: bytearray, start: int) -> int:
    """Raise if a line of `content` after offset `start` exceeds `MAX_LINE_BYTES`.

    Return the offset at which the next check resumes.
    """
    while len(content) > (stop := start + MAX_LINE_BYTES):
        end = max(content.rfind(mark, start, stop + 1) for mark in (b"\n", b"\r"))
        if end < 0:
            line = 1 + max(content.count(mark, 0, start) for mark in (b"\n", b"\r"))
            problem = f"the line is over {MAX_LINE_BYTES >> 20} MiB long; is this a table?"
            raise InputError(format_source_message(path, line, problem))
        start = end + 1
    return start


def _to_utf8(path: Path, content: bytearray, encoding: str | None) -> bytes:
    # With no sample to score, the first encoding that fits wins. Scoring garbles short files.
    match = charset_normalizer.from_bytes(
        content,
        steps=1,
        chunk_size=0,
        cp_isolation=[encoding] if encoding else _ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    text = "" if match is None else str(match)
    if match is None or text[:1024].count("\0") > len(text[:1024]) / 20:
        expected = encoding or "UTF-8, UTF-16 or Windows-1252"
        hint = "save it as UTF-8 text, or set data.reader.encoding"
        raise InputError(
            format_source_message(path, None, f"is binary, or not {expected} text; {hint}")
        )
    if not encoding and match.encoding == "cp1252":
        logger.info(
            format_source_message(
                path, None, "read as Windows-1252; set data.reader.encoding to choose"
            )
        )
    content.clear()  # Hold two copies of a large file at most.
    return text.encode()
