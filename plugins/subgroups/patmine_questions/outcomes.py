"""Reads the two target columns of a question: the outcome, and a column that accompanies it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from patmine import Column, InputError
from patmine.data import find_positive_rows
from patmine.jit import Float64Array
from patmine_measures import check_numeric_target


class Outcome(NamedTuple):
    values: Float64Array
    positive_class: str | None
    """The class that counts as 1, or None for a numeric outcome."""

    @property
    def metric(self) -> str:
        return "mean" if self.positive_class is None else "rate"


def split_targets(targets: Sequence[Column], role: str) -> tuple[Column, Column]:
    """Return the outcome column and the column in `role`, such as "treatment"."""
    if len(targets) != 2:
        message = f"name one target column and a different {role} column, not {len(targets)} in all"
        raise InputError(message, key="target")
    if missing_count := np.count_nonzero(targets[1].missing & ~targets[0].missing):
        message = f"the {role} column {targets[1].name!r} is missing in {missing_count:,} rows"
        raise InputError(f"{message}; fill in or remove those rows", key="target")
    return targets[0], targets[1]


def read_outcome(column: Column, value: str | None) -> Outcome:
    """Return `column` as numbers: 0 and 1 if it has two values or `value` names a class."""
    if value is None and column.type == "numeric":
        check_numeric_target("the outcome", [column], None)
        present = column.values[~column.missing]
        if np.any((present != present.min()) & (present != present.max())):
            return Outcome(np.asarray(column.values, np.float64), None)
    positive_class, is_positive = find_positive_rows(column, value)
    return Outcome(is_positive.astype(np.float64), positive_class)


def list_levels(column: Column) -> list[str]:
    """Return the values that `column` contains, in its order, as text."""
    present = np.flatnonzero(~column.missing)
    return column.take(present[np.unique(column.values[present], return_index=True)[1]]).texts()
