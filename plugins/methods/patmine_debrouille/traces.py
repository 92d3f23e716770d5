"""From raw event traces to a table of event counts."""

import csv
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray

from patmine import Column, Dataset, InputError, ReadRequest
from patmine_debrouille.confusion import factorize_labels
from patmine_debrouille.labelled import read_table
from patmine_debrouille.options import EventLogOptions, TracesOptions
from patmine_readers import SEPARATOR_NAMES
from patmine_readers.parsing import (
    MAX_COLUMNS,
    SourceLocation,
    build_nominal_column,
    format_source_message,
    read_lines,
)

MAX_COUNTS = 200_000_000
"""The limit on traces times event types."""


def read_ragged_rows(
    path: Path, encoding: str | None = None, separator: str | None = None
) -> list[tuple[int, list[str]]]:
    """Return the line number and the cells of each non-empty line of `path`."""
    lines = read_lines(path, encoding)
    if separator is None:
        # Lines differ in length, so the separator cannot be detected from field counts.
        line_counts = {
            candidate: lines["text"].str.contains(candidate, literal=True).sum()
            for candidate in "\t;,|"
        }
        separator = (
            max(line_counts, key=line_counts.__getitem__) if any(line_counts.values()) else " "
        )
    separator = SEPARATOR_NAMES.get(separator, separator)
    rows = []
    for line, text in lines.iter_rows():
        try:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
        except (csv.Error, TypeError, ValueError) as error:
            raise InputError(
                format_source_message(path, line, f"{error}; check the separator")
            ) from None
        if any(cells := [cell.strip() for cell in cells]):
            rows.append((line, cells))
    return rows


def read_traces(path: Path, request: ReadRequest, options: TracesOptions) -> Dataset:
    target = _require_target(request)
    if not isinstance(path, Path):
        raise InputError("'traces' reads a file; use 'event-log' for a frame", key="data.reader")
    rows = read_ragged_rows(path, options.encoding, options.separator)
    leading_count = 1 + options.attributes
    for line, cells in rows:
        if len(cells) < leading_count or not cells[0]:
            problem = f"a trace starts with its label and {options.attributes} attribute(s)"
            raise InputError(format_source_message(path, line, problem))
    events = pl.DataFrame(
        {"event": [cells[leading_count:] for _, cells in rows]},
        schema={"event": pl.List(pl.String)},
    )
    event = pl.col("event")
    time_pattern = rf"^{pl.escape_regex(options.time_mark)}([0-9]+(?:\.[0-9]+)?)$"
    events = events.with_row_index("trace").explode("event").filter(event != "")
    events = events.with_columns(time=event.str.extract(time_pattern).cast(pl.Float64))
    is_counted = pl.col("time").is_null()
    if options.seconds is not None:
        if not events["time"].count():
            problem = f"there is no time mark such as {options.time_mark}10"
            raise InputError(format_source_message(path, None, problem), key="data.reader.seconds")
        is_counted &= pl.col("time").fill_null(0).cum_max().over("trace") < options.seconds
    events = events.filter(is_counted)
    event_column = build_nominal_column(events["event"], SourceLocation(path, "event"))
    names = [target, *(f"attribute {position}" for position in range(1, leading_count))]
    leading_columns = [
        build_nominal_column(
            pl.Series([cells[index] or None for _, cells in rows], dtype=pl.String),
            SourceLocation(path, name),
        )
        for index, name in enumerate(names)
    ]
    counts = _count_events(events["trace"].to_numpy(), event_column, len(rows), options.actions)
    return _select_columns(Dataset(len(rows), (*leading_columns, *counts), files=(path,)), request)


def read_event_log(source: Any, request: ReadRequest, options: EventLogOptions) -> Dataset:
    names = [_require_target(request), options.trace, options.event]
    if options.seconds is not None and options.time is None:
        raise InputError("counting by seconds needs data.reader.time", key="data.reader.seconds")
    selected_names = (*names, options.time) if options.time else tuple(names)
    log = read_table(
        source, attrs.evolve(request, columns=selected_names, ignore=()), options, names
    )
    labels, trace_ids = factorize_labels(log[names[0]])[1], factorize_labels(log[options.trace])[1]
    # Two labels may share a trace ID, as the two players of one game do.
    _, first_rows, traces = np.unique(trace_ids * log.rows + labels, True, True)
    times = _get_seconds(log[options.time]) if options.time else np.zeros(log.rows)
    order = np.lexsort((times, traces))
    if options.seconds is not None:
        starts = times[order[np.searchsorted(traces[order], traces[order])]]
        order = order[times[order] - starts < options.seconds]
    order = order[~log[options.event].missing[order]]
    counts = _count_events(
        traces[order], log[options.event].take(order), len(first_rows), options.actions
    )
    columns = (log[names[0]].take(first_rows), *counts)
    return _select_columns(Dataset(len(first_rows), columns, files=log.files), request)


def _require_target(request: ReadRequest) -> str:
    if request.target is None:
        raise InputError("set target.column to name the traces' labels", key="target")
    return request.target


def _get_seconds(times: Column) -> NDArray[Any]:
    if times.type not in {"numeric", "date"} or times.missing.any():
        problem = f"column {times.name!r} must contain a number of seconds or a date in every row"
        raise InputError(problem, key="data.reader.time")
    if times.type == "date":
        return np.asarray((times.values - times.values.min()) / np.timedelta64(1, "s"))
    return times.values


def _count_events(
    traces: NDArray[Any], events: Column, trace_count: int, max_events: int | None
) -> list[Column]:
    """Return a count column for each event type, and a total. `traces` must be sorted."""
    if max_events is not None:
        kept_indices = np.flatnonzero(
            np.arange(len(traces)) - np.searchsorted(traces, traces) < max_events
        )
        traces, events = traces[kept_indices], events.take(kept_indices)
    if not len(traces):
        raise InputError("the traces contain no event to count", key="data.path")
    names, event_codes = factorize_labels(events)
    if len(names) > MAX_COLUMNS:
        message = f"the number of event types ({len(names):,}) exceeds {MAX_COLUMNS:,}"
        raise InputError(message, key="data.path")
    if len(names) * trace_count > MAX_COUNTS:
        problem = f"{trace_count:,} traces times {len(names):,} event types exceeds {MAX_COUNTS:,}"
        raise InputError(problem, key="data.path")
    counts = np.bincount(
        event_codes * trace_count + traces, minlength=len(names) * trace_count
    ).reshape(-1, trace_count)
    counts_by_name = {f"count of {name}": row for name, row in zip(names, counts, strict=True)}
    counts_by_name["actions"] = counts.sum(axis=0)
    return [
        Column(name, "numeric", row, np.zeros(trace_count, bool))
        for name, row in counts_by_name.items()
    ]


def _select_columns(data: Dataset, request: ReadRequest) -> Dataset:
    selected_names = attrs.evolve(request, types={}).plan([column.name for column in data.columns])
    return attrs.evolve(data, columns=tuple(c for c in data.columns if c.name in selected_names))
