"""Computes what each condition of a finding contributes, from a live result's rows."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from patmine import Column, Pattern, Result
from patmine.jit import BoolArray
from patmine.patterns import Estimate
from patmine.results import BoundCondition, evaluate_condition, parse_conditions
from patmine_report.condition_text import group_by_column

MIN_BIN_ROW_COUNT = 10  # Smaller bins are noise, and would disclose individual rows.
_MAX_BIN_COUNT = 10


class Selection(NamedTuple):
    row_count: int
    estimate: Estimate | None


class Bin(NamedTuple):
    median: Any  # A number or a `np.datetime64`.
    is_inside: bool
    selection: Selection


class ColumnBreakdown(NamedTuple):
    conditions: Sequence[BoundCondition]
    without: Selection  # The rows that satisfy the conditions on all other columns.
    bins: Sequence[Bin]  # Those rows, by increasing value; empty if no condition is a threshold.


class Breakdown(NamedTuple):
    row_count: int
    estimate: Estimate
    columns: Sequence[ColumnBreakdown]


def compute_breakdown(result: Result, pattern: Pattern) -> Breakdown | None:
    """Return the breakdown of `pattern` by column, or None if `result` lacks the rows."""
    task, measure = result.task, result.measure
    if task is None or measure is None or "conditions" not in pattern.fields:
        return None
    groups = group_by_column(parse_conditions(pattern.fields, pattern.cleaning))
    if not groups or not groups.keys() <= {column.name for column in task.data.columns}:
        return None

    masks = {
        name: np.logical_and.reduce(
            [evaluate_condition(condition, task.data[name]) for condition in conditions]
        )
        for name, conditions in groups.items()
    }
    finding = measure.estimate(task, np.logical_and.reduce(list(masks.values())), pattern.fields)
    if finding is None:
        return None

    def summarise_rows(selected: BoolArray) -> Selection:
        estimate = measure.estimate(task, selected, pattern.fields)
        # Another reference means that the measure chose another class for these rows.
        is_valid = estimate and estimate.reference == finding.reference
        return Selection(
            int(np.count_nonzero(selected)),
            estimate if estimate and is_valid and np.isfinite(estimate.value) else None,
        )

    entries = []
    for name, conditions in groups.items():
        other_masks = [mask for other_name, mask in masks.items() if other_name != name]
        selected = np.logical_and.reduce([np.ones(task.rows, bool), *other_masks])
        bins = []
        if any(condition.op in ("<", "<=", ">", ">=") for condition in conditions):
            bins = list(_iter_bins(task.data[name], selected, masks[name], summarise_rows))
        entries.append(ColumnBreakdown(conditions, summarise_rows(selected), bins))
    return Breakdown(pattern.support, finding, entries)


def _iter_bins(
    column: Column,
    selected: BoolArray,
    is_inside: BoolArray,
    summarise_rows: Callable[[BoolArray], Selection],
) -> Iterator[Bin]:
    """Yield bins of the rows `selected` in `column`. No bin straddles a change of `is_inside`."""
    rows = np.flatnonzero(selected & ~column.missing)
    rows = rows[np.argsort(column.values[rows])]
    threshold_offsets = np.flatnonzero(np.diff(is_inside[rows])) + 1
    bin_size = max(len(rows) / _MAX_BIN_COUNT, 2 * MIN_BIN_ROW_COUNT)
    for segment in np.split(rows, threshold_offsets):
        if len(segment) < MIN_BIN_ROW_COUNT:
            continue
        offsets = _choose_bin_offsets(column.values[segment], round(len(segment) / bin_size))
        for start, end in itertools.pairwise(offsets):
            mask = np.zeros(len(selected), bool)
            mask[segment[start:end]] = True
            median = column.values[segment[(start + end) // 2]]
            yield Bin(median, bool(is_inside[segment[0]]), summarise_rows(mask))


def _choose_bin_offsets(sorted_values: NDArray[Any], bin_count: int) -> list[int]:
    """Return the bounds of at most `bin_count` similar bins that keep equal values together."""
    offsets, row_count = [0], len(sorted_values)
    for index in range(1, bin_count):
        quantile_offset = index * row_count // bin_count
        value = sorted_values[quantile_offset]
        start = int(np.searchsorted(sorted_values, value, "left"))
        end = int(np.searchsorted(sorted_values, value, "right"))
        offset = start if quantile_offset - start <= end - quantile_offset else end
        if offsets[-1] + MIN_BIN_ROW_COUNT <= offset <= row_count - MIN_BIN_ROW_COUNT:
            offsets.append(offset)
    return [*offsets, row_count]
