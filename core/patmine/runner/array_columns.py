"""Adds arrays to a table as columns, so that `discover(X, y)` works as in scikit-learn."""

import itertools
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from patmine.common.errors import InputError


class ArrayColumns:
    """`data` with the arrays that were passed instead of column names. The input is unchanged."""

    def __init__(self, data: Any) -> None:
        if isinstance(data, np.ndarray) and data.ndim == 2:
            data = {f"x{index}": column for index, column in enumerate(data.T)}
        self.data = data
        self._added_names: list[str] = []

    @property
    def names(self) -> list[str]:
        if isinstance(self.data, Mapping):
            return list(map(str, self.data))
        return list(map(str, getattr(self.data, "column_names", getattr(self.data, "columns", ()))))

    def resolve_names(self, argument: Any, role: str) -> list[object]:
        """Return the columns that `argument` names. If it has values, add them, by position."""
        if isinstance(argument, str | int):
            return [argument]
        is_file = isinstance(self.data, str | os.PathLike)
        if isinstance(argument, list | tuple) and (is_file or len(argument) != self._count_rows()):
            return list(argument)
        if is_file:
            raise InputError(f"with a file as the data, {role} must name a column")
        if isinstance(argument, list | tuple) and set(map(str, argument)) <= set(self.names):
            return list(argument)
        array = np.asarray(argument)
        if array.ndim not in (1, 2) or len(array) != self._count_rows():
            message = f"{role} has the shape {array.shape}, but the data has"
            raise InputError(f"{message} {self._count_rows():,} rows")
        if array.ndim == 1:
            return [self._add_column(getattr(argument, "name", None) or role, array, role)]
        names = getattr(argument, "columns", [f"{role}_{i}" for i in range(array.shape[1])])
        return [self._add_column(n, v, role) for n, v in zip(names, array.T, strict=True)]

    def _count_rows(self) -> int:
        if isinstance(self.data, Mapping):
            return len(next(iter(self.data.values()), ()))
        return len(self._to_frame())

    def _to_frame(self) -> Any:
        import narwhals

        frame = narwhals.from_native(self.data, pass_through=True)
        if isinstance(frame, narwhals.LazyFrame):
            frame = frame.collect()
            self.data = frame.to_native()
        elif not isinstance(frame, narwhals.DataFrame):
            raise InputError(f"an array needs a frame as the data, not a {type(frame).__name__}")
        return frame

    def _add_column(self, name: object, values: Any, role: str) -> str:
        """Add `values` under `name`, or under `role` if the data has other values by that name."""
        name = str(name)
        if name in self.names and name not in self._added_names:
            column = np.asarray(self.data[name])
            if (column.dtype == values.dtype and column.tobytes() == values.tobytes()) or (
                values.dtype.kind == "O" and list(map(str, column)) == list(map(str, values))
            ):
                self._added_names.append(name)
                return name
        for suffix in itertools.count():
            if name not in self.names:
                break
            name = f"{role}_{suffix}" if suffix else role
        self._added_names.append(name)
        if isinstance(self.data, Mapping):
            self.data = {**self.data, name: values}
            return name
        import narwhals

        frame = self._to_frame()
        cells = values.tolist() if values.dtype.kind in "OU" else values
        series = narwhals.new_series(name, cells, backend=frame.implementation)
        self.data = frame.with_columns(series).to_native()
        return name
