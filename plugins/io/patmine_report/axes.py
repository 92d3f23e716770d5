"""The frame of a chart: scales, round ticks, labels and a legend."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from patmine.common import NumberFormat, truncate_text
from patmine_report.markup import MAX_TEXT_LENGTH, escaped

COLOURS = ("#2463b4", "#d9822b", "#2e8b6a", "#9a4fa8", "#c8483f", "#6b7686")
MUTED_COLOUR, TEXT_COLOUR, GRID_COLOUR = "#a9b3c1", "#4a5565", "#e7ebf0"
CHARACTER_WIDTH = 6.2


class Axis(NamedTuple):
    """An axis spans the data, unless `span` sets its limits. `percent` shows 0.5 as 50%.

    A `log` axis is for values above 0, and spans whole exponents of ten.
    """

    label: str = ""
    span: tuple[float, float] | None = None
    percent: bool = False
    log: bool = False
    percent_unit: str = "%"

    @classmethod
    def from_format(cls, label: str, number_format: NumberFormat) -> "Axis":
        return cls(label, percent=number_format.is_percentage, percent_unit=number_format.unit)


def _clamp_value(value: float) -> float:
    """Clamp `value` so that differences and tick steps neither overflow nor underflow."""
    return min(max(value, -1e300), 1e300) if abs(value) > 1e-290 else 0.0


class Scale:
    def __init__(self, axis: Axis, values: Iterable[float], tick_count: int) -> None:
        finite_values = list(filter(math.isfinite, values)) or [0.0]
        low, high = axis.span or (min(finite_values), max(finite_values))
        low, high = _clamp_value(low), _clamp_value(high)
        if math.isclose(low, high, abs_tol=1e-300):
            low, high = min(low, 0), max(high, 0) or 1
        raw_step = (high - low) / tick_count
        power = 10 ** math.floor(math.log10(raw_step))
        step = power * next(n for n in (1, 2, 5, 10, 20) if n * power >= raw_step * 0.99)
        if axis.span is None:
            low, high = math.floor(low / step + 1e-6) * step, math.ceil(high / step - 1e-6) * step
        self.low, self.high, self._step, self._percent = low, high, step, axis.percent
        self._unit = axis.percent_unit if axis.percent else ""
        first_index, last_index = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
        self.ticks = [n * step for n in range(first_index, last_index + 1)]

    def normalise(self, value: float) -> float:
        return (_clamp_value(value) - self.low) / (self.high - self.low)

    def format_tick(self, value: float) -> str:
        factor = 100 if self._percent else 1
        if not 1e-6 < self._step < 1e11:
            return f"{value:.4g}"
        decimals = max(0, -math.floor(math.log10(self._step * factor) + 1e-9))
        return f"{value * factor:,.{decimals}f}{self._unit}"


class LogScale(Scale):
    def __init__(self, axis: Axis, values: Iterable[float], tick_count: int) -> None:
        exponents = [math.log10(v) for v in axis.span or values if 0 < v < math.inf] or [0.0]
        self.low = max(math.floor(min(exponents) + 1e-9), -300)
        self.high = min(max(math.ceil(max(exponents) - 1e-9), self.low + 1), 300)
        stride = math.ceil((self.high - self.low) / (tick_count + 1))
        self.ticks = [10.0**power for power in range(self.low, self.high + 1, stride or 1)]

    def normalise(self, value: float) -> float:
        power = math.log10(value) if value > 0 else self.low
        return max(power - self.low, 0) / ((self.high - self.low) or 1)

    def format_tick(self, value: float) -> str:
        return (
            f"{value:,.0f}" if 1 <= value < 1e6 else f"{value:.0e}" if value > 1 else f"{value:g}"
        )


def build_scale(axis: Axis, values: Iterable[float], tick_count: int) -> Scale:
    return (LogScale if axis.log else Scale)(axis, values, tick_count)


class Frame:
    """Maps data to a canvas of `size` pixels, and draws its grid, labels and legend."""

    def __init__(
        self,
        x: Axis,
        y: Axis,
        points: Sequence[tuple[float, float]],
        size: tuple[int, int],
        legend: Sequence[tuple[str, str]] = (),
    ) -> None:
        self._size, self._labels, self._legend = size, (x.label, y.label), legend
        self._x = build_scale(x, (point[0] for point in points), max(3, size[0] // 75))
        self._y = build_scale(y, (point[1] for point in points), max(3, size[1] // 55))
        max_label_length = max(
            (len(self._y.format_tick(tick)) for tick in self._y.ticks), default=0
        )
        self.left, self.right = (
            12 + max_label_length * CHARACTER_WIDTH + (18 if y.label else 0),
            size[0] - 20,
        )
        self._legend_entries = list(self._lay_out_legend())
        # Each legend line after the first adds to the height.
        extra_height = self._legend_entries[-1][1] if legend else 0
        self._size = size[0], size[1] + extra_height
        self.top = extra_height + (32 if legend else 12)
        self.bottom = self._size[1] - 22 - (18 if x.label else 0)

    def _lay_out_legend(self) -> Iterator[tuple[float, int, str, str]]:
        left, y_offset = self.left, 0
        for name, colour in self._legend:
            name = truncate_text(
                name, max(30, int((self._size[0] - self.left - 14) / CHARACTER_WIDTH))
            )
            if left > self.left and left + 14 + len(name) * CHARACTER_WIDTH > self._size[0]:
                left, y_offset = self.left, y_offset + 15
            yield left, y_offset, name, colour
            left += 30 + len(name) * CHARACTER_WIDTH

    def x(self, value: float) -> float:
        return round(self.left + self._x.normalise(value) * (self.right - self.left), 1)

    def y(self, value: float) -> float:
        return round(self.bottom - self._y.normalise(value) * (self.bottom - self.top), 1)

    def render(self, marks: Iterable[str]) -> str:
        parts = []
        for tick in self._y.ticks:
            y = self.y(tick)
            parts.append(f'<path d="M{self.left:.1f} {y}H{self.right}" stroke="{GRID_COLOUR}"/>')
            parts.append(text(self.left - 6, y + 4, self._y.format_tick(tick), "end"))
        parts += (text(self.x(t), self.bottom + 16, self._x.format_tick(t)) for t in self._x.ticks)
        x_label, y_label = (truncate_text(label, 60) for label in self._labels)
        parts.append(text((self.left + self.right) / 2, self._size[1] - 5, x_label))
        parts.append(text(-(self.top + self.bottom) / 2, 12, y_label, turn=-90))
        for left, y_offset, name, colour in self._legend_entries:
            parts.append(
                f'<circle cx="{left + 5:.1f}" cy="{12 + y_offset}" r="4.5" fill="{colour}"/>'
            )
            parts.append(text(left + 14, 16 + y_offset, name, "start"))
        return svg(self._size, " by ".join(filter(None, (y_label, x_label))), [*parts, *marks])


def text(
    x: float,
    y: float,
    content: str,
    anchor: str = "middle",
    colour: str = TEXT_COLOUR,
    turn: int = 0,
) -> str:
    """Return an SVG text element, rotated by `turn` degrees about the origin."""
    style = f'text-anchor="{anchor}" fill="{colour}"'
    if turn:
        style += f' transform="rotate({turn})"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escaped(content)}</text>' if content else ""


def add_tooltip(mark: str, tooltip: str) -> str:
    return (
        f"<g><title>{escaped(truncate_text(tooltip, MAX_TEXT_LENGTH))}</title>{mark}</g>"
        if tooltip
        else mark
    )


def svg(size: tuple[float, float], label: str, parts: Iterable[str]) -> str:
    width, height = map(round, size)
    return (
        f'<svg viewBox="0 0 {width} {height}" width="{width}" height="{height}" font-size="11" '
        f'role="img" aria-label="{escaped(label or "chart")}">{"".join(parts)}</svg>'
    )
