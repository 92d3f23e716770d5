"""Validates row weights, and selects the rows that have a target and a weight."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patmine.common.errors import InputError
from patmine.common.logs import logger
from patmine.data.dataset import Column

_MAX_WEIGHT_RATIO = 1e100  # Squared weights must not underflow.


def select_usable_rows(columns: Sequence[Column], weights: Column | None) -> NDArray[np.bool_]:
    """Return the rows that have a value in all `columns`, and a positive weight."""
    usable = np.ones(len(columns[0].missing), bool)
    for column in columns:
        missing_count = np.count_nonzero(usable & column.missing)
        if missing_count and not column.missing.all():  # Otherwise the error below says so.
            message = "left out %d rows in which %r is missing"
            logger.warning(message, missing_count, column.name)
        usable &= ~column.missing
    if weights is not None:
        if weights.type != "numeric" or (weights.values[usable] < 0).any():
            message = f"the weights {weights.name!r} must be numbers, and not negative"
            raise InputError(message, key="target.weights")
        usable &= weights.values > 0
    if not usable.any():
        message = "no row has a target and a weight" if weights else "no row has a target"
        raise InputError(message, key="target")
    return usable


def normalise_weights(weights: NDArray[Any]) -> NDArray[np.float64]:
    if weights.min() < weights.max() / _MAX_WEIGHT_RATIO:
        message = (
            f"the ratio of the largest weight ({weights.max():g}) to the smallest "
            f"({weights.min():g}) exceeds {_MAX_WEIGHT_RATIO:g}; set negligible weights to 0"
        )
        raise InputError(message, key="target.weights")
    # Scaling by a power of two is exact, and keeps the sum from overflowing or underflowing.
    scaled = np.ldexp(weights.astype(np.float64), -math.frexp(weights.max())[1])
    return np.asarray(scaled / scaled.mean(), np.float64)
