"""Artificial data after that of MCTS4DM (Bosc, Boulicaut, Raïssi and Kaytoue, DMKD 2018)."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import attrs
import numpy as np
from attrs import validators
from numpy.typing import NDArray

from patmine import Column, Dataset, InputError, Reader, ReadRequest, component, option
from patmine.data import ColumnType

CLASS_COLUMN = "class"
MAX_CELLS = 200_000_000
MAX_PATTERNS = 1000  # Every row is tested against every pattern.
_MAX_ATTEMPTS = 200
_READER_KEY = "data.reader"

Cells = NDArray[np.int32]  # [rows, columns]


@attrs.frozen(eq=False)
class Box:
    """A planted pattern: `lows[i] <= value < lows[i] + span` in each column `columns[i]`."""

    columns: NDArray[np.int64]  # [conditions]
    lows: NDArray[np.int64]  # [conditions]
    span: int

    def find_rows(self, cells: Cells) -> NDArray[np.intp]:
        rows = np.arange(len(cells))
        for column, low in zip(self.columns, self.lows, strict=True):
            values = cells[rows, column]
            rows = rows[(low <= values) & (values < low + self.span)]
        return rows

    def get_conditions(self) -> set[tuple[int, int]]:
        return set(zip(self.columns.tolist(), self.lows.tolist(), strict=True))


@attrs.frozen(eq=False)
class Table:
    cells: Cells
    labels: NDArray[np.bool_]  # [rows]
    boxes: list[Box]


@component
class Planted(Reader):
    """A random table with known patterns of class 1. It reads no file."""

    name = "planted"
    needs_source = False
    offers = frozenset({"planted"})
    rows: int = option(2000, "The row count.", validators.ge(2))
    columns: int = option(
        5, "The column count, without the class.", validators.ge(1), validators.le(10_000)
    )
    values: int = option(
        10, "Distinct values per column.", validators.ge(2), validators.le(1_000_000)
    )
    patterns: int = option(3, "Patterns to plant.", validators.ge(0), validators.le(MAX_PATTERNS))
    support: int = option(100, "Positive rows generated per pattern.", validators.ge(1))
    noise: float = option(
        0.1,
        "The probability that such a row matches no pattern.",
        validators.ge(0),
        validators.le(1),
    )
    outliers: float = option(
        0.1,
        "Negative rows of each pattern, as a fraction of its support.",
        validators.ge(0),
        validators.le(1000),
    )
    min_length: int = option(1, "Minimum columns in a pattern.", validators.ge(1))
    max_length: int | None = option(
        None, "Maximum columns in a pattern; by default, all but one.", validators.ge(1)
    )
    interval: int | None = option(
        None, "Makes the columns numeric, and each condition this many values.", validators.ge(1)
    )
    decoys: bool = option(True, "Repeat each other row `support` times, as a frequent pattern.")
    seed: int = option(
        0, "The seed of the table. The recipe's seed does not affect it.", validators.ge(0)
    )

    def __attrs_post_init__(self) -> None:
        if self.rows * self.columns > MAX_CELLS:
            message = f"rows times columns is {self.rows * self.columns:,}, but may be at most"
            raise ValueError(f"{message} {MAX_CELLS:,}")
        if (
            required_row_count := self.patterns * (self.support + self._negative_count)
        ) > self.rows:
            raise ValueError(
                f"the patterns take {required_row_count:,} rows, but rows is {self.rows:,}"
            )
        if not self.min_length <= self._resolved_max_length <= self.columns:
            actual = f"{self.min_length}, {self._resolved_max_length} and {self.columns}"
            raise ValueError(f"expected min_length <= max_length <= columns, not {actual}")
        if (self.interval or 1) >= self.values:
            raise ValueError(f"interval ({self.interval}) must be less than values ({self.values})")

    @property
    def _negative_count(self) -> int:
        return round(self.outliers * self.support)

    @property
    def _resolved_max_length(self) -> int:
        return self.max_length or max(self.min_length, self.columns - 1)

    def get_unsupported_keys(self, source: Any) -> Collection[str]:
        return ("header",)

    def read(self, source: Any, request: ReadRequest) -> Dataset:
        if source is not None:
            raise InputError("'planted' makes its own rows, and takes no data", key=_READER_KEY)
        table = self.generate()
        cells = {f"x{index}": values for index, values in enumerate(table.cells.T)}
        cells[CLASS_COLUMN] = table.labels.astype(np.int32)
        default_type: ColumnType = "numeric" if self.interval else "nominal"
        plan = attrs.evolve(request, target=request.target or CLASS_COLUMN).plan(list(cells))
        columns = (
            _build_column(
                name,
                cells[name],
                forced_type or ("nominal" if name == CLASS_COLUMN else default_type),
            )
            for name, forced_type in plan.items()
        )
        return Dataset(self.rows, tuple(columns), labels=(CLASS_COLUMN,))

    def generate(self) -> Table:
        """Return a table in which each pattern matches only the rows generated for it."""
        random = np.random.default_rng(self.seed)
        boxes = self._draw_boxes(random)
        blocks, labels = [], []
        for box in boxes:
            positive_count = self.support - int(random.binomial(self.support, self.noise))
            blocks.append(
                self._draw_rows(random, positive_count + self._negative_count, boxes, box)
            )
            labels.append(np.arange(positive_count + self._negative_count) < positive_count)
        noise_count = self.patterns * (self.support + self._negative_count) - sum(map(len, blocks))
        background_count = self.rows - noise_count - sum(map(len, blocks))
        copy_count = self.support if self.decoys else 1
        unmatched = self._draw_rows(
            random, noise_count - (-background_count // copy_count), boxes, None
        )
        blocks += (
            unmatched[:noise_count],
            unmatched[noise_count + np.arange(background_count) // copy_count],
        )
        labels += np.ones(noise_count, bool), random.random(background_count) < 0.5
        order = random.permutation(self.rows)
        return Table(np.concatenate(blocks)[order], np.concatenate(labels)[order], boxes)

    def _draw_boxes(self, random: np.random.Generator) -> list[Box]:
        """Draw boxes of which none contains another, so that each can have exclusive rows."""
        boxes: list[Box] = []
        condition_sets: list[set[tuple[int, int]]] = []
        span, failure_count = self.interval or 1, 0
        while len(boxes) < self.patterns:
            length = random.integers(self.min_length, self._resolved_max_length + 1)
            columns = random.choice(self.columns, length, replace=False)
            box = Box(columns, random.integers(self.values - span + 1, size=length), span)
            conditions = box.get_conditions()
            if not any(conditions <= other or other <= conditions for other in condition_sets):
                boxes.append(box)
                condition_sets.append(conditions)
                failure_count = 0
            elif (failure_count := failure_count + 1) == _MAX_ATTEMPTS:
                raise _build_overlap_error()
        return boxes

    def _draw_rows(
        self, random: np.random.Generator, count: int, boxes: list[Box], within: Box | None
    ) -> Cells:
        """Draw `count` uniform rows that match `within`, if any, and no other of `boxes`."""
        cells, pending = np.empty((count, self.columns), np.int32), np.arange(count)
        for _ in range(_MAX_ATTEMPTS):
            candidates = random.integers(
                self.values, size=(len(pending), self.columns), dtype=np.int32
            )
            if within is not None:
                shape = len(pending), len(within.columns)
                candidates[:, within.columns] = within.lows + random.integers(
                    within.span, size=shape
                )
            cells[pending], is_matched = candidates, np.zeros(len(pending), bool)
            for box in boxes:
                if box is not within:
                    is_matched[box.find_rows(candidates)] = True
            if not len(pending := pending[is_matched]):
                return cells
        raise _build_overlap_error()


def _build_overlap_error() -> InputError:
    message = "the patterns overlap too much; plant fewer, or raise values or min_length"
    return InputError(message, key=_READER_KEY)


def _build_column(name: str, values: NDArray[np.int32], column_type: ColumnType) -> Column:
    missing = np.zeros(len(values), bool)
    if column_type == "date":
        raise InputError(f"column {name!r} contains no dates", key=f"data.types.{name}")
    if column_type == "numeric":
        return Column(name, column_type, values.astype(np.int64), missing)
    levels, codes = np.unique(values, return_inverse=True)
    return Column(name, column_type, codes.astype(np.int32), missing, tuple(levels.tolist()))
