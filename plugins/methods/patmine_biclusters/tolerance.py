"""Finds the values within theta of each other, compared as their shortest decimals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from patmine.jit import Int32Array
from patmine_tables import find_last_within_tolerance


def compute_upper_ranks(values: NDArray[Any], theta: float) -> Int32Array:
    """Return, for each rank, the greatest rank whose value is at most `theta` above its value.

    `values` is increasing, and its first element has rank 1. Rank 0 is the missing value, and maps
    to -1.
    """
    return np.concatenate([[-1], find_last_within_tolerance(values, theta) + 1]).astype(np.int32)


def compute_lower_ranks(upper_ranks: Int32Array) -> Int32Array:
    """Return, for each rank, the smallest rank that is within theta of it."""
    return upper_ranks.searchsorted(np.arange(len(upper_ranks))).astype(np.int32)
