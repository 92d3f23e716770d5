"""The SPMF and letters formats, which have one sequence on each line."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from patmine import Dataset, InputError, ReadRequest
from patmine.common import logger
from patmine.data import Level
from patmine_readers.parsing import (
    SourceLocation,
    TextSource,
    build_nominal_column,
    format_source_message,
    format_value,
    read_lines,
)
from patmine_sequences.options import SequencesOptions
from patmine_sequences.sequence_column import CLASS, SEQUENCE, build_sequence_column

_TEXT, _TOKEN = pl.col("text"), pl.col("token")
_ITEMSET_END, _SEQUENCE_END = -1, -2
_LETTERS_LINE_PATTERN = r"^([^,]*?)\s*,(?:([^,]*),)?\s*([^,\s]*)$"
_MAX_SMALL_ALPHABET, _MAX_WORD_LENGTH = 5, 10
_LOG_SIGNIFICANCE_LEVEL = math.log(1e-9)


def is_spmf(path: Path, texts: pl.Series) -> bool:
    """Return True for a .spmf file, or if some line has SPMF's terminators."""
    terminated = r"(^|\s)-1\s.*-2$|^-2$|^[\d\s]+\s-[12](\s[-\d\s]*)?$"
    return ".spmf" in path.suffixes or texts.str.contains(terminated).any()


def may_be_letters(texts: pl.Series) -> bool:
    """Return True if each line ends in a string of letters that no other cell repeats."""
    parts = texts.str.extract_groups(_LETTERS_LINE_PATTERN).struct.unnest()
    labels, names, letters = parts.get_columns()
    if letters.has_nulls() or 0 < names.null_count() < len(names):
        return False
    is_coded = letters.str.contains("^([A-Z]+|[a-z]+)$").sum() > len(texts) / 2
    return is_coded and set(letters).isdisjoint([*labels, *names])


def has_letter_codes(texts: pl.Series) -> bool:
    """Return True if the lines end in mostly distinct strings that are not ordinary words."""
    strings = texts.str.extract(_LETTERS_LINE_PATTERN, 3).to_list()
    letters = "".join(strings)
    is_small_alphabet = len(set(letters)) <= _MAX_SMALL_ALPHABET
    is_long = len(letters) > _MAX_WORD_LENGTH * len(strings)
    return 2 * len(set(strings)) > len(strings) > 1 and (is_small_alphabet or is_long)


def read_letters(path: Path, lines: pl.DataFrame, request: ReadRequest) -> Dataset:
    parts = lines["text"].str.extract_groups(_LETTERS_LINE_PATTERN).struct.unnest()
    labels, names, letters = parts.get_columns()
    if (is_malformed := ~letters.str.contains(r"^\p{L}*$").fill_null(False)).any():
        line, text = lines.row(is_malformed.arg_true()[0])
        reason = f"expected a class, a name and letters between commas, not {format_value(text)}"
        raise InputError(format_source_message(path, line, reason))
    events = letters.str.extract_all(".").to_frame("token").with_row_index("row")
    events = events.explode("token").drop_nulls()
    items = build_nominal_column(events["token"], SourceLocation(path, SEQUENCE))
    row_indices, itemsets = events["row"].to_numpy(), np.arange(len(events))
    column = build_sequence_column(
        len(lines), row_indices, itemsets, items.values, items.levels, request
    )
    classes = build_nominal_column(
        labels.replace("", None), SourceLocation(path, request.target or CLASS)
    )
    row_names = None if names.has_nulls() else tuple(names.str.strip_chars())
    return Dataset(len(lines), (classes, column), (classes.name,), (path,), row_names)


