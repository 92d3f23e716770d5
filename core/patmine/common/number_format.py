"""Formats of numbers, rates and intervals for display."""

import math

import attrs

_MAX_PERCENT_DECIMALS = 6
_MAX_EXTRA_DIGITS = 3


@attrs.frozen
class NumberFormat:
    """Call it to format a value. A percentage is passed as a fraction."""

    is_percentage: bool = False
    is_signed: bool = False
    unit: str = ""

    def __call__(self, value: float) -> str:
        return self._format_values([value], 0)[0] + self.unit

    def format_interval(self, start: float, end: float) -> str:
        """Return "`start` to `end`", with more digits if that tells the two apart."""
        for extra_digits in range(_MAX_EXTRA_DIGITS + 1):
            texts = self._format_values([start, end], extra_digits)
            if texts[0] != texts[1] or math.isclose(start, end):
                break
        return f"{texts[0]} to {texts[1]}{self.unit}"

    def _format_values(self, values: list[float], extra_digits: int) -> list[str]:
        sign = "+" if self.is_signed else ""
        if self.is_percentage:
            # An end near 0% or 100% needs no more digits than the other end.
            counts = (_count_percent_decimals(100 * abs(value)) for value in values if value)
            decimals = min(counts, default=1) + extra_digits
            return [f"{100 * value:{sign},.{decimals}f}" for value in values]
        return [
            f"{value:{sign},.{extra_digits}f}"
            if 999.95 <= abs(value) < 1e12
            else f"{value:{sign}#.{4 + extra_digits}g}".rstrip(".")
            for value in values
        ]


def _count_percent_decimals(percentage: float) -> int:
    """Return the decimals for two significant digits of `percentage`; 99.96 is not 100.0."""
    if 99.95 <= percentage < 99.995:
        return 2
    if not 1e-9 < percentage < 0.995:
        return 1
    return min(1 - math.floor(math.log10(percentage)), _MAX_PERCENT_DECIMALS)


NUMBER_FORMAT = NumberFormat()
"""Four significant digits, or all those before the decimal point."""
DIFFERENCE_FORMAT = NumberFormat(is_signed=True)
RATE_FORMAT = NumberFormat(is_percentage=True, unit="%")
POINTS_FORMAT = NumberFormat(is_percentage=True, is_signed=True, unit=" pts")
"""A difference of two rates, in percentage points."""
