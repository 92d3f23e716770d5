"""The in-memory table, and the request that tells a reader which columns to read."""

import fnmatch
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine.common.errors import InputError, format_unknown_name
from patmine.data.cleaning import Cleaning
from patmine.data.factorization import factorize_array

ColumnType = Literal["numeric", "nominal", "date"]
RowType = Literal["values", "items", "sequences"]
Level = str | int | float | bool


@attrs.frozen(eq=False)
class Column:
    """One column. Where `missing` is true, the entry of `values` is undefined.

    `values` is int64 or finite float64 for a numeric column and datetime64 for a date. For a
    nominal column it contains indices into `levels`, the distinct values in sorted order. If
    `has_time_zone` is true, the source's dates had a time zone and were converted to UTC.

    A column of "items" stores a set in each row: row `i` has the levels at the increasing
    indices `values[offsets[i] : offsets[i + 1]]`. Its levels keep the order of a file that
    lists them.

    A column of "sequences" stores a list of such sets in each row, concatenated. An entry
    of `values` is then twice the level index, plus 1 if it is the first of its set.
    """

    name: str
    type: ColumnType | Literal["items", "sequences"]
    values: NDArray[Any]
    missing: NDArray[np.bool_]
    levels: tuple[Level, ...] = ()
    offsets: NDArray[np.int64] | None = None
    has_time_zone: bool = attrs.field(default=False, kw_only=True)
    is_single_precision: bool = False
    """True if the numbers were widened from float32."""
    cleaning: Cleaning = attrs.field(default=Cleaning(), kw_only=True)

    @classmethod
    def from_items(
        cls,
        name: str,
        rows: int,
        row_indices: NDArray[Any],
        items: NDArray[Any],
        levels: Sequence[Level],
    ) -> "Column":
        """Return a column where row `row_indices[k]` has level `items[k]`. Pairs may repeat."""
        width = max(len(levels), 1)
        keys = row_indices.astype(np.int64)
        keys *= width
        keys += items
        keys.sort()
        if (is_duplicate := keys[1:] == keys[:-1]).any():
            keys = keys[np.concatenate([[True], ~is_duplicate])]
        offsets = np.searchsorted(keys, np.arange(rows + 1) * width)
        keys %= width
        missing = np.zeros(rows, bool)
        return cls(name, "items", keys.astype(np.int32), missing, tuple(levels), offsets)

    def to_shortest_decimals(self) -> "Column":
        """Return a copy with widened float32 values as their shortest decimals, such as 0.1."""
        if not self.is_single_precision:
            return self
        return attrs.evolve(
            self, values=self.values.astype(np.float32).astype(str).astype(np.float64)
        )

    def factorize(self) -> tuple[NDArray[Any], NDArray[np.int32]]:
        """Return the sorted distinct values, and a new array with each row's index among them.

        A missing value has the index `len(values)`. The values of a nominal column are all its
        `levels`, as an object array. The column must have one value in each row.
        """
        has_missing = self.missing.any()
        present = self.values[~self.missing] if has_missing else self.values
        if self.type == "nominal":
            values, present_ranks = np.array(self.levels, object), present.astype(np.int32)
        else:
            values, present_ranks = factorize_array(present)
        if not has_missing:
            return values, present_ranks
        ranks = np.full(len(self.missing), len(values), np.int32)
        ranks[~self.missing] = present_ranks
        return values, ranks

    def get_row_indices(self) -> NDArray[np.int32]:
        """Return the row index of each entry of `values`."""
        rows = np.arange(len(self.missing), dtype=np.int32)
        return rows if self.offsets is None else np.repeat(rows, np.diff(self.offsets))

    def texts(self) -> list[str]:
        """Return each cell as a string, which is empty for a missing value."""
        cells = zip(self.values.tolist(), self.missing.tolist(), strict=True)
        is_nominal = self.type == "nominal"
        return [
            "" if is_missing else str(self.levels[value] if is_nominal else value)
            for value, is_missing in cells
        ]

    def take(self, rows: NDArray[np.intp]) -> "Column":
        value_indices, offsets = rows, None
        if self.offsets is not None:
            sizes = np.diff(self.offsets)[rows]
            offsets = np.concatenate([[0], np.cumsum(sizes)])
            value_indices = np.arange(offsets[-1]) + np.repeat(
                self.offsets[rows] - offsets[:-1], sizes
            )
        missing = self.missing[rows]
        return attrs.evolve(
            self, values=self.values[value_indices], missing=missing, offsets=offsets
        )


