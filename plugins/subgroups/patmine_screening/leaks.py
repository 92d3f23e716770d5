"""Detection of target leakage: columns that restate the target and would dominate the result."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from attrs import validators
from numpy.typing import NDArray

from patmine import Column, Preparation, Task, component, option
from patmine.data import ColumnNote
from patmine.hooks import Display, DisplayContext
from patmine_screening.agreement import (
    MAX_CLASS_COUNT,
    AgreementCriterion,
    ColumnValues,
    are_rank_correlated,
    find_dependence,
    is_scattered,
)
from patmine_screening.notices import report_columns

_FALSE_POSITIVE_RATE = 0.001  # For any column to be flagged against a shuffled target.
_SAMPLE_ROW_COUNT = 256
_SAMPLE_TOLERANCE = 0.25
_MIN_MINORITY_FRACTION = 0.05  # A rare flag on the highest values restates little of the target.


@component
class FlagLeaks(Preparation):
    """Point out columns that merely restate the target. They are still mined."""

    name = "flag-leaks"
    column_notes = (ColumnNote("leaks", "leak", "may restate the target"),)

    tolerance: float = option(
        0.02,
        "Rows that may disagree, as a share of those outside the commonest class.",
        validators.ge(0),
        validators.le(0.1),
    )

    def apply(self, task: Task) -> tuple[Task, dict[str, Any]]:
        columns = [column for column in task.data.columns if column.offsets is None]
        test_count = max(1, len(columns) * len(task.targets))
        strict = AgreementCriterion(self.tolerance, math.log(test_count / _FALSE_POSITIVE_RATE))
        sample_criterion = AgreementCriterion(_SAMPLE_TOLERANCE, -math.inf)
        reasons: dict[str, str] = {}
        all_values = list(map(ColumnValues.from_column, columns))
        for name, target in _iter_targets(task):
            rows = _sample_rows(target, task.seed)
            target_sample = target.take(rows)
            for column, values in zip(columns, all_values, strict=True):
                if column.name in reasons or (
                    len(rows) < task.rows
                    and not _find_leak(values.take(rows), target_sample, sample_criterion)
                ):
                    continue
                if reason := _find_leak(values, target, strict):
                    reasons[column.name] = reason.format(repr(name))
        message = "the target may be restated by %s; if so, add the column to data.ignore"
        return task, {"leaks": report_columns(message, reasons)}

    @classmethod
    def declare_display(cls, context: DisplayContext) -> Display:
        leaks = context.stats.get("leaks", ())
        warnings = (f"Check {leak['column']!r}: {leak['reason']}." for leak in leaks)
        return Display(warnings=tuple(warnings))


def _iter_targets(task: Task) -> Iterator[tuple[str, ColumnValues]]:
    for column in task.targets:
        if task.positives:
            is_positive = (np.arange(task.rows) < task.positives).astype(np.int64)
            column = Column(column.name, "nominal", is_positive, column.missing)
        if column.offsets is None:
            yield column.name, ColumnValues.from_column(column)


def _sample_rows(target: ColumnValues, seed: int) -> NDArray[np.intp]:
    """Return a class-balanced sample of row indices, on which most columns are ruled out."""
    row_count = len(target.values)
    if row_count <= 2 * _SAMPLE_ROW_COUNT:
        return np.arange(row_count)
    probability: Any = _SAMPLE_ROW_COUNT / row_count
    if target.classes is not None:
        sizes = np.bincount(target.classes)
        probability = max(4, _SAMPLE_ROW_COUNT / np.count_nonzero(sizes)) / sizes[target.classes]
    return np.flatnonzero(np.random.default_rng(seed).random(row_count) < probability)


def _find_leak(
    column: ColumnValues, target: ColumnValues, criterion: AgreementCriterion
) -> str | None:
    """Return how `column` restates `target`, with {} for the target's name, or None."""
    classes = target.classes
    if classes is not None and classes.max() == 1 and is_scattered(column, classes, criterion):
        return None
    if column.missing.any():
        missing_classes = column.missing.astype(np.int64)
        if _is_determined_by_target(missing_classes, target, criterion):
            return "whether it is missing follows from {}"
    if classes is not None and (reason := find_dependence(column, classes, criterion)):
        return {"levels": "its values give {}", "thresholds": "a threshold on it gives {}"}[reason]
    if column.is_ordered and target.is_ordered and are_rank_correlated(column, target, criterion):
        return "it ranks the rows as {} does"
    # With two classes, the converse is the same test.
    if (classes is None or classes.max() > 1) and column.classes is not None:
        is_low_cardinality = column.classes.max() < MAX_CLASS_COUNT
        if is_low_cardinality and _is_determined_by_target(column.classes, target, criterion):
            return "it is {} in bands" if target.is_ordered else "it groups the classes of {}"
    return None


def _is_determined_by_target(
    classes: NDArray[np.int64], target: ColumnValues, criterion: AgreementCriterion
) -> bool:
    minority_fraction = 1 - np.bincount(classes).max() / len(classes)
    is_binary = target.classes is not None and target.classes.max() <= 1
    return (is_binary or minority_fraction >= _MIN_MINORITY_FRACTION) and bool(
        find_dependence(target, classes, criterion)
    )
