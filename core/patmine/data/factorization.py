"""Maps numbers and dates to their ranks among the distinct values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from patmine.jit.types import Int32Array

_MIN_LOOKUP_SIZE = 1024  # Below this, building a lookup table costs more than it saves.
_MAX_HASHED_VALUES = 1 << 16  # Keeps the hash table in the CPU cache.
_MIN_SAMPLE_DUPLICATES = 5
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def factorize_array(array: NDArray[Any]) -> tuple[NDArray[Any], Int32Array]:
    """Return the sorted distinct values of `array`, and the index of each element among them.

    The result equals that of `np.unique` with `return_inverse`, whose indirect sort is several
    times slower when values repeat. `array` must contain no NaN or NaT.
    """
    if array.dtype.kind == "M":
        values, ranks = factorize_array(array.view(np.int64))
        return values.view(array.dtype), ranks
    if len(array) >= _MIN_LOOKUP_SIZE and array.dtype in (np.int64, np.float64):
        if array.dtype == np.int64 and int(array.max()) - int(array.min()) < len(array):
            return _factorize_by_offset(array)
        # Few duplicates in a sample predict too many distinct values for the hash table.
        sample = array[:: max(1, len(array) // _MIN_LOOKUP_SIZE)]
        if len(sample) - len(np.unique(sample)) >= _MIN_SAMPLE_DUPLICATES:
            ordered = np.sort(array)
            values = ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])]
            if len(values) <= _MAX_HASHED_VALUES:
                return values, _find_ranks_by_hash(values, array)
    values, inverse = np.unique(array, return_inverse=True)
    return values, inverse.astype(np.int32)


def _factorize_by_offset(array: NDArray[np.int64]) -> tuple[NDArray[np.int64], Int32Array]:
    """Factorize integers of a narrow range with a direct-address table."""
    minimum = array.min()
    offsets = array - minimum
    is_present = np.bincount(offsets) > 0
    ranks = np.cumsum(is_present, dtype=np.int32) - np.int32(1)
    return np.flatnonzero(is_present) + minimum, ranks.take(offsets)


def _find_ranks_by_hash(values: NDArray[Any], array: NDArray[Any]) -> Int32Array:
    """Return the index in `values` of each element. A binary search resolves hash collisions."""
    bit_count = len(values).bit_length() + 4

    def compute_slots(keys: NDArray[Any]) -> NDArray[np.int64]:
        hashes = keys.view(np.uint64) * _HASH_MULTIPLIER
        hashes >>= np.uint64(64 - bit_count)
        return hashes.view(np.int64)

    table = np.zeros(1 << bit_count, np.int32)
    table[compute_slots(values)] = np.arange(len(values))
    ranks = table.take(compute_slots(array))
    collisions = np.flatnonzero(values.take(ranks) != array)
    ranks[collisions] = values.searchsorted(array[collisions])
    return ranks