@attrs.frozen(eq=False)
class Dataset:
    """Columns of equal length.

    `labels` names the columns that the format itself marks as targets; they are never mined.
    `files` lists what was read, for the result's checksum.
    """

    rows: int
    columns: tuple[Column, ...]
    labels: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    row_names: tuple[str, ...] | None = None

    def __getitem__(self, name: str) -> Column:
        names = [column.name for column in self.columns]
        return self.columns[names.index(match_column(name, names))]

    def get_row_names(self) -> tuple[str, ...] | None:
        """Return the row names for a result. A reader's subclass may take them from a column."""
        return self.row_names

    def take(self, rows: NDArray[np.intp]) -> "Dataset":
        columns = tuple(column.take(rows) for column in self.columns)
        names = self.row_names and tuple(self.row_names[row] for row in rows)
        return attrs.evolve(self, rows=len(rows), columns=columns, row_names=names)


@attrs.frozen
class ReadRequest:
    """The recipe's `data` options and its target column, as a reader needs them."""

    columns: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    types: Mapping[str, ColumnType] = attrs.field(factory=dict)
    header: bool | None = None  # None asks the reader to detect it.
    target: str | None = None
    extra_targets: Mapping[str, str] = attrs.field(factory=dict)  # recipe key -> column
    row_type: RowType = attrs.field(default="values", kw_only=True)
    """The type of row that the recipe's language mines."""
    keep_empty_rows: bool = attrs.field(default=False, kw_only=True)
    """True to keep rows whose cells are all empty, so that rows align with the input's."""
    names_only: bool = attrs.field(default=False, kw_only=True)
    """True if only the column names are needed, so that the first rows are enough."""

    def plan(self, names: Sequence[str]) -> dict[str, ColumnType | None]:
        """Return the columns to read, in the order of `names`, each with its forced type."""
        selected = (
            set(names) if self.columns is None else _match_all(self.columns, names, "columns")
        )
        ignored = _match_all(self.ignore, names, "ignore")
        selected -= ignored
        main_target = {} if self.target is None else {"target.column": self.target}
        for key, name in {**main_target, **self.extra_targets}.items():
            matches = set(match_columns(name, names, key))
            selected |= matches - ignored if len(matches) > 1 else matches
        types = {
            match_column(name, names, key=f"data.types.{name}"): forced_type
            for name, forced_type in self.types.items()
        }
        return {name: types.get(name) for name in names if name in selected}


def match_column(name: str, names: Sequence[str], key: str | None = None) -> str:
    """Return `name` if it is in `names`, otherwise its only match under `_fold_name`."""
    if name in names:
        return name
    matches = [other for other in names if _fold_name(other.strip()) == _fold_name(name.strip())]
    if len(matches) != 1:
        raise InputError(format_unknown_name("column", name, names), key=key)
    return matches[0]


def match_columns(text: str, names: Sequence[str], key: str | None = None) -> Sequence[str]:
    """Return the column `text`, or else the range `first..last` or the matches of `tag_*`."""
    folded_text = _fold_name(text.strip())
    if all(_fold_name(name) != folded_text for name in names):
        first, is_range, last = text.partition("..")
        if is_range and (first or last):
            start = names.index(match_column(first, names, key)) if first else 0
            stop = names.index(match_column(last, names, key)) if last else len(names) - 1
            return names[min(start, stop) : max(start, stop) + 1]
        pattern = folded_text.replace("[", "[[]").replace("?", "[?]")
        if matches := [name for name in names if fnmatch.fnmatchcase(_fold_name(name), pattern)]:
            return matches
    return [match_column(text, names, key)]


def _fold_name(name: str) -> str:
    """Return `name` case-folded and in Unicode normal form NFC."""
    return unicodedata.normalize("NFC", name.casefold())


def _match_all(requested: Sequence[str], names: Sequence[str], option: str) -> set[str]:
    return {
        match_column(name, names, f"data.{option}.{index}") for index, name in enumerate(requested)
    }
