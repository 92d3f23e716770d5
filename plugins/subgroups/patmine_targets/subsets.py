"""Reads label columns, and lists the subsets of them that a subgroup may conclude."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from patmine import Column, InputError, Task
from patmine.jit import Float64Array
from patmine_readers import to_boolean_mask
from patmine_targets.conclusions import IndicatorMatrix, check_cell_count, iter_row_slices

MAX_LABELS = 2000


def check_labels(measure_name: str, targets: Sequence[Column], value: str | None) -> None:
    if value is not None:
        raise InputError(f"{measure_name!r} takes label columns, and no value", key="target.value")
    if len(targets) > MAX_LABELS:
        message = f"{measure_name!r} takes at most {MAX_LABELS:,} labels, not {len(targets):,}"
        raise InputError(message, key="target")
    check_cell_count(len(targets[0].missing), len(targets), "labels")
    has_variable_label = False
    for column in targets:
        if (mask := to_boolean_mask(column)) is None:
            message = f"the label {column.name!r} must contain 0 and 1, or yes and no"
            if column.type == "numeric":
                message += "; for two numeric targets, set measure to correlation or slope"
            raise InputError(message, key="target")
        if column.missing.any() and (mask | column.missing).all():
            message = f"the label {column.name!r} is either set or blank, and blank means unknown"
            raise InputError(f"{message}; write 0 where a row lacks it", key="target")
        has_variable_label |= bool(mask.any() and not mask.all())
    if not has_variable_label:
        raise InputError("no label varies", key="target")


def extract_labels(task: Task) -> tuple[list[str], IndicatorMatrix]:
    """Return the names and the indicator matrix of the labels of `task` that are not constant."""
    masks = [(column.name, to_boolean_mask(column)) for column in task.targets]
    variable_masks = {
        name: mask for name, mask in masks if mask is not None and mask.any() and not mask.all()
    }
    indicators = np.array(list(variable_masks.values()), bool).reshape(
        len(variable_masks), task.rows
    )
    return list(variable_masks), np.ascontiguousarray(indicators.T)


class LabelSubsets(NamedTuple):
    members: list[tuple[int, ...]]  # shortest first
    indicators: IndicatorMatrix  # (row_count, len(members))
    is_complete: bool


def list_subsets(
    labels: IndicatorMatrix, weights: Float64Array, max_labels: int | None, max_combinations: int
) -> LabelSubsets:
    """List every single label, and the `max_combinations` subsets with the highest leverage.

    Of subsets with identical rows, only a shortest one is listed.
    """
    label_count, row_fractions = labels.shape[1], weights / weights.sum()
    singletons: list[tuple[int, ...]] = [(label,) for label in range(label_count)]
    packed = np.packbits(np.ascontiguousarray(labels.T), axis=1)
    seen = {packed_rows.tobytes() for packed_rows in packed}
    label_frequencies = row_fractions @ labels
    excess: dict[tuple[int, ...], float] = {}
    level, is_complete = singletons, True
    while level and len(level[0]) != max_labels:
        joint_frequencies = _compute_joint_frequencies(
            _compute_indicators(labels, level), labels, row_fractions
        )
        expected = np.outer(
            [label_frequencies[list(subset)].prod() for subset in level], label_frequencies
        )
        # Rounded, so that the order of summation does not break ties.
        gain, next_level = np.round(joint_frequencies - expected, 12), list[tuple[int, ...]]()
        extensions = np.argwhere(joint_frequencies > 0)[
            np.argsort(-gain[joint_frequencies > 0], kind="stable")
        ]
        for parent, label in extensions:
            subset = tuple(sorted({*level[parent], int(label)}))
            if (packed_rows := np.bitwise_and.reduce(packed[list(subset)]).tobytes()) in seen:
                continue
            if len(next_level) == max_combinations:
                is_complete = False
                break
            seen.add(packed_rows)
            next_level.append(subset)
            excess[subset] = gain[parent, label]
        level = next_level
    selected = sorted(excess, key=lambda subset: -excess[subset])[:max_combinations]
    members = singletons + sorted(selected, key=lambda subset: (len(subset), subset))
    return LabelSubsets(
        members,
        _compute_indicators(labels, members),
        is_complete and len(excess) <= max_combinations,
    )


def _compute_indicators(
    labels: IndicatorMatrix, subsets: Sequence[tuple[int, ...]]
) -> IndicatorMatrix:
    check_cell_count(len(labels), len(subsets), "label subsets")
    indicators = np.empty((len(labels), len(subsets)), bool)
    for index, subset in enumerate(subsets):
        indicators[:, index] = labels[:, subset].all(axis=1)
    return indicators


def _compute_joint_frequencies(
    first: IndicatorMatrix, second: IndicatorMatrix, row_fractions: Float64Array
) -> Float64Array:
    joint_frequencies = np.zeros((first.shape[1], second.shape[1]))
    for rows in iter_row_slices(len(row_fractions)):
        joint_frequencies += (first[rows].T * row_fractions[rows]) @ second[rows]
    return joint_frequencies
