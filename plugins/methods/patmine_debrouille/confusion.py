"""A row-normalised confusion matrix, independent of its input format."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine import Column, InputError
from patmine.data import Level
from patmine.jit import Float64Array, Int32Array, Int64Array

DEGREE_SCALE = 10**12
"""Degrees are integer multiples of 1 / DEGREE_SCALE, so that sums and comparisons are exact."""

_SCORE_DIGITS = 9  # coarser than a degree, so that three thirds score 1


def to_score(masses: Int64Array) -> Float64Array:
    return np.round(masses / DEGREE_SCALE, _SCORE_DIGITS)


def compute_min_mass(score: float) -> int:
    """Return the smallest sum of degrees that `to_score` maps to at least `score`."""
    return max(round(score * DEGREE_SCALE) - DEGREE_SCALE // 10**_SCORE_DIGITS // 2, int(score > 0))


@attrs.frozen(eq=False)
class ConfusionMatrix:
    """A CSR matrix: label `i` is predicted as `columns[k]` with degree `degrees[k]`.

    The entries of label `i` are `k` in `range(starts[i], starts[i + 1])`.
    """

    names: Sequence[str]  # [labels]
    starts: Int64Array  # [labels + 1]
    columns: Int32Array  # [entries]
    degrees: Int64Array  # [entries]
    label_by_row: NDArray[np.intp]  # [task rows] -1 for an excluded row
    origins: Sequence[str]  # [labels] the label in the data, which two surrogates share
    dropped: Sequence[str] = ()  # the labels with too few rows

    @classmethod
    def create(
        cls,
        names: Sequence[str],
        actual: NDArray[Any],
        predicted: NDArray[Any],
        counts: NDArray[Any],
        label_by_row: NDArray[np.intp],
    ) -> "ConfusionMatrix":
        """Sum duplicate cells and divide each row by its sum. An all-zero row stays zero."""
        label_count = len(names)
        cells, cell_indices = np.unique(
            actual.astype(np.int64) * label_count + predicted, return_inverse=True
        )
        sums = np.bincount(cell_indices, counts / (counts.max(initial=0) or 1))
        cells, sums = cells[sums > 0], sums[sums > 0]
        rows, columns = np.divmod(cells, label_count)
        degrees = np.rint(sums / np.bincount(rows, sums)[rows] * DEGREE_SCALE).astype(np.int64)
        is_nonzero = degrees > 0
        starts = np.searchsorted(rows[is_nonzero], np.arange(label_count + 1)).astype(np.int64)
        return cls(
            names,
            starts,
            columns[is_nonzero].astype(np.int32),
            degrees[is_nonzero],
            label_by_row,
            names,
        )

    @property
    def entry_rows(self) -> NDArray[np.intp]:
        """Return the row index of each stored degree."""
        return np.repeat(np.arange(len(self.names)), np.diff(self.starts))


def format_label(level: Level) -> str:
    """Return `level` as NFC text. An integral float such as 3.0 becomes "3"."""
    is_integer = isinstance(level, float) and level.is_integer()
    return unicodedata.normalize("NFC", str(int(level) if is_integer else level))


def factorize_labels(column: Column) -> tuple[list[str], NDArray[np.intp]]:
    """Return the distinct labels of `column`, and the label index of each row."""
    if column.offsets is not None:
        raise InputError(
            f"column {column.name!r} contains sets, so it cannot name labels", key="data"
        )
    if column.missing.any():
        row = column.missing.argmax() + 1
        raise InputError(f"row {row} has no name in column {column.name!r}", key="data")
    present, positions = np.unique(column.values, return_inverse=True)
    levels = [column.levels[code] for code in present] if column.levels else present.tolist()
    names: dict[str, int] = {}
    merged_codes = [names.setdefault(format_label(level), len(names)) for level in levels]
    return list(names), np.array(merged_codes, np.intp)[positions]
