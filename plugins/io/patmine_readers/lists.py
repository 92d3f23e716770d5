"""Lists in one cell: Python collections, JSON or Python literals, and delimited text."""

import ast
import csv
import json
import re
from collections.abc import Collection, Sequence, Set
from contextlib import suppress
from typing import Any

import numpy as np

_DELIMITERS = ("->", " > ", ";", "|", ",")  # On a tie the earlier wins: names often hold commas.
_MIN_DELIMITED_FRACTION = 0.1
_BRACKETS = {"[]", "{}", "()"}
_LITERAL_ERRORS = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def is_collection(value: object) -> bool:
    return isinstance(value, list | tuple | Set) or (
        isinstance(value, np.ndarray) and value.ndim > 0
    )


def is_list_source(source: Any) -> bool:
    """Return True for a list, tuple, array or series whose elements are collections."""
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return source.dtype.kind in "OU"
    if hasattr(source, "to_list") and len(getattr(source, "shape", ())) == 1:
        source = source.to_list()
    return is_collection(source) and not isinstance(source, Set) and any(map(is_collection, source))


def is_bracketed(text: str) -> bool:
    return text[:1] + text[-1:] in _BRACKETS


def format_cell(value: Any) -> str:
    """Return a Python value as the text of a cell, which is empty for a missing value."""
    if isinstance(value, str):
        return value.strip()
    text = str(value)
    if isinstance(value, float | np.floating):
        text = text.removesuffix(".0")  # pandas stores integers with nulls as floats.
    return "" if text in ("None", "nan", "<NA>", "NaT") else text


def find_delimiter(texts: Sequence[str], *, allow_spaces: bool = False) -> str | None:
    """Return the delimiter that most of `texts` contain, or None if each is a single item."""
    counts = {
        delimiter_candidate: sum(delimiter_candidate in text for text in texts)
        for delimiter_candidate in _DELIMITERS
    }
    best = max(counts, key=counts.__getitem__)
    if counts[best] > _MIN_DELIMITED_FRACTION * len(texts):
        return best
    return " " if allow_spaces and 2 * sum(" " in text for text in texts) > len(texts) else None


def parse_list(text: str, delimiter: str | None) -> Collection[Any]:
    """Return the elements of the list in `text`. In a literal, an element may be a collection."""
    if is_bracketed(text):
        with suppress(*_LITERAL_ERRORS):
            if isinstance(value := json.loads(text, parse_float=str), list):
                return value
        with suppress(*_LITERAL_ERRORS):
            # NumPy prints ['a' 'b'], which Python would read as one string.
            if is_collection(literal := ast.literal_eval(re.sub(r"'\s+'", "','", text))):
                return list(literal) if text[0] != "{" else set(literal)
        text, delimiter = text[1:-1], "," if "," in text else delimiter
    if delimiter is None:
        return [text]
    if len(delimiter) == 1 and '"' in text:
        with suppress(csv.Error):
            return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    return [item.strip() for item in text.split(delimiter)]