def read_spmf(
    path: Path,
    lines: pl.DataFrame,
    names: dict[int, str],
    request: ReadRequest,
    options: SequencesOptions,
) -> Dataset:
    tokens = (
        lines.with_row_index("row")
        .select("row", "line", token=_TEXT.str.extract_all(r"\S+"))
        .explode("token")
        .with_columns(number=_TOKEN.cast(pl.Int64, strict=False))
    )
    rows, number = tokens["row"].to_numpy(), tokens["number"].fill_null(-3).to_numpy()
    first_indices = np.searchsorted(rows, np.arange(len(lines)))
    is_last = np.append(rows[1:] != rows[:-1], True)

    def raise_if_any(is_invalid: Any, reason: str) -> None:
        if is_invalid.any():
            _, line, token, _ = tokens.row(int(is_invalid.argmax()))
            raise InputError(format_source_message(path, line, reason.format(format_value(token))))

    raise_if_any(is_last & (number != _SEQUENCE_END), "a sequence must end with -2, not with {}")
    raise_if_any(~is_last & (number == _SEQUENCE_END), "-2 ends a sequence, but more follows it")
    is_item = (number != _ITEMSET_END) & ~is_last
    itemsets = np.cumsum(~is_item)
    label_position = options.label or ("detect" if request.target else None)
    label_indices = _find_label_tokens(path, label_position, number, is_item, first_indices)
    columns = []
    if label_indices is not None:
        is_label = np.zeros(len(rows), bool)
        is_label[label_indices] = True
        raise_if_any(is_label & ~is_item, "expected the class of the sequence, not {}")
        is_item &= ~is_label
        columns.append(
            build_nominal_column(
                tokens["token"][label_indices], SourceLocation(path, request.target or CLASS)
            )
        )
    raise_if_any(is_item & (number < 0), "expected an item's number from 0 up, -1 or -2, not {}")
    distinct, items = np.unique(number[is_item], return_inverse=True)
    levels: list[Level] = distinct.tolist()
    if names:
        raise_if_any(
            is_item & ~np.isin(number, list(names)), "the dictionary has no name for item {}"
        )
        levels = [names[item] for item in distinct.tolist()]
    column = build_sequence_column(
        len(lines), rows[is_item], itemsets[is_item], items, levels, request
    )
    files = (path, options.dictionary) if options.dictionary else (path,)
    return Dataset(len(lines), (*columns, column), tuple(label.name for label in columns), files)


def _find_label_tokens(
    path: Path, label_position: str | None, numbers: Any, is_item: Any, first_indices: Any
) -> Any:
    """Return the token index of each line's class, or None if the lines have no class."""
    end_indices = np.append(first_indices[1:], len(numbers)) - 1
    last_indices = np.maximum(
        end_indices - 1 - (numbers[end_indices - 1] == _ITEMSET_END), first_indices
    )
    # A class that comes first is not followed by -1, so it appears to be in the first itemset.
    second_indices = np.minimum(first_indices + 1, end_indices)
    may_be_first = (is_item[first_indices] & (numbers[second_indices] != _ITEMSET_END)).all()
    are_words = 2 * np.count_nonzero(numbers[first_indices] < _SEQUENCE_END) > len(first_indices)
    if are_words and label_position in (None, "detect"):
        label_position = "first"
        logger.info(
            format_source_message(
                path, None, "each line's first word is its class (data.reader.label)"
            )
        )
    elif label_position == "detect":
        is_alone = is_item[last_indices] & (
            (last_indices == first_indices) | ~is_item[last_indices - 1]
        )
        may_be_last = is_alone.all() and np.isin(numbers, numbers[last_indices]).sum() == len(
            last_indices
        )
        if may_be_first == may_be_last:
            reason = "cannot tell where a line has its class; set data.reader.label=first or last"
            raise InputError(format_source_message(path, None, reason))
        label_position = "first" if may_be_first else "last"
        logger.info(
            format_source_message(
                path, None, f"each line's {label_position} number is its class (data.reader.label)"
            )
        )
    elif label_position is None and may_be_first:
        itemset_starts = np.flatnonzero(is_item & ~np.roll(is_item, 1))
        later_starts = np.setdiff1d(itemset_starts, first_indices, assume_unique=True)
        multi_item_fraction = (np.count_nonzero(is_item[later_starts + 1]) + 1) / (
            len(later_starts) + 1
        )
        if len(first_indices) * math.log(multi_item_fraction) < _LOG_SIGNIFICANCE_LEVEL:
            reason = "each line's first number may be a class; set data.reader.label=first or none"
            raise InputError(format_source_message(path, None, reason))
    return {"first": first_indices, "last": last_indices}.get(label_position or "none")


def read_dictionary(source: TextSource, options: SequencesOptions) -> dict[int, str]:
    """Return the names in the dictionary file, or else in the data's own `@ITEM` lines."""
    if options.dictionary is None:
        return source.get_item_names()
    path, names = options.dictionary, dict[int, str]()
    if not path.exists():
        raise InputError(f"there is no file {path}", key="data.reader.dictionary")
    for line, text in read_lines(path, options.encoding).iter_rows():
        if not (text := text.strip()):
            continue
        entry = re.fullmatch(r"(?P<name>.*[^\s,;])[\s,;]+(?P<number>[0-9]{1,18})", text)
        entry = entry or re.fullmatch(r"(?P<number>[0-9]{1,18})[\s,;]+(?P<name>.+)", text)
        if entry is None:
            raise InputError(
                format_source_message(
                    path, line, f"expected a name and a number, not {format_value(text)}"
                )
            )
        if names.setdefault(int(entry["number"]), entry["name"]) != entry["name"]:
            raise InputError(
                format_source_message(path, line, f"item {entry['number']} has a name already")
            )
    return names
