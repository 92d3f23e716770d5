"""The agreement relation between rows, which is all that distinguishes the dependency kinds."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine import Column, InputError, Task
from patmine.common import format_unknown_name
from patmine.jit import Int32Array, Int32Matrix
from patmine_tables import find_last_within_tolerance

Nulls = Literal["equal", "distinct"]


@attrs.frozen(eq=False)
class Relation:
    """Row `j` agrees with row `i` on attribute `a` if `low[a, i] <= codes[a, j] <= high[a, i]`.

    An attribute is a column, or one direction of a column. Under equality, `codes`, `low` and
    `high` are the same array.
    """

    task: Task
    names: tuple[str, ...]
    columns: tuple[Column, ...]
    codes: Int32Matrix  # [attributes, rows], as are `low` and `high`
    low: Int32Matrix
    high: Int32Matrix
    rhs_attributes: tuple[int, ...]
    """The attributes that are allowed on a right side."""

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def is_equality(self) -> bool:
        return self.low is self.codes

    @property
    def rows(self) -> int:
        return self.task.rows

    def find_attributes(self, names: Sequence[str], key: str) -> list[int]:
        """Return the attribute indices of `names`. A column name selects its first attribute."""
        index_by_name = {
            column.name: index for index, column in reversed(list(enumerate(self.columns)))
        }
        index_by_name |= {name: index for index, name in enumerate(self.names)}
        index_by_name = {
            name.casefold(): index for name, index in index_by_name.items()
        } | index_by_name
        names = [name if name in index_by_name else name.strip().casefold() for name in names]
        for name in names:
            if name not in index_by_name:
                raise InputError(format_unknown_name("column", name, self.names), key=key)
        return list(dict.fromkeys(index_by_name[name] for name in names))

    def combine_codes(self, attributes: Iterable[int]) -> Int32Array:
        """Return one code for each row. Rows share a code if they are equal on `attributes`."""
        joint_codes = np.zeros(self.rows, np.int64)
        for codes in (self.codes[attribute] for attribute in attributes):
            joint_codes = np.unique(
                joint_codes * (int(codes.max()) + 1) + codes, return_inverse=True
            )[1]
        return joint_codes.astype(np.int32)

    def get_row_number(self, row: int) -> int:
        """Return the 1-based number of `row` in the source table."""
        return int(self.task.source_rows[row]) + 1


def build_equality_relation(task: Task, nulls: Nulls) -> Relation:
    columns = task.data.columns
    codes = np.empty((len(columns), task.rows), np.int32)
    for column_codes, column in zip(codes, columns, strict=True):
        column_codes[:] = encode_column(column, nulls)[0]
    names = tuple(column.name for column in columns)
    return Relation(task, names, columns, codes, codes, codes, tuple(range(len(columns))))


def build_similarity_relation(
    task: Task, nulls: Nulls, tolerances: Mapping[str, float]
) -> Relation:
    relation = build_equality_relation(task, nulls)
    low, high = relation.codes.copy(), relation.codes.copy()
    for name, tolerance in tolerances.items():
        key = f"language.tolerances.{name}"
        [index] = relation.find_attributes([name], key)
        column = relation.columns[index]
        if column.missing.all():
            continue
        if column.type == "nominal":
            message = f"{name!r} is read as text; set data.types.{name} to numeric or date"
            raise InputError(message, key=key)
        codes, values = encode_column(column, nulls)
        last = find_last_within_tolerance(values, tolerance)
        first = np.searchsorted(last, np.arange(len(last)))
        is_present = ~column.missing
        low[index, is_present], high[index, is_present] = (
            first[codes[is_present]],
            last[codes[is_present]],
        )
    return attrs.evolve(relation, low=low, high=high)


def build_order_relation(task: Task, nulls: Nulls, *, descending: bool) -> Relation:
    """Return the order relation. Nominal columns are unordered and are compared by equality."""
    attributes, rhs_attributes = [], []
    for column in task.data.columns:
        codes, values = encode_column(column, nulls)
        if column.type == "nominal":
            attributes.append((f"{column.name} same", column, codes, codes, codes))
            continue
        is_incomparable = column.missing & (nulls == "distinct")
        upper_bounds = np.where(is_incomparable, codes, len(values) - (nulls == "distinct"))
        rhs_attributes.append(len(attributes))
        attributes.append((f"{column.name} up", column, codes, codes, upper_bounds))
        if descending:
            attributes.append(
                (f"{column.name} down", column, codes, np.where(is_incomparable, codes, 0), codes)
            )
    if not rhs_attributes:
        raise InputError("the language 'order' needs a numeric or date column", key="data")
    names, columns, *arrays = zip(*attributes, strict=True)
    ranks, low, high = (np.array(array, np.int32) for array in arrays)
    return Relation(task, names, columns, ranks, low, high, tuple(rhs_attributes))


def encode_column(column: Column, nulls: Nulls) -> tuple[Int32Array, NDArray[Any]]:
    """Return the rank of each cell and the sorted distinct values. Missing cells rank last."""
    if column.type == "items":
        raise InputError("dependencies are between the columns of a table, not items", key="data")
    values, codes = column.factorize()
    if nulls == "distinct":
        codes[column.missing] += np.arange(np.count_nonzero(column.missing), dtype=np.int32)
    return codes, values
