"""Reads and validates a stored result, whose content is untrusted."""

import base64
import contextlib
import gzip
import json
import os
import re
import typing
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine.common.errors import InputError
from patmine.results.schema import FORMAT_VERSION, PatternRecord, ResultDocument, RunStatus

_GZIP_MAGIC = b"\x1f\x8b"
_ESCAPED_SURROGATE_PATTERN = re.compile(r"\\u[dD][89a-fA-F]")
_CORRUPTION_ERRORS = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)


def read_document(path: str | os.PathLike[str]) -> ResultDocument:
    """Parse the result file `path`, and validate the keys that every result has."""
    try:
        content = Path(path).read_bytes()
        if content.startswith(_GZIP_MAGIC):
            content = gzip.decompress(content)
        text = content.decode(json.detect_encoding(content))
        del content
        document: ResultDocument = json.loads(text)
        _check_key_types(document, {"format": object}, "it")
        if (version := document["format"]) == FORMAT_VERSION:
            _validate_document(document)
            if _ESCAPED_SURROGATE_PATTERN.search(text):  # Encoding rejects an unpaired one.
                json.dumps(document["patterns"], ensure_ascii=False).encode()
            return document
    except (ValueError, RecursionError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is not a patmine result: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    raise InputError(f"{path} has format {version!r}; this patmine reads format {FORMAT_VERSION}")


def _validate_document(document: ResultDocument) -> None:
    _check_key_types(document, _get_required_types(ResultDocument), "it")
    if document["stopped"] not in typing.get_args(RunStatus):
        raise ValueError("it has no valid 'stopped'")
    pattern_types = _get_required_types(PatternRecord)
    for rank, pattern in enumerate(document["patterns"], 1):
        _check_key_types(pattern, pattern_types, f"pattern {rank}")
    if (membership := document.get("membership")) is not None:
        _check_key_types(document, {"membership": list}, "it")
        _check_key_types(document["stats"], {"rows": int}, "'stats'")
        if len(membership) != len(document["patterns"]):
            raise ValueError("its membership does not match its patterns")


def _get_required_types(schema: Any) -> dict[str, Any]:
    """Return the `isinstance` argument for each required key of the TypedDict `schema`."""
    parsed_types = {RunStatus: str, float | None: float | int | None}
    return {
        key: dict
        if typing.is_typeddict(hint)
        else parsed_types.get(hint) or typing.get_origin(hint) or hint
        for key, hint in typing.get_type_hints(schema).items()
        if key in schema.__required_keys__
    }


def _check_key_types(mapping: Any, expected_types: Mapping[str, Any], subject: str) -> None:
    for key, expected_type in expected_types.items():
        is_present = isinstance(mapping, dict) and key in mapping
        if not (is_present and isinstance(mapping[key], expected_type)):
            raise ValueError(f"{subject} has no valid {key!r}")


@contextlib.contextmanager
def wrap_corruption_errors(path: object) -> Iterator[None]:
    """Re-raise `_CORRUPTION_ERRORS` as an `InputError` that names `path`.

    The options, stats and fields of plugins can be validated only by their use. If `path` is None,
    the result was not loaded from a file and errors propagate unchanged.
    """
    try:
        yield
    except _CORRUPTION_ERRORS as error:
        if path is None or isinstance(error, InputError):
            raise
        raise InputError(f"the result in {path} seems damaged: {error!r:.200}") from error


@attrs.frozen(eq=False)
class StoredMasks:
    """Row membership as the output of `encode_masks`. A call decodes one pattern at a time."""

    encoded: Sequence[str]
    row_count: int

    def __call__(self) -> Iterator[NDArray[np.bool_]]:
        return (decode_mask(text, self.row_count)[None] for text in self.encoded)


def encode_masks(batches: Iterable[NDArray[np.bool_]]) -> list[str]:
    """Return each mask as packed bits, deflated, in base 64. A batch is [patterns, rows]."""
    packed = (np.packbits(mask).tobytes() for batch in batches for mask in batch)
    return [base64.b64encode(zlib.compress(bits)).decode() for bits in packed]


def decode_mask(text: str, row_count: int) -> NDArray[np.bool_]:
    byte_count = -(-row_count // 8)
    with contextlib.suppress(ValueError, TypeError, OverflowError, zlib.error):
        decompressor = zlib.decompressobj()
        packed = decompressor.decompress(base64.b64decode(text), max(byte_count, 0) + 1)
        if len(packed) == byte_count and decompressor.eof:  # The checksum is at the end.
            return np.unpackbits(np.frombuffer(packed, np.uint8), count=row_count).view(bool)
    raise InputError("the stored row membership is damaged")
