"""Builds a `Task` from the target columns of new rows, as the mined run defined them."""

from collections.abc import Iterable, Mapping, Sequence

import attrs
import numpy as np

from patmine.data.dataset import Column, Dataset, Level
from patmine.data.target import Target, find_positive_rows
from patmine.data.task import Task
from patmine.data.weights import normalise_weights, select_usable_rows
from patmine.patterns.measure import Measure
from patmine.results.pattern import Pattern


def build_target_task(
    columns: Mapping[str, Column], target: Target, measure: Measure, patterns: Sequence[Pattern]
) -> Task:
    """Return a task with the columns of `target` and no column to mine."""
    mined_levels = [target.value]
    if measure.conclusion:
        mined_levels += [pattern.fields.get(measure.conclusion) for pattern in patterns]
    targets = [_merge_spellings(columns[name], mined_levels) for name in target.names]
    measure.resolve(targets, target.value)  # Raises if the new columns do not suit the measure.
    weights = None if target.weights is None else columns[target.weights]
    order = np.flatnonzero(select_usable_rows([*targets, *filter(None, [weights])], weights))
    positive_count = 0
    if measure.uses_class_counts:
        is_positive = find_positive_rows(targets[0].take(order), target.value)[1]
        order = np.concatenate([order[is_positive], order[~is_positive]])
        positive_count = int(is_positive.sum())
    task = Task(
        data=Dataset(len(order), ()),
        targets=tuple(column.take(order) for column in targets),
        positives=positive_count,
        source_rows=order,
        min_support=1,
        max_length=None,
        weights=None if weights is None else normalise_weights(weights.values[order]),
        target_value=target.value,
    )
    return measure.restrict_task(task)


def _merge_spellings(column: Column, mined_levels: Iterable[object]) -> Column:
    """Merge the levels that the stored cleaning equates, spelled as in `mined_levels` if there."""
    if column.type != "nominal" or not column.levels:
        return column
    normalize = column.cleaning.normalize_text
    spellings = {normalize(level): level for level in mined_levels if isinstance(level, str)}
    codes: dict[Level, int] = {}
    new_codes = []
    for level in column.levels:
        merged = spellings.setdefault(normalize(level), level) if isinstance(level, str) else level
        new_codes.append(codes.setdefault(merged, len(codes)))
    values = np.array(new_codes, column.values.dtype)[np.where(column.missing, 0, column.values)]
    return attrs.evolve(column, values=values, levels=tuple(codes))
