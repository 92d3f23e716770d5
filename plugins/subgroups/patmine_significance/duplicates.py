"""Finds rows that are copies of other rows, which a test must count only once."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patmine import Column, Task
from patmine.common import logger

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MAX_CHANCE_PROBABILITY = 1e-6  # Of equal multiplicities arising without copying.
_MIN_COLLISION_RATIO = 10  # Rows with equal features, observed over expected.
_MIN_AGREEMENT = 0.9  # Cohen's kappa of the targets of rows with equal features.

RowIndices = NDArray[np.intp]


def select_independent_rows(task: Task, stats: dict[str, Any]) -> RowIndices:
    """Return the rows of `task` that are not copies, and record the copy count in `stats`."""
    rows = np.flatnonzero(find_original_rows(task) == np.arange(task.rows))
    if copy_count := task.rows - len(rows):
        stats["duplicate_rows"] = copy_count
        logger.warning("%s rows are duplicates; the test counts them once", f"{copy_count:,}")
    return rows


def find_original_rows(task: Task) -> RowIndices:
    """Return, for each row of `task`, the row that it is a copy of, or the row itself.

    Equal rows are normal where columns have few values, so they count as copies in two cases only:
    every distinct row occurs a multiple of k times, or rows with equal features are far more
    frequent than independent columns allow and almost always have equal targets.
    """
    rows = np.arange(task.rows)
    feature_keys = _hash_rows(task.data.columns, np.zeros(task.rows, np.uint64))
    feature_pair_count = _count_equal_pairs(feature_keys)
    if not feature_pair_count:
        return rows
    keys = _hash_rows(task.targets, feature_keys)
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.concatenate([[True], np.diff(keys[order]) != 0]))
    counts = np.diff(starts, append=task.rows)
    if _are_copies(task, feature_pair_count, int((counts * (counts - 1) // 2).sum())):
        rows[order] = np.repeat(order[starts], counts)
    elif (factor := int(np.gcd.reduce(counts))) ** (1.0 - len(counts)) < _MAX_CHANCE_PROBABILITY:
        rows[order] = np.repeat(order[::factor], factor)
    return rows


def _are_copies(task: Task, feature_pair_count: int, equal_pair_count: int) -> bool:
    pair_count = task.rows * (task.rows - 1) / 2

    def compute_collision_rate(columns: Iterable[Column]) -> float:
        return _count_equal_pairs(_hash_rows(columns, np.zeros(task.rows, np.uint64))) / pair_count

    target_rate = compute_collision_rate(task.targets)
    if equal_pair_count / feature_pair_count < target_rate + _MIN_AGREEMENT * (1 - target_rate):
        return False
    expected_count = pair_count * math.prod(
        compute_collision_rate([column]) for column in task.data.columns
    )
    return feature_pair_count > _MIN_COLLISION_RATIO * max(expected_count, 0.5)


def _count_equal_pairs(keys: NDArray[np.uint64]) -> int:
    boundaries = np.flatnonzero(np.diff(np.sort(keys))) + 1
    counts = np.diff(boundaries, prepend=0, append=len(keys))
    return int((counts * (counts - 1) // 2).sum())


def _hash_rows(columns: Iterable[Column], seeds: NDArray[np.uint64]) -> NDArray[np.uint64]:
    keys = seeds.copy()
    for column in columns:
        keys ^= _encode_cells(column)
        _mix(keys)
    return keys


def _encode_cells(column: Column) -> NDArray[np.uint64]:
    values = column.values
    bits = values.view(np.uint64) if values.itemsize == 8 else values.astype(np.uint64)
    if column.offsets is not None:
        positions = np.arange(len(values)) - np.repeat(column.offsets[:-1], np.diff(column.offsets))
        entries = _mix(_mix(bits + np.uint64(1)) ^ positions.astype(np.uint64))
        bits = np.diff(np.concatenate([np.zeros(1, np.uint64), entries.cumsum()])[column.offsets])
    return np.where(column.missing, _HASH_MULTIPLIER, bits) if column.missing.any() else bits


def _mix(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    keys ^= keys >> np.uint64(32)
    keys *= _HASH_MULTIPLIER
    return keys
