"""Readers for cells as verbatim text, and for the formal context of a table's row pairs."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from patmine import Column, Dataset, InputError, ReadRequest, component, option
from patmine_dependencies.relation import Nulls, encode_column
from patmine_readers import AnyTableReader, Burmeister, Csv, Fimi, choose_table_reader

MAX_PAIR_CELLS = 20_000_000


@component
class Verbatim(AnyTableReader, Csv):
    """A table in any format, with its text compared as it is written."""

    name = "verbatim"
    infer_types: bool = option(False, "Read numbers and dates as such, so that 1.0 equals 1.")
    merge_case: bool = option(False, "With infer_types, ignore the letter case of words.")
    sheet: str | None = option(None, "A workbook's sheet; by default the one with the most cells.")

    @classmethod
    def accepts(cls, source: Path | object) -> bool:
        return False

    def read(self, source: Any, request: ReadRequest) -> Dataset:
        context_suffixes = (*Burmeister.suffixes, *Fimi.suffixes)
        if isinstance(source, Path) and source.name.lower().endswith(context_suffixes):
            message = (
                f"{source.name} contains items, not a table; the recipe 'implications' reads it"
            )
            raise InputError(message, key="data.path")
        if isinstance(source, np.ndarray):
            if source.ndim != 2:
                raise InputError(f"a table must have 2 dimensions, not {source.ndim}", key="data")
            source = {str(number): column for number, column in enumerate(source.T, 1)}
        return choose_table_reader(source, self).read(source, request)


@component
class RowPairs(Verbatim):
    """A small table as a formal context: each pair of rows has the columns on which it agrees."""

    name = "row-pairs"
    relation: Literal["partition", "tolerance"] = option(
        "partition", "With tolerance, a pair also has a column if it agrees on all the others."
    )
    nulls: Nulls = option("equal", "How two missing cells compare.")

    def read(self, source: Any, request: ReadRequest) -> Dataset:
        table = super().read(source, request)
        pair_count = table.rows * (table.rows - 1) // 2
        if not pair_count or pair_count * len(table.columns) > MAX_PAIR_CELLS:
            raise InputError(
                f"the pair context must have 1 to {MAX_PAIR_CELLS:,} cells, not {pair_count:,} "
                f"pairs by {len(table.columns)} columns; "
                "the recipe 'partitions' has the same lattice",
                key="data",
            )
        first, second = np.triu_indices(table.rows, 1)
        columns = (encode_column(column, self.nulls)[0] for column in table.columns)
        agrees = np.array([codes[first] == codes[second] for codes in columns]).reshape(
            -1, pair_count
        )
        if self.relation == "tolerance":
            agrees |= (~agrees).sum(axis=0) == 1
        items, pair_indices = agrees.nonzero()
        levels = [column.name for column in table.columns]
        column = Column.from_items("items", pair_count, pair_indices, items, levels)
        names = tuple(map("{}-{}".format, (first + 1).tolist(), (second + 1).tolist()))
        return Dataset(pair_count, (column,), files=table.files, row_names=names)
