"""Finds the roundest threshold between two values."""

from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any

import numpy as np


def find_roundest_value(included: Any, excluded: Any, *, is_float32: bool = False) -> Any:
    """Return the roundest NumPy value from `included` up to but not including `excluded`.

    Tools compare a float32 column in either precision, so with `is_float32` the value is in that
    range both before and after rounding to float32.
    """

    def is_between(bound: Any) -> bool:
        return bool(
            excluded < bound <= included if excluded < included else included <= bound < excluded
        )

    iter_candidates = (
        _iter_round_dates if isinstance(included, np.datetime64) else _iter_round_numbers
    )
    bounds = filter(is_between, iter_candidates(included, excluded))
    if is_float32:
        bounds = filter(lambda bound: is_between(np.float64(np.float32(bound))), bounds)
    return next(bounds, included)


def iter_round_values(value: Any) -> Iterator[Any]:
    """Yield round values on both sides of the NumPy number or date `value`, the roundest first."""
    if isinstance(value, np.datetime64):
        neighbours = (_iter_round_dates(value, value + step) for step in (-1, 1))
    else:
        neighbours = (_iter_round_numbers(value, value * factor) for factor in (0.999, 1.001))
    for pair in zip(*neighbours, strict=False):
        yield from pair


def _iter_round_numbers(included: Any, excluded: Any) -> Iterator[Any]:
    """Yield the multiple of ..., 10, 5, 1, 0.5, ... nearest `included`, towards `excluded`."""
    exact, rounding = Decimal(str(included)), ROUND_FLOOR if excluded < included else ROUND_CEILING
    max_exponent = max(abs(exact), abs(Decimal(str(excluded)))).adjusted() + 1
    for exponent in range(max_exponent, int(exact.as_tuple().exponent), -1):
        for step in (Decimal(10) ** exponent, Decimal(10) ** exponent / 2):
            rounded = (exact / step).to_integral_value(rounding) * step
            if isinstance(included, np.floating):
                yield np.float64(rounded) + 0.0  # never a negative zero
            elif abs(rounded) < 2**63:
                yield np.int64(rounded)


def _iter_round_dates(included: Any, excluded: Any) -> Iterator[Any]:
    """Yield a year's, month's and day's first day for a lower bound, or last for an upper one."""
    for unit in "YMD":
        start = included.astype(f"datetime64[{unit}]")
        day = start if excluded < included else (start + 1).astype("datetime64[D]") - (unit != "D")
        yield day.astype(included.dtype)
