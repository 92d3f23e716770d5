"""Detects the format in which a source stores sequences, and reads it."""

from pathlib import Path
from typing import Any

import attrs
import numpy as np
import polars as pl

from patmine import Column, Dataset, InputError, ReadRequest
from patmine.common import format_name_list, logger
from patmine_readers import (
    Frame,
    Sample,
    choose_table_reader,
    get_option_defaults,
    is_list_source,
    reject_options,
)
from patmine_readers.parsing import (
    Source,
    TextSource,
    Tokens,
    detect_line_layout,
    find_list_column,
    format_source_message,
    get_item_request,
    open_source,
    read_line_tokens,
    read_list_tokens,
    read_numbered_tokens,
    read_python_lists,
)
from patmine_sequences.events import read_events
from patmine_sequences.lines import (
    has_letter_codes,
    is_spmf,
    may_be_letters,
    read_dictionary,
    read_letters,
    read_spmf,
)
from patmine_sequences.options import SequencesOptions
from patmine_sequences.roles import ROLES, find_role_columns, match_name
from patmine_sequences.sequence_column import CLASS, build_sequence_column

_SAMPLE_LINE_COUNT = 100
# The shipped recipes set `signed` and `label: detect` for any format, so neither is listed.
_EVENT_OPTIONS = (*(role for role in ROLES if role != "action"), "window", "horizon", "items")
_TYPING_OPTIONS = ("decimal", "date_order", "keep_totals", "infer_types")
_CELL_OPTIONS = (*_TYPING_OPTIONS, "separator", "missing", "merge_case")


def read_sequences(raw_source: Any, request: ReadRequest, options: SequencesOptions) -> Dataset:
    request = attrs.evolve(request, row_type="sequences")
    if is_list_source(raw_source):
        unused = set(get_option_defaults(type(options))) - {"label", "signed"}
        reject_options(options, sorted(unused), f"a {type(raw_source).__name__}")
        tokens = read_python_lists(raw_source, is_ordered=True)
        return _build_dataset(None, _split_labels(tokens, request, options), request)
    if not (isinstance(raw_source, Path) or Frame.accepts(raw_source)):
        kind = type(raw_source).__name__
        raise InputError(f"expected a path, a data frame or a list of lists, not a {kind}")
    source = open_source(raw_source, choose_table_reader(raw_source, options))
    is_text = isinstance(source, TextSource)
    if options.format in ("spmf", "letters") and not is_text:
        raise InputError(f"{options.format!r} is a format of text files", key="data.reader.format")
    if isinstance(source, TextSource) and _is_spmf(source, options):
        return _read_coded_lines(source, "spmf", request, options)
    reject_options(options, ["dictionary"], "data that is not in the SPMF format")
    sample = source.get_sample(request.header)
    if options.format in (None, "lists") and (name := _find_list_column(source, sample, options)):
        _reject_event_options(options, "a column of lists")
        tokens = read_list_tokens(source, sample, name, request, options)
        return _build_dataset(source, tokens, get_item_request(request, sample.names))
    if options.format == "events" or (options.format is None and _is_log(sample, options)):
        return _read_log(source, sample, request, options)
    if isinstance(source, TextSource) and not _names_target_column(sample, request):
        dataset = _read_lines(source, request, options)
        if dataset is not None:
            return dataset
    if (numbered_tokens := read_numbered_tokens(source, sample, request)) is not None:
        _reject_event_options(options, "a sequence in each row")
        return _build_dataset(source, numbered_tokens, get_item_request(request, sample.names))
    return _read_log(source, sample, request, options)


def _get_data_lines(source: TextSource) -> pl.DataFrame:
    lines = source.item_lines.with_columns(pl.col("text").str.strip_chars())
    return lines.filter(pl.col("text").str.contains("^[^#%@]"))


def _is_spmf(source: TextSource, options: SequencesOptions) -> bool:
    if options.format is not None:
        return options.format == "spmf"
    return is_spmf(source.native, _get_data_lines(source)["text"].head(_SAMPLE_LINE_COUNT))


def _is_log(sample: Sample, options: SequencesOptions) -> bool:
    """Return True if an option, or a header that no value repeats, names a column's role."""
    if any(getattr(options, role) for role in ROLES):
        return True
    values = {cell for row in sample.rows for cell in row if isinstance(cell, str)}
    roles = [role for role in ("game", "action") if find_role_columns(sample, role)]
    # A case's identifier also precedes numbered columns such as step1 and step2.
    is_named = len(roles) == 2 or (len(roles) == 1 and not sample.names[-1][-1:].isdecimal())
    return is_named and values.isdisjoint(sample.names)


def _names_target_column(sample: Sample, request: ReadRequest) -> bool:
    return (request.target or "").casefold() in {name.casefold() for name in sample.names}


def _find_list_column(source: Source, sample: Sample, options: SequencesOptions) -> str | None:
    if options.format == "lists" and options.action:
        return match_name(options.action, sample.names, "data.reader.action")
    if options.format is None and _is_log(sample, options):
        games = find_role_columns(sample, "game")
        if options.game or (games and not sample.is_unique(games[0])):
            return None
    name = find_list_column(source.label, sample, "data.reader.format=lists and data.reader.action")
    if name is None and options.format == "lists":
        if len(sample.names) != 1:
            hint = f"set data.reader.action to one of {format_name_list(sample.names)}"
            raise InputError(f"cannot tell which column contains the lists; {hint}")
        return sample.names[0]
    return name


