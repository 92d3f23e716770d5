"""Compares numbers as their shortest decimals, so that 0.3 is within 0.1 of 0.4."""

import decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

_EXACT_CONTEXT = decimal.Context(prec=700)  # enough for the sum of any two doubles
_ROUNDING_ERROR_BOUND = 1e-15  # several times the relative error of a sum of two rounded decimals
_MAX_DECIMALS = 15
_MAX_EXACT_INTEGER = 1e15


def find_last_within_tolerance(values: NDArray[Any], tolerance: float) -> NDArray[np.intp]:
    """Return, for each of the increasing `values`, the index of the last within `tolerance` of it.

    For dates, `tolerance` is in days.
    """
    exact_tolerance = _to_decimal(tolerance)
    if values.dtype.kind == "M":
        ticks_per_day = np.array([1], "M8[D]").astype(values.dtype).astype(np.int64).item()
        values, exact_tolerance = (
            values.astype(np.int64),
            _EXACT_CONTEXT.multiply(exact_tolerance, ticks_per_day),
        )
    max_magnitude = max(
        np.abs(values.astype(np.float64)).max(initial=0).item(), float(exact_tolerance)
    )
    for scale in (10**decimals for decimals in range(_MAX_DECIMALS)):
        if max_magnitude * scale < _MAX_EXACT_INTEGER:
            scaled = np.rint(values * scale)
            if (scaled / scale == values).all():
                limits = scaled + int(_EXACT_CONTEXT.multiply(exact_tolerance, scale))
                return np.asarray(scaled.searchsorted(limits, "right") - 1)
    return _find_exclusive_ends(values, exact_tolerance) - 1


def _find_exclusive_ends(
    values: NDArray[Any], exact_tolerance: decimal.Decimal
) -> NDArray[np.intp]:
    """Return, for each of `values`, the index after the last within `exact_tolerance` of it.

    Decimal arithmetic is used only where the floating-point comparison is ambiguous.
    """
    floats, float_tolerance = values.astype(np.float64), float(exact_tolerance)
    with np.errstate(over="ignore", invalid="ignore"):
        error_bound = (
            _ROUNDING_ERROR_BOUND * np.abs(floats)
            + _ROUNDING_ERROR_BOUND * float_tolerance
            + 1e-322
        )
        ends = floats.searchsorted(np.nextafter(floats + float_tolerance, 0) - error_bound)
        max_ends = floats.searchsorted(floats + float_tolerance + error_bound, side="right")
    ends = np.maximum(ends, np.arange(1, len(values) + 1))
    if len(ambiguous_indices := np.flatnonzero(ends < max_ends)):
        python_values = values.tolist()
        for index in ambiguous_indices.tolist():
            limit, end = (
                _EXACT_CONTEXT.add(_to_decimal(python_values[index]), exact_tolerance),
                int(ends[index]),
            )
            while end < len(python_values) and _to_decimal(python_values[end]) <= limit:
                end += 1
            ends[index] = end
    return ends


def _to_decimal(number: float) -> decimal.Decimal:
    return decimal.Decimal(repr(number))