def _read_log(
    source: Source, sample: Sample, request: ReadRequest, options: SequencesOptions
) -> Dataset:
    if options.label != "detect":
        reject_options(options, ["label"], "an event log")
    return read_events(source, sample, request, options)


def _read_lines(
    source: TextSource, request: ReadRequest, options: SequencesOptions
) -> Dataset | None:
    """Read one sequence from each line, or return None if the lines are a table."""
    if options.format == "letters":
        return _read_coded_lines(source, "letters", request, options)
    texts = _get_data_lines(source)["text"].head(_SAMPLE_LINE_COUNT)
    if options.format is None and not options.separator and may_be_letters(texts):
        if has_letter_codes(texts):
            return _read_coded_lines(source, "letters", request, options)
        reason = "each line may be a list of events, or a class and a string of letters"
        hint = "set data.reader.format=lines, letters or events"
        raise InputError(format_source_message(source.label, None, f"{reason}; {hint}"))
    layout = detect_line_layout(source, request, is_declared=options.format == "lines")
    if layout is None:
        return None
    _reject_event_options(options, "a sequence on each line", "action", *_TYPING_OPTIONS)
    _reject_types(request)
    has_words = source.item_separator != " " or options.missing
    tokens = read_line_tokens(source, layout, request, options=options if has_words else None)
    return _build_dataset(source, _split_labels(tokens, request, options), request)


def _read_coded_lines(
    source: TextSource, format_name: str, request: ReadRequest, options: SequencesOptions
) -> Dataset:
    subject = f"the format {format_name!r}, which has no times or columns"
    _reject_event_options(options, subject, "action", *_CELL_OPTIONS)
    _reject_types(request)
    lines = _get_data_lines(source)
    if lines.is_empty():
        raise InputError(format_source_message(source.label, None, "there are no sequences"))
    if format_name == "letters":
        if options.label not in ("detect", "first"):
            reject_options(options, ["label"], subject)
        dataset = read_letters(source.native, lines, request)
        description = "each a class and a string of letters"
    else:
        dataset = read_spmf(
            source.native, lines, read_dictionary(source, options), request, options
        )
        description = "in the SPMF format"
    logger.info(
        format_source_message(source.label, None, f"read {dataset.rows:,} sequences, {description}")
    )
    return dataset


def _reject_event_options(options: SequencesOptions, subject: str, *more_names: str) -> None:
    reject_options(options, (*_EVENT_OPTIONS, *more_names), subject)


def _reject_types(request: ReadRequest) -> None:
    if request.types:
        message = "the sequences have no columns to type; remove data.types"
        raise InputError(message, key="data.types")


def _split_labels(tokens: Tokens, request: ReadRequest, options: SequencesOptions) -> Tokens:
    """Move each row's first or last token to a class column, according to `options.label`."""
    if options.label == "detect" or (options.label is None and request.target):
        reason = "cannot tell where a sequence has its class; set data.reader.label=first or last"
        raise InputError(reason, key="data.reader")
    if options.label not in ("first", "last"):
        return tokens
    rows = tokens.rows.astype(np.int64)
    steps = np.diff(rows, prepend=-1) if options.label == "first" else np.diff(rows, append=-1)
    is_label = steps != 0
    names = np.array([str(level) for level in tokens.levels], object)
    classes, class_codes = np.unique(names[tokens.codes[is_label]], return_inverse=True)
    values, missing = np.zeros(tokens.row_count, np.int32), np.ones(tokens.row_count, bool)
    values[rows[is_label]], missing[rows[is_label]] = class_codes, False
    used_codes, codes = np.unique(tokens.codes[~is_label], return_inverse=True)
    return attrs.evolve(
        tokens,
        rows=rows[~is_label],
        codes=codes,
        levels=[tokens.levels[code] for code in used_codes],
        itemsets=None if tokens.itemsets is None else tokens.itemsets[~is_label],
        columns=(Column(request.target or CLASS, "nominal", values, missing, tuple(classes)),),
    )


def _build_dataset(source: Source | None, tokens: Tokens, request: ReadRequest) -> Dataset:
    label = "data" if source is None else source.label
    if not len(tokens.codes):
        raise InputError(format_source_message(label, None, "no sequence contains an event"))
    logger.info(
        format_source_message(
            label, None, f"read {tokens.row_count:,} sequences, {tokens.description}"
        )
    )
    itemsets = np.arange(len(tokens.codes)) if tokens.itemsets is None else tokens.itemsets
    column = build_sequence_column(
        tokens.row_count, tokens.rows, itemsets, tokens.codes, tokens.levels, request
    )
    return Dataset(
        tokens.row_count,
        (*tokens.columns, column),
        tuple(class_column.name for class_column in tokens.columns),
        () if source is None else source.files,
        None if tokens.row_names is None else tuple(tokens.row_names),
    )
